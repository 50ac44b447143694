"""Shrink while you read."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness
from glcuda.teach.exercises.origins import wrong_texels

kernel = "halve"
cases = [Case(151, 101), Case(37, 50), Case(64, 48), Case(5, 3), Case(1, 1)]
tolerance = 1e-6  # This allows for adding four floats below 1 in any order.
hints = [
    "Give each thread one pixel (x, y) of `out`, and return if it is outside. Which four texels "
    "does the pixel cover?",
    "Columns `2 * x` and `2 * x + 1`, of rows `2 * y` and `2 * y + 1`. How many bytes is an "
    "RGBA32F texel?",
    "Read with `surf2Dread<float4>(in, column * sizeof(float4), row)`. CUDA has no `+` for "
    "`float4`, so add `.x`, `.y`, `.z` and `.w` separately.",
]


def source(case: Case) -> np.ndarray:
    return Case(2 * case.width, 2 * case.height).image("float32")


def expected(case: Case) -> np.ndarray:
    return source(case).reshape(case.height, 2, case.width, 2, 4).mean(axis=(1, 3))


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    surface = harness.view(harness.gl_texture(source(case))).surface()
    out = harness.output((case.height, case.width, 4), "float32")
    harness.launch(kernel, (case.width, case.height), surface, out, case.width, case.height)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    return wrong_texels(got, source(case), 2)
