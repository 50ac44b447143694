"""Pad the rows."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Wrong

kernel = "pack_rgb"
# At width 145, each wrong way to round the pitch gives another number.
cases = [Case(145, 101), Case(50, 37), Case(64, 48), Case(7, 3), Case(1, 1)]
hints = [
    "At widths of 4, 5 and 6 pixels, at which byte does OpenGL expect row 1 to start?",
    "At bytes 12, 16 and 20. That is the row's `3 * width` bytes, rounded up to a multiple of 4.",
    "In C, `(n + 3) / 4 * 4` rounds the integer `n` up to a multiple of 4.",
]


def expected(case: Case) -> np.ndarray:
    return case.image()[..., :3]


def run(kernel: Any, case: Case, harness: Harness) -> np.ndarray:
    size, row = (case.width, case.height), 3 * case.width
    out = harness.output((case.height, needed := (row + 3) // 4 * 4), "uint8")
    harness.launch(kernel, size, harness.input(case.image()), out, *size)
    # Find the pitch from the end of a row. Rows may overlap, but nothing overwrites the last.
    for y in (case.height - 1, 1) if case.width > 16 else ():
        end = out.get().tobytes().find(expected(case)[y, -4:].tobytes()) + 12
        pitch, rest = divmod(end - row, y)
        if 0 < pitch < 5 * row and pitch != needed and not rest:
            advice = {
                (row + 7) // 8 * 8: "You rounded up to a multiple of 8.",
                row // 4 * 4: "You rounded down. Add 3 before you divide by 4.",
                row + 4: "Only a row that is not yet a multiple of 4 gets padding.",
                (case.width + 3) // 4 * 12: "You rounded up the pixels, not the bytes.",
                4 * case.width: "You allow 4 bytes for each pixel, and it has 3.",
                row: "Your rows have no padding.",
            }.get(pitch, "")
            found = f"Your `pitch` is {pitch}, but a row of {row} bytes needs {needed}."
            raise Wrong("wrong_pitch", f"{found} {advice}".strip())
    return out.get()[:, :row].reshape(case.height, case.width, 3)
