"""One hand-over a frame."""

from typing import Any

import numpy as np

from glcuda import teach
from glcuda.teach.exercises import Case, Harness, Wrong, poison, rules

cases = [Case(151, 101, buffers=3, frames=4), Case(5, 3, buffers=7, frames=2)]
on_device = True
layer = "frame"
hints = [
    "Which calls do the same thing in every frame? Which could take all buffers at once?",
    "Register every buffer before the loop, and put the handles in a C array: "
    "`(ctypes.c_void_p * len(resources))(*map(int, resources))`.",
    "In each frame, map with the count and `ctypes.addressof` of that array, ask each resource for "
    "its pointer and copy, and unmap in the same way. Then call `present()`. Unregister every "
    "resource after the loop.",
]


def expected(case: Case) -> np.ndarray:
    """Each frame shows its buffers side by side."""
    seeds = np.arange(case.frames * case.buffers).reshape(case.frames, -1)
    return np.stack([np.hstack([case.image(seed=seed) for seed in frame]) for frame in seeds])


def run(play_all: Any, case: Case, harness: Harness) -> np.ndarray:
    shape, shown = (case.height, case.width, 4), []
    buffers = [harness.gl_buffer(poison(shape, "uint8")) for _ in range(case.buffers)]
    frames = [list(map(harness.input, np.hsplit(each, case.buffers))) for each in expected(case)]

    def present() -> None:
        if harness.record.of_answer("cudaGraphicsUnmap"):
            rules.unmapped(harness.record, "called `present()`")
        rules.opengl_may_work(harness.record, "present")
        now = [teach.read_buffer(each).reshape(shape) for each in buffers]
        empty = [k for k, each in enumerate(now) if (each == poison(1, "uint8")).all()]
        if 0 < len(empty) < len(now):
            found = f"At `present()`, nothing had been copied to the buffers at indices {empty}."
            raise Wrong("buffer_skipped", f"{found} Each array needs its own buffer's pointer.")
        shown.append(np.hstack(now))

    harness.require(rules.registered_at_most, case.buffers)
    harness.require(rules.hand_overs_at_most, case.frames, "One call can take all the buffers.")
    play_all(list(buffers), frames, present)
    if len(shown) != case.frames:
        found = (
            f"{case.frames} frames need one `present()` each. Your calls add up to {len(shown)}."
        )
        raise Wrong("frame_count", found)
    return np.stack(shown)
