"""Repair a resize."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness
from glcuda.teach.exercises.filtering import FILTER_ERROR, blend
from glcuda.teach.exercises.origins import Coordinate, wrong_coordinates

kernel = "stretch"
cases = [
    Case(150, 101, source=(61, 47)),
    Case(50, 37, source=(75, 60)),
    Case(5, 3, source=(5, 3)),
    Case(1, 1, source=(3, 2)),
]
tolerance = FILTER_ERROR
hints = [
    "Which point of output pixel `x` is `x / width`: its edge or its centre?",
    "Add `0.5f` to `x` and to `y` first, and divide by the size afterwards.",
]


def expected(case: Case) -> np.ndarray:
    u, v = ((np.arange(size) + 0.5) / size for size in (case.width, case.height))
    return blend(Case(*case.source).image("float32"), u, v)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    tex = harness.texture(Case(*case.source).image("float32"), filter="linear", normalized=True)
    out = harness.output((case.height, case.width, 4), "float32")
    harness.launch(kernel, (case.width, case.height), tex, out, case.width, case.height)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    sizes = {"width": case.width, "height": case.height}
    right = Coordinate("x", "width"), Coordinate("y", "height")
    return wrong_coordinates(got, Case(*case.source).image("float32"), sizes, *right)
