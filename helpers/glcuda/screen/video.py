"""Writes frames to an MP4 file that plays even if the program is killed."""

import os
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from glcuda.screen.frames import Frame, refusal

# An ordinary MP4 gets its index at the end. A fragmented one is complete after each key frame.
_CONTAINER = {"movflags": "frag_keyframe+empty_moov+default_base_moof", "flush_packets": "1"}
_ENCODER = {"crf": "18", "preset": "veryfast", "tune": "zerolatency"}
_BT709 = 1


class Video:
    def __init__(self, path: str | os.PathLike[str], fps: float) -> None:
        self._path = Path(path).expanduser().absolute()
        self._file: Any = None
        if self._path.suffix.lower() != ".mp4" or not self._path.parent.is_dir():
            rule = "A recording is a file that ends in .mp4, in a folder that exists."
            raise refusal(f"Cannot record to {os.fspath(path)!r}.", rule, "Choose such a path.")
        if not 0.01 <= fps <= 1000:
            raise refusal(f"Got fps={fps}.", "A film has 0.01 to 1000 frames a second.", "Try 30.")
        self._rate = Fraction(fps).limit_denominator(1001)

    def add(self, frame: Frame) -> None:
        # Most players need 4:2:0 colour, which needs even sides.
        pixels, (width, height) = frame.on_host(alpha=False), frame.size
        pixels = np.pad(pixels, ((0, height % 2), (0, width % 2), (0, 0)), "edge")
        if not self._file:  # Only now, so that a recording with no frame replaces no file.
            self._open(pixels.shape[1], pixels.shape[0])
        (stream,) = self._file.streams
        codec = stream.codec_context
        picture = av.VideoFrame.from_ndarray(pixels, "rgb24").reformat(
            codec.width, codec.height, "yuv420p", dst_colorspace="ITU709", dst_color_range="MPEG"
        )
        self._file.mux(stream.encode(picture))

    def _open(self, width: int, height: int) -> None:
        file = av.open(str(self._path), "w", "mp4", options=_CONTAINER)
        stream = file.add_stream("libx264", self._rate, _ENCODER)
        codec = stream.codec_context
        codec.width, codec.height = width, height
        codec.gop_size = max(round(self._rate), 1)
        codec.colorspace = codec.color_primaries = codec.color_trc = _BT709
        self._file = file

    def close(self) -> None:
        if file := self._file:
            self._file = None
            with file:
                file.mux(file.streams.video[0].encode())
