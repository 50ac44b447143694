import ctypes

import numpy as np
import pytest
from OpenGL import GL

from glcuda import InteropError, teach

pytestmark = pytest.mark.usefixtures("ctx")

CORNERS = [[-1, -1], [3, -1], [-1, 3]]
VERTEX = (
    "#version 450\nlayout(location = 0) in vec2 p; void main() { gl_Position = vec4(p, 0, 1); }"
)
FRAGMENT = "#version 450\nout vec4 colour; void main() { colour = vec4(1); }"


def covers_the_picture(vertices, command=None):
    array = teach.make_vertex_array(teach.make_buffer(vertices), 2)
    indirect = teach.make_buffer(np.uint32([3, 1, 0, 0]) if command is None else command)
    texture, program = teach.make_texture((4, 4)), teach.make_program(VERTEX, FRAGMENT)
    framebuffer = teach.make_framebuffer(texture)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    GL.glBindBuffer(GL.GL_DRAW_INDIRECT_BUFFER, indirect)
    GL.glBindVertexArray(array)
    GL.glViewport(0, 0, 4, 4)
    GL.glUseProgram(program)
    GL.glDrawArraysIndirect(GL.GL_TRIANGLES, ctypes.c_void_p(0))
    GL.glUseProgram(0)
    GL.glBindVertexArray(0)
    GL.glBindBuffer(GL.GL_DRAW_INDIRECT_BUFFER, 0)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
    return (teach.read_texture(texture) == 255).all()


@pytest.mark.parametrize("dtype", ["float16", "int32", ">f4"])
def test_vertices_of_another_type_are_refused_until_they_are_converted(dtype):
    vertices = np.array(CORNERS, dtype)
    with pytest.raises(InteropError, match=rf"(?s){dtype}.*astype\(np.float32\)"):
        covers_the_picture(vertices)
    assert covers_the_picture(vertices.astype(np.float32))


def test_a_record_with_a_float64_field_is_refused():
    with pytest.raises(InteropError, match="float32 fields"):
        covers_the_picture(np.ones(3, [("position", "f8", 2), ("size", "f4")]))


@pytest.mark.parametrize("dtype", ["uint8", "complex64", "S24", [("position", "f4", 2)]])
def test_float32_vertices_in_another_form_are_drawn(dtype):
    assert covers_the_picture(np.float32(CORNERS).ravel().view(dtype))


def test_zeros_of_any_type_can_become_vertices_later():
    assert GL.glIsVertexArray(teach.make_vertex_array(teach.make_buffer(np.zeros((3, 2))), 2))


@pytest.mark.parametrize("dtype", ["float64", "int64"])
def test_64_bit_numbers_are_refused_unless_their_bytes_are_given(dtype):
    with pytest.raises(InteropError, match=r"(?s)np.float32.*array.view\(np.uint8\)"):
        teach.make_buffer(np.array([3, 1, 0, 0], dtype))
    buffer = teach.make_buffer(np.array([3, 1, 0, 0], dtype).view(np.uint8))
    assert teach.read_buffer(buffer, dtype).tolist() == [3, 1, 0, 0]


@pytest.mark.parametrize("contents", [[3, 1, 0, 0], [[0.5, 1]], (4, 4), range(3), 64.0, None])
def test_contents_without_a_type_are_refused(contents):
    with pytest.raises(InteropError, match=r"np.uint32\(values\) for indices or a draw command"):
        teach.make_buffer(contents)


def test_the_fix_for_lists_gives_a_picture():
    assert covers_the_picture(np.float32(CORNERS), np.uint32([3, 1, 0, 0]))


@pytest.mark.parametrize(
    ("pixels", "internal_format", "fix"),
    [
        (np.float32([[0, 200]]), GL.GL_R8, "pixels.clip(0, 1)"),
        (np.float32([[[-1, 0, 1]]]), GL.GL_RGB8, "pixels.clip(0, 1)"),
        (np.float32([[0, 1e6]]), GL.GL_R16F, "pixels.clip(-65504, 65504)"),
        (np.int32([[0, 300]]), GL.GL_R8UI, "pixels.clip(0, 255)"),
        (np.int32([[-1, 5]]), GL.GL_R32UI, "pixels.clip(0, 4294967295)"),
        (np.int32([[0, 200]]), GL.GL_R8, "pixels.astype(np.uint8)"),
        (np.uint32([[0, 200]]), GL.GL_R32F, "pixels.astype(np.float32)"),
    ],
)
def test_values_that_a_format_would_lose_are_refused(pixels, internal_format, fix):
    with pytest.raises(InteropError, match="would lose") as error:
        teach.make_texture(pixels, internal_format)
    assert fix in error.value.fix
    fixed = eval(fix, {"np": np, "pixels": pixels})
    stored = teach.read_texture(teach.make_texture(fixed, internal_format))
    scale = 255 if (fixed.dtype, stored.dtype) == (np.float32, np.uint8) else 1
    np.testing.assert_array_equal(stored.ravel(), fixed.ravel() * scale)


@pytest.mark.parametrize(
    ("pixels", "internal_format", "stored"),
    [
        (np.float32([[0.2, 1.01]]), GL.GL_R8, [51, 255]),
        (np.uint8([[0, 255]]), GL.GL_R32F, [0, 1]),
        (np.uint32([[0, 2**32 - 1]]), GL.GL_R8, [0, 255]),
        (np.float32([[2, np.inf]]), GL.GL_R16F, [2, np.inf]),
    ],
)
def test_opengl_converts_values_that_fit(pixels, internal_format, stored):
    texture = teach.make_texture(pixels, internal_format)
    assert teach.read_texture(texture).ravel().tolist() == stored
