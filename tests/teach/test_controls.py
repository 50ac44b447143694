import asyncio

import numpy as np
import pytest

from glcuda import InteropError, teach
from glcuda.teach import controls


@pytest.fixture
def shown(monkeypatch):
    widgets = []
    monkeypatch.setattr(controls, "display", widgets.append)
    return widgets


@pytest.mark.parametrize(
    ("default", "limits", "first", "step", "readout"),
    [
        (0.5, (0, 1), 0.5, 0.01, "0.50"),
        (1.0, (0, 2), 1.0, 0.01, "1.00"),
        (1, (0, 2, 0.125), 1.0, 0.125, "1.000"),
        (0.0003, (0, 0.001, 0.0001), 0.0003, 0.0001, "0.0003"),
        (0.002, (0, 0.005), 0.002, 0.00001, "0.00200"),
        (1000.0, (1000, 1001, 0.0001), 1000.0, 0.0001, "1000.0000"),
        (200.0, (0, 1000, 100), 200.0, 100, "200.00"),
        (128, (0, 255, 5), 128, 5, "128"),
        (0.123, (0, 1, 0.1), 0.123, 0.1, "0.123"),
        (0.3, (0, 0.7 - 0.4, 0.1), 0.7 - 0.4, 0.1, "0.30"),
        (np.int64(3), (np.int8(-100), np.int8(100)), 3, 1, "3"),
        (np.float32(0.5), (0, np.array(1.0)), 0.5, 0.01, "0.50"),
        (None, (2, 9), 2, 1, "2"),
        (0, (0, 0), 0, 1, "0"),
    ],
)
def test_a_slider_starts_at_the_default_and_can_be_read(
    shown, default, limits, first, step, readout
):
    seen = []
    teach.sliders(lambda level=default: seen.append(level), level=limits)
    (slider,) = shown[0].children
    assert seen == [first] and type(seen[0]) is type(first)
    assert slider.step == pytest.approx(step)
    assert format(slider.value, slider.readout_format) == readout


def test_a_parameter_without_a_default_starts_at_the_lowest_value(shown):
    seen = []
    teach.sliders(lambda level: seen.append(level), level=(-0.5, 1))
    shown[0].children[0].value = 0.25
    assert seen == [-0.5, 0.25]


def test_a_default_outside_the_range_is_refused_with_a_range_that_works(shown):
    seen = []

    def draw(level=300):
        seen.append(level)

    with pytest.raises(InteropError, match=r"give level=\(0, 300\)"):
        teach.sliders(draw, level=(0, 255))
    teach.sliders(draw, level=(0, 300))
    assert seen == [300]


@pytest.mark.parametrize(
    "limits", [(), (9,), (0, 9, 1, 1), (9, 0), (0, 9, 0), (0, 9, -1), (0, np.inf), ("a", "b")]
)
def test_a_range_that_is_not_valid(limits):
    with pytest.raises(InteropError, match="No slider can be made"):
        teach.sliders(lambda level=1: None, level=limits)


def test_a_slider_that_moves_on_another_thread_draws_with_this_threads_context(ctx, shown):
    texture, seen = teach.make_texture(np.uint8([[5, 6, 7]])), []

    def move(x):
        shown[0].children[0].value = x
        return seen[-1]

    async def kernel():
        teach.sliders(lambda x=0: seen.append(teach.read_texture(texture)[0, x, 0]), x=(0, 2))
        return move(1), await asyncio.to_thread(move, 2)

    assert asyncio.run(kernel()) == (6, 7)
