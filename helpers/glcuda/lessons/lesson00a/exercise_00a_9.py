"""The total of each block."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson00a.launches import BLOCK, elements, numbers, trace_own_elements
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake, Wrong

kernel = "block_totals"
cases = [elements(5000), elements(512), elements(3)]
hints = [
    "Store one element in a shared array, wait, and then add up the whole array in a loop.",
    "`tile[threadIdx.x] = i < n ? in[i] : 0;` lets the spare threads store a 0.",
    "Put the guard after `__syncthreads()`, so that it protects only the write to `out`.",
]


def expected(case: Case, spare: int = 0) -> np.ndarray:
    values = np.pad(numbers(case), (0, -case.n % BLOCK), constant_values=spare)
    return values.reshape(-1, BLOCK).sum(axis=1).repeat(BLOCK)[: case.n].astype("int32")


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    args = harness.input(numbers(case)), harness.output(case.n, "int32"), case.n
    written, shared_accesses = trace_own_elements(kernel, *args)
    if written.reads.any():
        raise Wrong("reads_output", "Do not read `out`. Pass values through shared memory.")
    if written.writes.any() and not shared_accesses:
        advice = "Store each element in a `__shared__` array, and add up that array."
        raise Wrong("nothing_shared", f"No value went through shared memory. {advice}")
    if written.writes.sum() == -(-case.n // BLOCK) < case.n:
        raise Wrong("one_writer", "Each block writes once. Every thread must write its `out[i]`.")
    harness.launch(kernel, (case.n,), *args)
    return args[1]


def explain(case: Case, got: np.ndarray) -> Explanation:
    values, got = numbers(case)[:BLOCK], got[:BLOCK]
    sums = values.cumsum()
    if (got == sums).all() or (got == sums - values).all():
        return "running_total", "Each thread adds up only as far as its own element. Add all 256."
    if (got == values).all() or (got == BLOCK * values).all():
        return "own_element_only", "Each thread uses only its own element. Loop over all 256."
    for first, totals in enumerate((sums, sums - values[0])):
        if (got == got[0]).all() and got[0] in totals[1 : BLOCK - 1 + first]:
            last = totals.searchsorted(got[0])
            return "elements_missed", f"The total has only elements {first} to {last} of 0 to 255."
    return None


RACE = "Threads race in shared memory. Let each store its own element, and then `__syncthreads()`."
TILE = "An index is outside the shared array. It needs 256 elements, counted by `threadIdx.x`."
errors = {
    "shared memory that": ("missing_barrier", RACE),
    "shared memory, which has": ("outside_the_tile", TILE),
    "the same __syncthreads()": ("barrier_skipped", "Every thread must reach `__syncthreads()`."),
}
UNSET = "The total includes shared memory that no thread wrote. It does not start as 0."
mistakes = [  # The simulator's shared memory starts as -1.
    Mistake("tile_not_filled", f"{UNSET} Let spare threads store 0.", lambda c: expected(c, -1)),
    Mistake("total_not_zeroed", f"{UNSET} Store 0 first, and wait.", lambda c: expected(c) - 1),
]
