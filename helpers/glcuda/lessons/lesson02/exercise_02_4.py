"""A format that CUDA refuses."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Harness

cases = [Case(151, 101), Case(50, 37), Case(64, 48), Case(5, 3), Case(1, 1)]
on_device = True
hints = [
    "Which of the three routes does not register the texture?",
    "A row of 5 texels has 30 bytes. Where will OpenGL start the next row? Call "
    "`GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)` first.",
    "Pack the texture into `pbo` as `GL_RGB` and `GL_HALF_FLOAT`. Then, inside "
    "`with glcuda.share_buffer(pbo) as shared, shared.map() as view:`, copy with "
    "`out[...] = view.array(out.shape, out.dtype)`.",
]


def expected(case: Case) -> np.ndarray:
    return case.image("float16", 3)


def run(read_rgb16f: Any, case: Case, harness: Harness) -> Any:
    pbo = harness.gl_buffer(np.zeros((case.height, case.width, 4), "float32"))
    out = harness.output((case.height, case.width, 3), "float16")
    read_rgb16f(harness.gl_texture(expected(case), GL.GL_RGB16F), pbo, out)
    return out
