"""Lesson 09: the path of a frame, the lens, the hand-overs, and a stale registration."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from glcuda.teach.drawing import arrow, box, canvas, label, legend, timeline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours, tint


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


def lens(taps: np.ndarray) -> None:
    """Draw how a lens blurs a point, and the kernel's taps, whose rows start with x and y."""
    figure = Figure(figsize=(9.2, 3))
    rays, disc = figure.subplots(1, 2, width_ratios=(2.3, 1))
    focal, sensor = 1.5, 2.0
    points = {"in focus": (-6, 0.45, colours.sky), "too near": (-3.6, -0.5, colours.host)}
    for name, (x, y, colour) in points.items():
        image = 1 / (1 / focal + 1 / x)
        ends = [rim + (y * image / x - rim) * sensor / image for rim in (-1, 1)]
        assert np.isclose(ends[0], ends[1]) == (name == "in focus")
        rays.fill([x, 0, sensor, sensor, 0], [y, -1, *ends, 1], color=colour, alpha=0.3, lw=0)
        rays.plot([x, np.nan, sensor, sensor], [y, np.nan, *ends], "o-", color=colour, lw=4, ms=4)
        rays.text(x - 0.15, y, name, ha="right", va="center")
        result = "a point" if name == "in focus" else "a disc"
        rays.text(sensor + 0.2, sum(ends) / 2, result, va="center")
    for x, name in ((0, "lens"), (sensor, "sensor")):
        rays.plot([x, x], [-1, 1], color=colours.ink, lw=1.2, zorder=1.5)
        rays.text(x, -1.1, name, ha="center", va="top")
    rays.set(xlim=(-7.3, 3.2), ylim=(-1.4, 1.15), title="A lens spreads a point over a disc")
    rays.set_axis_off()
    reach = np.hypot(*taps[:, :2].T).max()
    disc.add_patch(Circle((0, 0), reach, color=tint(colours.cuda, 0.15)))
    disc.plot(*taps[:, :2].T, "o", color=colours.cuda, ms=3.5)
    disc.plot(0, 0, "s", color=colours.ink, ms=6)
    disc.set(aspect=1, title="A thread's taps", xlabel="x offset (pixels)")
    disc.set(ylabel="y offset (pixels)")
    show_figure(
        figure,
        "Rays from a point in focus meet on the sensor; those from a nearer point cover a disc. "
        "Beside that, the sample offsets fill a disc evenly.",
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
