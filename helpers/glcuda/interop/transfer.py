"""Plans launches of transfer.cu, which moves texels between a surface and linear memory.

A kernel does that faster than the driver's copy, and can convert them on the way.
"""

import atexit
import math
from functools import cache, lru_cache
from pathlib import Path
from typing import Any

from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.interop import pictures
from glcuda.interop.arrays import Layout, is_packed, require_fit, type_name
from glcuda.interop.pictures import Conversion, Strides
from glcuda.interop.prepared import Image, Transfer
from glcuda.interop.streams import fence_calls
from glcuda.seam import cp
from glcuda.topics import Topic

_WORDS = {16: "uint4", 8: "uint2", 4: "uint1", 2: "ushort1", 1: "uchar1"}
_SURFACES = {GL.GL_TEXTURE_2D_ARRAY: "LAYERED", GL.GL_TEXTURE_3D: "VOLUME"}
BLOCK = 8, 32  # the fastest of 13 shapes: a warp covers a patch, which suits a tiled image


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


@lru_cache(maxsize=1024)
def plan(
    image: Image, level: int, layout: Layout, picture: tuple[str, str | None] | None, thread: int
) -> Transfer:
    """`picture` is the array's axes and channels, or None for the same bits."""
    role, sizes, steps, element, misalignment = layout
    target, shape, stored = image.target, image.shapes[level], image.stored
    way, itemsize = "read" if role == "out" else "write", stored.dtype.itemsize
    height, width, count = shape[-3:]
    if not picture:
        require_fit(layout, shape, stored.dtype)
    if picture or count != stored.channels:
        axes, channels = picture or ("HWC", None)
        strides, count = pictures.fit(sizes, steps, shape[:-1], axes, role)
        how = pictures.conversion(way, stored, type_name(element), channels, count)
    elif not is_packed(layout, itemsize):
        bits, letters = f"uint{8 * itemsize}", "RGBA"[:count]
        strides = Strides(*(0, *steps, 0)[: len(shape) + 1][-4:])
        how = Conversion(bits, letters, bits, letters)
    else:  # Whole rows are the same bytes on both sides, so they move in the widest words that fit.
        row = width * stored.texel_bytes
        word = math.gcd(16, row, misalignment)
        how, strides, width = _AS_WORDS, Strides(height * row, row, word, 0), row // word
    variant = (1, word, False) if how is _AS_WORDS else _grouping(how, strides, width, misalignment)
    is_cube, start, groups = target == GL.GL_TEXTURE_CUBE_MAP, 0, width // variant[0]
    if picture and not is_cube:  # Row 0 of a face is its top already.
        start, strides = (height - 1) * strides.row, strides._replace(row=-strides.row)
    grid = -(-groups // BLOCK[0]), -(-height // BLOCK[1]), shape[0] if target in _SURFACES else 1
    # A surface over a whole mapped cube map reads zeros, so each face has its own.
    starts = [start + face * strides.layer for face in range(6 if is_cube else 1)]
    arguments = [(each, groups, height, *strides) for each in starts]
    kernel, fence = _kernel(way, target, how, *variant), fence_calls(image.device)
    return Transfer(image, int(level), fence, kernel, (*grid, *BLOCK, 1), arguments)


def _grouping(
    how: Conversion, strides: Strides, width: int, misalignment: int
) -> tuple[int, int, bool]:
    """How many texels a thread moves, their bytes, and whether the array is planar."""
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
    return group, group * texel, strides.pixel == element and starts % (group * element) == 0


@atexit.register
def _unload() -> None:
    """CuPy cannot unload a module once Python is half shut down."""
    plan.cache_clear()
    _kernel.cache_clear()
