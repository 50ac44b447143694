"""Texture and surface objects: the descriptions that CUDA wants, and arguments that expire."""

import operator
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np

from glcuda.errors import InteropError
from glcuda.gl.formats import Format, format_for
from glcuda.interop.status import check
from glcuda.seam import cp, cudart
from glcuda.topics import Topic

_FILTERS = {"nearest": "cudaFilterModePoint", "linear": "cudaFilterModeLinear"}
_ADDRESSES = ("clamp", "border", "wrap", "mirror")
_CHANNEL_KINDS = {"u": "Unsigned", "i": "Signed", "f": "Float"}


class _Expiring:
    """CuPy reads `ptr` at each launch, which is the moment to notice an unmap."""

    _noun: str

    def __init__(self, handle: int, use: Callable[[str], None]) -> None:
        self._handle, self._use = handle, use

    @property
    def ptr(self) -> int:
        self._use(self._noun)
        return self._handle

    def __int__(self) -> int:
        return self.ptr

    def __repr__(self) -> str:
        return f"<{self._noun}>"


class Texture(_Expiring, cp.cuda.texture.TextureObject):
    _noun = "texture object"


class Surface(_Expiring, cp.cuda.texture.SurfaceObject):
    _noun = "surface object"


class Sampling(NamedTuple):
    filter: str
    address: str
    normalized_coordinates: bool
    normalized_values: bool


def sampling(
    texels: Format, filter: str | None, address: str, normalized: bool, read_mode: str | None = None
) -> Sampling:
    as_floats = texels.kind == "unorm" and read_mode is None
    gives_integers = texels.kind != "float" and not as_floats
    if filter is None:
        filter = "nearest" if gives_integers else "linear"
    if filter not in _FILTERS or address not in _ADDRESSES or read_mode not in (None, "element"):
        raise InteropError(
            f"Got filter={filter!r}, address={address!r} and read_mode={read_mode!r}.",
            rule=f"filter is one of {tuple(_FILTERS)}, address one of {_ADDRESSES}, and read_mode "
            "is None or 'element'.",
            fix="Choose from those.",
            topic=Topic.SAMPLING,
        )
    if filter == "linear" and gives_integers:
        raise InteropError(
            f"{texels.name} cannot be filtered when it is read as integers.",
            rule="Linear filtering needs a fetch that gives floats.",
            fix="Pass filter='nearest', or sample a normalised or float format without read_mode.",
            topic=Topic.SAMPLING,
        )
    if address in ("wrap", "mirror") and not normalized:
        raise InteropError(
            f"address={address!r} was asked for with pixel coordinates.",
            rule="CUDA wraps and mirrors normalised coordinates only; it would silently clamp.",
            fix="Pass normalized=True, and divide the coordinates by the size.",
            topic=Topic.SAMPLING,
        )
    return Sampling(filter, address, bool(normalized), as_floats)


def create_texture(resource: Any, how: Sampling, levels: int = 1) -> tuple[Any, ...]:
    modes = cudart.cudaTextureReadMode
    description = cudart.cudaTextureDesc()
    address = getattr(cudart.cudaTextureAddressMode, f"cudaAddressMode{how.address.title()}")
    description.addressMode = [address] * 3
    description.filterMode = getattr(cudart.cudaTextureFilterMode, _FILTERS[how.filter])
    if levels > 1:
        description.mipmapFilterMode = description.filterMode
        description.maxMipmapLevelClamp = levels - 1
    description.normalizedCoords = int(how.normalized_coordinates)
    description.readMode = (
        modes.cudaReadModeNormalizedFloat
        if how.normalized_values
        else modes.cudaReadModeElementType
    )
    return cudart.cudaCreateTextureObject(resource, description, None)


@lru_cache(maxsize=64)  # making the struct takes longer than making the object
def describe_array(array: int) -> Any:
    resource = cudart.cudaResourceDesc()
    resource.resType = cudart.cudaResourceType.cudaResourceTypeArray
    resource.res.array.array = array
    return resource


def describe_levels(mipmapped_array: Any) -> Any:
    resource = cudart.cudaResourceDesc()
    resource.resType = cudart.cudaResourceType.cudaResourceTypeMipmappedArray
    resource.res.mipmap.mipmap = mipmapped_array
    return resource


class PitchedLayout(NamedTuple):
    height: int
    width: int
    format: Format
    pitch: int


@cache
def _device_limit(name: str) -> int:
    attribute = getattr(cudart.cudaDeviceAttr, f"cudaDevAttr{name}")
    return check(cudart.cudaDeviceGetAttribute(attribute, check(cudart.cudaGetDevice())))


def pitched_layout(shape: tuple[int, ...], dtype: np.dtype, pitch: int | None) -> PitchedLayout:
    texels = format_for(dtype, (*shape, 1)[2]) if len(shape) in (2, 3) else None
    most = _device_limit("MaxTexture2DLinearHeight"), _device_limit("MaxTexture2DLinearWidth")
    if texels is None or not (0 < shape[0] <= most[0] and 0 < shape[1] <= most[1]):
        raise InteropError(
            f"No texture has the shape {shape} and dtype {dtype}.",
            rule=f"The shape is (height, width[, channels]), up to {most}, with 1, 2 or 4 channels "
            "of at most 32 bits.",
            fix="Pad RGB to RGBA, convert float64 to float32, or split the image.",
            topic=Topic.SAMPLING,
        )
    row_bytes = shape[1] * texels.texel_bytes
    pitch = row_bytes if pitch is None else operator.index(pitch)
    alignment = _device_limit("TexturePitchAlignment")
    if pitch < row_bytes or pitch % alignment:
        raise InteropError(
            f"Rows of {row_bytes} bytes lie {pitch} bytes apart.",
            rule=f"The pitch holds a whole row and is a multiple of {alignment} bytes.",
            fix=f"Store the rows {-(-row_bytes // alignment) * alignment} bytes apart, and pass "
            "that as pitch=.",
            topic=Topic.SAMPLING,
        )
    return PitchedLayout(shape[0], shape[1], texels, pitch)


def require_aligned_start(offset: int) -> None:
    if offset % (alignment := _device_limit("TextureAlignment")):
        raise InteropError(
            f"The image starts at byte {offset} of the buffer.",
            rule=f"A texture starts at a multiple of {alignment} bytes.",
            fix=f"Store it from byte {-(-offset // alignment) * alignment}, and pass that as "
            "offset=. view.array can read it where it is.",
            topic=Topic.PICTURE_FORMATS,
        )


def describe_pitched(pointer: int, layout: PitchedLayout) -> Any:
    dtype, channels = layout.format.dtype, layout.format.channels
    bits = [8 * dtype.itemsize] * channels + [0] * (4 - channels)
    kind = getattr(
        cudart.cudaChannelFormatKind, f"cudaChannelFormatKind{_CHANNEL_KINDS[dtype.kind]}"
    )
    resource = cudart.cudaResourceDesc()
    resource.resType = cudart.cudaResourceType.cudaResourceTypePitch2D
    pitched = resource.res.pitch2D
    pitched.devPtr, pitched.pitchInBytes = pointer, layout.pitch
    pitched.width, pitched.height = layout.width, layout.height
    pitched.desc = check(cudart.cudaCreateChannelDesc(*bits, kind))
    return resource
