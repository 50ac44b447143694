"""Sixteen bits, unconverted."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Harness, Wrong, poison

cases = [Case(151, 101), Case(64, 48), Case(5, 3), Case(1, 1)]
on_device = True
hints = [
    "This is route 3 with another pixel type. OpenGL calls `uint16` `GL_UNSIGNED_SHORT`.",
    "How many bytes is a row of 151 texels? Where does OpenGL start the next row?",
    "Call `GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 2)` before the download. Then register, map, "
    "copy, unmap and unregister.",
]


def expected(case: Case) -> np.ndarray:
    return (case.image("float64", channels=1)[..., 0] * 0xFFFF).astype(np.uint16)


def run(depth16_to_cuda: Any, case: Case, harness: Harness) -> Any:
    texture = harness.gl_texture(expected(case), GL.GL_DEPTH_COMPONENT16)
    buffer = harness.gl_buffer(poison(4 * case.width * case.height, "uint8"))
    result = depth16_to_cuda(texture, buffer, case.width, case.height)
    if any(call.arguments.get("type") == GL.GL_SHORT for call in harness.record if call.buffer):
        raise Wrong("signed_type", "`GL_SHORT` halves the values. Use `GL_UNSIGNED_SHORT`.")
    calls = harness.record.of_answer("cudaGraphicsGLRegisterBuffer")
    if result is not None and buffer not in [call.arguments["buffer"] for call in calls]:
        raise Wrong("not_shared", "The depth must go through `buffer`, which you did not register.")
    return harness.returned(result, (case.height, case.width), "uint16")
