"""Shrink without aliasing."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness
from glcuda.teach.exercises.origins import wrong_texels

kernel = "quarter"
cases = [Case(75, 50), Case(16, 16), Case(3, 5), Case(1, 1)]
tolerance = 1e-4  # The filter represents the weights 0.5 and 1 exactly.
hints = [
    "A fetch at the corner where four texels meet returns their mean.",
    "Split the 4×4 texels into four squares of 2×2. Where do the texels of each meet?",
    "Fetch at the four points where u is `4 * x + 1` or `4 * x + 3`, and v is `4 * y + 1` or "
    "`4 * y + 3`. Average the results. Remember the guard.",
]
FETCH = (
    "A fetch at a texel's centre, `i + 0.5f`, returns that texel alone. A fetch at whole numbers "
    "blends the four texels that meet there, and no fetch blends more."
)


def source(case: Case) -> np.ndarray:
    return Case(4 * case.width, 4 * case.height).image("float32")


def expected(case: Case) -> np.ndarray:
    return source(case).reshape(case.height, 4, case.width, 4, 4).mean(axis=(1, 3))


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    tex = harness.texture(source(case), filter="linear")
    out = harness.output((case.height, case.width, 4), "float32")
    harness.launch(kernel, (case.width, case.height), tex, out, case.width, case.height)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    corner, red = source(case)[:2, :2, 0], got[..., 0]
    if got.size > 100 and np.allclose(red, red.clip(corner.min(), corner.max()), 0, tolerance):
        advice = "These coordinates count texels, so do not divide them by the size."
        return "mixed_coordinates", f"Only the first texels were read. {advice}"
    found = wrong_texels(got, source(case), 4)
    return found and (found[0], f"{found[1]} {FETCH}")
