"""A stroke without gaps."""

from functools import partial
from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Mistake

kernel = "brush"
# No cell lies so near a stroke's edge that rounding could decide. A test checks this.
cases = [
    Case(150, 101, start=(30.3, 70.6), end=(110.2, 25.4), radius=5.1, value=1.0),
    Case(64, 48, start=(20.3, 30.4), end=(20.3, 30.4), radius=4.4, value=1.0),
    Case(50, 37, start=(61.2, 41.3), end=(-1.4, 3.2), radius=2.6, value=0.0),
    Case(21, 40, start=(9.3, 4.2), end=(9.3, 33.4), radius=3.1, value=1.0),
]
hints = [
    "Find the point of the line that is nearest to the cell's centre. Draw the disc around that.",
    "Clamp `t` to 0..1 with `fminf` and `fmaxf`. If the line has no length, use `t = 0`.",
    "With `dx = x1 - x0` and `dy = y1 - y0`, `t` is `((px - x0) * dx + (py - y0) * dy) / "
    "(dx * dx + dy * dy)`. The nearest point is `(x0 + t * dx, y0 + t * dy)`.",
]


def distances(
    case: Case, low: float = 0, high: float = 1, centre: float = 0.5, shift: float = 0
) -> np.ndarray:
    y, x = np.indices((case.height, case.width)) + centre
    start, end = complex(*case.start), complex(*case.end)
    p, d = x + 1j * y - start, end - start
    return abs(p - d * ((p / d).real.clip(low, high) + shift if d else 0))


def expected(case: Case, **changes: float) -> np.ndarray:
    before = case.image("float32")[..., 0]
    return np.where(distances(case, **changes) <= case.radius, np.float32(case.value), before)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    walls, size = harness.output((case.height, case.width), "float32"), (case.width, case.height)
    walls.set(np.ascontiguousarray(case.image("float32")[..., 0]))
    harness.launch(kernel, size, walls, *size, *case.start, *case.end, case.radius, case.value)
    return walls


def explain(case: Case, got: np.ndarray) -> tuple[str, str] | None:
    if case.start == case.end and not (got == case.value).any():
        return "no_length", "A click paints nothing, because 0 / 0 is NaN. Use `t = 0` for it."
    if case.value != 1 and np.array_equal(got == 1, distances(case) <= case.radius):
        return "always_one", "The right cells are painted, but with 1. Write `value`."
    if (got[distances(case) > case.radius] == 0).all():
        return "others_erased", "Cells outside the stroke became 0. Do not write to them."
    far, painted = distances(case), got == case.value
    if painted.any() and (reach := far[painted].max()) < far[~painted].min(initial=np.inf):
        text = f"Your stroke's radius is {reach:.1f}, and `radius` is {case.radius}."
        return "wrong_radius", f"{text} Compare the distance with it, or square both."
    if painted[distances(case, low=1) <= case.radius].all() and not painted[far < 1].all():
        return "wrong_t", "The line has gaps, so `t` is wrong. Is its divisor the squared length?"
    return None


mistakes = [
    Mistake("only_the_end", "Only the disc at (x1, y1) is painted.", partial(expected, low=1)),
    Mistake("endless", "The line has no ends. Clamp `t`.", partial(expected, low=-1e9, high=1e9)),
    Mistake("corner", "Measure from the cell's centre: add 0.5.", partial(expected, centre=0)),
    Mistake("from_the_end", "Add `t * (b - a)` to a, and not to b.", partial(expected, shift=1)),
]
