"""Figures for lesson 03: the four weights, address modes, padded rows and rounded weights."""

import math
from collections.abc import Mapping
from itertools import product

import numpy as np
from matplotlib.figure import Figure

from glcuda.teach.drawing import Shape, arrow, canvas, cells, label, outline
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours, tint


def bilinear_weights(u: float, v: float, fetched: np.ndarray | None = None) -> None:
    """Draw a fetch in a 4×2 texture, with the weight of each texel.

    `u` goes from 0.5 to 3.5 texels, and `v` from 0.5 to 1.5. `fetched` holds the weights that
    `tex2D` used, with that of texel (i, j) at index `2 * j + i % 2`.
    """
    size = 3.0
    figure, axes = canvas(22, 7.4)
    i = min(math.floor(u - 0.5), 2)
    a, b = u - 0.5 - i, v - 0.5
    total = 0.0
    for row, column in product(range(2), range(4)):
        weight = max(0, 1 - abs(column + 0.5 - u)) * max(0, 1 - abs(row + 0.5 - v))
        total += weight
        used = weight > 1e-9
        fill = colours.opengl if used else None
        (tile,) = cells(axes, 1 + column * size, 1 + row * size, [""], fill, width=3, height=3)
        x, y = tile.centre
        outwards = 1 if row else -1
        axes.plot(x, y, "o", color=colours.ink, ms=4)
        label(axes, x, y + 1.25 * outwards, f"texel ({column}, {row})", size=8.5)
        if used:
            text = f"weight {weight:.4f}"
            if fetched is not None:
                measured = fetched[2 * row + column % 2]
                assert abs(measured - weight) <= 2 / 256
                text += f"\ntex2D {measured:.4f}"
            label(axes, x, y + 0.68 * outwards, text, size=8.5, weight="bold", ma="right")
            axes.plot([x, 1 + u * size], [y, 1 + v * size], color=colours.cuda, lw=1.2)
    assert math.isclose(total, 1)
    axes.plot(1 + u * size, 1 + v * size, "X", color=colours.cuda, mec="white", ms=13)
    for tick in np.arange(0, 4.5, 0.5):
        label(axes, 1 + tick * size, 0.6, f"{tick:g}", size=8.5)
        if tick <= 2:
            label(axes, 0.8, 1 + tick * size, f"{tick:g}", size=8.5, ha="right")
    label(axes, 7, 0, "u")
    label(axes, -0.2, 4, "v")
    words = (
        f"The cross is the sample point ({u:g}, {v:g}).\nThe dots are texel centres.\n\n"
        f"From the centre of texel ({i}, 0), the point\n"
        f"is a = {a:.2f} across and b = {b:.2f} up.\n\n"
        "The weights, which add up to 1:\n"
        "upper left: (1 − a) b\nupper right: a b\n"
        "lower left: (1 − a)(1 − b)\nlower right: a (1 − b)"
    )
    label(axes, 14, 4, words, ha="left", linespacing=1.35)
    alt = f"The sample point ({u:g}, {v:g}) among texel centres. Nearer ones have larger weights."
    show_figure(figure, alt)


def address_modes(images: Mapping[str, np.ndarray], u: np.ndarray, v: np.ndarray) -> None:
    """Draw what each address mode gives, and frame the texture itself.

    `u` and `v` are the normalised coordinates of the fetches, from `np.meshgrid`.
    """
    figure = Figure(figsize=(9.6, 2.1), layout="constrained")
    panels = figure.subplots(1, len(images), sharey=True)
    extent = u.min(), u.max(), v.min(), v.max()
    for axes, (name, image) in zip(panels, images.items(), strict=True):
        assert image.shape[:2] == u.shape
        axes.imshow(image[..., :3].clip(0, 1), origin="lower", extent=extent, aspect=2 / 3)
        outline(axes, Shape(0, 0, 1, 1), colours.sky)
        axes.set(title=name, xlabel="u (normalised)")
    panels[0].set_ylabel("v (normalised)")
    alt = "Around the texture, clamp repeats its edges, border is black, wrap and mirror repeat it."
    show_figure(figure, alt)


def pitch(width: int, pitch: int) -> None:
    """Draw three RGBA8 rows in memory, tightly packed and padded to `pitch` bytes."""
    row_bytes, row, gap = 4 * width, 5.4, 1.1
    assert pitch > row_bytes
    figure, axes = canvas(21, 7)
    label(axes, 0.2, 6.6, f"Not padded: {row_bytes} bytes in each row", ha="left")
    label(axes, 0.2, 3.2, f"Padded with {pitch - row_bytes} bytes (not to scale)", ha="left")
    for index in range(3):
        start = index * (row + gap)
        cells(axes, index * row, 5.1, [f"row {index}"], colours.opengl, width=row)
        cells(axes, start, 1.7, [f"row {index}: {width} texels"], colours.opengl, width=row)
        cells(axes, start + row, 1.7, ["pad"], width=gap)
        for y in (5.1, 1.7):
            arrow(axes, (start, y - 0.8), (start, y), colour=colours.cuda)
        label(axes, start + 0.15, 0.9, f"byte {index * pitch}", ha="left", size=9)
    outline(axes, Shape(0, 1.7, row + gap, 1), colours.cuda)
    words = f"Arrows: where CUDA looks for each row, given a pitch of {pitch} bytes"
    label(axes, 10, 0, words, color=colours.cuda)
    show_figure(figure, "Only padded rows start at the places where CUDA looks for them.")


def weight_steps(exact: np.ndarray, measured: np.ndarray) -> None:
    """Plot the filter's measured weights against the exact ones, and their difference."""
    figure = Figure(figsize=(9.6, 3.1), layout="constrained")
    whole, close, error = figure.subplots(1, 3)
    near = exact <= 6 / 256
    for axes, part, unit in ((whole, slice(None), 1), (close, near, 256)):
        x = exact[part] * unit
        axes.plot(x, measured[part] * unit, color=colours.cuda, lw=2.4, label="tex2D")
        axes.plot(x, x, "--", color=colours.ink, lw=1, label="exact")
        axes.legend()
    whole.set(title="From one centre to the next", xlabel="position (texels)", ylabel="weight")
    position = "position (256ths of a texel)"
    close.set(title="The start, enlarged", xlabel=position, ylabel="weight (256ths)")
    error.axhspan(-0.5, 0.5, color=tint(colours.muted))
    error.plot(exact[near] * 256, (measured - exact)[near] * 256, color=colours.wrong)
    error.set(title="tex2D minus exact", xlabel=position, ylabel="error (256ths)", ylim=(-1, 1))
    show_figure(figure, "The measured weight rises in steps, within half a step of the exact one.")


def find_detail(picture: np.ndarray, width: int, height: int) -> tuple[int, int, int, int]:
    """Return (x, y, width, height) of a region that has sharp corners or slopes in its middle."""
    up, across = 1 + np.abs(np.gradient(picture.astype(float), axis=(0, 1))).sum(axis=3)
    regions = np.lib.stride_tricks.sliding_window_view((up * across) ** 2, (height, width))
    scores = regions[::4, ::4] @ np.hanning(width) @ np.hanning(height)
    row, column = np.unravel_index(scores.argmax(), scores.shape)
    return 4 * int(column), 4 * int(row), width, height
