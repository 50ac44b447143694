"""Cut out a rectangle."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import check, cudart
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [
    Case(151, 101, x=48, y=21, dtype="uint8", channels=4),
    Case(100, 37, x=0, y=9, dtype="float32", channels=4),
    Case(50, 37, x=7, y=0, dtype="float16", channels=4),
    Case(5, 3, x=3, y=2, dtype="uint8", channels=2),
    Case(1, 1, x=1, y=1, dtype="float32", channels=1),
]
on_device = True
hints = [
    "Which of `x`, `y`, `columns` and `rows` must be given in bytes?",
    "`x` and `columns`. Multiply each by the bytes in a texel: `channels * out.itemsize`.",
]


def whole(case: Case) -> np.ndarray:
    return Case(case.x + case.width + 3, case.y + case.height + 2).image(case.dtype, case.channels)


def expected(case: Case, x_in_bytes: bool = False) -> np.ndarray:
    x = case.x // whole(case).strides[1] if x_in_bytes else case.x
    return whole(case)[case.y : case.y + case.height, x : x + case.width]


def run(crop: Any, case: Case, harness: Harness) -> Any:
    resource = harness.mapped(harness.register(harness.gl_texture(whole(case)), GL.GL_TEXTURE_2D))
    out = harness.output((case.height, case.width, case.channels), case.dtype)
    crop(check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, 0)), case.x, case.y, out)
    return out


TOO_FAR_LEFT = "The rectangle starts too far left. The copy's first x counts bytes, like its width."
mistakes = [Mistake("x_in_pixels", TOO_FAR_LEFT, lambda case: expected(case, x_in_bytes=True))]
