"""A format that CUDA refuses."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Explanation, Harness, Wrong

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
    has_copy = any(name.startswith(("cudaMemcpy", "RawKernel")) for name in harness.calls)
    if harness.record.pointers and not has_copy and np.isnan(out.get()).all():
        advice = "Fill it, as with `out[...] = pixels`. `out = pixels` changes only the name."
        raise Wrong("nothing_written", f"You mapped a buffer, but `out` is unchanged. {advice}")
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    padded = np.pad(expected(case).reshape(case.height, -1), [(0, 0), (0, 1)]).ravel()[: got.size]
    if case.width % 2 and np.mean(got.ravel() == padded) > 0.9:
        advice = "A download follows `GL_PACK_ALIGNMENT`, which was 4. Set it to 1 first."
        return "row_alignment", f"You read OpenGL's padding after each row as pixels. {advice}"
    return None
