"""One frame of many."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson01.frames import frames, require_unbound
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(151, 101, frames=4, index=2), Case(5, 3, frames=2, index=1), Case(frames=1, index=0)]
on_device = True
hints = [
    "No CUDA call is needed. What does an upload's last argument mean with a buffer bound?",
    "How many bytes of the buffer come before frame `index`?",
    "Bind `pbo` to `GL_PIXEL_UNPACK_BUFFER`, give `glTexSubImage2D` that number as a "
    "`ctypes.c_void_p`, and bind 0.",
]


def expected(case: Case, pixel_bytes: int = 4) -> np.ndarray:
    return np.roll(frames(case), -case.index * case.width * case.height * pixel_bytes)[0]


def run(upload_frame: Any, case: Case, harness: Harness) -> np.ndarray:
    texture = harness.blank_texture(case)
    upload_frame(harness.gl_buffer(frames(case)), texture, case.width, case.height, case.index)
    require_unbound()
    return harness.read(texture)


FIRST = "This is frame 0. The last argument says where in the buffer to start reading."
IN_PIXELS = "Your offset counts pixels. OpenGL counts bytes, and each pixel has 4."
mistakes = [
    Mistake("offset_ignored", FIRST, lambda case: expected(case, 0)),
    Mistake("offset_in_pixels", IN_PIXELS, lambda case: expected(case, 1)),
]
