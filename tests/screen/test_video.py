import subprocess
import sys

import av
import numpy as np
import pytest

import glcuda
from glcuda import cp

COLOURS = np.uint8([(200, 30, 30), (30, 200, 30), (30, 30, 200), (128, 128, 128)])


def decoded(path):
    with av.open(str(path)) as file:
        frames = list(file.decode(video=0))
    return np.array([frame.to_ndarray(format="rgb24") for frame in frames], int), frames[-1].time


@pytest.mark.parametrize(("width", "height"), [(64, 48), (51, 37), (1, 1)])
def test_a_film_has_every_frame_in_its_colours_and_at_its_time(ctx, tmp_path, width, height):
    path = tmp_path / "a film: 100%d.mp4"
    with glcuda.Screen(width, height, visible=False) as screen:
        with screen.record(path, fps=10):
            for colour in COLOURS:
                picture = np.full((height, width, 3), colour)
                picture[height // 2 + 1 :] = 0
                screen.show(cp.asarray(picture))
        screen.show(picture)
    frames, last = decoded(path)
    assert frames.shape == (4, height + height % 2, width + width % 2, 3)
    assert abs(frames[:, 0, -1] - COLOURS).max() <= 4 and last == pytest.approx(0.3)
    assert height == 1 or frames[:, -1].max() <= 4


def test_a_film_lasts_through_a_resize_and_an_interrupt(ctx, tmp_path):
    screen = glcuda.Screen(64, 48, visible=False)
    with pytest.raises(KeyboardInterrupt), screen, screen.record(tmp_path / "film.mp4"):
        screen.present()
        screen.resize(32, 24)
        screen.show(np.full((24, 32, 3), COLOURS[0]))
        raise KeyboardInterrupt
    frames, _ = decoded(tmp_path / "film.mp4")
    assert frames.shape == (2, 48, 64, 3) and abs(frames[1] - COLOURS[0]).max() <= 4


def test_a_film_plays_after_its_program_was_killed(tmp_path):
    source = """if True:
        import os, numpy, glcuda
        with glcuda.Screen(64, 48, visible=False) as screen, screen.record("film.mp4", fps=10):
            for step in range(35):
                screen.show(numpy.full((48, 64), 7 * step, "uint8"))
            os._exit(0)"""
    subprocess.run([sys.executable, "-c", source], cwd=tmp_path, check=True)
    frames, _ = decoded(tmp_path / "film.mp4")
    assert len(frames) >= 30 and abs(frames[:30, 9, 9, 0] - 7 * np.arange(30)).max() <= 3


def test_no_file_is_lost_to_a_recording_that_cannot_be_made(ctx, tmp_path):
    (old := tmp_path / "old.mp4").write_text("kept", "utf-8")
    with glcuda.Screen(8, 8, visible=False) as screen:
        for path, fps in (tmp_path / "no/film.mp4", 30), (tmp_path / "notes.txt", 30), (old, 0):
            with pytest.raises(glcuda.InteropError), screen.record(path, fps):
                screen.present()
        with pytest.raises(glcuda.InteropError), screen.record(old):
            screen.show(np.zeros(5))
    assert old.read_text("utf-8") == "kept"
