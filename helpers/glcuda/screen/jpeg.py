"""Encodes a frame where it lies, so that a GPU sends only the JPEG bytes to the host."""

import atexit
import os
import threading
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import simplejpeg

from glcuda.screen.frames import Frame

QUALITY = 80
#: A picture with no longer side is enlarged in the page, so it keeps more of its detail.
_SMALL, _QUALITY_IF_SMALL = 320, 95
_one_at_a_time = threading.Lock()


def import_nvimgcodec() -> Any:
    """Its import writes an error to the terminal for each optional format that it lacks."""
    terminal = os.dup(2)
    try:
        with open(os.devnull, "wb") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        return import_module("nvidia.nvimgcodec")
    finally:
        os.dup2(terminal, 2)
        os.close(terminal)


@cache
def _nvimgcodec(device: int, is_small: bool) -> tuple[Any, Any] | None:
    """An encoder and its settings, or None if the optional package is not installed."""
    if not find_spec("nvidia.nvimgcodec"):
        return None
    codec = import_nvimgcodec()
    atexit.register(_nvimgcodec.cache_clear)  # An encoder must end before CUDA does.
    settings = codec.EncodeParams(
        quality_type=codec.QualityType.QUALITY,
        quality_value=_QUALITY_IF_SMALL if is_small else QUALITY,
        chroma_subsampling=getattr(codec.ChromaSubsampling, "CSS_444" if is_small else "CSS_420"),
    )
    return codec.Encoder(device_id=device, max_num_cpu_threads=1), settings


def encode(frame: Frame) -> bytes:
    is_small = max(frame.size) <= _SMALL
    with frame.library() as xp:
        pixels = frame.rgb(xp)
        if xp is not np:
            with _one_at_a_time:
                if found := _nvimgcodec(pixels.device.id, is_small):
                    stream = xp.cuda.get_current_stream().ptr
                    data = found[0].encode(pixels, "jpeg", params=found[1], cuda_stream=stream)
                    if data is not None:  # It reports a failure in this way.
                        return bytes(data)
            pixels = pixels.get()
    quality, subsampling = (_QUALITY_IF_SMALL, "444") if is_small else (QUALITY, "420")
    return simplejpeg.encode_jpeg(pixels, quality, "RGB", subsampling, fastdct=True)
