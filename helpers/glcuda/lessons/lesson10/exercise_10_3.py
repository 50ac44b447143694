"""Whole frames work, crops do not."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Harness, Mistake, poison

FRAME = Case(150, 101).image()
cases = [
    Case(label="frame[:50, :75]", view=np.s_[:50, :75]),
    Case(label="frame[:, ::2]", view=np.s_[:, ::2]),
    Case(label="frame[::-1]", view=np.s_[::-1]),
    Case(label="frame[3:8, 2:9, ::-1]", view=np.s_[3:8, 2:9, ::-1]),
    Case(label="the whole frame", view=np.s_[:]),
    Case(label="frame.transpose(1, 0, 2)", view=np.s_[:], axis=1),
]
on_device = True
hints = [
    "Print `pixels.strides` and `pixels.flags.c_contiguous`. The check shows your prints.",
    "`pixels.data.ptr` says where the first pixel is. What says where the second row is?",
    "Start the function with `pixels = cp.ascontiguousarray(pixels)`.",
]


def seen(frame: Any, case: Case) -> Any:
    return frame[case.view].swapaxes(0, getattr(case, "axis", 0))


def expected(case: Case) -> np.ndarray:
    return seen(FRAME, case)


def run(write_frame: Any, case: Case, harness: Harness) -> Any:
    texture = harness.gl_texture(poison(expected(case).shape, "uint8"))
    write_frame(harness.register(texture, GL.GL_TEXTURE_2D), seen(harness.input(FRAME), case))
    return harness.read(texture)


PACKED = "The copy takes the view's memory as packed rows, but its pixels lie further apart."
PITCH = "A pitch is only the distance between rows, but a view can skip or reverse on any axis."
ORDER = "The bytes lie in their order from before the transpose. `cp.array` keeps that order too."
mistakes = [
    Mistake("order_kept", ORDER, lambda case: FRAME[case.view].reshape(expected(case).shape)),
    Mistake("strides_ignored", PACKED, lambda case: np.resize(FRAME, expected(case).shape)),
    Mistake("only_rows_mended", PITCH, lambda case: FRAME[:, : expected(case).shape[1]]),
]
