"""Plans launches of transfer.cu, which moves texels between a surface and linear memory.

A kernel does that faster than the driver's copy, and can convert them on the way.
"""

import atexit
import math
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.formats import Format
from glcuda.interop import pictures
from glcuda.interop.arrays import Layout, is_packed, require_fit, type_name
from glcuda.interop.pictures import Conversion, Strides
from glcuda.interop.prepared import Level, Transfer
from glcuda.interop.streams import fence_calls
from glcuda.seam import cp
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


@dataclass(eq=False)  # as a key it is then quick, and stands for one registration
class Image:
    resource: int
    target: int
    shapes: list[tuple[int, ...]]
    stored: Format
    device: int


class _Launch(NamedTuple):
    kernel: Any
    strides: Strides
    #: The threads that a row needs.
    groups: int
    #: The bytes from the array's address to the element for the first texel.
    start: int = 0


@lru_cache(maxsize=4096)
def plan(
    image: Image, level: int, layout: Layout, picture: tuple[str, str | None] | None, thread: int
) -> Transfer:
    """`picture` is the array's axes and channels, or None for the same bits."""
    target, shape = image.target, image.shapes[level]
    kernel, strides, groups, start = _launch(target, shape, image.stored, layout, picture)
    grid = -(-groups // BLOCK[0]), -(-shape[-3] // BLOCK[1]), shape[0] if target in _SURFACES else 1
    # A surface over a whole mapped cube map reads zeros, so each face has its own.
    faces = range(6 if target == _CUBE else 1)
    arguments = [(start + face * strides.layer, groups, shape[-3], *strides) for face in faces]
    where = Level(image.resource, int(level), target == GL.GL_TEXTURE_2D_ARRAY)
    return Transfer(where, fence_calls(image.device), kernel, (*grid, *BLOCK, 1), arguments)


def _launch(
    target: int, shape: tuple[int, ...], stored: Format, layout: Layout, picture: Any
) -> _Launch:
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
    return _Launch(kernel, Strides(shape[-3] * row, row, word, 0), row // word)


def _converting(
    way: str,
    target: int,
    shape: tuple[int, ...],
    how: Conversion,
    strides: Strides,
    misalignment: int,
    flip: bool,
) -> _Launch:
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
    return _Launch(kernel, strides._replace(row=row), width // group, start)


@atexit.register
def _unload() -> None:
    """CuPy cannot unload a module once Python is half shut down."""
    plan.cache_clear()
    _kernel.cache_clear()
