"""Remove the padding."""

import numpy as np

from glcuda.lessons.lesson00a.launches import grey, on_image
from glcuda.teach.exercises import Case, Explanation, Mistake

kernel = "remove_padding"
cases = [Case(75, 50, pitch=384), Case(64, 48, pitch=256), Case(5, 3, pitch=28)]
hints = [
    "The two arrays need different indices. `out` has no padding, so it uses `width`.",
    "`in[y * pitch + x]` goes four times too far, because an index counts floats.",
    "`const float* row = (const float*)((const char*)in + y * pitch);` points to row `y`.",
]


def padded(case: Case) -> np.ndarray:
    # Four times the rows, so that a pitch that is taken for floats stays inside the array.
    return np.pad(grey(case), ((0, 3 * case.height), (0, case.pitch // 4 - case.width)))


def expected(case: Case, floats_apart: int = 0) -> np.ndarray:
    y, x = np.indices((case.height, case.width))
    return padded(case).ravel()[y * (floats_apart or case.pitch // 4) + x]


def explain(case: Case, got: np.ndarray) -> Explanation:
    found = "Every pixel is a whole number. Read it through a `float*`, and keep it as a `float`."
    return ("not_floats", found) if got.any() and (got % 1 == 0).all() else None


run = on_image(padded, expected)
IGNORED = "The rows of `in` were read `width` floats apart, but they are `pitch` bytes apart."
FLOATS = "You read every fourth row. `pitch` counts bytes, but a `float*` moves in steps of 4."
TWICE = "The rows were read too close. Divide `pitch` by 4 or add it to a `char*`, but not both."
BYTES = "A `char*` moves in bytes. Add only `y * pitch` to it, and `x` once it is a `float*` again."
errors = {"misaligned address": ("misaligned", BYTES)}
mistakes = [
    Mistake("pitch_ignored", IGNORED, lambda case: expected(case, case.width)),
    Mistake("pitch_not_in_bytes", FLOATS, lambda case: expected(case, case.pitch)),
    Mistake("pitch_converted_twice", TWICE, lambda case: expected(case, case.pitch // 16)),
]
