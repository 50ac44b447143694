"""Reverse an array."""

import numpy as np

from glcuda.lessons.lesson00a.launches import elements, numbers, on_numbers
from glcuda.teach.exercises import Case, Mistake
from glcuda.teach.exercises.harness import guard_value

kernel = "reverse"
cases = [elements(96, block=32), elements(12, block=4), elements(5, block=5)]
hints = [
    "Start as the example does: `int i = blockIdx.x * blockDim.x + threadIdx.x;`.",
    "`out[0]` gets `in[n - 1]`, and `out[1]` gets `in[n - 2]`. What does `out[i]` get?",
]


def expected(case: Case, length: int = 0) -> np.ndarray:
    return numbers(case).reshape(-1, length or case.n)[:, ::-1].ravel()


run = on_numbers(expected)
FAR = "Every value is one place too far. The last index is `n - 1`, not `n`."
PAST = guard_value(0, "int32")  # what a kernel finds at `in[n]`
IN_BLOCKS = "Each block's part is reversed by itself. Count back from `n`, not `blockDim.x`."
mistakes = [
    Mistake("index_off_by_one", FAR, lambda case: np.r_[PAST, expected(case)[:-1]]),
    Mistake("not_reversed", "This is a plain copy. `out[0]` must get `in[n - 1]`.", numbers),
    Mistake("reversed_in_blocks", IN_BLOCKS, lambda case: expected(case, case.block)),
]
