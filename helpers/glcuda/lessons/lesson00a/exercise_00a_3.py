"""Partial sums."""

import numpy as np

from glcuda.lessons.lesson00a.launches import elements, numbers, on_numbers
from glcuda.teach.exercises import Case, Explanation, Mistake, poison

kernel = "partial_sums"
cases = [elements(1000, block=8, grid=3), elements(64, 16, 2), elements(5, 2, 4)]
hints = [
    "Keep the sum in a local variable that starts as 0. Write `sums` once, after the loop.",
    "If `first` is the thread's index: `for (int i = first; i < n; i += gridDim.x * blockDim.x)`.",
    "Use no guard: a thread with no elements must still write 0 to `sums[first]`.",
]


def expected(case: Case, step: int = 0, start: int = 0) -> np.ndarray:
    values, threads = numbers(case), case.grid * case.block
    return np.array([values[i :: step or threads][start:].sum() for i in range(threads)], "int32")


def one_for_each_block(case: Case) -> np.ndarray:
    sums = expected(case)[case.block - 1 :: case.block]  # The block's last thread writes last.
    return np.r_[sums, poison(case.grid * (case.block - 1), "int32")]


def explain(case: Case, got: np.ndarray) -> Explanation:
    found = f"The sums have the right total, but the threads took the wrong elements. {STEP}"
    return ("wrong_elements", found) if got.sum() == numbers(case).sum() else None


run = on_numbers(expected)
STEP = "The loop's step must be the number of threads in the grid, `gridDim.x * blockDim.x`."
LAST = "Each sum is only the thread's last element. Use `+=` on a variable that starts as 0."
SAME = "Every block adds up the same elements. Start at the thread's index in the whole grid."
OLD = "The kernel adds to the old contents of `sums`, which are not 0. Start from 0."
SPARE = "The threads with no elements wrote nothing. Each must still store 0, after the loop."
PLACE = "There is one sum for each block. Each thread must write at its index in the whole grid."
UNSET = poison(1, "int32")
mistakes = [
    Mistake("step_of_one_block", f"You step by one block. {STEP}", lambda c: expected(c, c.block)),
    Mistake("step_in_blocks", f"`gridDim.x` counts blocks. {STEP}", lambda c: expected(c, c.grid)),
    Mistake("no_loop", f"Each thread took one element. {STEP}", lambda c: expected(c, c.n)),
    Mistake("not_added", LAST, lambda c: expected(c, start=-1)),
    Mistake("block_ignored", SAME, lambda c: np.tile(expected(c)[: c.block], c.grid)),
    Mistake("sum_not_zeroed", OLD, lambda c: expected(c) + UNSET),
    Mistake("no_first_value", "Your sum must start as 0.", lambda c: expected(c) - 1),
    Mistake("wrong_place", PLACE, one_for_each_block),
    Mistake("spare_threads_stopped", SPARE, lambda c: np.where(expected(c), expected(c), UNSET)),
]
