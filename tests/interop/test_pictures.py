"""`write_image` and `read_image` against NumPy and Pillow. OpenGL supplies or reads the texels."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from OpenGL import GL
from PIL import Image

import glcuda
from glcuda import InteropError, cp
from glcuda.gl.formats import FORMATS
from glcuda.gl.inspect import STACKED
from glcuda.teach.objects import make_texture, read_texture
from support import noise

pytestmark = pytest.mark.usefixtures("ctx")
RGB = noise((6, 8, 3), "uint8")


def written(picture, internal=GL.GL_RGBA8, size=(6, 8), target=GL.GL_TEXTURE_2D, **options):
    """The texels after `write_image`, top row first."""
    texture = make_texture(size, internal, target)
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        view.write_image(cp.asarray(picture), **options)
    return read_texture(texture)[..., ::-1, :, :]


def read(top_row_first, internal=None, target=GL.GL_TEXTURE_2D, **options):
    texture = make_texture(top_row_first[..., ::-1, :, :], internal, target)
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        return view.read_image(**options).get()


@pytest.mark.parametrize("fmt", FORMATS.values(), ids=lambda fmt: fmt.name)
def test_every_format_with_the_widest_type_that_suits_it(fmt):
    texels = noise((5, 12, fmt.channels), fmt.dtype)
    wide = "int64" if fmt.kind == "integer" else "float32"
    values = texels / np.float32(np.iinfo(fmt.dtype).max) if fmt.kind == "unorm" else texels
    chw = values.astype(wide).transpose(2, 0, 1).copy()
    assert_array_equal(read(texels, fmt.internal, layout="CHW", dtype=wide), chw, strict=True)
    assert_array_equal(written(chw, fmt.internal, (5, 12), layout="CHW"), texels)


@pytest.mark.parametrize("size", [(1, 1), (3, 6), (37, 451), (33, 40)], ids=str)
@pytest.mark.parametrize("target", [GL.GL_TEXTURE_2D, GL.GL_TEXTURE_RECTANGLE, *STACKED], ids=str)
def test_every_target_at_any_size(target, size):
    if target in STACKED:
        size = (6, size[0], size[0]) if target == GL.GL_TEXTURE_CUBE_MAP else (3, *size)
    texels = noise((*size, 4), "uint8")
    chw = np.moveaxis(texels[..., :3], -1, -3) / np.float32(255)
    if target == GL.GL_TEXTURE_CUBE_MAP:  # The helpers above flip, but a face starts at its top.
        chw = chw[..., ::-1, :]
    assert_array_equal(read(texels, None, target, layout="CHW", channels="RGB", dtype="f4"), chw)
    texels[..., 3] = 255
    assert_array_equal(written(chw.copy(), size=size, target=target, layout="CHW"), texels)


@pytest.mark.parametrize("dtype", ["float16", "float32", "float64"])
def test_floats_are_clamped_and_rounded_to_nearest(dtype):
    values = [-np.inf, -1, 0.4 / 255, 0.6 / 255, 100.45 / 255, 100.6 / 255, 1, 7, np.inf, np.nan]
    got = written(np.array([values], dtype), GL.GL_R8, (1, 10))
    assert got.ravel().tolist() == [0, 0, 0, 1, 100, 101, 255, 255, 255, 0]
    assert written(np.array([[-2, 7]], dtype), GL.GL_R16F, (1, 2)).ravel().tolist() == [-2, 7]


def test_unsigned_integers_are_shades_except_in_an_integer_format():
    ramp = np.arange(256, dtype="uint8").reshape(1, 256, 1)
    assert_array_equal(written(ramp, GL.GL_R16, (1, 256)), ramp.astype(int) * 257)
    assert_array_equal(written(ramp, GL.GL_R32F, (1, 256)), ramp / np.float32(255))
    assert_array_equal(written(ramp, GL.GL_R32I, (1, 256)), ramp)
    assert_array_equal(written(ramp > 9, GL.GL_R8, (1, 256)), (ramp > 9) * 255)
    every = np.arange(65536, dtype="uint16").reshape(256, 256, 1)
    assert_array_equal(read(every, dtype="uint8"), np.rint(every / 257))
    numbers = np.int64([[-(2**40), -129, 5, 2**40]])
    assert written(numbers, GL.GL_R8I, (1, 4)).ravel().tolist() == [-128, -128, 5, 127]
    assert written(numbers, GL.GL_R32UI, (1, 4)).ravel().tolist() == [0, 0, 5, 2**32 - 1]


def test_channels_as_pillow_converts_them():
    picture = Image.fromarray(RGB)
    opaque, grey = np.asarray(picture.convert("RGBA")), np.asarray(picture.convert("L"))
    assert_array_equal(written(RGB), opaque)
    assert_array_equal(written(RGB[..., ::-1].copy(), channels="BGR"), opaque)
    widened = Image.fromarray(grey).convert("RGBA")
    assert_array_equal(written(grey), widened)
    assert_array_equal(read(grey[..., None], channels="RGBA"), widened)
    assert_array_equal(read(opaque, channels="BGRA"), opaque[..., [2, 1, 0, 3]])
    assert_array_equal(read(opaque), opaque)
    # Pillow's weights have 16 bits, so a value near a tie may round the other way.
    assert_allclose(read(opaque, channels="L")[..., 0], grey, rtol=0, atol=1)
    assert_allclose(written(RGB, GL.GL_R8)[..., 0], grey, rtol=0, atol=1)
    assert (written(RGB, GL.GL_RGBA32F)[..., 3] == 1).all()


@pytest.mark.parametrize(
    "arrange",
    [
        lambda a: a[:3, :6, :8],
        lambda a: a[2::-1, :6, 8:0:-1],
        lambda a: a[:6:2, ::2, 1:9],
        lambda a: a.transpose(2, 0, 1)[:3, :6, :8],
        lambda a: a[None, 1:4, 1:7, 4:12],
    ],
    ids=["cropped", "reversed", "strided", "channels last", "batch of one"],
)
def test_any_strides_and_nothing_beside_them(arrange):
    host = noise((6, 12, 12), "uint8") / np.float32(255)
    around, expected = cp.zeros(host.shape, "float32"), np.zeros_like(host)
    texture = make_texture((6, 8))
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write_image(arrange(cp.asarray(host)), layout="CHW")
        view.read_image(out=arrange(around), layout="CHW")
    arrange(expected)[...] = arrange(host)
    assert_array_equal(around.get(), expected)
    texels = read_texture(texture)[::-1, :, :3].transpose(2, 0, 1)
    assert_array_equal(texels, np.rint(arrange(host).reshape(3, 6, 8) * 255))


def test_a_mip_level_and_no_temporary(monkeypatch):
    texture, picture = make_texture((12, 16), levels=2), cp.asarray(RGB.transpose(2, 0, 1))
    out = cp.zeros((6, 8, 3), "uint8")
    with glcuda.share_texture(texture) as image, image.map() as view:
        used = cp.get_default_memory_pool().used_bytes()
        for name in ("empty", "ascontiguousarray", "asarray"):
            monkeypatch.setattr(cp, name, None)
        view.write_image(picture, layout="CHW", level=1)
        view.read_image(out=out, level=1)
        assert cp.get_default_memory_pool().used_bytes() <= used
    assert_array_equal(read_texture(texture, 1)[::-1, :, :3], RGB)
    assert_array_equal(out.get(), RGB)
    assert not read_texture(texture).any()


def test_srgb_bytes_are_moved_unchanged():
    texture, pixels = make_texture((6, 8), GL.GL_SRGB8_ALPHA8), np.zeros((6, 8, 3), "uint8")
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write_image(cp.asarray(RGB / np.float32(255)))
    GL.glGetTextureImage(texture, 0, GL.GL_RGB, GL.GL_UNSIGNED_BYTE, pixels.nbytes, pixels)
    assert_array_equal(pixels[::-1], RGB)


@pytest.mark.parametrize(
    ("picture", "options", "message", "mended"),
    [
        (RGB.transpose(2, 0, 1), {}, "Pass layout='CHW'", {"layout": "CHW"}),
        (RGB, {"layout": "CHW"}, "Pass layout='HWC'", {"layout": "HWC"}),
        (RGB, {"layout": "NCHW"}, "one of", {"layout": "HWC"}),
        (RGB, {"channels": "RGBA"}, "with 3 channels", {"channels": "RGB"}),
        (RGB, {"channels": "YUV"}, "one of", {"channels": "RGB"}),
        (RGB[:5], {}, r"must have shape \(6, 8, channels\)", None),
        (np.stack([RGB, RGB]), {}, "Resize", None),
        (RGB[..., :2], {}, "cannot be made from RG", None),
        (RGB.astype("int64"), {}, "int64 has no meaning for GL_RGBA8", None),
        (RGB.astype("complex64"), {}, "complex64 has no meaning", None),
        (RGB / 255, {"internal": GL.GL_RGBA8UI}, "float64 has no meaning", None),
        (RGB, {"internal": GL.GL_R8UI}, "cannot be made from RGB", None),
    ],
)
def test_what_has_no_meaning_is_refused(picture, options, message, mended):
    with pytest.raises(InteropError, match=message):
        written(picture, **options)
    if mended:
        assert_array_equal(written(picture, **mended)[..., :3], RGB)


def test_an_unfit_out_is_refused():
    texels = noise((6, 8, 4), "uint8")
    with pytest.raises(InteropError, match="dtype=float32 was asked for"):
        read(texels, out=cp.empty((6, 8, 4), "uint8"), dtype="float32")
    with pytest.raises(InteropError, match="repeats its elements"):
        read(texels, out=cp.broadcast_to(cp.empty((8, 4), "uint8"), (6, 8, 4)))
    with pytest.raises(InteropError, match="bfloat16 tensor as out="):
        read(texels, dtype="bfloat16")
