"""Shows images side by side, with row 0 at the bottom as in OpenGL."""

import math
import textwrap
from collections.abc import Mapping
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from glcuda.teach.arrays import as_layers, difference, to_host
from glcuda.teach.output import show_figure
from glcuda.teach.style import STYLE, colours

Limits = tuple[float, float]
Region = tuple[int, int, int, int]

NOT_FINITE = (1.0, 0.0, 1.0)  # Magenta is in neither colour map.
SCREEN_PIXELS = 240  # The approximate length of a panel's longer side.
DRAWN_PIXELS = 1200  # Larger images are subsampled first, for speed.
TICKS = MaxNLocator(6, steps=[1, 2, 5, 10], integer=True)


def show(
    images: Mapping[str, Any],
    *,
    zoom: Region | None = None,
    alpha: bool = False,
    limits: Limits | None = None,
    cmap: Any = "viridis",
    top_row_first: bool = False,
    columns: int | None = None,
    alt: str | None = None,
) -> None:
    """Show images side by side, by default with row 0 at the bottom. NaN and infinity are magenta.

    Parameters
    ----------
    images : mapping of str to array
        An array or a tensor for each title: (height, width) or (height, width, 1 to 4 channels).
    zoom : tuple of int, optional
        The region to show, as (x, y, width, height).
    alpha : bool
        Whether to show transparency. It is off by default, because many bugs leave alpha at 0.
    limits : tuple of float, optional
        The values of the darkest and the brightest colour. By default each image has its own.
    cmap : str or matplotlib.colors.Colormap
        The colour map of the images that have one channel.
    top_row_first : bool
        Whether row 0 is the top, as in the result of `read_image` and in PyTorch.
    columns : int, optional
        The number of images in a row. By default at most 4.
    alt : str, optional
        A description for screen readers. By default it lists the titles.

    Raises
    ------
    TypeError
        If `images` is empty or not a mapping, or an image does not hold real numbers.
    ValueError
        If an image is empty or has another shape, or `zoom` is empty or starts outside an image.
    """
    if not isinstance(images, Mapping) or not images:
        raise TypeError('show() takes titles and images, as in show({"result": pixels}).')
    planes = {str(title): _one_image(title, image) for title, image in images.items()}
    with matplotlib.rc_context(STYLE):
        figure, panels = _layout(list(planes.values()), zoom, columns)
        for axes, (title, plane) in zip(panels, planes.items(), strict=True):
            _draw_image(axes, title, plane, zoom, limits, alpha, cmap)
            axes.yaxis.set_inverted(top_row_first)
        show_figure(figure, alt or f"Images titled: {'; '.join(planes)}.")


def compare(
    got: Any,
    expected: Any,
    *,
    titles: tuple[str, str] = ("Got", "Expected"),
    zoom: Region | None = None,
    alt: str | None = None,
) -> None:
    """Show two images on one scale, and each pixel's largest difference over all its channels.

    For layered images, it shows the layer in which most pixels differ. If the shapes differ, it
    shows no difference.

    Parameters
    ----------
    got, expected : array
        NumPy or CuPy images, bottom row first. An integer image shares its scale only with an image
        of the same dtype.
    titles : tuple of str
        The titles of the two images.
    zoom : tuple of int, optional
        The region to show, as (x, y, width, height).
    alt : str, optional
        A description for screen readers. By default it is made from the titles.

    Raises
    ------
    TypeError
        If an image does not hold real numbers.
    ValueError
        If an image is empty or has more than 4 axes, or `zoom` is empty or starts outside an image.
    """
    with matplotlib.rc_context(STYLE):
        figure = comparison(to_host(got), to_host(expected), titles, zoom)
        show_figure(
            figure, alt or f"{titles[0]} and {titles[1]} side by side, and where they differ."
        )


def comparison(
    got: np.ndarray, expected: np.ndarray, titles: tuple[str, str], zoom: Region | None = None
) -> Figure:
    """Draw the figure that `compare` shows."""
    stacks = [as_layers(got), as_layers(expected)]
    if not all(stack.size for stack in stacks):
        raise ValueError(f"There are no pixels to show in shapes {got.shape} and {expected.shape}.")
    gaps = difference(*stacks).max(axis=3) if stacks[0].shape == stacks[1].shape else None
    layer = 0 if gaps is None else int(np.count_nonzero(gaps, axis=(1, 2)).argmax())
    planes = [stack[layer] for stack in stacks]
    figure, panels = _layout(planes if gaps is None else [*planes, planes[0]], zoom, None)
    limits = _default_limits(_crop(planes[1], zoom)[0])
    same_scale = got.dtype == expected.dtype or got.dtype.kind == expected.dtype.kind == "f"
    for axes, title, plane, stack in zip(panels, titles, planes, stacks, strict=False):
        title += f", layer {layer}" if len(stack) > 1 else ""
        _draw_image(axes, title, plane, zoom, limits if same_scale else None, False)
    if gaps is not None:
        _draw_difference(panels[2], gaps[layer], zoom, max(map(abs, limits)) * 2)
    return figure


def _one_image(title: str, image: Any) -> np.ndarray:
    array = to_host(image)
    stack = as_layers(array)
    if len(stack) != 1 or stack.shape[3] > 4 or not stack.size:
        advice = "Show layers under separate titles."
        if array.ndim > 2 and array.shape[-3] <= 4 < array.shape[-1]:
            one = "x[0]" if array.ndim == 4 else "x"
            advice = f'If the channels come first, use glcuda.imshow({one}, layout="CHW"). {advice}'
        raise ValueError(
            f"{title!r} has shape {array.shape}, but an image is (height, width) or "
            f"(height, width, 1 to 4 channels), and not empty. {advice}"
        )
    return stack[0]


def _crop(plane: np.ndarray, zoom: Region | None) -> tuple[np.ndarray, Region]:
    """Return the zoomed part of an image and its (left, right, bottom, top)."""
    x, y, width, height = zoom or (0, 0, plane.shape[1], plane.shape[0])
    part = plane[y : y + height, x : x + width]
    if min(x, y) < 0 or min(width, height) < 1 or not part.size:
        raise ValueError(
            f"zoom={zoom} is (x, y, width, height), and must start inside the "
            f"{plane.shape[1]}×{plane.shape[0]} image."
        )
    return part, (x, x + part.shape[1], y, y + part.shape[0])


def _layout(
    planes: list[np.ndarray], zoom: Region | None, columns: int | None
) -> tuple[Figure, list[Axes]]:
    columns = columns or (len(planes) if len(planes) <= 4 else 3 if len(planes) in (5, 6, 9) else 4)
    rows = math.ceil(len(planes) / columns)
    shapes = [_crop(plane, zoom)[0].shape for plane in planes]
    height_ratio = np.clip(max(shape[0] / shape[1] for shape in shapes), 0.2, 1.5)
    width = min(9.6 / columns, 4.8, 3.0 / height_ratio + 0.9)
    size = (width * columns, ((width - 0.6) * height_ratio + 0.9) * rows)
    figure = Figure(figsize=size, layout="constrained")
    return figure, [figure.add_subplot(rows, columns, index + 1) for index in range(len(planes))]


def _default_limits(plane: np.ndarray) -> Limits:
    """Return the format's range for colours that fit in it, or else the range of the data."""
    is_colour = plane.shape[2] > 1
    if plane.dtype == np.uint8 and is_colour:
        return 0, 255
    values = plane[..., :3][np.isfinite(plane[..., :3])]
    low, high = (float(values.min()), float(values.max())) if values.size else (0.0, 1.0)
    could_be_bytes = plane.shape[2] > 2 and plane.dtype.kind == "f" and low >= 0 and 32 < high < 256
    if could_be_bytes and np.median(values[values > 0]) > 8:  # not 0..1 with a few stray values
        return 0, 255
    if is_colour and plane.dtype.kind == "f" and np.mean(np.abs(values - 0.5) > 0.55) < 0.01:
        return 0, 1
    if is_colour or low == high:
        low = min(low, 0)
    return low, high if high > low else low + 1


def _draw_image(
    axes: Axes,
    title: str,
    plane: np.ndarray,
    zoom: Region | None,
    limits: Limits | None,
    alpha: bool,
    cmap: Any = "viridis",
) -> None:
    part, extent = _crop(plane, zoom)
    step = math.ceil(max(part.shape[:2]) / DRAWN_PIXELS)
    subsampled = part[::step, ::step]
    low, high = limits or _default_limits(subsampled)
    values = np.nan_to_num(subsampled.astype(np.float64), nan=low, posinf=high, neginf=low)
    note = ""
    if part.shape[2] == 1:
        _draw_scalars(axes, values[..., 0], extent, (low, high), cmap)
    else:
        rgb = np.zeros((*values.shape[:2], 3))
        rgb[..., : part.shape[2]] = np.clip((values[..., :3] - low) / (high - low), 0, 1)
        if alpha and part.shape[2] == 4:
            opaque = 255 if (low, high) == (0, 255) and values[..., 3].max() > 8 else 1
            opaque = np.iinfo(part.dtype).max if part.dtype.kind in "ui" else opaque
            rgb = _over_checkerboard(rgb, np.clip(values[..., 3:] / opaque, 0, 1))
        _imshow(axes, rgb, extent)
        if (low, high) != ((0, 255) if part.dtype == np.uint8 else (0, 1)):
            note = f"\ncolours span {low:.5g} to {high:.5g}"
    finite, margin = values[..., :3][np.isfinite(subsampled[..., :3])], (high - low) / 10
    if finite.size and (finite.min() < low - margin or finite.max() > high + margin):
        note += f"\nclipped: holds {finite.min():.3g} to {finite.max():.3g}"
    _annotate(axes, title, part[..., : 4 if alpha else 3], extent, note)


def _draw_difference(axes: Axes, gap: np.ndarray, zoom: Region | None, most: float) -> None:
    """`most` ends the scale, so that one stray value cannot hide all other differences."""
    part, extent = _crop(gap, zoom)
    finite = np.nan_to_num(part, nan=0, posinf=0)
    largest = float(finite.max())
    note = f"\nclipped: reaches {largest:.3g}" if largest > most else ""
    _draw_scalars(axes, _block_maxima(finite), extent, (0, min(largest, most) or 1), "inferno")
    title = "Difference" if part.any() else "Difference: none"
    _annotate(axes, title, part[..., np.newaxis], extent, note)


def _block_maxima(plane: np.ndarray) -> np.ndarray:
    """Shrink to screen size by each block's maximum, so that one marked pixel stays visible."""
    for axis in (0, 1):
        step = math.ceil(plane.shape[axis] / SCREEN_PIXELS)
        plane = np.maximum.reduceat(plane, np.arange(0, plane.shape[axis], step), axis)
    return plane


def _over_checkerboard(rgb: np.ndarray, opacity: np.ndarray) -> np.ndarray:
    y, x = np.indices(rgb.shape[:2]) // max(1, max(rgb.shape[:2]) // 24)
    backdrop = np.where((x + y) % 2, 0.75, 0.95)[..., np.newaxis]
    return rgb * opacity + backdrop * (1 - opacity)


def _imshow(axes: Axes, pixels: np.ndarray, extent: Region, **options: Any) -> Any:
    height, width = extent[3] - extent[2], extent[1] - extent[0]
    options.setdefault("interpolation", "auto" if max(pixels.shape) > SCREEN_PIXELS else "nearest")
    axes.set_box_aspect(float(np.clip(height / width, 0.2, 4)))  # keeps a single row visible
    return axes.imshow(pixels, origin="lower", extent=extent, aspect="auto", **options)


def _draw_scalars(
    axes: Axes, values: np.ndarray, extent: Region, limits: Limits, cmap: Any
) -> None:
    drawn = _imshow(axes, values, extent, cmap=cmap, vmin=limits[0], vmax=limits[1])
    bar = axes.figure.colorbar(drawn, cax=axes.inset_axes((1.03, 0, 0.04, 1)))
    bar.locator = MaxNLocator("auto", steps=[1, 2, 5, 10])


def _annotate(axes: Axes, title: str, part: np.ndarray, extent: Region, note: str) -> None:
    """Mark NaN and infinite pixels, and label the panel."""
    if part.dtype.kind == "f" and not (finite := np.isfinite(part)).all():
        marked = _block_maxima(~finite.all(axis=2))
        _imshow(axes, marked[..., np.newaxis] * np.array([*NOT_FINITE, 1]), extent)
        note += "\nmagenta: NaN or infinite"
    lines = [textwrap.fill(line, 30) for line in title.splitlines()]
    axes.set_title("\n".join(lines), parse_math=False)
    place = axes.get_subplotspec()
    axes.set(xlabel="x (column)" + note, ylabel="y (row)" if place and place.is_first_col() else "")
    for axis, start, stop in ((axes.xaxis, *extent[:2]), (axes.yaxis, *extent[2:])):
        ticks = np.asarray(TICKS.tick_values(start, max(stop - 1, start + 1)))
        ticks = ticks[(start <= ticks) & (ticks < stop)].astype(int)
        axis.set_ticks(ticks + 0.5, [str(tick) for tick in ticks])  # at the texels' centres
    axes.spines[:].set(visible=True, color=colours.muted)
