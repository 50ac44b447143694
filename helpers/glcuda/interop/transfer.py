"""Plans launches of transfer.cu, which moves texels between a surface and linear memory.

A kernel does that faster than the driver's copy, and can convert them on the way.
"""

import atexit
import math
from array import array
from functools import cache, lru_cache, partial
from pathlib import Path
from typing import Any

from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.formats import Format
from glcuda.interop import pictures
from glcuda.interop.arrays import Layout, is_packed, require_fit, type_name
from glcuda.interop.pictures import Conversion, Strides
from glcuda.interop.status import check
from glcuda.seam import cp, cu, cudart, function_of
from glcuda.topics import Topic

_WORDS = {16: "uint4", 8: "uint2", 4: "uint1", 2: "ushort1", 1: "uchar1"}
_SURFACES = {GL.GL_TEXTURE_2D_ARRAY: "LAYERED", GL.GL_TEXTURE_3D: "VOLUME"}
_CUBE = GL.GL_TEXTURE_CUBE_MAP
BLOCK = 8, 32  # the fastest of 13 shapes: a warp covers a patch, which suits a tiled image


@cache
def _size_of(type_name: str) -> int:
    return 1 if type_name == "bool" else int(type_name.lstrip("abfilnotu")) // 8


def options(
    surface_kind: str, how: Conversion, group: int, word_bytes: int, planar: bool
) -> tuple[str, ...]:
    macros = {name.upper(): value for name, value in how._asdict().items()}
    macros |= {"GROUP": group, "WORD": _WORDS[word_bytes], "PLANAR": planar}
    macros |= {"HALF": "float16" in (how.texel, how.element), "BFLOAT": how.element == "bfloat16"}
    defined = [f"-D{name}={x if isinstance(x, str) else int(x)}" for name, x in macros.items()]
    return "--std=c++17", f"-DSURFACE_{surface_kind}", *defined  # CuPy 13 assumes C++11.


@cache
def _kernel(way: str, target: int, *variant: Any) -> Any:
    source = Path(__file__).with_name("transfer.cu").read_text("utf-8")
    return cp.RawKernel(source, f"{way}_surface", options(_SURFACES.get(target, "FLAT"), *variant))


_AS_WORDS = Conversion("WORD", "L", "WORD", "L")


class Plan:
    """A launch with its arguments in place. CuPy would convert them all again in every frame."""

    def __init__(
        self,
        kernel: Any,
        target: int,
        shape: tuple[int, ...],
        strides: Strides,
        groups: int,
        start: int = 0,
    ) -> None:
        layers = shape[0] if target in _SURFACES else 1
        grid = -(-groups // BLOCK[0]), -(-shape[-3] // BLOCK[1]), layers
        #: Each face, and the bytes from the array's address to the element for its first texel.
        self.faces = [(n, start + n * strides.layer) for n in range(6 if target == _CUBE else 1)]
        self._values = array("q", (0, 0, groups, shape[-3], *strides))
        first = self._values.buffer_info()[0]
        self._pointers = array("Q", range(first, first + 8 * len(self._values), 8))
        self._table = self._pointers.buffer_info()[0]
        self._launch = partial(cu.cuLaunchKernel, function_of(kernel), *grid, *BLOCK, 1, 0)

    def run(self, surface: int, address: int, stream: int | None) -> None:
        self._values[0], self._values[1] = surface, address
        if self._launch(stream, self._table, 0)[0]:
            # This explains an earlier fault, or makes CUDA's context current on this thread.
            check(cudart.cudaDeviceSynchronize())
            check(self._launch(stream, self._table, 0))


@lru_cache(maxsize=256)
def plan(
    target: int,
    shape: tuple[int, ...],
    stored: Format,
    layout: Layout,
    picture: tuple[str, str | None] | None,
    user: tuple[int, int],
) -> Plan:
    """`picture` is the array's axes and channels, or None for the same bits.

    `user` is the current device and thread. A kernel belongs to one device, and `run` writes into
    the plan.
    """
    role, sizes, steps, element, misalignment = layout
    way = "read" if role == "out" else "write"
    if not picture:
        require_fit(layout, shape, stored.dtype)
    if picture or shape[-1] != stored.channels:
        axes, channels = picture or ("HWC", None)
        strides, count = pictures.fit(sizes, steps, shape[:-1], axes, role)
        how = pictures.conversion(way, stored, type_name(element), channels, count)
        flip = bool(picture) and target != _CUBE  # Row 0 of a face is its top.
        return _converting(way, target, shape, how, strides, misalignment, flip)
    itemsize = stored.dtype.itemsize
    if not is_packed(layout, itemsize):
        bits, letters = f"uint{8 * itemsize}", "RGBA"[: shape[-1]]
        strides = Strides(*(0, *steps, 0)[: len(shape) + 1][-4:])
        how = Conversion(bits, letters, bits, letters)
        return _converting(way, target, shape, how, strides, misalignment, flip=False)
    # Whole rows are the same bytes on both sides, so they move in the widest words that fit.
    row = shape[-2] * stored.texel_bytes
    word = math.gcd(16, row, misalignment)
    kernel = _kernel(way, target, _AS_WORDS, 1, word, False)
    return Plan(kernel, target, shape, Strides(shape[-3] * row, row, word, 0), row // word)


def _converting(
    way: str,
    target: int,
    shape: tuple[int, ...],
    how: Conversion,
    strides: Strides,
    misalignment: int,
    flip: bool,
) -> Plan:
    height, width, _ = shape[-3:]
    texel, element = len(how.texture_channels) * _size_of(how.texel), _size_of(how.element)
    if math.gcd(misalignment, *strides) % element:
        raise InteropError(
            f"The array's elements do not lie at multiples of their {element} bytes.",
            rule="A GPU cannot reach a misaligned element.",
            fix="Pass a contiguous array.",
            topic=Topic.TENSORS,
        )
    group = math.gcd(4, 16 // texel, width)
    # Where a channel's values lie side by side, a thread moves its group's values in one access.
    starts = math.gcd(misalignment, strides.layer, strides.row, strides.channel)
    planar = strides.pixel == element and starts % (group * element) == 0
    kernel = _kernel(way, target, how, group, group * texel, planar)
    start, row = ((height - 1) * strides.row, -strides.row) if flip else (0, strides.row)
    return Plan(kernel, target, shape, strides._replace(row=row), width // group, start)


@atexit.register
def _unload() -> None:
    """CuPy cannot unload a module once Python is half shut down."""
    plan.cache_clear()
    _kernel.cache_clear()
