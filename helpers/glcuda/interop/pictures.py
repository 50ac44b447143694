"""Pictures as PyTorch, Pillow and OpenCV hold them: which fit a texture, and how they convert."""

from typing import Any, NamedTuple

from glcuda.errors import InteropError
from glcuda.gl.formats import Format
from glcuda.interop.arrays import Layout, new_array, type_name
from glcuda.seam import cp
from glcuda.topics import Topic

_LAYOUTS = "HWC", "CHW"
_CHANNELS = "L", "RGB", "RGBA", "BGR", "BGRA"
# Unsigned integers stand for 0..1 here, as they do in a normalised texture.
_SHADES = "float32", "float16", "bfloat16", "float64", "uint8", "uint16", "bool"
_NUMBERS = "int32", "int64", "int16", "int8", "uint32", "uint16", "uint8", "bool"


class Strides(NamedTuple):
    """In bytes. Any of them may be negative."""

    layer: int
    row: int
    pixel: int
    channel: int


class Conversion(NamedTuple):
    """The type and the channels on each side, by the names that transfer.cu knows."""

    texel: str
    texture_channels: str
    element: str
    array_channels: str
    keeps_numbers: bool = True


def _refusal(what: str, rule: str, fix: str) -> InteropError:
    return InteropError(what, rule=rule, fix=fix, topic=Topic.TENSORS)


def shape_of(size: tuple[Any, ...], channels: Any, layout: str) -> tuple[Any, ...]:
    """`size` is (height, width), with layers first if there are any."""
    if layout not in _LAYOUTS:
        rule = f"The layout is one of {_LAYOUTS}. A batch axis needs no letter."
        raise _refusal(f"Got layout={layout!r}.", rule, "Choose from those.")
    return (*size, channels) if layout == "HWC" else (*size[:-2], channels, *size[-2:])


def _element(dtype: Any) -> str:
    name = type_name(dtype)
    return name if name in _SHADES + _NUMBERS else cp.dtype(dtype).name


def allocate(size: tuple[int, ...], channels: int, layout: str, dtype: Any, device: int) -> Any:
    if (element := _element(dtype)) == "bfloat16":
        fix = "Pass a bfloat16 tensor as out=."
        raise _refusal("A new array cannot be of bfloat16.", "NumPy has no such type.", fix)
    return new_array(shape_of(size, channels, layout), element, device)


def require_dtype(layout: Layout, dtype: Any) -> None:
    _, _, _, found, _ = layout
    if _element(dtype) != type_name(found):
        what = f"`out` has dtype {type_name(found)}, but dtype={_element(dtype)} was asked for."
        raise _refusal(what, "The picture has the dtype of `out`.", "Pass only one of the two.")


def fit(
    shape: tuple[int, ...], strides: tuple[int, ...], size: tuple[int, ...], layout: str, role: str
) -> tuple[Strides, int]:
    """Return the picture's strides and its number of channels, if it has this `size`."""
    wanted = shape_of(size, "channels", layout)
    if found := _match(list(shape), list(strides), size, layout):
        return found
    other = _LAYOUTS[layout == "HWC"]
    raise _refusal(
        f"`{role}` has shape {shape}; with layout={layout!r} it must have "
        f"shape ({', '.join(map(str, wanted))}).",
        "A picture has the texture's height and width, and 1 to 4 channels. Nothing is resized.",
        f"Pass layout={other!r}."
        if _match(list(shape), list(strides), size, other)
        else "Resize the picture, or share a texture of its size.",
    )


def _match(
    shape: list[int], strides: list[int], size: tuple[int, ...], layout: str
) -> tuple[Strides, int] | None:
    count, channel_stride = 1, 0
    if len(shape) > len(size):
        axis = -1 if layout == "HWC" else -3
        count, channel_stride = shape.pop(axis), strides.pop(axis)
    if tuple(shape) not in (size, (1, *size)[-3:]) or not 1 <= count <= 4:
        return None
    layer, row, pixel = (0, *strides)[-3:]
    return Strides(layer, row, pixel, channel_stride), count


def checked_channels(channels: str | None, texels: Format) -> str:
    if channels is not None and channels not in (*_CHANNELS, texels.letters):
        rule = f"channels is one of {_CHANNELS}."
        raise _refusal(f"Got channels={channels!r}.", rule, "Choose from those.")
    return channels or texels.letters


def conversion(
    way: str, texels: Format, element: str, channels: str | None, count: int
) -> Conversion:
    letters, is_integer = checked_channels(channels, texels), texels.kind == "integer"
    if channels is None and len(letters) != count:
        letters = next((each for each in _CHANNELS if len(each) == count), "RG")
    if len(letters) != count:
        what = f"channels={letters!r} was given for a picture with {count} channels."
        raise _refusal(what, "There is one letter for each channel.", "Make the two agree.")
    source, destination = (texels.letters, letters) if way == "read" else (letters, texels.letters)
    if not _can_make(destination, source, is_integer):
        raise _refusal(
            f"The channels {destination} cannot be made from {source}, for {texels.name}.",
            "A channel is copied, or is an opaque alpha, a copy of grey, or the grey of a colour. "
            "Integer formats hold no colour that could be turned grey.",
            f"Use a picture with the texture's own {texels.channels} channel(s), and omit "
            "`channels`.",
        )
    allowed = _NUMBERS if is_integer else _SHADES
    if element not in allowed:
        raise _refusal(
            f"A picture of {element} has no meaning for {texels.name}.",
            f"This format holds {'whole numbers' if is_integer else 'shades, with 1 as white'}. "
            f"It converts to and from {', '.join(allowed)}.",
            "Use one of those types.",
        )
    return Conversion(texels.dtype.name, texels.letters, element, letters, is_integer)


def _can_make(destination: str, source: str, is_integer: bool) -> bool:
    available = set(source)
    if "L" in source:
        available |= set("RGB")
    elif available >= set("RGB") and not is_integer:
        available.add("L")
    return set(destination) - {"A"} <= available and bool(set(destination) & available)
