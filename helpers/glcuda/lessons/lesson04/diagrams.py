"""Figures for lesson 04: blocks over an image, two strides, and an output with its guard band."""

import math
from collections.abc import Mapping

import numpy as np
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.ticker import MultipleLocator

from glcuda.teach.drawing import Shape, canvas, cells, grid, label, legend, outline
from glcuda.teach.output import show_figure
from glcuda.teach.panels import NOT_FINITE
from glcuda.teach.style import colours, tint

LARGE = 400  # If an output has more rows than this, only its top right corner is drawn.
CORNER = 72, 120


def coverage(width: int, height: int, side: int) -> None:
    """Draw the blocks of a grid rounded down, and of one rounded up, over the same image.

    Neither `width` nor `height` may be a multiple of the block's `side`.
    """
    size = 0.8
    across, up = (math.ceil(n / side) * side for n in (width, height))
    assert across > width and up > height
    figure, axes = canvas(2 * across * size + 6, up * size + 1.6)
    covered = (width // side * side, height // side * side)
    missed = to_hex(NOT_FINITE)
    short = [
        [colours.cuda if x < covered[0] and y < covered[1] else missed for x in range(width)]
        for y in range(height)
    ]
    grid(axes, 2, 0.8, short, size=size, title="Rounded down")
    for y in range(0, covered[1], side):
        for x in range(0, covered[0], side):
            outline(axes, Shape(2 + x * size, 0.8 + y * size, side * size, side * size))
    spare = [
        [colours.cuda if x < width and y < height else None for x in range(across)]
        for y in range(up)
    ]
    grid(axes, across * size + 4, 0.8, spare, size=size, title="Rounded up", block=(side, side))
    meanings = {"pixel with a thread": colours.cuda, "never written": missed}
    legend(axes, {**meanings, "spare thread, for the guard to stop": None})
    show_figure(figure, "Rounded down, blocks miss pixels. Rounded up, they have spare threads.")


def strides(width: int, stride: int, rows: int) -> None:
    """Draw one line of memory, as written with `stride` and as read with `width`."""
    figure, axes = canvas(stride * rows, 5.6)
    fills = [colours.opengl, colours.cuda, colours.accent]
    length = stride * (rows - 1) + width
    for y, step, title in (
        (3.8, stride, f"Where the kernel puts pixel x,y: stride {stride}"),
        (1.0, width, f"Where the reader looks for it: stride {width}"),
    ):
        places = [divmod(index, step) for index in range(length)]
        held = [(row, x) if x < width and row < rows else None for row, x in places]
        assert sum(map(bool, held)) == width * rows
        texts = [f"{place[1]},{place[0]}" if place else "" for place in held]
        paint = [fills[place[0] % len(fills)] if place else None for place in held]
        cells(axes, 0, y, texts, paint, title=title, first_index=0)
    outline(axes, Shape(width * rows, 1, length - width * rows, 1), colours.wrong, dashed=True)
    label(axes, (width * rows + length) / 2, 2.35, "past the end", color=colours.wrong)
    show_figure(figure, "With too long a stride, each row starts later than the reader expects.")


def memory(results: Mapping[str, tuple[np.ndarray, np.ndarray]], block: int | None = None) -> None:
    """Draw outputs, marking unwritten pixels and writes into the guard band.

    Each result is (output, guard band). Both were filled with NaN before the kernel ran.
    """
    intact = tint(colours.muted)
    described = []
    figure = Figure(figsize=(max(6.4, 3.2 * len(results)), 3.9), layout="constrained")
    for index, (title, (out, band)) in enumerate(results.items(), 1):
        height, width = out.shape[:2]
        missed, stray = np.isnan(out[..., 0]).sum(), np.isfinite(band[..., 0]).sum()
        described.append(f"{title}: {missed} pixels never written, {stray} written past the end.")
        bottom, left = (height - CORNER[0], width - CORNER[1]) if height > LARGE else (0, 0)
        out, band = out[bottom:, left:, :3], band[:, left:, :3]
        shown = [
            np.where(np.isnan(out), NOT_FINITE, out),
            np.where(np.isnan(band), to_rgb(intact), to_rgb(colours.wrong)),
        ]
        axes = figure.add_subplot(1, len(results), index, anchor="S")
        extent = (left, width, bottom, height + len(band))
        axes.imshow(np.concatenate(shown), origin="lower", extent=extent, interpolation="nearest")
        axes.axhline(height, color=colours.ink, lw=1, ls="--")
        if block:
            axes.xaxis.set_major_locator(MultipleLocator(block))
            axes.yaxis.set_major_locator(MultipleLocator(block))
        title += "\n(top right corner)" if bottom else ""
        axes.set(title=title, xlabel="x (column)", ylabel="y (row)" if index == 1 else "")
    key = [
        Patch(color=NOT_FINITE, label="never written"),
        Patch(color=intact, label="guard band, intact"),
        Patch(color=colours.wrong, label="guard band, overwritten"),
    ]
    figure.legend(handles=key, loc="outside lower center", ncols=len(key))
    show_figure(figure, f"Outputs below their guard bands. {' '.join(described)}")
