"""Differences between neighbours."""

import numpy as np

from glcuda.lessons.lesson00a.launches import elements, numbers, on_numbers
from glcuda.teach.exercises import Case, Explanation, Mistake, poison

kernel = "differences"
# The task promises n threads, so n - 1 must not be a multiple of 256.
cases = [elements(300), elements(512), elements(258), elements(2)]
hints = [
    "What is the largest `i` for which `in[i + 1]` exists?",
    "`out` has `n - 1` elements, so the guard is `if (i >= n - 1) return;`.",
]


def expected(case: Case) -> np.ndarray:
    return np.diff(numbers(case))


def explain(case: Case, got: np.ndarray) -> Explanation:
    found = f"Every difference is {got[0]}. Read two different elements, `in[i + 1]` and `in[i]`."
    return ("same_element", found) if got.size > 1 and (got == got[0]).all() else None


run = on_numbers(expected)
SIGN = "Every difference has the wrong sign. Subtract `in[i]` from `in[i + 1]`."
SHIFTED = "Each difference is one place too far. `out[i]` needs `in[i + 1] - in[i]`."
mistakes = [
    Mistake("wrong_sign", SIGN, lambda case: -expected(case)),
    Mistake("left_neighbour", SHIFTED, lambda case: np.r_[poison(1, "int32"), expected(case)[:-1]]),
]
