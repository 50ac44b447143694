"""Who owns what, on which thread and stream, and what is left afterwards."""

import gc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from OpenGL import GL

import glcuda
from glcuda import InteropError, backend, cp, cudart
from glcuda.interop.context import current_owner
from glcuda.seam import cu
from glcuda.teach.objects import make_buffer, make_texture, read_buffer, read_texture
from support import noise, run_program

pytestmark = pytest.mark.usefixtures("ctx")

SLOW_FILL = r"""
extern "C" __global__ void fill(cudaSurfaceObject_t s, int frame, int spins) {
    float x = threadIdx.x;
    for (int i = 0; i < spins; ++i) x = x * 0.5f + 1.0f;
    surf2Dwrite(frame + (x < 0), s, 4 * threadIdx.x, 0);
}"""


def test_context_is_made_once(ctx):
    assert glcuda.context() is ctx
    assert ctx.backend == backend.choice().name


def test_close_twice_then_map():
    image = glcuda.share_texture(make_texture((3, 5)))
    assert "unmapped" in repr(image)
    image.close()
    image.close()
    assert "closed" in repr(image)
    with pytest.raises(InteropError, match="has been closed"), image.map():
        pass


@pytest.mark.parametrize("exception", [ValueError, KeyboardInterrupt])
def test_exception_inside_a_map_unmaps(exception):
    buffer = make_buffer(4)
    shared = glcuda.share_buffer(buffer)
    with pytest.raises(exception), shared.map():
        raise exception
    with shared.map() as view:
        view.array(4, "uint8")[:] = 7
    assert_array_equal(read_buffer(buffer), [7] * 4)


def test_interrupt_just_after_the_map_call(monkeypatch):
    shared = glcuda.share_buffer(make_buffer(np.arange(4, dtype="uint8")))
    real_map = cudart.cudaGraphicsMapResources

    def interrupted(*arguments):
        real_map(*arguments)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(cudart, "cudaGraphicsMapResources", interrupted)
        with pytest.raises(KeyboardInterrupt), shared.map():
            pass
    with shared.map() as view:
        assert_array_equal(view.array(4, "uint8").get(), range(4))


def test_second_map_is_refused_and_maps_nothing():
    first, second = (glcuda.share_buffer(make_buffer(4)) for _ in range(2))
    with first.map() as view:
        with pytest.raises(InteropError, match="already mapped"), glcuda.map_all(second, first):
            pass
        assert "unmapped" in repr(second)
        assert int(view.array(4, "uint8").sum()) == 0


def test_close_while_mapped_keeps_the_data():
    buffer = make_buffer(4)
    shared = glcuda.share_buffer(buffer)
    with shared.map() as view:
        view.array(4, "uint8")[:] = 9
        shared.close()
    assert_array_equal(read_buffer(buffer), [9] * 4)


def test_buffer_recreated_at_another_size():
    buffer = make_buffer(16)
    shared = glcuda.share_buffer(buffer)
    GL.glNamedBufferData(buffer, 64, None, GL.GL_DYNAMIC_COPY)
    read_buffer(buffer)  # on a GPU, the map fails only once the new storage has been used
    with pytest.raises(InteropError, match="(?s)64 bytes, from 16.*share it again"), shared.map():
        pass
    shared.close()
    with glcuda.share_buffer(buffer) as again, again.map() as view:
        assert view.array(64, "uint8").size == 64


def test_setup_cell_run_twenty_times(ctx):
    def live():
        gc.collect()
        glcuda.context()
        return len(current_owner().registrations), sum(
            map(bool, map(GL.glIsTexture, range(1, texture + 9)))
        )

    counts = []
    for run in range(20):
        texture = make_texture((256, 256))
        image = glcuda.share_texture(texture)
        with image.map() as view:
            view.texture()
        if run in (1, 19):  # A collection takes up to a second.
            counts.append(live())
    assert counts[0] == counts[1]


def test_a_dropped_object_is_released_without_the_garbage_collector():
    texture, registrations = make_texture((2, 2)), current_owner().registrations
    gc.disable()
    try:
        before = set(registrations)
        with glcuda.share_texture(texture).map() as view:
            glcuda.context()  # This releases what has been dropped.
            view.write(view.read())
            assert len(registrations - before) == 1
        glcuda.context()
    finally:
        gc.enable()
    assert not registrations - before


def test_a_view_stays_ended_during_the_next_map():
    with glcuda.share_texture(make_texture((2, 2))) as image:
        with image.map() as old:
            pixels = old.read()
        with image.map() as view:
            with pytest.raises(InteropError, match="used after"):
                old.write(pixels)
            view.write(pixels)


def test_a_launch_that_the_driver_refuses_is_reported(monkeypatch):
    texture, pixels = make_texture((2, 2)), cp.ones((2, 2, 4), "uint8")
    statuses, launch = [1, 1], cu.cuLaunchKernel
    monkeypatch.setattr(cu, "cuLaunchKernel", lambda *a: statuses.pop() if statuses else launch(*a))
    with glcuda.share_texture(texture) as image, image.map() as view:
        with pytest.raises(InteropError, match="cudaErrorInvalidValue"):
            view.write(pixels)
        view.write(pixels)
    assert_array_equal(read_texture(texture), 1)


@pytest.mark.parametrize("at_close", [False, True])
@pytest.mark.parametrize("lent", [False, True])
def test_an_object_that_cannot_be_destroyed_is_reported(monkeypatch, lent, at_close):
    ours, theirs = cu.cuSurfObjectDestroy, cudart.cudaDestroyTextureObject
    refusal = cudart.cudaError_t.cudaErrorInvalidValue
    monkeypatch.setattr(cu, "cuSurfObjectDestroy", lambda made: ours(made) or int(refusal))
    monkeypatch.setattr(
        cudart, "cudaDestroyTextureObject", lambda made: theirs(made) and (refusal,)
    )
    with glcuda.share_texture(make_texture((2, 2))) as image:
        with image.map() as view:
            view.texture() if lent else view.read()
        with pytest.raises(InteropError, match="cudaErrorInvalidValue"):
            image.close() if at_close else image.map().__enter__()
    if at_close:  # The error came before this step.
        image._registration.release_without_context()


def test_dropped_name_spares_the_object_that_inherited_its_number():
    old = make_texture((1, 1))
    GL.glDeleteTextures([old])
    heir = make_texture((1, 1))
    del old
    glcuda.context()
    assert GL.glIsTexture(heir)


def test_another_thread_is_refused_and_the_owner_still_works():
    pixels = noise((3, 5, 4), "uint8")
    image = glcuda.share_texture(make_texture(pixels))
    with ThreadPoolExecutor(1) as other:
        for call in (image.map().__enter__, image.close, glcuda.context):
            with pytest.raises(InteropError, match="belongs to thread"):
                other.submit(call).result()
        with pytest.raises(InteropError, match="No OpenGL context is current"):
            other.submit(glcuda.share_texture, image.gl_id).result()
    with image.map() as view:
        assert_array_equal(view.read().get(), pixels)


@pytest.mark.parametrize("stream_inside_map", [False, True])
def test_gl_always_sees_the_latest_frame(ctx, stream_inside_map):
    fill = cp.RawKernel(SLOW_FILL, "fill")
    spins = np.int32(500_000 if ctx.backend == "gpu" else 1)
    texture = make_texture((1, 32), GL.GL_R32I)
    image, stream = glcuda.share_texture(texture), cp.cuda.Stream(non_blocking=True)
    outer = cp.cuda.Stream.null if stream_inside_map else stream
    for frame in range(1, 101):
        with outer, image.map() as view, stream:
            fill((1,), (32,), (view.surface(), np.int32(frame), spins))
        assert_array_equal(read_texture(texture), frame)


def test_closing_the_context_releases_everything():
    done = run_program("""
        import glcuda
        from glcuda import cp
        from glcuda.teach.objects import make_buffer, make_texture

        ctx = glcuda.context()
        shared = [glcuda.share_texture(make_texture((3, 5))) for _ in range(2)]
        shared.append(glcuda.share_buffer(make_buffer(8)))
        with shared[0].map() as view:
            view.texture()
            ctx.close()
        ctx.close()
        shared[1].close()
        print(["closed" in repr(each) for each in (ctx, *shared)], int(cp.arange(4).sum()))
        print(glcuda.context() is not ctx)
        with glcuda.share_texture(make_texture((3, 5))).map() as view:
            print(view.read().shape)
    """)
    assert done.stdout.splitlines() == ["[True, True, True, True] 6", "True", "(3, 5, 4)"]


@pytest.mark.gpu
@pytest.mark.faults
def test_illegal_address_says_to_restart():
    done = run_program("""
        import glcuda
        import numpy as np
        from glcuda import cp
        from glcuda.teach.objects import make_buffer

        glcuda.context()
        shared = glcuda.share_buffer(make_buffer(8))
        wild = cp.RawKernel('extern "C" __global__ void wild(int* p) { *p = 1; }', "wild")
        for attempt in range(2):
            try:
                with shared.map():
                    wild((1,), (1,), (np.uint64(16),))
                    cp.cuda.Device().synchronize()
            except glcuda.InteropError as error:
                print(error.fix)
    """)
    assert done.stdout.count("Restart the notebook's kernel") == 2


def test_steady_loop_allocates_nothing_and_waits_only_before_each_map(monkeypatch):
    image = glcuda.share_texture(make_texture((64, 64)))
    out = cp.empty(image.shape, image.dtype)
    used = cp.get_default_memory_pool().used_bytes()
    monkeypatch.setattr(cp, "empty", None)
    wait, mapped_at_wait = cu.cuCtxSynchronize, []

    def counted_wait():
        mapped_at_wait.append(bool(image._registration.holder))
        return wait()

    monkeypatch.setattr(cu, "cuCtxSynchronize", counted_wait)
    monkeypatch.setattr(cudart, "cudaDeviceSynchronize", None)
    for _ in range(200):
        with image.map() as view:
            view.write(view.read(out=out))
            view.texture()
    assert cp.get_default_memory_pool().used_bytes() <= used
    assert mapped_at_wait == [False] * 200
