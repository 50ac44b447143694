"""Diagrams of lesson 00b: the pipeline, binding slots, and a camera's frustum."""

import numpy as np
from matplotlib.figure import Figure

from glcuda.teach.drawing import arrow, box, canvas, grid, label, legend
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours, tint


def pipeline() -> None:
    """Draw the stages from three vertices to pixels, with the result of each."""
    figure, axes = canvas(24, 8.4)
    corners = np.array([(0.6, 0.7), (7.5, 1.6), (3.3, 7.4)])
    y, x = np.mgrid[:8, :8] + 0.5
    weights = np.dstack([x, y, np.ones_like(x)]) @ np.linalg.inv(np.c_[corners, np.ones(3)])
    covered = (weights > 0).all(axis=2)
    stages = (
        ("Vertex shader", colours.host, np.zeros_like(covered), "places each vertex"),
        ("Rasteriser", colours.opengl, covered, "makes a fragment for\neach covered pixel"),
        ("Fragment shader", colours.host, covered, "colours each fragment"),
        ("Depth test", colours.opengl, covered & (x < 5), "drops hidden fragments,\nif enabled"),
    )
    for index, (name, colour, marked, caption) in enumerate(stages):
        left = 5.2 * index
        stage = box(axes, left, 6.8, 4.2, 1.3, name, colour)
        arrow(axes, stage.right, (left + 5.2, stage.right[1]))
        label(axes, left + 2.1, 6.5, caption, size=9, va="top")
        fill = colours.muted if index == 1 else colours.accent
        fills = [[fill if each else None for each in row] for row in marked]
        grid(axes, left + 0.1, 0.7, fills, size=0.5, numbered=False)
        points = corners[[0, 1, 2, 0]] / 2 + (left + 0.1, 0.7)
        if index < 2:
            axes.plot(*points.T, "-" if index else "o", color=colours.ink, lw=1.2)
        if index == 1:
            axes.plot(left + 0.1 + x[covered] / 2, 0.7 + y[covered] / 2, "k.", ms=3)
        if index == 3:
            box(axes, left + 2.6, 0.9, 2.2, 3.6, "a nearer\nshape", colours.muted)
            axes.patches[-1].set_zorder(2)
    box(axes, 20.8, 6.8, 3.2, 1.3, "Framebuffer")
    label(axes, 22.4, 6.5, "receives\nthe colours", size=9, va="top")
    legend(axes, {"you write it": colours.host, "built into OpenGL": colours.opengl})
    show_figure(
        figure,
        "The pipeline. The vertex shader places three vertices on a grid of pixels. The rasteriser "
        "marks the pixels inside the triangle. The fragment shader colours them. The depth test "
        "drops hidden ones, and the framebuffer receives the rest.",
    )


def slots() -> None:
    """Draw a context's binding slots, the objects in them, and the samplers that read two."""
    figure, axes = canvas(24, 10.6)
    for x, title in ((2.6, "Objects"), (11.7, "Slots of the context"), (21, "In the shader")):
        label(axes, x, 10.2, title, weight="bold")
    rows = (
        ("framebuffer", "glBindFramebuffer", "GL_FRAMEBUFFER", ""),
        ("program", "glUseProgram", "current program", ""),
        ("vertex array", "glBindVertexArray", "current vertex array", ""),
        ("texture A", "glBindTexture", "unit 0: GL_TEXTURE_2D", "sampler2D, binding = 0"),
        ("texture B", "glBindTexture", "unit 1: GL_TEXTURE_2D", "sampler2D, binding = 1"),
        ("", "", "unit 2: empty", ""),
    )
    for index, (name, call, slot, sampler) in enumerate(rows):
        y = 8.3 - 1.6 * index
        place = box(axes, 8.7, y, 6, 1.2, slot, colours.highlight if index == 4 else None)
        if name:
            arrow(axes, box(axes, 0.6, y, 3.8, 1.2, name, colours.opengl).right, place.left, call)
        if sampler:
            reader = box(axes, 18, y, 6, 1.2, sampler, colours.host)
            arrow(axes, reader.left, place.right, "reads")
    legend(axes, {"the active unit, chosen by glActiveTexture": colours.highlight})
    show_figure(
        figure,
        "A context has one slot each for a framebuffer, a program and a vertex array, and many "
        "texture units. Textures A and B are bound to units 0 and 1, where two samplers read them.",
    )


def frustum(
    picture: np.ndarray, squares: np.ndarray, fov_y: float, near: float, far: float
) -> None:
    """Draw a camera's frustum from above, next to the picture that the camera takes.

    A square has six vertices of (x, y, z, red, green, blue). `fov_y` is in degrees.
    """
    figure = Figure(figsize=(9.6, 3.2), layout="constrained")
    above, result = figure.subplots(1, 2, width_ratios=(2, 1))
    slope = np.tan(np.radians(fov_y) / 2) * picture.shape[1] / picture.shape[0]
    distances = np.array([near, far, far, near])
    sides = slope * distances * (-1, -1, 1, 1)
    above.fill(sides, -distances, fc=tint(colours.sky), ec=colours.opengl)
    above.plot([sides[0], 0, sides[3]], [-near, 0, -near], ":", color=colours.muted)
    above.plot(0, 0, "o", color=colours.ink)
    label(above, 0.4, 0.3, "camera", ha="left")
    for name, distance in (("near plane", near), ("far plane", far)):
        above.axhline(-distance, color=colours.opengl, lw=0.6, ls="--")
        label(above, -14.7, -distance - 0.1, name, ha="left", va="bottom", size=9)
    for square in squares.reshape(-1, 6, 6):
        above.plot(square[:, 0], square[:, 2], color=square[0, 3:].clip(0, 1), lw=4)
    above.set(xlim=(-15, 15), ylim=(1, -11.5), aspect="equal", xlabel="x", ylabel="z")
    above.set_title("The frustum (pale blue), from above")
    result.imshow(picture[..., :3], origin="lower")
    result.set(title="What the camera sees", xlabel="x (column)", ylabel="y (row)")
    show_figure(
        figure,
        f"From above, the frustum widens from a near plane at {near} to a far plane at {far}. "
        "The camera's picture shows only the squares that are inside the frustum.",
    )
