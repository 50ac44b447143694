"""Shader programs, and the one draw call that runs a fragment shader on every pixel."""

import ctypes
from pathlib import Path

from OpenGL import GL

from glcuda.gl.inspect import describe_texture, query
from glcuda.gl.names import Name, create
from glcuda.gl.programs import link
from glcuda.gl.state import program_in_use


def make_program(vertex: str, fragment: str) -> Name:
    """Compile and link a shader program.

    Parameters
    ----------
    vertex, fragment : str
        The GLSL source of each shader, with its `#version` line.

    Returns
    -------
    int
        The program's name. Keep this object in a variable, or the program will be deleted.

    Raises
    ------
    ValueError
        If a shader does not compile, or the two do not link. The message has OpenGL's log.
    """
    return link({GL.GL_VERTEX_SHADER: vertex, GL.GL_FRAGMENT_SHADER: fragment})


def fullscreen_program(fragment: str) -> Name:
    """Make a program for `draw_fullscreen` from a fragment shader.

    Parameters
    ----------
    fragment : str
        GLSL source. It may declare `in vec2 uv`, which runs from 0 to 1 from the lower left corner.

    Returns
    -------
    int
        The program's name. Keep this object in a variable, or the program will be deleted.

    Raises
    ------
    ValueError
        If the shader does not compile or link.
    """
    return make_program(Path(__file__).with_name("fullscreen.vert").read_text("utf-8"), fragment)


def draw_fullscreen(fragment: str | int, framebuffer: int) -> None:
    """Run a fragment shader once for each pixel of the framebuffer's first colour texture.

    The bindings and the viewport are restored. Blending, depth and scissor tests apply if enabled.

    Parameters
    ----------
    fragment : str or int
        GLSL source, which is compiled on every call, or a program from `fullscreen_program`.
    framebuffer : int
        A framebuffer with a texture as colour attachment 0.

    Raises
    ------
    ValueError
        If the shader does not compile or link, or the framebuffer has no colour texture.
    """
    program = fullscreen_program(fragment) if isinstance(fragment, str) else fragment
    attachment = framebuffer, GL.GL_COLOR_ATTACHMENT0, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
    info = describe_texture(query(GL.glGetNamedFramebufferAttachmentParameteriv, *attachment))
    if info is None:
        raise ValueError(f"framebuffer {framebuffer} has no colour texture to draw into")
    _, height, width = info.sizes[0]
    no_vertices = create(GL.GL_VERTEX_ARRAY, GL.glCreateVertexArrays)
    framebuffer_before = query(GL.glGetIntegerv, GL.GL_DRAW_FRAMEBUFFER_BINDING)
    vertices_before = query(GL.glGetIntegerv, GL.GL_VERTEX_ARRAY_BINDING)
    viewport_before = (ctypes.c_float * 4)()
    GL.glGetFloati_v(GL.GL_VIEWPORT, 0, viewport_before)
    try:
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, framebuffer)
        GL.glBindVertexArray(no_vertices)
        GL.glViewportIndexedf(0, 0, 0, width, height)
        with program_in_use(program):
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, 3)
    finally:
        GL.glViewportIndexedf(0, *viewport_before)
        GL.glBindVertexArray(vertices_before)
        GL.glBindFramebuffer(GL.GL_DRAW_FRAMEBUFFER, framebuffer_before)
