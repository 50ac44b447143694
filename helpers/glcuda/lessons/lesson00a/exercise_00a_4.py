"""Transpose an image."""

import numpy as np

from glcuda.lessons.lesson00a.launches import grey, on_image
from glcuda.teach.exercises import Case, Mistake

kernel = "transpose"
cases = [Case(101, 75), Case(37, 50), Case(32, 32), Case(1, 1)]
hints = [
    "An index is `row * length_of_a_row + column`. How long is a row of `out`?",
    "Read `in[y * width + x]`. Write row `x`, column `y` of `out`, whose rows are `height` long.",
]


def expected(case: Case, order: int = 1) -> np.ndarray:
    return grey(case).reshape((case.height, case.width)[::order]).T


run = on_image(grey, expected)
SAME = "The elements are still in their old order. In `out`, a pixel goes to row `x`, column `y`."
SWAP = "The two indices are exchanged. Thread `(x, y)` must read `in[y * width + x]`."
mistakes = [
    Mistake("not_transposed", SAME, lambda c: grey(c).reshape(c.width, -1)),
    Mistake("indices_exchanged", SWAP, lambda c: expected(c, -1).reshape(c.width, -1)),
]
