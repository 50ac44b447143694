"""A frame is a copy of what was shown. It gets its colours only if somebody looks at it."""

import math
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np

from glcuda import backend
from glcuda.errors import InteropError
from glcuda.host_pictures import plain_array
from glcuda.interop import prepared
from glcuda.interop.arrays import as_cupy, borrow, new_array
from glcuda.interop.pictures import shape_of
from glcuda.interop.streams import fence_calls
from glcuda.seam import cp
from glcuda.topics import Topic

Size = tuple[int, int]  # width and height
LONGEST_SIDE = 8192
#: Otherwise frames lie on the host: another thread encodes them, and the simulator serves only one.
ON_GPU = backend.choice().name == "gpu"
_LETTERS = {1: ("L",), 2: ("RG",), 3: ("RGB", "BGR"), 4: ("RGBA", "BGRA")}
_DLPACK_HOST_MEMORY = 1, 3


def refusal(what: str, rule: str, fix: str) -> InteropError:
    return InteropError(what, rule=rule, fix=fix, topic=Topic.LIVE)


def checked_size(width: Any, height: Any) -> Size:
    if not all(isinstance(n, int | np.integer) and 0 < n <= LONGEST_SIDE for n in (width, height)):
        rule = f"Each side is a whole number from 1 to {LONGEST_SIDE}."
        fix = "For a larger array, show a part of it, or every second pixel: x[::2, ::2]."
        raise refusal(f"A picture cannot be {width!r} wide and {height!r} high.", rule, fix)
    return int(width), int(height)


@cache
def _stream(device: int) -> Any:
    return cp.cuda.Stream(non_blocking=True)


@dataclass(eq=False)
class Frame:
    values: Any  #: (height, width, channels), top row first, which nobody else can change
    size: Size  #: the screen's
    letters: str = "RGBA"
    table: np.ndarray | None = None  #: a colour map's colours
    limits: tuple[float, float] | None = None
    opaque: Any = None  #: RGB, for a picture whose alpha is not shown
    made_at: float = field(default_factory=time.monotonic)

    @contextmanager
    def library(self) -> Iterator[Any]:
        """Give NumPy or CuPy, whichever holds the values. `rgba` and `rgb` are called inside."""
        if isinstance(self.values, np.ndarray):
            with np.errstate(all="ignore"):
                yield np
        else:
            with self.values.device, _stream(self.values.device.id):
                yield cp

    def on_host(self, *, alpha: bool) -> np.ndarray:
        with self.library() as xp:
            pixels = self.rgba(xp) if alpha else self.rgb(xp)
            return pixels.copy() if xp is np else pixels.get()

    def rgba(self, xp: Any) -> Any:
        pixels = self._colours(xp)
        if pixels.shape[2] == 3:
            pixels = xp.concatenate([pixels, xp.full_like(pixels[..., :1], 255)], axis=2)
        return self._fitted(xp, pixels)

    def rgb(self, xp: Any) -> Any:
        """What the viewer sees: a transparent picture lies on a chequered ground."""
        pixels = self._colours(xp) if self.opaque is None else self.opaque
        if pixels.shape[2] == 4 and int(pixels[..., 3].min()) < 255:
            rows, columns = (xp.arange(n, dtype=xp.uint16) // 8 for n in pixels.shape[:2])
            ground = (153 + 51 * ((rows[:, None] + columns) % 2))[..., None]
            alpha = pixels[..., 3:].astype(xp.uint16)
            pixels = ((pixels * alpha + ground * (255 - alpha) + 127) // 255).astype(xp.uint8)
        return self._fitted(xp, pixels[..., :3] if pixels.shape[2] == 4 else pixels)

    def describe(self, x: float, y: float) -> str:
        """The value at a position on the screen, with its index in the array."""
        scale, left, top = self._placement()
        row, column = (
            math.floor((y // 1 + 0.5 - top) / scale),
            math.floor((x // 1 + 0.5 - left) / scale),
        )
        if not (0 <= row < self.values.shape[0] and 0 <= column < self.values.shape[1]):
            return ""
        with self.library():
            numbers = self.values[row, column].tolist()
        text = ", ".join(f"{n:.6g}" if isinstance(n, float) else str(n) for n in numbers)
        return f"row {row}, column {column}: {text}"

    def _colours(self, xp: Any) -> Any:
        values = self.values
        if self.table is not None:
            count = len(self.table) - 3
            shade = self._scaled(xp, values[..., 0], self.limits or _range(xp, values))
            index = xp.where(shade > 1, count, (shade * count).clip(-1, count - 1))
            index = xp.where(xp.isnan(shade), count + 2, xp.floor(index) + 1).astype(xp.int32)
            return xp.asarray(self.table).take(index, axis=0)
        if values.dtype != np.uint8 or self.limits:
            shade = self._scaled(xp, values, self.limits or (0, _white(xp, values[..., :3])))
            if len(self.letters) == 4:  # Limits are for the colours, not for the opacity.
                shade[..., 3] = self._scaled(xp, values[..., 3], (0, _white(xp, values[..., 3])))
            values = xp.rint(xp.fmin(xp.fmax(shade, 0), 1) * 255).astype(xp.uint8)
        if self.letters == "RG":
            return xp.concatenate([values, xp.zeros_like(values[..., :1])], axis=2)
        if self.letters in ("RGB", "RGBA"):
            return values
        order = [0, 0, 0] if self.letters == "L" else [2, 1, 0, 3][: len(self.letters)]
        return values.take(xp.asarray(order), axis=2)

    @staticmethod
    def _scaled(xp: Any, values: Any, limits: tuple[float, float]) -> Any:
        low, high = limits
        fits_single = max(abs(low), abs(high)) < 1e30 and abs(high - low) > 1e-30
        exact = xp.result_type(values.dtype, xp.float32 if fits_single else xp.float64)
        return (values.astype(exact) - low) / (high - low or 1)

    def _placement(self) -> tuple[float, int, int]:
        """The scale, and the left and top margins, that centre the picture on the screen."""
        (height, width, _), (across, down) = self.values.shape, self.size
        scale = min(across / width, down / height)
        return scale, round(across - width * scale) // 2, round(down - height * scale) // 2

    def _fitted(self, xp: Any, pixels: Any) -> Any:
        if pixels.shape[1::-1] != self.size:
            scale, left, top = self._placement()
            for axis, length in enumerate(pixels.shape[:2]):
                index = (np.arange(max(round(length * scale), 1)) + 0.5) / scale
                pixels = pixels.take(xp.asarray(index.astype(int).clip(max=length - 1)), axis)
            whole = xp.zeros((*self.size[::-1], pixels.shape[2]), xp.uint8)
            whole[..., 3:] = 255
            whole[top : top + pixels.shape[0], left : left + pixels.shape[1]] = pixels
            return whole
        return xp.ascontiguousarray(pixels)


def _range(xp: Any, values: Any) -> tuple[float, float]:
    low, high = float(values.min()), float(values.max())
    if math.isfinite(low) and math.isfinite(high):
        return low, high
    finite = values[xp.isfinite(values)]
    return _range(xp, finite) if finite.size else (0, 1)


def _white(xp: Any, values: Any) -> float:
    if values.dtype in (np.uint8, np.uint16):
        return np.iinfo(values.dtype).max
    peak = _range(xp, values)[1]
    # A model's output can pass white a little, so the ranges 0..1 and 0..255 have a margin.
    return 1 if peak <= 8 and values.dtype.kind in "fb" else 255 if peak <= 320 else peak


def _table(cmap: Any) -> np.ndarray:
    """The colour for values below the limits, the map's colours, then those for above and NaN."""
    from matplotlib import colormaps

    try:
        colours = colormaps.get_cmap(cmap)
    except (TypeError, ValueError):
        rule = "`cmap` is one of matplotlib's colour maps, or the name of one."
        raise refusal(f"Got cmap={cmap!r}.", rule, 'Try "viridis", "magma" or "gray".') from None
    table = colours(np.arange(-1, colours.N + 2), bytes=True)
    table[-1] = colours(np.nan, bytes=True) if colours.get_bad()[3] else (255, 0, 255, 255)
    return table if table[:, 3].min() < 255 else table[:, :3].copy()


_named_table = cache(_table)


def _as_array(picture: Any) -> Any:
    if (torch := sys.modules.get("torch")) and isinstance(picture, torch.Tensor):
        picture = picture.detach().resolve_neg()
        picture = picture.float() if picture.dtype is torch.bfloat16 else picture
    if isinstance(picture, cp.ndarray) or (
        picture.__dlpack_device__()[0] not in _DLPACK_HOST_MEMORY
        if hasattr(picture, "__dlpack_device__")
        else hasattr(picture, "__cuda_array_interface__")
    ):
        device = cp.cuda.runtime.getDevice()
        return as_cupy(borrow(picture, "picture", device)[0], device)
    return plain_array(picture)


def _copy(array: Any) -> Any:
    if isinstance(array, np.ndarray):
        return array.copy("K")
    copy = new_array(array.shape, array.dtype, device := array.device.id)
    prepared.run(fence := fence_calls(device))
    cp.copyto(copy, array)
    prepared.run(fence)
    return copy if ON_GPU else cp.asnumpy(copy)


def _axes(shape: tuple[int, ...], layout: str) -> tuple[int, ...] | None:
    """(height, width, channels), if a picture can have this shape."""
    if len(shape) == 2:
        return *shape, 1
    if len(shape) == 3 or (len(shape) == 4 and shape[0] == 1):
        found = shape[-3:] if layout == "HWC" else (*shape[-2:], shape[-3])
        return found if found[2] in _LETTERS else None
    return None


def _checked_limits(limits: Any) -> tuple[float, float]:
    with suppress(TypeError, ValueError):
        low, high = map(float, limits)
        if -math.inf < low < high < math.inf:
            return low, high
    rule = "The limits are two finite numbers, the lower one first."
    raise refusal(f"Got limits={limits}.", rule, "Pass such a pair, or omit them.")


def capture(
    picture: Any, size: Size | None, layout: str, channels: str | None, cmap: Any, limits: Any
) -> Frame:
    array, wanted = _as_array(picture), shape_of(("height", "width"), "1 to 4 channels", layout)
    if array.dtype.kind not in "buif":
        what = f"The picture is a {type(picture).__name__} of {array.dtype}."
        raise refusal(what, "A picture is an array of real numbers.", "Convert it to one.")
    if not (axes := _axes(array.shape, layout)):
        other = "CHW" if layout == "HWC" else "HWC"
        fix = "Show one picture: x[0]." if array.ndim > 2 else "Use x.reshape(height, width)."
        raise refusal(
            f"The picture has shape {array.shape}.",
            f"With layout={layout!r} it is ({', '.join(wanted)}) or (height, width).",
            f"Pass layout={other!r}." if _axes(array.shape, other) else fix,
        )
    (height, width, count), own = axes, checked_size(axes[1], axes[0])
    if channels not in (None, *_LETTERS[count]) or (cmap is not None and count > 1):
        given = f"channels={channels!r}" if cmap is None else "a colour map"
        rule = f"Its channels can be {' or '.join(_LETTERS[count])}. A colour map needs one."
        fix = "Omit the option, or choose a channel, as x[..., 0] does."
        raise refusal(f"A picture with {count} channel(s) was given with {given}.", rule, fix)
    if cmap is None and channels is None and count == 1 and array.dtype not in (np.uint8, bool):
        cmap = "viridis"
    table = None if cmap is None else (_named_table if isinstance(cmap, str) else _table)(cmap)
    if limits is not None:
        limits = _checked_limits(limits)
    values = _copy(array).reshape(shape_of((height, width), count, layout))
    values = values if layout == "HWC" else values.transpose(1, 2, 0)
    return Frame(values, size or own, channels or _LETTERS[count][0], table, limits)
