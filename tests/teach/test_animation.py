import io
import itertools

import numpy as np
import pytest
from PIL import Image, ImageSequence

from glcuda import cp, teach
from glcuda.teach import animation

FRAME = np.zeros((4, 6, 4), np.uint8)


def decoded(data):
    picture = Image.open(io.BytesIO(data))
    frames = [frame.convert("RGB") for frame in ImageSequence.Iterator(picture)]
    assert picture.info["loop"] == 0, "it should play for ever"
    return np.array(frames, int), sum(frame.info["duration"] for frame in frames)


def test_frames_play_in_order_and_upright():
    frames = [np.roll(teach.photo(), 40 * index, axis=1) for index in range(4)]
    shown, milliseconds = decoded(animation.encode(frames, 2, "A cat").data)
    assert milliseconds == 2000
    assert abs(shown - np.array(frames)[:, ::-1, :, :3]).mean() < 4


def test_wide_frames_shrink_and_quality_gives_way_to_size(monkeypatch):
    frames = [np.tile(teach.photo()[:100, shift : shift + 320], (1, 4, 1)) for shift in (0, 9)]
    best = animation.encode(frames, 1, "").data
    assert decoded(best)[0].shape == (2, 50, 640, 3)
    monkeypatch.setattr(animation, "MOST_BYTES", len(best) - 1)
    assert len(animation.encode(frames, 1, "").data) < len(best)


@pytest.mark.parametrize(
    ("frames", "seconds", "message"),
    [
        ([FRAME], 1, "at least two"),
        ([FRAME, FRAME], 0, "positive length"),
        ([FRAME, FRAME[1:]], 1, "of one shape"),
        ([FRAME, FRAME / 255], 1, "must be uint8"),
        ([FRAME[..., :2]] * 2, 1, "3 or 4"),
        (FRAME, 1, "got 1 frames"),
    ],
)
def test_bad_input_is_refused(frames, seconds, message):
    with pytest.raises(ValueError, match=message):
        teach.play(frames, seconds=seconds, alt="")


@pytest.mark.parametrize("shape", [(8, 16), (8, 16, 1), (8, 16, 3)])
def test_a_generator_may_give_one_device_array_again_and_again(shape):
    def frames():
        frame = cp.zeros(shape, "uint8")
        for grey in (0, 100, 200):
            frame[...] = grey
            yield frame

    shown, milliseconds = decoded(animation.encode(frames(), 3, "").data)
    assert (shown.shape, milliseconds) == ((3, 8, 16, 3), 3000)
    assert abs(shown.T - [0, 100, 200]).max() < 4


def test_a_stack_of_grey_frames_plays_upright():
    frames = np.moveaxis(teach.photo()[..., :3], 2, 0)
    shown, _ = decoded(animation.encode(frames, 3, "").data)
    assert abs(shown - frames[:, ::-1, :, None]).mean() < 4


def test_an_endless_generator_is_refused_but_a_long_list_plays():
    numbers = itertools.count()
    with pytest.raises(ValueError, match="has not ended after 300 frames"):
        teach.play((FRAME for _ in numbers), seconds=1, alt="")
    assert next(numbers) == 301
    assert decoded(animation.encode([FRAME, ~FRAME] * 200, 8, "").data)[1] == 8000
