"""Scale and shift."""

from functools import partial

from glcuda.lessons.lesson00b.drawing import TRIANGLE, flat, in_white, misplaced, rasterise
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(160, 80, scale=0.5, shift=(0.4, -0.2)), Case(80, 40, scale=1.5, shift=(-0.1, 0.2))]
hints = [
    "Declare the uniform above `main`, as `shift` is declared: `uniform float scale;`.",
    "The new x and y are `position * scale + shift`.",
]


def expected(case: Case) -> object:
    return rasterise(case, TRIANGLE * case.scale + case.shift)


def run(vertex: str, case: Case, harness: Harness) -> object:
    return in_white(vertex, case, TRIANGLE, scale=case.scale, shift=case.shift)


explain = partial(misplaced, expected=expected)
ORDER = "The shift was scaled too. Multiply first, and then add."
SAME = "The size has not changed. Multiply `position` by `scale`, but leave w at 1."
EMPTY = "Nothing was drawn. Apply the uniforms to x and y only. Keep z at 0, and w at 1."
mistakes = [
    Mistake("shift_scaled", ORDER, lambda c: rasterise(c, (TRIANGLE + c.shift) * c.scale)),
    Mistake("not_scaled", SAME, lambda c: rasterise(c, TRIANGLE + c.shift)),
    Mistake("not_shifted", "`shift` was not added.", lambda c: rasterise(c, TRIANGLE * c.scale)),
    Mistake("nothing_drawn", EMPTY, flat),
]
