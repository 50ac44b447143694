"""Lesson 09: the path of a frame, the hand-overs, and a stale registration."""

import numpy as np
from matplotlib.figure import Figure

from glcuda.teach.drawing import arrow, box, canvas, label, legend, timeline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def pipeline() -> None:
    """Draw the four steps of a frame, and the shared objects between them."""
    figure, axes = canvas(24, 5.4)
    steps = {
        "move\nthe sparks": colours.cuda,
        "draw the scene\nand the sparks": colours.opengl,
        "post-process\nthe picture": colours.cuda,
        "present\nin the window": colours.opengl,
    }
    move, draw, post, present = (
        box(axes, 6.6 * index, 3.6, 4, 1.7, text, colour)
        for index, (text, colour) in enumerate(steps.items())
    )
    between = {
        "Vertex buffer\nx, y, z, age": (move, draw),
        "Colour, RGBA16F\nDepth, R32F": (draw, post),
        "Shown texture\nRGBA8": (post, present),
    }
    for text, (writer, reader) in between.items():
        shared = box(axes, writer.x + 3, 0.2, 4.6, 1.7, text, colours.accent)
        arrow(axes, (writer.x + 2.9, 3.6), (shared.x + 1, 1.9))
        arrow(axes, (shared.x + 3.6, 1.9), (reader.x + 1.1, 3.6))
    arrow(axes, (3, 1.05), (1.4, 3.6), bend=-0.35)
    label(axes, 0.7, 1.4, "next\nframe", size=9)
    meanings = {"CUDA kernel": colours.cuda, "OpenGL": colours.opengl}
    legend(axes, meanings | {"shared, in GPU memory": colours.accent})
    show_figure(
        figure,
        "CUDA moves sparks in a vertex buffer, OpenGL draws them into colour and depth, CUDA "
        "post-processes those into a texture, and OpenGL presents it.",
    )


def hand_overs() -> None:
    """Draw two orders of a frame's steps: one with two maps per frame, and one with one."""
    figure, axes = canvas(24, 9.6)
    orders = {
        "In the order of the plan: two hand-overs a frame": "move 1,draw 1,process 1,present 1,"
        "move 2,draw 2,process 2,present 2",
        "With the next frame's move done early: one hand-over a frame": "draw 1,process 1,move 2,"
        "present 1,draw 2,process 2,move 3,present 2",
    }
    for y, (title, order) in zip((5.1, 0.2), orders.items(), strict=True):
        lanes: dict[str, list[tuple[float, float, str]]] = {"CUDA": [], "OpenGL": []}
        now, previous = 0.0, "OpenGL"
        for step in order.split(","):
            lane = "CUDA" if step.startswith(("move", "process")) else "OpenGL"
            if lane != previous:
                axes.fill_betweenx([y + 0.5, y + 3], 2.2 + now, 3 + now, fc=colours.highlight)
                name = "map" if lane == "CUDA" else "unmap"
                label(axes, 2.6 + now, y + 1.75, name, rotation=90, size=8)
                now += 0.8
            lanes[lane].append((now, now + 1.7, step.replace(" ", "\n")))
            now, previous = now + 1.7, lane
        timeline(axes, 2.2, y, lanes)
        label(axes, 0, y + 3.7, title, ha="left")
    show_figure(
        figure, "Two frames take four maps in the order of the plan, and two when reordered."
    )


def stale_registration() -> None:
    """Draw how CUDA still uses the old textures after a resize."""
    figure, axes = canvas(22, 5.6)
    opengl = box(axes, 0, 3.6, 4.6, 1.7, "OpenGL draws\nand presents", colours.opengl)
    new = box(axes, 8.4, 3.6, 5, 1.7, "New textures\n300 × 240", colours.accent)
    cuda = box(axes, 0, 0.3, 4.6, 1.7, "CUDA\npost-processes", colours.cuda)
    old = box(axes, 8.4, 0.3, 5, 1.7, "Old textures\n480 × 270", colours.wrong)
    arrow(axes, opengl.right, new.left, "by name")
    arrow(axes, cuda.right, old.left, "by registration")
    label(
        axes,
        14,
        new.centre[1],
        "These are not registered,\nso the window stays black",
        ha="left",
    )
    label(
        axes,
        14,
        old.centre[1],
        "These still exist, so there is no error,\nbut they are never shown",
        ha="left",
    )
    show_figure(figure, "After the resize OpenGL uses the new textures, and CUDA the old ones.")


def lens(taps: np.ndarray) -> None:
    """Plot a blur's taps. Only the last release's notebook calls this."""
    figure = Figure(figsize=(3.4, 3))
    axes = figure.add_subplot(aspect=1, xlabel="x offset (pixels)", ylabel="y offset (pixels)")
    axes.plot(*taps[:, :2].T, "o", color=colours.cuda, ms=3.5)
    axes.plot(0, 0, "s", color=colours.ink, ms=6)
    show_figure(figure, "A thread's taps fill a disc around its own pixel.")
