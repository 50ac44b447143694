"""What the exercises about frames in a pixel buffer have in common."""

from collections.abc import Callable

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.teach.exercises import Case, Harness, Wrong, poison, rules


def frames(case: Case) -> np.ndarray:
    return np.stack([case.image(seed=seed) for seed in range(case.frames)])


def require_unbound() -> None:
    for target in ("GL_PIXEL_PACK_BUFFER", "GL_PIXEL_UNPACK_BUFFER"):
        if GL.glGetIntegerv(getattr(GL, f"{target}_BINDING")):
            advice = "The next transfer would take a host address for an offset. Bind 0 at the end."
            raise Wrong("left_bound", f"A buffer is still bound to `{target}`. {advice}")


def presented(loop: Callable[..., object], case: Case, harness: Harness) -> np.ndarray:
    """Call `loop(pbo, present)`, and return what the buffer held at each `present()`."""
    shape, shown = (case.height, case.width, 4), []
    pbo = harness.gl_buffer(poison(shape, "uint8"))

    def present() -> None:
        rules.opengl_may_work(harness.record, "present")
        shown.append(teach.read_buffer(pbo).reshape(shape))

    harness.require(rules.registered_at_most, 1)
    loop(pbo, present)
    if len(shown) != case.frames:
        raise Wrong("frame_count", f"`present()` showed {len(shown)} of {case.frames} frames.")
    return np.stack(shown)
