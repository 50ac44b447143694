"""Lesson 07: chunks and their slots, byte planes, and what compression costs and saves."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from glcuda.lessons.lesson07 import compression
from glcuda.teach.drawing import arrow, canvas, cells, label, legend
from glcuda.teach.output import show_figure
from glcuda.teach.recorded_times import RecordedTimes, Results
from glcuda.teach.style import colours

# For each route, its "bytes" and the seconds to "send" and to "decode".
TIMES = RecordedTimes(Path(__file__).with_name("times.json"), ("codecs",))
ROUTE_COLOURS = [colours.ink, colours.opengl, colours.cuda, colours.accent]
LINKS = {"100 Mbit/s": 12.5e6, "1 Gbit/s": 125e6, "10 Gbit/s": 1.25e9, "100 Gbit/s": 12.5e9}


def chunks() -> None:
    """Draw how chunks are compressed into slots, packed and copied to the host."""
    figure, axes = canvas(24, 9.6)
    left, chunk, slot = 4.2, 4.4, 4.9
    used = [1.3, 2.6, 1.9, 0.9]
    start = left
    for index, size in enumerate(used):
        width = chunk if index < 3 else 2.4
        place = left + index * slot
        (source,) = cells(
            axes, left + index * chunk, 8.4, [f"chunk {index}"], colours.cuda, width=width
        )
        (coded,) = cells(axes, place, 5.6, [index], colours.accent, width=size)
        cells(axes, place + size, 5.6, [""], width=slot - size)
        (packed,) = cells(axes, start, 2.8, [index], colours.accent, width=size)
        cells(axes, start, 0.2, [index], colours.host, width=size)
        arrow(axes, source.bottom, coded.top)
        arrow(axes, coded.bottom, packed.top)
        start += size
    arrow(axes, ((left + start) / 2, 2.8), ((left + start) / 2, 1.2))
    for y, name in ((8.9, "The frame"), (6.1, "Slots"), (3.3, "Packed"), (0.7, "On the host")):
        label(axes, left - 0.4, y, name, ha="right")
    for y, step in ((7.5, "encode, all at once"), (4.7, "pack"), (2.0, "one copy")):
        label(axes, left - 0.4, y, step, ha="right", size=9, style="italic")
    meanings = {"pixels": colours.cuda, "compressed": colours.accent, "unused": None}
    legend(axes, meanings | {"host memory": colours.host})
    show_figure(
        figure,
        "Each chunk is compressed into a slot of its own. The used parts are packed end to end "
        "and copied to the host together.",
    )


def planes(words: np.ndarray, title: str) -> None:
    """Draw each byte of a uint32 image as a picture, the most significant first."""
    figure = Figure(figsize=(9.6, 2.0))
    figure.suptitle(title, size=11)
    panels = figure.subplots(1, 4)
    names = ("byte 3, the highest", "byte 2", "byte 1", "byte 0, the lowest")
    for axes, name, shift in zip(panels, names, (24, 16, 8, 0), strict=True):
        # Skip pixels instead of averaging them, because the figure must show the noise.
        plane = (words[::2, ::2] >> shift).astype(np.uint8)
        image = axes.imshow(plane, vmin=0, vmax=255, interpolation="nearest")
        axes.set_axis_off()
        axes.set_title(name, size=9.5)
    figure.colorbar(image, ax=panels, ticks=[0, 128, 255], shrink=0.8, pad=0.015, aspect=12)
    show_figure(figure, f"{title}, as four pictures. The lowest byte looks most like noise.")


def contest(results: Results) -> None:
    """Plot each route's size, time to reach the host, and decoding time.

    Each route has its "bytes", and the seconds to "send" and "decode". Without nvCOMP on a GPU, a
    recorded run is plotted instead.
    """
    run = TIMES.choose("codecs", results, on_gpu=compression.ON_GPU)
    results = run.results
    figure = Figure(figsize=(9.6, 2.5))
    run.label(figure)
    columns = {
        "bytes": ("Size (MB)", 1e-6),
        "send": ("From the map to the host (ms)", 1e3),
        "decode": ("Decoding on one CPU core (ms)", 1e3),
    }
    panels = figure.subplots(1, 3, sharey=True)
    for axes, (key, (title, scale)) in zip(panels, columns.items(), strict=True):
        values = [result[key] * scale for result in results.values()]
        axes.bar_label(axes.barh(list(results), values, color=ROUTE_COLOURS), fmt="%.3g", padding=3)
        axes.set(xlabel=title, xlim=(0, 1.2 * max(values)))
    panels[0].invert_yaxis()
    show_figure(figure, "The size, time to the host and decoding time of a frame, by each route.")


def break_even(results: Results) -> None:
    """Plot each route's total time against the bandwidth of a network link.

    `results` is as for `contest`. One route must be named "Plain".
    """
    run = TIMES.choose("codecs", results, on_gpu=compression.ON_GPU)
    results = run.results
    figure = Figure(figsize=(7.6, 3.8))
    axes = figure.add_subplot(xscale="log", yscale="log", xlabel="the link's bandwidth (MB/s)")
    axes.set(ylabel="from the map to decoded pixels (ms)")
    run.label(figure)

    def seconds(result: Mapping[str, float], bandwidth: np.ndarray | float) -> np.ndarray:
        return result["send"] + result["bytes"] / np.asarray(bandwidth) + result["decode"]

    bandwidths, plain = np.geomspace(8e6, 2e10, 200), results["Plain"]
    for (name, result), colour in zip(results.items(), ROUTE_COLOURS, strict=False):
        extra = result["send"] + result["decode"] - plain["send"]
        if extra > 0:
            even = (plain["bytes"] - result["bytes"]) / extra
            assert np.isclose(seconds(result, even), seconds(plain, even))
            axes.plot(even / 1e6, seconds(plain, even) * 1e3, "o", color=colour, zorder=3)
            name += f": faster below {even / 1e6:,.0f} MB/s"
        axes.plot(bandwidths / 1e6, seconds(result, bandwidths) * 1e3, color=colour, label=name)
    top = axes.get_xaxis_transform()
    for name, bandwidth in LINKS.items():
        axes.axvline(bandwidth / 1e6, color="#D8D8D8", lw=1, zorder=0)
        axes.text(bandwidth / 1e6, 1.01, name, transform=top, ha="center", va="bottom", size=8)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter("{x:,g}")
        axis.set_minor_formatter("")
    axes.legend(loc="upper right", frameon=True, edgecolor="white", framealpha=1)
    routes = "; ".join(axes.get_legend_handles_labels()[1])
    show_figure(figure, f"Each route's total time against the link's bandwidth. {routes}.")
