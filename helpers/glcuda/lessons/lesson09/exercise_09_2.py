"""Halve the hand-overs."""

from typing import Any

import numpy as np

import glcuda
from glcuda.teach.exercises import Case, Harness, Wrong, rules

cases = [Case(frames=frames, label=f"frames={frames}") for frames in (3, 6, 1)]
hints = [
    "Write down the steps of two frames. Which two CUDA steps could follow each other?",
    "`present` does not use the sparks, so the next frame's `move` may come before it.",
    "In the loop, draw, then blur and move inside `with glcuda.map_all(sparks, image) as "
    "(points, picture):`, and then present. One move before the loop removes the lag.",
]


def expected(case: Case) -> np.ndarray:
    """For each frame, the moves since the first frame. So a constant lag does not count."""
    return np.arange(case.frames)


def run(play: Any, case: Case, harness: Harness) -> Any:
    sparks = harness.keep(glcuda.share_buffer(harness.gl_buffer(case.image())))
    image = harness.keep(glcuda.share_texture(harness.blank_texture(case)))
    steps: list[str] = []

    def move(view: Any) -> None:
        if not isinstance(view, glcuda.BufferView):
            raise Wrong("wrong_view", "`move` needs the view that a map of `sparks` gives.")
        view.array(4, "uint8")  # This raises an error after the unmap.
        steps.append("move")

    def blur(view: Any) -> None:
        if not isinstance(view, glcuda.ImageView):
            raise Wrong("wrong_view", "`blur` needs the view that a map of `image` gives.")
        view.read()
        steps.append("blur")

    def opengl(name: str) -> None:
        rules.opengl_may_work(harness.record, name)
        steps.append(name)

    play(sparks, image, case.frames, move, lambda: opengl("draw"), blur, lambda: opengl("present"))
    shown: list[int] = []
    for number, end in enumerate(np.flatnonzero(np.array(steps) == "present"), 1):
        if not (draws := [index for index in range(end) if steps[index] == "draw"]):
            raise Wrong("not_drawn", f"Frame {number} was presented before anything was drawn.")
        if (blurs := steps[draws[-1] : end].count("blur")) != 1:
            advice = "Each frame needs one, between its `draw` and its `present`."
            raise Wrong("wrong_blurs", f"Frame {number} got {blurs} calls of `blur`. {advice}")
        shown.append(steps[: draws[-1]].count("move"))
    if len(shown) != case.frames:
        raise Wrong("frame_count", f"You presented {len(shown)} frames, not {case.frames}.")
    if shown[0] > 1 or (np.diff(shown) != 1).any():
        advice = "They must start at 1 or 0, and grow by one from each `draw` to the next."
        raise Wrong("wrong_moves", f"The frames show the sparks after {shown} moves. {advice}")
    advice = "Each `.map()` counts, but one `map_all` maps both objects."
    harness.require(rules.hand_overs_at_most, case.frames + 1, advice)
    return np.subtract(shown, shown[0])
