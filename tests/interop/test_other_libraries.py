"""Sharing beside other people's code: their contexts, their state, their tensors."""

from concurrent.futures import ThreadPoolExecutor
from importlib.util import find_spec

import numpy as np
import pytest

import glcuda
from glcuda import cp
from glcuda.teach.objects import make_texture
from support import run_program

needs_moderngl = pytest.mark.skipif(not find_spec("moderngl"), reason="needs moderngl")
MODERNGL = """
    import glcuda, moderngl, numpy as np, pytest
    from glcuda import cp
    from glcuda.gl import egl

    def moderngl_context():
        devices = egl.devices()
        index = max(range(len(devices)), key=lambda i: devices[i].cuda_ordinal == 0)
        return moderngl.create_context(
            standalone=True, backend="egl", device_index=index,
            libgl="libGL.so.1", libegl="libEGL.so.1",
        )
"""


@pytest.mark.linux
@needs_moderngl
def test_moderngl_objects_in_moderngls_own_context():
    done = run_program(f"""{MODERNGL}
    for attempt in range(2):  # the second context may be given the first one's address
        theirs = moderngl_context()
        pixels = np.arange(60, dtype="uint8").reshape(3, 5, 4)
        texture, buffer = theirs.texture((5, 3), 4, pixels), theirs.buffer(reserve=60)
        shared = glcuda.share_texture(texture.glo), glcuda.share_buffer(buffer.glo)
        with glcuda.map_all(*shared) as (image, linear):
            image.read(out=linear.array((3, 5, 4), "uint8"))
            image.write(cp.asarray(255 - pixels))
        depth = theirs.depth_texture((5, 3))
        theirs.framebuffer(depth_attachment=depth).clear(depth=1.0)
        print(
            buffer.read() == pixels.tobytes(),
            texture.read() == (255 - pixels).tobytes(),
            bool((glcuda.read_depth(depth.glo) == 1).all()),
            theirs.error,
        )
        if attempt:
            glcuda.context().close()
            print(texture.read() == (255 - pixels).tobytes())
        theirs.release()
    """)
    assert done.stdout.splitlines() == ["True True True GL_NO_ERROR"] * 2 + ["True"]


@pytest.mark.linux
@needs_moderngl
def test_another_context_current_and_unread_gl_error():
    done = run_program(f"""{MODERNGL}
    from glcuda.teach.objects import make_buffer

    ours = glcuda.context()
    shared = glcuda.share_buffer(make_buffer(np.uint8([1, 2, 3])))
    theirs = moderngl_context()
    with pytest.raises(glcuda.InteropError, match="another OpenGL context"), shared.map():
        pass
    too_wide = theirs.texture((10**6, 1), 1, dtype="u4")
    with pytest.warns(match="GL_INVALID_VALUE"):
        with pytest.raises(glcuda.InteropError, match="has no storage"):
            glcuda.share_texture(too_wide.glo)
    theirs.release()
    ours.make_current()
    with shared.map() as view:
        print(view.array(3, "uint8"))
    """)
    assert done.stdout == "[1 2 3]\n"


@pytest.mark.linux
@pytest.mark.parametrize("notices", ["context()", "the old object's map"])
def test_a_context_that_was_destroyed_without_close_leaks_nothing(notices):
    done = run_program(f"""
        import pytest, glcuda
        from glcuda import cudart, teach
        from glcuda.gl.headless import open_headless

        released, real = [], cudart.cudaGraphicsUnregisterResource
        cudart.cudaGraphicsUnregisterResource = lambda each: released.append(real(each)) or (0,)
        ordinal, old = 0 if glcuda.backend.choice().name == "gpu" else None, None
        for _ in range(4):
            theirs = open_headless(ordinal)
            if old and {notices!r} != "context()":
                with pytest.raises(glcuda.InteropError), old.map():
                    pass
            old = glcuda.share_texture(teach.make_texture((64, 64)))
            with old.map() as view:
                view.write(view.read())
            theirs.destroy()
        print([int(status) for status, in released])
    """)
    assert done.stdout == "[0, 0, 0]\n"


def test_an_array_or_a_current_device_that_is_not_opengls(ctx, monkeypatch):
    with glcuda.share_texture(make_texture((2, 2))) as image, image.map() as view:
        pixels = view.read()
        with monkeypatch.context() as patch:  # as if OpenGL were on a second GPU
            patch.setattr(ctx._owner, "device", 1)
            with pytest.raises(glcuda.InteropError, match=r"with cp.cuda.Device\(1\)"):
                view.write(pixels)
            patch.setattr(ctx._owner, "require_device", lambda: None)
            with pytest.raises(glcuda.InteropError, match="(?s)is on GPU 0.*Move it to GPU 1"):
                view.write(pixels)


def test_other_threads_can_copy_inside_the_block():
    pixels = np.random.default_rng(0).integers(1, 256, (5, 7, 4), "uint8")
    outs = [cp.zeros(pixels.shape, "uint8") for _ in range(40)]
    with glcuda.share_texture(make_texture(pixels)) as image, image.map() as view:
        view.read()
        with ThreadPoolExecutor(4) as threads:
            list(threads.map(lambda out: view.read(out=out), outs))
    assert all((out.get() == pixels).all() for out in outs)


def test_sharing_imports_neither_matplotlib_nor_jupyter():
    done = run_program("""
        import sys
        from glcuda import context, map_all, read_depth, share_buffer
        print({"matplotlib", "IPython", "ipykernel", "glcuda.teach"} & set(sys.modules))
    """)
    assert done.stdout == "set()\n"
