"""Reads image files as RGBA arrays in OpenGL's row order."""

import os
import struct
import warnings

import numpy as np
from PIL import ExifTags, Image, UnidentifiedImageError

from glcuda.paths import DATA

MAX_PIXELS = 8192 * 8192
_GROUNDS = (170, 85, 255)  # Not black, which is how many of the lessons' faults look.
# For each EXIF orientation: (whether to swap the axes, row step, column step).
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}


def photo(name: str = "cat") -> np.ndarray:
    """Return one of the course's photographs.

    Parameters
    ----------
    name : {"cat", "coffee", "astronaut"}
        Their sizes, as width × height, are 451×300, 600×400 and 512×512.

    Returns
    -------
    numpy.ndarray
        uint8 RGBA of shape (height, width, 4), bottom row first.

    Raises
    ------
    ValueError
        If there is no photograph of that name.
    """
    files = {path.stem: path for path in sorted(DATA.glob("*.png"))}
    if name not in files:
        raise ValueError(
            f"The course has no photograph {name!r}, only {', '.join(files)}. "
            "For a file of your own, use glcuda.load_image(path)."
        )
    return load_image(files[name])


def load_image(path: str | os.PathLike[str]) -> np.ndarray:
    """Read an image file as RGBA, in OpenGL's row order.

    The EXIF orientation is applied, and 16-bit data is scaled to 8 bits.

    Parameters
    ----------
    path : str or path
        A file in any format that Pillow reads. `~` is expanded.

    Returns
    -------
    numpy.ndarray
        Contiguous uint8 of shape (height, width, 4), bottom row first.

    Raises
    ------
    OSError
        If the file cannot be opened.
    ValueError
        If the file is not an image, is damaged, has more pixels than 8192×8192, or has grey values
        outside the range from black to white (0 to 1 for floats).
    """
    name = repr(os.fspath(path))
    with open(os.path.expanduser(path), "rb") as file, warnings.catch_warnings():
        warnings.simplefilter("ignore", Image.DecompressionBombWarning)  # our limit is lower
        warnings.filterwarnings("ignore", ".*EXIF")
        try:
            image = Image.open(file)
            if image.width * image.height > MAX_PIXELS:
                raise Image.DecompressionBombError
            image.load()
            swap, rows, columns = _read_orientation(image)
        except Image.DecompressionBombError:
            raise ValueError(
                f"{name} is too large: the limit is {MAX_PIXELS:,} pixels (8192×8192). "
                "Scale a copy down and load that."
            ) from None
        except UnidentifiedImageError:
            raise ValueError(
                f"{name} is not an image that Pillow can read, or is cut short in its header. "
                "Save the picture as PNG or JPEG."
            ) from None
        except (OSError, SyntaxError, ValueError, EOFError, IndexError) as error:
            raise ValueError(
                f"{name} is cut short or damaged ({error}). Copy or export the picture again."
            ) from error
    is_high_precision_grey = image.mode.startswith(("I", "F"))
    rgba = (
        _grey_to_rgba8(image, name) if is_high_precision_grey else np.asarray(image.convert("RGBA"))
    )
    upright = (rgba.swapaxes(0, 1) if swap else rgba)[::rows, ::columns]
    return upright[::-1].copy()


def opaque(picture: np.ndarray) -> np.ndarray:
    """Blend a uint8 RGBA picture over a plain grey or white ground that contrasts with it.

    A file may hold any colour where it is transparent. That colour would appear wherever a lesson
    ignores alpha.
    """
    image = Image.fromarray(picture).convert("RGBA")
    sample = np.asarray(image.resize((512, 512), Image.Resampling.NEAREST).convert("LA"), float)
    brightness, alpha = sample.reshape(-1, 2).T
    # Beyond a difference of 96 levels, more contrast does not help.
    grey = max(_GROUNDS, key=lambda level: (alpha * abs(brightness - level).clip(max=96)).sum())
    ground = Image.new("RGBA", image.size, (grey, grey, grey))
    return np.array(Image.alpha_composite(ground, image))


def _read_orientation(image: Image.Image) -> tuple[bool, int, int]:
    """Read only this tag: Pillow's exif_transpose fails if another tag has the wrong type."""
    try:
        orientation = image.getexif().get(ExifTags.Base.Orientation, 1)
    except (SyntaxError, ValueError, struct.error):  # Bad EXIF data does not affect the pixels.
        orientation = 1
    return _ORIENTATIONS.get(orientation, (False, 1, 1))


def _grey_to_rgba8(image: Image.Image, name: str) -> np.ndarray:
    """Scale 16-bit and float greys to 8 bits. Pillow's own conversion would clip them."""
    values = np.asarray(image)
    tiff_tags = getattr(image, "tag_v2", {})
    has_12_bits = tiff_tags.get(ExifTags.Base.BitsPerSample) == (12,)
    white = 1 if image.mode == "F" else 4095 if has_12_bits else 65535
    if not 0 <= values.min() <= values.max() <= white:
        raise ValueError(
            f"{name} holds values from {values.min()} to {values.max()}, but black to white is "
            f"0 to {white} in such a file. Export it as an 8-bit or 16-bit PNG."
        )
    grey = np.rint(values * np.float32(255 / white)).astype(np.uint8)
    if tiff_tags.get(ExifTags.Base.PhotometricInterpretation) == 0:  # Zero is white.
        grey = 255 - grey
    opaque = values != image.info.get("transparency", -1)
    return np.dstack([grey, grey, grey, opaque * np.uint8(255)])
