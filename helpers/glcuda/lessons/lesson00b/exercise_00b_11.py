"""Change no binding."""

from typing import Any

from OpenGL import GL

from glcuda.gl.inspect import query
from glcuda.teach.exercises import Case, Harness, Mistake, Wrong

cases = [Case(131, 87), Case(5, 3)]
hints = [
    "In the direct form of a call, `Tex` becomes `Texture`.",
    "Remove the bind. Call `GL.glTextureSubImage2D` with `texture` in place of the target.",
]
expected = Case.image
mistakes = [Mistake("not_replaced", "`texture` keeps its old picture.", lambda c: c.image(seed=1))]
ADVICE = "Bind nothing, and use the call that takes the texture's name."


def run(replace_texels: Any, case: Case, harness: Harness) -> Any:
    texture, other = (harness.gl_texture(case.image(seed=seed)) for seed in (1, 2))
    GL.glBindTextures(0, 32, [other] * 32)
    replace_texels(texture, case.image())
    if (harness.read(other) != case.image(seed=2)).any():
        raise Wrong("wrong_texture", f"You wrote to the texture that was bound. {ADVICE}")
    for unit in range(32):
        if query(GL.glGetIntegeri_v, GL.GL_TEXTURE_BINDING_2D, unit) != other:
            raise Wrong("binding_changed", f"The binding of unit {unit} has changed. {ADVICE}")
    return harness.read(texture)
