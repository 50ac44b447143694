"""Sharp texels."""

from typing import Any

from OpenGL import GL

from glcuda.gl.inspect import query
from glcuda.lessons.lesson00b.drawing import HALVES, shaded
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(19, 13), Case(2, 1)]
hints = [
    "One filter decides whether the texture is complete. The other decides how it looks.",
    "Call `GL.glTexParameteri` for the `MIN` and for the `MAG` filter, each with `GL.GL_NEAREST`.",
]
BLACK = "It is black, because `GL_TEXTURE_MIN_FILTER` needs mip levels that the texture lacks."
BLURRED = "The picture is blurred. `GL_TEXTURE_MAG_FILTER` enlarges it, and is `GL_LINEAR`."


def expected(case: Case) -> Any:
    return case.image()[..., :3].repeat(8, axis=0).repeat(8, axis=1)


def run(set_filters: Any, case: Case, harness: Harness) -> Any:
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture := GL.glGenTextures(1))
    harness.objects.callback(GL.glDeleteTextures, [texture])
    data = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, case.image()
    GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_RGBA8, case.width, case.height, 0, *data)
    set_filters()
    GL.glBindTextures(0, 4, [texture] * 4)
    pixels = shaded(HALVES, Case(8 * case.width, 8 * case.height), harness)[..., :3]
    if not pixels.any():
        raise Wrong("incomplete_texture", BLACK)
    if query(GL.glGetTextureParameteriv, texture, GL.GL_TEXTURE_MAG_FILTER) == GL.GL_LINEAR:
        raise Wrong("blurred", BLURRED)
    return pixels
