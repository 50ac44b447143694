"""A histogram."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson00a.launches import elements, trace_own_elements
from glcuda.teach.exercises import Case, Explanation, Harness, Wrong

kernel = "histogram"
cases = [elements(3750), elements(512), elements(1)]
hints = [
    "After the guard, the thread's bin is `pixels[i] / 16`.",
    "`atomicAdd` needs the address of the counter: `atomicAdd(&counts[bin], 1);`.",
]
RACE = "Threads race for a counter. Change it only with `atomicAdd`: `counts` already starts as 0."
SHARED = "Threads race in shared memory. Count with `atomicAdd`, between two `__syncthreads()`."
errors = {"global memory that": ("not_atomic", RACE), "shared memory that": ("shared_race", SHARED)}


def pixels(case: Case) -> np.ndarray:
    return np.random.default_rng(case.n).integers(256, size=case.n)


def expected(case: Case, bin_width: int = 16) -> np.ndarray:
    return np.bincount(np.minimum(pixels(case) // bin_width, 15), minlength=16).astype("int32")


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    args = harness.input(pixels(case).astype("uint8")), harness.input(np.zeros(16, "int32")), case.n
    if trace_own_elements(kernel, *args)[0].out_of_bounds_writes:
        raise Wrong("no_such_bin", "An index into `counts` is outside its 16 counters.")
    harness.launch(kernel, (case.n,), *args)
    return args[1]


def explain(case: Case, got: np.ndarray) -> Explanation:
    if got.sum() != case.n:
        found = f"The counters add up to {got.sum():,}. Each pixel must add 1, by `atomicAdd`."
        return ("wrong_total", found) if got.any() else None
    if (got == np.bincount(pixels(case) % 16, minlength=16)).all():
        return "remainder_as_bin", "You use `% 16`. Values 0 to 15 all belong in bin 0, so divide."
    for width in range(8, 257):
        if (got == expected(case, width)).all():
            return "wrong_bin_width", f"Your bins are about {width} values wide, not 16."
    return "wrong_bin", "Each pixel is counted once, but in the wrong bin. It is `pixels[i] / 16`."
