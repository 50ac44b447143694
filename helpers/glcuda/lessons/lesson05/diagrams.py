"""Lesson 05: layers, mip levels and cube faces, and the calls that reach them."""

from collections.abc import Mapping, Sequence

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Polygon, Rectangle

from glcuda.teach.drawing import arrow, box, canvas, cells, label, legend
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours, tint


def hemicube() -> None:
    """Draw a hemicube, and its five views as the layers of an array."""
    figure, axes = canvas(21, 7)

    def face(corners: Sequence[tuple[float, float, float]], colour: str, opacity: float) -> None:
        flat = [(4.6 + 2.3 * x - 0.9 * z, 2.4 + 2.3 * y - 0.8 * z) for x, y, z in corners]
        axes.add_patch(Polygon(flat, fc=(tint(colour), opacity), ec=colour, lw=1.3))

    square = [(-1, -1), (1, -1), (1, 1), (-1, 1)]
    face([(1.4 * x, 0, 1.4 * z) for x, z in square], colours.muted, 1)
    for (x0, z0), (x1, z1) in zip(square, square[1:] + square[:1], strict=True):
        face([(x0, 0, z0), (x1, 0, z1), (x1, 1, z1), (x0, 1, z0)], colours.opengl, 0.35)
    face([(x, 1, z) for x, z in square], colours.opengl, 0.7)
    axes.plot(4.6, 2.4, "o", color=colours.ink)
    label(axes, 4.6, 1.95, "camera", size=9)
    label(axes, 4.6, 4.7, "up", size=9)
    label(axes, 4.6, 6.3, "Half a cube around the camera")
    label(axes, 15.5, 6.3, "Its five views, as layers")
    for layer, name in enumerate(("up", "north", "east", "south", "west")):
        x = 10.4 + 2.1 * layer
        bottom, height = (3.5, 0.9) if layer else (2.6, 1.8)
        cells(axes, x, 2.6, [""], None, width=1.8, height=1.8)
        cells(axes, x, bottom, [name], colours.opengl, width=1.8, height=height)
        label(axes, x + 0.9, 2.2, layer, size=9)
    legend(axes, {"above the surface: in the hemicube": colours.opengl, "below it": None})
    show_figure(figure, "A half cube over a point. Its top and four sides become five layers.")


def layers(stacks: Mapping[str, np.ndarray], names: Sequence[str]) -> None:
    """Draw each stack of layers as a row of images. Values above 1 are drawn as 1."""
    figure = Figure(figsize=(9.6, 0.4 + 1.85 * len(stacks)))
    rows = figure.subplots(len(stacks), len(names), squeeze=False)
    for row, (title, stack) in zip(rows, stacks.items(), strict=True):
        for axes, image in zip(row, stack, strict=True):
            axes.imshow(_for_display(image), interpolation="nearest")
            axes.set(xticks=[], yticks=[])
            axes.spines[:].set_visible(True)
        row[0].set_ylabel(title, size=11)
    for layer, (axes, name) in enumerate(zip(rows[0], names, strict=True)):
        axes.set_title(f"layer {layer}: {name}")
    readers = " and ".join(stacks)
    show_figure(figure, f"Five views of a room, one in each layer, as read by {readers}.")


def two_calls() -> None:
    """Draw the call that gives one layer of an array texture, and the calls that give all."""
    figure, axes = canvas(24, 7.6)
    texture = box(axes, 0, 6.2, 16, 1.2, "The mapped array texture: five layers", colours.opengl)
    one = cells(axes, 0.5, 0.8, [0], colours.cuda)
    levels = box(axes, 11, 3.5, 5, 1.2, "Mipmapped array", colours.cuda)
    every = cells(axes, 11, 0.8, range(5), colours.cuda)
    arrow(axes, (1, texture.y), one[0].top, "cudaGraphicsSubResourceGetMappedArray")
    arrow(axes, (13.5, texture.y), levels.top, "cudaGraphicsResourceGetMappedMipmappedArray")
    arrow(axes, levels.bottom, every[2].top, "cudaGetMipmappedArrayLevel")
    label(axes, 0.5, 0.3, "A plain 2D array", ha="left")
    label(axes, 13.5, 0.3, "A layered array")
    show_figure(figure, "The sub-resource call gives one layer. The mipmapped array has them all.")


def mip_pyramid(levels: Sequence[np.ndarray]) -> None:
    """Draw the mip levels of an array texture to scale, each as a stack of its layers."""
    figure, axes = canvas(24, 8)
    x = 0.2
    for level, stack in enumerate(levels):
        count, height, width = stack.shape[:3]
        side = 5 * width / levels[0].shape[2]
        shift = side / 12
        for layer in reversed(range(count)):
            left, bottom = x + layer * shift, 1.3 + layer * shift
            extent = left, left + side, bottom, bottom + side
            axes.imshow(_for_display(stack[layer]), extent=extent, zorder=-layer, origin="lower")
            axes.add_patch(Rectangle((left, bottom), side, side, fill=False, lw=0.6, zorder=-layer))
        label(axes, x, 0.6, f"Level {level}\n{width}×{height}, {count} layers", ha="left", size=9)
        x += max(side + count * shift + 0.4, 3.9)
    show_figure(figure, "Each mip level is half as wide and high as the last, and has all layers.")


def cube_faces() -> None:
    """Draw a cube map with its axes, and its six faces unfolded with their numbers."""
    figure, axes = canvas(21, 8.2)

    def flat(point: np.ndarray) -> tuple[float, float]:
        x, y, z = point
        return 4.5 + 1.5 * x - 0.8 * z, 3.6 + 1.5 * y - 0.35 * z

    square = np.array([(1, -1, -1), (1, 1, -1), (1, 1, 1), (1, -1, 1)])
    places = (2, 1), (0, 1), (1, 2), (1, 0), (1, 1), (3, 1)
    for face, (column, row) in enumerate(places):
        axis, sign = face // 2, -1 if face % 2 else 1
        name = ("+" if sign > 0 else "−") + "xyz"[axis]
        corners = [flat(corner) for corner in sign * np.roll(square, axis, axis=1)]
        axes.add_patch(Polygon(corners, fc=(tint(colours.opengl), 0.3), ec=colours.opengl, lw=1))
        direction = sign * np.eye(3)[axis] * (2.1, 1.8, 3.9)
        arrow(axes, flat(0 * direction), flat(direction))
        label(axes, *flat(1.13 * direction), name)
        where = 11 + 2.2 * column, 0.3 + 2.2 * row
        cells(axes, *where, [f"face {face}\n{name}"], colours.opengl, width=2.2, height=2.2)
    label(axes, 4.5, 7.7, "Directions from the centre")
    label(axes, 15.4, 7.7, "The cube unfolded: arrayIndex and direction")
    show_figure(figure, "Faces 0 to 5 of a cube map lie towards +x, -x, +y, -y, +z and -z.")


def _for_display(image: np.ndarray) -> np.ndarray:
    return np.sqrt(image[..., :3].astype(float).clip(0, 1))
