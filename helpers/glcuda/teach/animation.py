"""Puts frames into a notebook as one looping image, which needs neither a kernel nor a script."""

import io
from collections.abc import Iterable, Iterator, Sized
from typing import Any

import numpy as np
from IPython.display import display
from PIL import Image

from glcuda.teach.arrays import as_layers, to_host
from glcuda.teach.output import Rendered

WIDTH = 640  # The width on the page, in pixels. Wider frames are scaled down.
MOST_BYTES = 430_000  # This leaves room for other figures in a notebook of 1 MB.
MOST_FRAMES = 300  # Of a generator, which may be endless.
QUALITIES = (70, 40, 30, 20)  # The first that fits in MOST_BYTES is used, or else the last.


def encode(frames: Iterable[Any], seconds: float, alt: str) -> Rendered:
    pictures = list(_pictures(frames))
    if len(pictures) < 2 or not 0 < seconds < np.inf:
        raise ValueError(
            f"got {len(pictures)} frames for {seconds} seconds; "
            "an animation needs at least two frames and a positive length"
        )
    (first, *others), milliseconds = pictures, round(1000 * seconds / len(pictures))
    # kmax=1 stores every frame whole. Otherwise faint changes are dropped, and leave smears.
    how = {"duration": max(milliseconds, 1), "loop": 0, "kmax": 1, "kmin": 0}
    for quality in QUALITIES:
        encoded = io.BytesIO()
        first.save(
            encoded, "WEBP", save_all=True, append_images=others, quality=quality, method=4, **how
        )
        if encoded.tell() <= MOST_BYTES:
            break
    # WebP is much smaller than GIF or APNG, but some notebook viewers reject its MIME type.
    # Label it as PNG: browsers detect the real format from the data.
    return Rendered(encoded.getvalue(), "image/png", WIDTH, alt)


def _pictures(frames: Iterable[Any]) -> Iterator[Image.Image]:
    """Copy each frame as it comes, because a generator may use one array for all of them."""
    shapes = set()
    # One array is a stack of frames. A single colour picture must not count as many grey frames.
    frames = as_layers(to_host(frames)) if hasattr(frames, "ndim") else frames
    for index, frame in enumerate(map(to_host, frames)):
        if index == MOST_FRAMES and not isinstance(frames, Sized):
            raise ValueError(
                f"the generator has not ended after {MOST_FRAMES} frames; pass a part of it, "
                "such as itertools.islice(frames, 100), or show it live on a glcuda.Screen"
            )
        shapes.add(frame.shape)
        is_picture = frame.ndim > 1 and frame.shape[2:] in ((), (1,), (3,), (4,))
        if frame.dtype != np.uint8 or len(shapes) > 1 or not is_picture:
            raise ValueError(
                f"a frame is {frame.dtype} of shape {frame.shape}; "
                "all must be uint8, of one shape (height, width) or (height, width, 1, 3 or 4)"
            )
        rgb = np.broadcast_to(np.atleast_3d(frame)[::-1, :, :3], (*frame.shape[:2], 3))
        picture = Image.fromarray(rgb)
        picture.thumbnail((WIDTH, picture.height), Image.Resampling.LANCZOS)
        yield picture


def play(frames: Iterable[Any], *, seconds: float, alt: str) -> None:
    """Show frames as a looping animation, with lossy compression and at most 640 pixels wide.

    Parameters
    ----------
    frames : iterable of array
        uint8 grey, RGB or RGBA, all of one shape, bottom row first. Alpha is ignored.
    seconds : float
        The duration of the whole loop.
    alt : str
        A description for screen readers.

    Raises
    ------
    TypeError
        If a frame is not an array of real numbers.
    ValueError
        If there are fewer than two frames, a generator gives more than 300, a frame has another
        dtype or shape, or `seconds` is not positive and finite.
    """
    display(encode(frames, seconds, alt))
