"""The whole loop."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson01.frames import frames, presented
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(151, 101, frames=3), Case(5, 3, frames=5), Case(1, 1, frames=1)]
expected = frames
on_device = True
layer = "frame"
hints = [
    "Which calls are needed once, and which in every frame? May the buffer be mapped while "
    "`present()` runs?",
    "Register. For each frame: map, get the pointer, copy, unmap, present. Unregister.",
    "The copy's source is `frame.data.ptr`, its kind is "
    "`cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice`, and its stream is 0.",
]


def run(play_frames: Any, case: Case, harness: Harness) -> np.ndarray:
    inputs = [harness.input(frame) for frame in frames(case)]
    shown = presented(lambda pbo, present: play_frames(pbo, inputs, present), case, harness)
    if case.frames > 1 and np.array_equal(shown[1:], frames(case)[:-1]):
        raise Wrong("one_frame_late", "`present()` showed the previous frame. Copy before it.")
    return shown
