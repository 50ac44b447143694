"""Port a kernel."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Mistake

kernel = "edges"
cases = [Case(150, 101), Case(64, 48), Case(5, 3)]
hints = [
    "Keep the first two lines and the arithmetic. Only the fetches and the write change.",
    "A texture object has no type, so each fetch names one: `tex2D<uchar4>(photo, ...)`.",
    "Write with `surf2Dwrite(pixel, out, x * sizeof(uchar4), y)`. Its x counts bytes.",
]


def expected(case: Case, size: Any = abs) -> np.ndarray:
    photo = case.image()[..., :3].astype(int)
    return np.insert(size(np.diff(photo, axis=1, append=photo[:, -1:])), 3, 255, 2).astype(np.uint8)


def run(kernel: Any, case: Case, harness: Harness) -> np.ndarray:
    photo = harness.texture(case.image(), filter="nearest", read_mode="element")
    out, size = harness.blank_texture(case), (case.width, case.height)
    harness.launch(kernel, size, photo, harness.view(out).surface(), *size)
    return harness.read(out)


BLACK = "Every difference is 0. Fetch two neighbours, both as `uchar4`, because `photo` has bytes."
WRAPPED = "Negative differences wrap around to large bytes. Take `abs` of each difference."
mistakes = [
    Mistake("no_difference", BLACK, lambda case: expected(case) * (0, 0, 0, 1)),
    Mistake("no_abs", WRAPPED, lambda case: expected(case, np.positive)),
]
