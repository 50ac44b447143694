"""The README's first lines run, and its animation is what they record."""

import os
import re
import subprocess
import sys

import av
import numpy as np
from PIL import Image, ImageSequence

from glcuda import paths

README = (paths.COURSE / "README.md").read_text(encoding="utf-8")


def test_the_first_lines_record_the_animation(tmp_path):
    lines = re.search(r"(?s)```python\n(.*?)```", README)[1]
    stored = paths.COURSE / re.search(r"!\[.*\]\((.*)\)", README)[1]
    assert len(lines.splitlines()) <= 15 and stored.stat().st_size < 700_000
    unseen = {name: value for name, value in os.environ.items() if "DISPLAY" not in name}
    subprocess.run([sys.executable, "-c", lines], cwd=tmp_path, env=unseen, check=True, timeout=300)
    with av.open(str(tmp_path / "flames.mp4")) as video, Image.open(stored) as animation:
        recorded = np.int16([frame.to_image() for frame in video.decode(video=0)])
        shown = np.int16([frame.convert("RGB") for frame in ImageSequence.Iterator(animation)])
        assert animation.info["loop"] == 0
    assert shown.shape == recorded.shape
    # Both files are lossy, so a frame must only be much nearer to its own than to the next one.
    own, next_one = (abs(shown - np.roll(recorded, n, 0)).mean(axis=(1, 2, 3)) for n in (0, -1))
    assert (own < next_one / 2).all()
