"""A picture from OpenCV."""

from OpenGL import GL

from glcuda.lessons.lesson00b.drawing import shaded
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(150, 101), Case(5, 3)]
tolerance = 1
hints = [
    "The top of the result has `uv.y` near 1. It needs row 0, which is near 0.",
    "Read at `vec2(uv.x, 1.0 - uv.y)`. Then put `.bgra` after the call.",
]
expected = Case.image
MIRRORED = "The picture is upright, but mirrored. Reverse only y, and leave x as it is."
mistakes = [Mistake("mirrored_columns", MIRRORED, lambda case: case.image()[:, ::-1])]


def run(fragment: str, case: Case, harness: Harness) -> object:
    GL.glBindTextureUnit(0, harness.gl_texture(case.image()[::-1, :, [2, 1, 0, 3]]))
    return shaded(fragment, case, harness)
