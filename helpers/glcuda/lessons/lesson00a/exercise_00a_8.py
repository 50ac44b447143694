"""Repeat the edge."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson00a.launches import grey
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake

kernel = "add_border"
cases = [Case(50, 37, border=5), Case(22, 38, border=5), Case(1, 1, border=9)]
hints = [
    "First move `x` and `y` into the image. Then return `image[y * width + x]`.",
    "`x = min(max(x, 0), width - 1);` moves `x`. Do the same for `y`, with `height`.",
]


def expected(case: Case, mode: Any = "edge") -> np.ndarray:
    return np.pad(grey(case), case.border, mode)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    out = harness.output(expected(case).shape, "float32")
    sizes = map(np.int32, (case.width, case.height, case.border))
    # This grid covers every case. A trace by `harness.launch` would hide what `explain` finds.
    kernel((4, 4), (16, 16), (harness.input(grey(case)), out, *sizes))
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    wrong, inner = got != expected(case), slice(case.border, -case.border)
    limits = "Limit x to 0..`width - 1`, and separately y to 0..`height - 1`."
    if wrong[inner, inner].any():
        found = f"Even pixels inside the image are wrong. The index is `y * width + x`. {limits}"
        return ("inside_wrong", found) if got.any() else None
    parts = *wrong[inner].T[[0, -1]], *wrong[:, inner][[0, -1]]
    sides = zip(("`x < 0`", "`x >= width`", "`y < 0`", "`y >= height`"), parts, strict=True)
    where = " and where ".join(side for side, part in sides if part.any()) or "both are outside"
    return "not_clamped", f"Only the border is wrong, where {where}. {limits}"


BLACK = "The border is 0. A place outside the image must give the nearest pixel inside."
WRAPPED = "The border shows the opposite side of the image. Limit x and y instead."
mistakes = [
    Mistake("black_border", BLACK, lambda case: expected(case, "constant")),
    Mistake("wrapped", WRAPPED, lambda case: expected(case, "wrap")),
]
