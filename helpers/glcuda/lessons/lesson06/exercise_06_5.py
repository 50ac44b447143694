"""A formula from elsewhere."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness
from glcuda.teach.exercises.origins import weights

kernel = "distances"
cases = [
    Case(width, height, n=n, f=f, label=f"count={width * height}, n={n}, f={f}")
    for width, height, n, f in [(150, 101, 0.5, 30.0), (64, 48, 2.0, 9.0), (5, 3, 0.25, 4.0)]
]
tolerance = 1e-3  # This is 1 mm. The float32 error at the far plane is 0.2 mm.
hints = [
    "Put `z = 1` into the formula, then `z = 0`. Which of them gives `n` or `f`?",
    "The formula gives `n` at `z = -1` and `f` at `z = 1`. What range does `depth` have?",
    "Convert 0..1 to -1..1 when you load `z`: multiply by 2, and subtract 1.",
]


def stored(case: Case) -> np.ndarray:
    depth = case.image("float32", channels=1)[..., 0]
    depth[0, 0], depth[-1, -1] = 0, 1
    return depth


def expected(case: Case) -> np.ndarray:
    return 1 / (1 / case.n + stored(case).astype(float) * (1 / case.f - 1 / case.n))


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    depth, out = harness.input(stored(case)), harness.output((case.height, case.width), "float32")
    harness.launch(kernel, (depth.size,), depth, out, depth.size, case.n, case.f)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    n, f, parts = case.n, case.f, [stored(case), np.ones_like(got)]
    if (line := weights(got, parts, tolerance)) is not None and line[0]:
        advice = "But stored depth is linear in 1/distance."
        return "depth_taken_as_linear", f"Your distance grows evenly with `depth`. {advice}"
    if np.allclose(got / got[-1, -1], expected(case) / f, 1e-3):
        return None  # Only a factor is wrong, and the general diagnosis finds that.
    factor = got * (f + n - stored(case) * (f - n)) / (2 * n * f)  # on the starter's result
    if np.allclose(factor, factor[0, 0], 1e-3) and abs(factor[0, 0] - 1) > 0.01:
        advice = "The formula needs -1 to 1, and a factor on the result cannot repair that."
        return "depth_range", f"`z` still runs from 0 to 1. {advice}"
    if (line := weights((f + n - 2 * n * f / got) / (f - n), parts, tolerance)) is None:
        return None
    said = f"Depths 0 and 1 give {got[0, 0]:.4g} and {got[-1, -1]:.4g}, not `n` and `f`."
    if np.allclose(line, (-2, 1), atol=0.01):
        return "reversed", f"{said} Either `n` and `f` have changed places, or `z` runs backwards."
    said += f" It is as if `z` ran from {line[1]:.3g} to {line.sum():.3g}."
    return "depth_range", f"{said} The starter's formula needs `z` from -1 to 1."
