"""A context that the driver has reset gives an error, never old pixels. The reset is faked."""

import glfw
import nbformat
import pytest
from OpenGL import GL

import glcuda
from glcuda import InteropError, cudart, system, teach
from glcuda.cli.execute import LessonFailed, execute
from glcuda.gl.bare import gl
from glcuda.gl.inspect import query

pytestmark = pytest.mark.usefixtures("ctx")


def test_the_headless_context_asks_to_be_told():
    if system.WINDOWS and not glfw.extension_supported("WGL_ARB_create_context_robustness"):
        pytest.skip("this OpenGL driver offers no reset notification")
    strategy = query(GL.glGetIntegerv, GL.GL_RESET_NOTIFICATION_STRATEGY)
    assert strategy == GL.GL_LOSE_CONTEXT_ON_RESET


@pytest.mark.parametrize(
    ("function", "answer"),
    [
        ("glGetGraphicsResetStatus", GL.GL_INNOCENT_CONTEXT_RESET),
        ("glGetError", GL.GL_CONTEXT_LOST),
    ],
)
def test_each_way_to_pixels_says_what_happened(monkeypatch, function, answer):
    texture, buffer = teach.make_texture((2, 2)), teach.make_buffer(4)
    depth = teach.make_texture((2, 2), GL.GL_DEPTH_COMPONENT16)
    real, is_lost = getattr(gl, function), False
    # Sharing prepares its calls, so the fake has to be in place before that.
    monkeypatch.setattr(gl, function, lambda: answer if is_lost else real())
    shared = glcuda.share_texture(texture), glcuda.share_buffer(buffer), glcuda.share_depth(depth)
    attempts = [
        *(each.map().__enter__ for each in shared),
        glcuda.context,
        lambda: glcuda.read_depth(depth),
        lambda: teach.read_texture(texture),
        lambda: teach.read_buffer(buffer),
    ]
    with monkeypatch.context() as patch:
        is_lost = True
        for name in ("glIsTexture", "glIsBuffer"):  # as the specification has it after a reset
            patch.setattr(gl, name, lambda name: 0)
        for attempt in attempts:
            with pytest.raises(InteropError, match="(?s)has reset.*another program.*Restart"):
                attempt()
    is_lost = False
    assert all("unmapped" in repr(each) for each in shared)


def test_a_reset_that_is_reported_only_once_stops_the_map(monkeypatch):
    statuses, real = [], cudart.cudaGraphicsMapResources

    def map_and_reset(*arguments):
        result = real(*arguments)
        statuses.append(GL.GL_INNOCENT_CONTEXT_RESET)
        return result

    monkeypatch.setattr(gl, "glGetGraphicsResetStatus", lambda: statuses.pop() if statuses else 0)
    monkeypatch.setattr(cudart, "cudaGraphicsMapResources", map_and_reset)
    with glcuda.share_texture(teach.make_texture((2, 2))) as image:
        with pytest.raises(InteropError, match="has reset"), image.map():
            pass
        assert "unmapped" in repr(image)


@pytest.mark.parametrize(("code", "shown"), [(1287, "has reset this OpenGL"), (1282, "GLError")])
def test_a_cells_own_call_is_explained_and_still_fails(code, shown):
    source = f"""from glcuda import teach
from OpenGL.error import GLError
teach.start()
raise GLError({code})"""
    notebook = nbformat.v4.new_notebook(cells=[nbformat.v4.new_code_cell(source)])
    with pytest.raises(LessonFailed, match=shown) as failure:
        execute(notebook)
    assert ("has reset" in str(failure.value)) == (code == 1287)
