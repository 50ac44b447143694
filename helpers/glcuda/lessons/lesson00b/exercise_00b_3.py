"""Place a triangle."""

from functools import partial

from glcuda.lessons.lesson00b.drawing import TRIANGLE, flat, in_white, misplaced, rasterise
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(160, 80), Case(80, 40)]
hints = [
    "A fraction of 0 must become -1, and a fraction of 1 must stay 1.",
    "Multiply `corner` by 2.0, and then subtract 1.0. Leave z and w as they are.",
]
expected = partial(rasterise, corners=TRIANGLE)
RULE = "Try your formula on a fraction of 0, which must become -1, and on 1, which must stay 1."
explain = partial(misplaced, expected=expected, advice=RULE)
EMPTY = "Nothing was drawn. Keep x and y between -1 and 1, z at 0, and w at 1."
HALF = "The triangle is centred, but half as large as it should be. Double x and y, with w at 1."
mistakes = [
    Mistake("nothing_drawn", EMPTY, flat),
    Mistake("not_doubled", HALF, partial(rasterise, corners=TRIANGLE / 2)),
]


def run(vertex: str, case: Case, harness: Harness) -> object:
    return in_white(vertex, case, TRIANGLE)
