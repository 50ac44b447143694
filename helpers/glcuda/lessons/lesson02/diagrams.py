"""Diagrams of lesson 02: why textures are tiled, and the routes to linear memory."""

from collections.abc import Mapping

import numpy as np

from glcuda.teach.drawing import Shape, arrow, box, canvas, grid, label, legend, outline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def chunks_touched(layouts: Mapping[str, np.ndarray], patch: tuple[slice, slice]) -> None:
    """Draw the chunks of memory that are fetched to read a patch of texels.

    Each layout gives the number of the chunk that holds each texel.
    """
    figure, axes = canvas(22, 9.8)
    size = 0.55
    for index, (name, chunks) in enumerate(layouts.items()):
        left, touched = 1 + 11 * index, np.unique(chunks[patch])
        fills = np.full(chunks.shape, None)
        fills[np.isin(chunks, touched)] = colours.host
        fills[patch] = colours.opengl
        title = f"{name}: {len(touched)} chunks fetched"
        grid(axes, left, 0.2, fills.tolist(), size=size, title=title, numbered=False)
        for chunk in np.unique(chunks):
            rows, columns = np.nonzero(chunks == chunk)
            corner = left + columns.min() * size, 0.2 + rows.min() * size
            outline(axes, Shape(*corner, (np.ptp(columns) + 1) * size, (np.ptp(rows) + 1) * size))
    legend(
        axes,
        {"texels that are needed": colours.opengl, "texels fetched but not needed": colours.host},
    )
    show_figure(figure, "A small patch of texels touches many rows, but only a few tiles.")


def three_routes() -> None:
    """Draw the three routes from a texture to linear memory."""
    figure, axes = canvas(24, 8.2)
    label(axes, 2, 7.8, "Private layout", weight="bold")
    label(axes, 21.2, 7.8, "Linear memory", weight="bold")
    box(axes, 0, 0.2, 4, 6.9, "Texture", colours.opengl)
    routes = (
        ("1  CUDA copies\ncudaMemcpy2DFromArrayAsync", "Your own\nCuPy array", colours.cuda),
        ("2  Your kernel reads\nsurf2Dread or tex2D", "Your own\nCuPy array", colours.cuda),
        ("3  OpenGL packs\nglGetTexImage", "A buffer,\nwhich CUDA maps", colours.opengl),
    )
    for index, (how, where, colour) in enumerate(routes):
        y = 5.2 - 2.5 * index
        step = box(axes, 6.6, y, 9.2, 1.9, how)
        arrow(axes, (4, step.left[1]), step.left, colour=colour)
        arrow(axes, step.right, box(axes, 18.4, y, 5.6, 1.9, where, colour).left, colour=colour)
    show_figure(
        figure, "Three routes from a texture to linear memory: a copy, a kernel and a buffer."
    )
