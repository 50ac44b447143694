"""A slanted mask."""

from typing import Any

from OpenGL import GL

from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(151, 101), Case(64, 48), Case(50, 37), Case(5, 3), Case(1, 1)]
on_device = True
hints = [
    "Which small number divides 64 and 448, but not 451? How far is each row shifted?",
    "OpenGL pads the rows that it writes, and `view.array` assumes no padding.",
    "Call `GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)` before `glGetTextureImage`.",
]


def expected(case: Case) -> Any:
    return case.image(channels=1)[..., 0]


def run(mask_to_cuda: Any, case: Case, harness: Harness) -> Any:
    mask = mask_to_cuda(harness.gl_texture(pixels := expected(case)), case.width, case.height)
    mask, calls = harness.returned(mask, pixels.shape, "uint8"), harness.record.of_answer("gl")
    is_set = any(c.arguments == {"pname": GL.GL_PACK_ALIGNMENT, "param": 1} for c in calls)
    padded = [call.name for call in calls if call.buffer and case.width % call.alignment]
    if is_set and padded and mask is not None and (mask.get() != pixels).any():
        found = f"You set `GL_PACK_ALIGNMENT` to 1, but it is not 1 when `{padded[0]}` runs."
        raise Wrong("row_alignment", f"{found} Set it before that call, and restore it only after.")
    return mask
