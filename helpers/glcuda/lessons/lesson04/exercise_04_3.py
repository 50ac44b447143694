"""A quarter turn."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Explanation, Harness, Mistake
from glcuda.teach.exercises.filtering import blend
from glcuda.teach.exercises.origins import Coordinate, wrong_coordinates

kernel = "turn"
cases = [Case(101, 75), Case(37, 50), Case(32, 32), Case(1, 1)]
tolerance = 4 / 512  # Rounding in a division may move the fetch by one filter step.
hints = [
    "Let `(x, y)` be the output pixel. The output is `height` wide: what does that mean for the "
    "guard and the stride?",
    "A step up in the output is a step to the right in the texture. A step to the right in the "
    "output is a step down in the texture, starting from its top row.",
    "Output pixel `(x, y)` is texel `(y, height - 1 - x)`. Add `0.5f` to both numbers. Then divide "
    "the first by `width`, and the second by `height`.",
]


def expected(case: Case) -> np.ndarray:
    # np.rot90 assumes that row 0 is the top. Here it is the bottom, so the direction is reversed.
    return np.rot90(case.image("float32"), -1)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    tex = harness.texture(case.image("float32"), GL.GL_TEXTURE_RECTANGLE, normalized=True)
    out = harness.output((case.width, case.height, 4), "float32")
    harness.launch(kernel, (case.height, case.width), tex, out, case.width, case.height)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    pixels, sizes = case.image("float32"), {"width": case.width, "height": case.height}
    # Clamping sends coordinates above 1 to the right-hand edge, however the answer turns the image.
    if np.isclose(got[:, :, None], pixels[[0, -1], -1], atol=1e-4).all(3).any(2).mean() > 0.9:
        advice = "Your coordinates count texels, but this texture object's run from 0 to 1."
        return "mixed_coordinates", f"Nearly every pixel is one corner texel. {advice}"
    for across, up in ("height", "width"), ("width", "width"), ("height", "height"):
        u, v = np.arange(0.5, case.width) / sizes[across], np.arange(0.5, case.height) / sizes[up]
        if np.allclose(got, np.rot90(blend(pixels, u, v), -1), 0, tolerance):
            found = f"You divide the texel's column by `{across}`, and its row by `{up}`."
            return "wrong_coordinates", f"{found} The texture is `width` wide and `height` high."
    right = Coordinate("y", "width"), Coordinate("x", "height", form="1 - {}")
    return wrong_coordinates(got, pixels, sizes, *right)


CLOCKWISE = "This turn is clockwise. Row 0 is the bottom row, and it should end up on the right."
MIRRORED = "Swapping x and y alone mirrors the image. For a turn, one must also run backwards."
mistakes = [
    Mistake("turned_clockwise", CLOCKWISE, lambda case: expected(case)[::-1, ::-1]),
    Mistake("transposed", MIRRORED, lambda case: expected(case)[:, ::-1]),
]
