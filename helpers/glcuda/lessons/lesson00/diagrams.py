"""Diagrams of lesson 00: host and device, threads, the two kinds of memory, and mapping."""

import numpy as np

from glcuda.teach.drawing import arrow, box, canvas, cells, grid, label, legend, timeline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def two_routes() -> None:
    """Draw an image's route from OpenGL to CUDA, without interop and with it."""
    figure, axes = canvas(24, 7.4)
    for x, title in ((0, "Without interop"), (12.6, "With interop")):
        label(axes, x + 5.6, 7.1, title, weight="bold")
        box(axes, x, 3.4, 11.2, 3.1, "")
        label(axes, x + 0.3, 6, "Device (GPU)", ha="left", size=9)
        box(axes, x, 0, 11.2, 1.9, "")
        label(axes, x + 0.3, 0.45, "Host (CPU)", ha="left", size=9)
    drawn = box(axes, 0.4, 3.8, 3.8, 1.6, "OpenGL's\nimage", colours.opengl)
    copied = box(axes, 7, 3.8, 3.8, 1.6, "CUDA's\ncopy", colours.cuda)
    staged = box(axes, 3.9, 0.35, 3.4, 1.2, "A copy", colours.host)
    arrow(axes, drawn.bottom, (4.4, staged.top[1]), colour=colours.wrong)
    arrow(axes, (6.8, staged.top[1]), copied.bottom, colour=colours.wrong)
    label(axes, 5.6, 2.7, "over the bus,\ntwice", size=9, color=colours.wrong)
    image = box(axes, 13, 3.8, 3.8, 1.6, "OpenGL's\nimage", colours.opengl)
    kernel = box(axes, 19.6, 3.8, 3.8, 1.6, "CUDA's\ncode", colours.cuda)
    arrow(axes, kernel.left, image.right, "borrows")
    label(axes, 18.6, 0.95, "only makes the calls", size=9)
    show_figure(
        figure,
        "Without interop an image goes from the GPU to the host and back. With interop, CUDA "
        "borrows OpenGL's image on the GPU.",
    )


def threads(memory: np.ndarray, n: int, block: int) -> None:
    """Draw which thread wrote each element, and which threads wrote past the end.

    Each thread has written its global index into `memory`, which has `n` valid elements.
    """
    figure, axes = canvas(22, 6)
    launched, step, left = int(memory.max()) + 1, 1.3, 3.4
    fills = [
        colours.cuda if i < n else colours.wrong if i < launched else None
        for i in range(len(memory))
    ]
    elements = cells(axes, left, 0.8, memory.tolist(), fills, width=step, first_index=0)
    for first in range(0, launched, block):
        x = left + first * step
        box(axes, x + 0.05, 4.7, block * step - 0.1, 1, f"blockIdx.x = {first // block}")
        own = cells(axes, x, 3.5, range(block), fills[first : first + block], width=step)
        for thread, element in zip(own, elements[first:], strict=False):
            arrow(axes, thread.bottom, element.top)
    for y, text in ((4, "threadIdx.x"), (1.3, "memory"), (0.5, "i")):
        label(axes, left - 0.3, y, text, ha="right")
    legend(axes, {f"the {n} elements": colours.cuda, "past the end": colours.wrong})
    show_figure(figure, f"{launched} threads write {n} elements, and {launched - n} past the end.")


def two_kinds_of_memory() -> None:
    """Draw one image stored by rows in a buffer, and by tiles in a texture."""
    figure, axes = canvas(24, 10)
    y, x = np.indices((4, 4))
    in_rows = y * 4 + x
    in_tiles = (y // 2 * 2 + x // 2) * 4 + y % 2 * 2 + x % 2
    letters = np.array(list("ABCDEFGHIJKLMNOP"))
    palette = np.array([colours.sky, colours.highlight, colours.accent, colours.muted])
    fills = palette[in_tiles // 4]
    grid(axes, 0.6, 3, fills.tolist(), letters[in_rows].tolist(), title="A 4 × 4 image")
    layouts = (
        (7, in_rows, "In a buffer: row after row", "Pixel (x, y) is element y * width + x."),
        (
            2,
            in_tiles,
            "In a texture: for example, tile after tile",
            "Only the driver knows the rule.",
        ),
    )
    for bottom, place, title, rule in layouts:
        order = place.ravel().argsort()
        texts, paint = letters[order].tolist(), fills.ravel()[order].tolist()
        strip = cells(axes, 7.5, bottom, texts, paint, title=title, first_index=0)
        label(axes, 7.5, bottom - 1.1, rule, ha="left", size=9, style="italic")
        arrow(axes, (4.9, 5), (7.3, strip[0].left[1]))
    show_figure(figure, "One image, stored row by row in a buffer and tile by tile in a texture.")


def life_of_a_resource() -> None:
    """Draw a timeline of register, map, unmap and unregister over two frames."""
    figure, axes = canvas(25, 6.4)
    calls: list[tuple[float, float, str]] = [(0, 2.2, "register"), (19.6, 22.2, "unregister")]
    kernels, draws = [], []
    for frame, start in enumerate((2.7, 11.2)):
        calls += [(start, start + 1.5, "map"), (start + 4, start + 5.9, "unmap")]
        kernels.append((start + 1.5, start + 4, "work"))
        draws.append((start + 5.9, start + 7.9, "draw"))
        box(axes, 2.2 + start, 5.3, 7.9, 0.9, f"Frame {frame}")
    lanes = {"Calls": calls, "CUDA": kernels, "OpenGL": draws}
    timeline(axes, 2.2, 0.2, lanes)
    for x in (3.3, 23.1):
        label(axes, x, 5.75, "Once")
    show_figure(
        figure,
        "A timeline: register once; in each frame map, CUDA works, unmap, OpenGL draws; "
        "unregister once.",
    )
