"""Between two layers."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson05.stacks import ARRAY, stack
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake
from glcuda.teach.exercises.origins import weights

kernel = "crossfade"
cases = [
    Case(150, 101, layers=5, time=2.25),
    Case(50, 37, layers=8, time=5.625),
    Case(64, 48, layers=3, time=2.0),
]
tolerance = 1e-5
hints = [
    "`tex2DLayered` takes a whole layer number. Which two layers does time 2.25 need?",
    "`(int)time` is the earlier layer. `t = time - (int)time` is the later one's weight.",
    "After the guard, fetch `a` and `b` with `tex2DLayered<float4>`, at `x + 0.5f, y + 0.5f`. "
    "`float4` has no arithmetic, so compute `a.x + t * (b.x - a.x)` for each of its four parts.",
]
ALONE = "This is one layer alone. A fetch never mixes layers, so fetch two and mix them yourself."
mistakes = [Mistake("layers_not_blended", ALONE, lambda case: expected(case, int(case.time)))]


def expected(case: Case, time: float | None = None) -> np.ndarray:
    distances = abs(np.arange(case.layers) - (case.time if time is None else time))
    return np.tensordot(np.maximum(1 - distances, 0), stack(case, "float32"), 1)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    tex = harness.texture(stack(case, "float32"), ARRAY)
    out, size = harness.output((case.height, case.width, 4), "float32"), (case.width, case.height)
    harness.launch(kernel, size, tex, out, *size, case.layers, case.time)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    wrong = (abs(got - expected(case)) > tolerance).any(axis=(0, 1))
    layers = list(stack(case, "float32")[..., wrong])
    found, right = (weights(image[..., wrong], layers) for image in (got, expected(case)))
    if found is None or right is None or not found.any():
        return None
    parts = ", ".join(f"`.{'xyzw'[channel]}`" for channel in np.flatnonzero(wrong))
    mine, needed = (
        " and ".join(f"{share:g} × layer {k}" for k, share in enumerate(shares) if share)
        for shares in (found, right)
    )
    return "wrong_weights", f"At time {case.time}, {parts} got {mine}, in place of {needed}."
