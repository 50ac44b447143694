"""Lesson 11: layouts in memory, the samples of a pixel, and a batch of views."""

import numpy as np
from matplotlib.figure import Figure
from matplotlib.patches import Circle, Polygon

from glcuda.teach.drawing import Shape, arrow, box, canvas, cells, label, outline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours, tint


def layouts() -> None:
    """Draw the bytes of four pixels in three layouts, with the texels that OpenGL makes of them."""
    figure, axes = canvas(20, 8.2)
    paint = {"R": colours.wrong, "G": colours.cuda, "B": colours.opengl, "A": None}
    rows = {
        "CHW, three channels": [f"{c}{pixel}" for c in "RGB" for pixel in range(4)],
        "HWC, three channels": [f"{c}{pixel}" for pixel in range(4) for c in "RGB"],
        "HWC, four channels: what an RGBA8 texture needs": [
            f"{c}{pixel}" for pixel in range(4) for c in "RGBA"
        ],
    }
    for index, (title, names) in enumerate(rows.items()):
        y = 6.2 - 2.5 * index
        cells(axes, 0.4, y, names, [paint[name[0]] for name in names], width=1.2, title=title)
        for texel in range(len(names) // 4):
            outline(axes, Shape(0.4 + 4.8 * texel, y, 4.8, 1))
    label(
        axes,
        0.4,
        0.4,
        "R0 is the red of pixel 0. Each black outline is one texel.",
        ha="left",
        size=9,
    )
    show_figure(
        figure,
        "The bytes of four pixels. In CHW order, the first texel gets four red values. In HWC "
        "order with three channels, it gets one pixel and the red of the next. With four channels, "
        "each texel gets one pixel.",
    )


def samples() -> None:
    """Draw a pixel on an edge, with its four samples and their resolved colour."""
    figure, axes = canvas(22, 7.4)
    halves = {colours.cuda: [(1, 1), (3.3, 1), (3.7, 6), (1, 6)]}
    halves[colours.muted] = [(3.3, 1), (6, 1), (6, 6), (3.7, 6)]
    for colour, corners in halves.items():
        axes.add_patch(Polygon(corners, facecolor=tint(colour, 0.25), edgecolor="none"))
    pixel = Shape(1, 1, 5, 5)
    outline(axes, pixel)
    for x, y in (0.375, 0.125), (0.875, 0.375), (0.125, 0.625), (0.625, 0.875):
        colour = colours.cuda if x < 0.5 else colours.muted
        axes.add_patch(Circle((1 + 5 * x, 1 + 5 * y), 0.2, color=colour))
    label(axes, 3.5, 6.6, "One pixel with four samples")
    label(axes, 2, 0.5, "A block")
    label(axes, 4.7, 0.5, "The floor")
    resolved = box(axes, 14, 2.5, 7.5, 2, "One colour:\nhalf block, half floor", colours.opengl)
    arrow(axes, (6.3, 3.5), resolved.left, "resolve")
    show_figure(
        figure,
        "The edge of a block crosses one pixel. Two of the pixel's four samples lie on the block "
        "and two on the floor. The resolve gives the pixel half of each colour.",
    )


def batch(colour: np.ndarray, depth: np.ndarray, ids: np.ndarray) -> None:
    """Draw a column for each camera. The arrays are (N, C, H, W), with the top row first."""
    figure = Figure(figsize=(9.6, 3.3), layout="constrained")
    panels = figure.subplots(3, len(colour), squeeze=False, subplot_kw={"xticks": [], "yticks": []})
    rows = {"Colour": colour, "Stored depth": depth, "Id": ids}
    for row, (name, pictures) in zip(panels, rows.items(), strict=True):
        row[0].set_ylabel(name)
        for axes, picture in zip(row, pictures, strict=True):
            drawn = axes.imshow(
                picture.transpose(1, 2, 0), origin="upper", vmin=pictures.min(), vmax=pictures.max()
            )
        if pictures.shape[1] == 1:
            figure.colorbar(drawn, cax=row[-1].inset_axes((1.06, 0, 0.07, 1)))
    for index, axes in enumerate(panels[0]):
        axes.set_title(f"Camera {index}", size=9)
    show_figure(figure, "Three blocks on a floor, from each camera, as colour, depth and ids.")


def nv12() -> None:
    """Draw where the two planes of an NV12 frame lie in a buffer."""
    figure, axes = canvas(22, 9)
    for row in range(4):
        cells(axes, 5, 7 - row, "YYYYYY  ", [colours.sky] * 6 + [None] * 2)
    for row in range(2):
        cells(axes, 5, 1.4 - row, "UVUVUV  ", [colours.accent] * 6 + [None] * 2)
    label(axes, 9, 3.2, "unused bytes", size=9)
    arrow(axes, (5, 8.3), (13, 8.3), "pitch: a multiple of 32 bytes")
    label(axes, 4.7, 7.5, "byte 0", ha="right", size=9)
    label(axes, 4.7, 1.9, "offset: a multiple\nof 512 bytes", ha="right", size=9)
    label(axes, 13.5, 6, "Luma: one byte for each pixel", ha="left")
    label(axes, 13.5, 1.4, "Chroma: two bytes for each\n2 × 2 pixels", ha="left")
    show_figure(
        figure,
        "A frame of 6 by 4 pixels. Four rows of Y bytes come first. After a gap come two rows of "
        "alternating U and V bytes. All rows are padded to the same pitch.",
    )
