"""Lesson 13: the path of a frame, the latency of a link, and the messages that wait for a cell."""

from collections.abc import Mapping

import numpy as np
from matplotlib.figure import Figure

from glcuda.teach.drawing import arrow, box, canvas, label, legend, timeline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def path() -> None:
    figure, axes = canvas(24, 3.8)
    names = "Texture", "RGBA bytes,\nbottom first", "RGB bytes,\ntop first", "JPEG\nbytes", "Page"
    fills = colours.opengl, colours.cuda, colours.cuda, colours.host, None
    boxes = [box(axes, 5.2 * i, 2, 3.2, 1.6, names[i], fills[i]) for i in range(5)]
    for index, step in enumerate(["map", "convert", "encode", "send"]):
        arrow(axes, boxes[index].right, boxes[index + 1].left, step)
    arrow(axes, boxes[-1].bottom, boxes[0].bottom, bend=-0.12)
    label(axes, 12, 0.3, "pace: when is the next frame due?", size=9)
    legend(axes, {"OpenGL": fills[0], "CUDA": fills[1], "host": fills[3], "browser": None})
    show_figure(figure, "A texture is mapped, converted, encoded, and sent to the page.")


def latency(runs: Mapping[str, np.ndarray]) -> None:
    """Each run has a row for each frame: when it was made and when it was shown, in ms."""
    figure = Figure(figsize=(7.6, 3))
    axes = figure.add_subplot(xlabel="time (s)", ylabel="latency (ms)")
    for name, frames in runs.items():
        made, shown = frames.T
        axes.plot(shown / 1000, shown - made, label=name)
    axes.set_ylim(bottom=0)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))
    ends = [f"{name}, {frames[-1, 1] - frames[-1, 0]} ms" for name, frames in runs.items()]
    show_figure(figure, f"Latency against time. At the end: {'; '.join(ends)}.")


def messages() -> None:
    figure, axes = canvas(24, 5.4)
    moves = [(4 * i + 1, 4 * i + 2, "abc"[i], colours.accent) for i in range(3)]
    frames = [(2 * i, 2 * i + 2, "frame") for i in range(6)]
    late = [(12 + i, 13 + i, "abc"[i], colours.accent) for i in range(3)]
    turns = [(5 * i + at, 5 * i + at + 2, "frame") for i in range(3) for at in (0, 3)]
    reads = [(5 * i + 2, 5 * i + 3, "abc"[i], colours.accent) for i in range(3)]
    loop, task = [*frames, *late], [*turns, *reads]
    timeline(axes, 6, 0.3, {"The slider moves": moves, "A loop": loop, "A task": task})
    legend(axes, {"Python draws": colours.host, "a message is sent, or read": colours.accent})
    show_figure(figure, "Messages are read after a loop's last frame, but between a task's frames.")
