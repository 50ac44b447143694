"""Other libraries' arrays: by DLPack, by the array interface, and PyTorch's on any stream."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from OpenGL import GL

import glcuda
from glcuda import InteropError, cp
from glcuda.teach.objects import make_texture, read_texture
from support import noise, require, run_program

pytestmark = pytest.mark.usefixtures("ctx")
PIXELS = noise((6, 8, 4), "uint8")


@pytest.fixture
def torch(ctx):
    module = require("torch")
    if ctx.backend == "gpu" and not module.cuda.is_available():
        pytest.skip("this PyTorch has no CUDA")
    with module.device("cuda" if ctx.backend == "gpu" else "cpu"):
        yield module


class ByInterface:
    def __init__(self, array, read_only=False):
        self.array, self.__cuda_array_interface__ = array, array.__cuda_array_interface__
        self.__cuda_array_interface__["data"] = array.data.ptr, read_only


class ByDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("foreign", [ByInterface, ByDLPack])
def test_either_protocol_with_strides(foreign):
    texture, around = make_texture((6, 8)), cp.zeros((8, 12, 4), "uint8")
    out = foreign(around.transpose(1, 0, 2)[::2])
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(foreign(cp.asarray(PIXELS.transpose(2, 1, 0).copy()).T))
        assert view.read(out=out) is out
        with pytest.raises(InteropError, match="read-only"):
            view.read(out=ByInterface(cp.empty_like(PIXELS), read_only=True))
    assert_array_equal(read_texture(texture), PIXELS)
    assert_array_equal(around.get().transpose(1, 0, 2)[::2], PIXELS)
    assert not around[:, 1::2].any()


def test_tensors_both_ways(torch):
    texture = make_texture((6, 8))
    chw = torch.tensor(PIXELS).permute(2, 0, 1)
    bits, picture = torch.zeros(6, 8, 4, dtype=torch.uint8), torch.zeros(1, 3, 6, 8)
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(chw.permute(1, 2, 0))
        view.read(out=bits)
        assert view.read_image(out=picture, layout="CHW") is picture
        array = view.read_image(layout="CHW", channels="RGB", dtype=torch.float32)
        view.write_image((picture * torch.ones(1, requires_grad=True)).flip(1), layout="CHW")
        with pytest.raises(InteropError, match=r"out\.detach"):
            view.read_image(out=picture.requires_grad_(), layout="CHW")
        view.read_image(out=picture.detach(), layout="CHW", channels="BGR")
    assert_array_equal(bits.cpu(), PIXELS)
    expected = PIXELS[::-1, :, :3].transpose(2, 0, 1) / np.float32(255)
    assert_array_equal(picture.detach().cpu()[0], expected)
    assert_array_equal(torch.from_dlpack(array).cpu(), expected)
    assert_array_equal(read_texture(texture)[..., :3], PIXELS[..., 2::-1])


@pytest.mark.parametrize("name", ["bfloat16", "float16"])
def test_the_types_of_mixed_precision(torch, name):
    picture = torch.rand(3, 6, 8).to(getattr(torch, name))
    texture, out = make_texture((6, 8), GL.GL_RGBA32F), torch.zeros_like(picture)
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write_image(picture, layout="CHW")
        view.read_image(out=out, layout="CHW")
    assert_array_equal(read_texture(texture)[::-1, :, :3], picture.float().cpu().permute(1, 2, 0))
    assert torch.equal(out, picture)


def test_reading_into_a_tensor_that_a_gradient_needs_is_noticed(torch):
    weight, batch = torch.ones((), requires_grad=True), torch.zeros(4, 6, 8)
    with glcuda.share_texture(make_texture(PIXELS)) as image, image.map() as view:
        loss = (weight * view.read_image(out=batch, layout="CHW")).sum()
        view.read_image(out=batch[:3].detach(), layout="CHW")
        with torch.inference_mode():
            assert view.read(out=torch.empty(6, 8, 4, dtype=torch.uint8)).sum() == PIXELS.sum()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_tensor_whose_sign_is_only_a_flag(torch):
    negated, texture = torch.full((6, 8), 0.5j).conj().imag, make_texture((6, 8), GL.GL_R32F)
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(negated)
        with pytest.raises(InteropError, match=r"out\.clone"):
            view.read(out=negated)
        assert view.read(out=negated.clone()).max() == -0.5
    assert_array_equal(read_texture(texture), -0.5)


def test_an_out_whose_elements_overlap_is_refused(torch):
    with glcuda.share_texture(make_texture((6, 8), GL.GL_R32F)) as image, image.map() as view:
        with pytest.raises(InteropError, match="repeats its elements"):
            view.read(out=torch.zeros(13).unfold(0, 8, 1))
        assert not view.read(out=torch.ones(13).unfold(0, 8, 1).clone()).any()


class ReadOnly(ByDLPack):
    def __init__(self, array):
        self.array, self.__dlpack_device__ = array, array.__dlpack_device__

    def __dlpack__(self, **options):
        capsule = self.array.__dlpack__(**options)
        address_of = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
            ("PyCapsule_GetPointer", ctypes.pythonapi)
        )
        # The flags follow a version, a context and a deleter, of 8 bytes each.
        ctypes.c_uint64.from_address(address_of(capsule, b"dltensor_versioned") + 24).value = 1
        return capsule


@pytest.mark.parametrize("library", ["DLPack", "JAX"])
def test_a_read_only_array_can_be_given_but_not_filled(library):
    array = require("jax").numpy.array(PIXELS) if library == "JAX" else ReadOnly(cp.asarray(PIXELS))
    with glcuda.share_texture(make_texture((6, 8))) as image, image.map() as view:
        with pytest.raises(InteropError, match="is read-only"):
            view.read(out=array)
        view.write(array)
        assert_array_equal(view.read().get(), PIXELS)


def test_depth_into_a_slice_of_a_batch(torch):
    values = noise((6, 9), "uint16") / np.float32(65535)
    depth, batch = make_texture(values, GL.GL_DEPTH_COMPONENT32F), torch.zeros(3, 1, 6, 9)
    glcuda.read_depth(depth, out=batch[0, 0])
    with glcuda.share_depth(depth) as shared, shared.map() as view:
        view.read_image(out=batch[1], layout="CHW")
    assert_array_equal(batch.cpu()[:, 0], [values, values[::-1], 0 * values])


@pytest.mark.gpu
def test_a_tensor_on_the_host_is_refused_with_the_fix(torch):
    texture, on_host = make_texture((6, 8)), torch.from_numpy(PIXELS)
    with glcuda.share_texture(texture) as image, image.map() as view:
        for tensor in (on_host, on_host.pin_memory()):
            with pytest.raises(InteropError, match=r"tensor\.cuda\(\)"):
                view.write(tensor)
        view.write(on_host.cuda())
    assert_array_equal(read_texture(texture), PIXELS)


@pytest.mark.gpu
@pytest.mark.parametrize("foreign", [ByInterface, ByDLPack])
def test_another_librarys_array_is_complete_for_any_stream(foreign):
    wait = "long long start = clock64(); while (clock64() - start < 50000000) {}"
    slow = cp.RawKernel(f'extern "C" __global__ void slow() {{ {wait} }}', "slow")
    array, theirs = cp.zeros_like(cp.asarray(PIXELS)), cp.cuda.Stream(non_blocking=True)
    with glcuda.share_texture(make_texture(PIXELS)) as image, image.map() as view:
        view.read(out=cp.empty_like(array))  # compiles the kernel
        out = foreign(array)
        slow((1,), (1,), ())
        view.read(out=out)
        assert_array_equal(array.get(stream=theirs), PIXELS)


def test_the_library_never_imports_pytorch():
    run_program("""
        import sys, glcuda
        from glcuda import teach
        glcuda.context()
        with glcuda.share_texture(teach.make_texture((2, 2))).map() as view:
            view.write_image(view.read_image(layout="CHW", dtype="float32"), layout="CHW")
        assert "torch" not in sys.modules
    """)
