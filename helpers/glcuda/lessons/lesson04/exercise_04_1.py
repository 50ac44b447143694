"""Repair a crop."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Harness, Mistake

kernel = "crop"
cases = [
    Case(75, 50, left=20, bottom=31, texture=(120, 90)),
    Case(64, 48, left=0, bottom=0, texture=(64, 48)),
    Case(5, 3, left=45, bottom=34, texture=(50, 37)),
    Case(1, 1, left=2, bottom=1, texture=(5, 3)),
]
hints = [
    "There are two sizes here. Do `x` and `y` count in the texture, or in the output?",
    "The guard and the stride must both use the size of the array that is written.",
    "The guard is `if (x >= width || y >= height) return;` and the index is `y * width + x`. Keep "
    "all the parameters, although two of them are then unused.",
]


def expected(case: Case, moved: bool = True) -> np.ndarray:
    source = Case(*case.texture).image("float32")
    return source[case.bottom * moved :, case.left * moved :][: case.height, : case.width]


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    source, size = Case(*case.texture).image("float32"), (case.width, case.height)
    tex = harness.texture(source, GL.GL_TEXTURE_RECTANGLE, filter="nearest")
    out = harness.output((case.height, case.width, 4), "float32")
    harness.launch(kernel, size, tex, *case.texture, out, case.left, case.bottom, *size)
    return out


AT_ZERO = "This is the texture's lower left corner. Add `left` and `bottom` when you fetch."
mistakes = [Mistake("corner_ignored", AT_ZERO, lambda case: expected(case, moved=False))]
