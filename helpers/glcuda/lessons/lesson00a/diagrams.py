"""Diagrams of the CUDA primer: a 2D grid, padded rows, and a barrier."""

import numpy as np

from glcuda.teach.drawing import arrow, canvas, cells, grid, label, legend, timeline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def grid_over_image(written: np.ndarray, blocks: tuple[int, int], block: tuple[int, int]) -> None:
    """Draw the blocks of a 2D launch on top of an image.

    `written` tells for each pixel whether a thread wrote it. The launch's sizes have x first.
    """
    height, width = written.shape
    across, up = blocks[0] * block[0], blocks[1] * block[1]
    size, left, bottom = 0.7, 3.6, 1.3
    figure, axes = canvas(17, max(up, height) * size + 2.4)
    pixels = [[colours.cuda if done else colours.wrong for done in row] for row in written]
    fills = [
        [pixels[y][x] if x < width and y < height else colours.muted for x in range(across)]
        for y in range(up)
    ]
    grid(axes, left, bottom, pixels, size=size, numbered=False)
    grid(axes, left, bottom, fills, size=size, block=block, numbered=False)
    for column in range(max(across, width)):
        label(axes, left + (column + 0.5) * size, bottom - 0.3, column, size=7.5)
    for row in range(max(up, height)):
        label(axes, left - 0.35, bottom + (row + 0.5) * size, row, size=7.5)
    top = bottom + max(up, height) * size
    for index in range(blocks[0]):
        x = left + (index + 0.5) * block[0] * size
        label(axes, x, top + 0.4, f"blockIdx.x = {index}", size=9)
    for index in range(blocks[1]):
        y = bottom + (index + 0.5) * block[1] * size
        label(axes, left - 0.8, y, f"blockIdx.y = {index}", size=9, ha="right")
    label(axes, left + width * size / 2, 0.4, "x")
    label(axes, left - 0.9, bottom + 0.3, "y")
    meanings = {"pixel with a thread": colours.cuda, "pixel with no thread": colours.wrong}
    legend(axes, meanings | {"spare thread": colours.muted})
    said = f"{blocks[0]} by {blocks[1]} blocks lie over an image of {width} by {height} pixels."
    show_figure(figure, f"{said} {np.sum(~written)} pixels have no thread.")


def padded_rows(width: int, pitch: int) -> None:
    """Draw three rows of one-byte pixels in memory, which start `pitch` bytes apart."""
    figure, axes = canvas(24, 4.6)
    step = 23 / (3 * pitch)
    texts = [f"{x}, {y}" if x < width else "" for y in range(3) for x in range(pitch)]
    fills = [colours.cuda if text else colours.muted for text in texts]
    cells(axes, 0.5, 1.2, texts, fills, width=step, first_index=0)
    for y, length, name in ((2.6, width, "width"), (3.7, pitch, "pitch")):
        arrow(axes, (0.5, y), (0.5 + length * step, y), f"{name} = {length}")
    label(axes, 12, 0.35, "byte in memory", size=9)
    legend(axes, {"pixel x, y": colours.cuda, "padding": colours.muted})
    show_figure(figure, f"Three rows of {width} pixels. A new row starts every {pitch} bytes.")


def barrier() -> None:
    """Draw two threads that exchange values, without a barrier and with one."""
    figure, axes = canvas(22, 9.6)
    early = 0, 4, "write tile[0]", colours.cuda
    late = 8.5, 12.5, "write tile[100]", colours.cuda
    read_0, read_100 = ((12.5, 16.5, f"read tile[{index}]", colours.cuda) for index in (0, 100))
    without = [early, (4, 8.5, "read tile[100] early", colours.wrong)]
    waiting = [early, (4, 12.5, "wait at the barrier", colours.muted), read_100]
    for y, title, first in ((5.2, "Without a barrier", without), (0.3, "With a barrier", waiting)):
        label(axes, 3, y + 3.6, title, weight="bold", ha="left")
        timeline(axes, 3, y, {"Thread 0": first, "Thread 100": [late, read_0]})
    show_figure(
        figure,
        "Without a barrier, thread 0 reads an element before thread 100 has written it. "
        "With a barrier, thread 0 waits, and then both threads read.",
    )
