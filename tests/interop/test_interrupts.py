"""Stop can be pressed at any moment of a frame. Nothing stays mapped, and the next frame works."""

import itertools
import sys
from contextlib import ExitStack

import pytest
from numpy.testing import assert_array_equal

import glcuda
from glcuda import InteropError, cp
from glcuda.teach.objects import make_buffer, make_texture, read_texture

pytestmark = pytest.mark.usefixtures("ctx")


def interrupt_at(step):
    """A trace function. It raises at the library's `step`th line, call or return."""
    steps = itertools.count()

    def trace(frame, event, argument):
        if not frame.f_globals["__name__"].startswith(("glcuda.interop", "glcuda.gl.watch")):
            return None
        if next(steps) == step:
            raise KeyboardInterrupt
        return trace

    return trace


@pytest.mark.parametrize("count", [1, 2])
def test_an_interrupt_at_every_step_of_a_frame(count):
    texture, pixels = make_texture((2, 2)), cp.zeros((2, 2, 4), "uint8")
    shared = glcuda.share_texture(texture), glcuda.share_buffer(make_buffer(4))
    errors = []  # kept with their frames, as a notebook keeps the last one

    def frame():
        with glcuda.map_all(*shared) if count > 1 else shared[0].map() as views:
            (views[0] if count > 1 else views).write(pixels)

    frame()
    for step in itertools.count():
        sys.settrace(interrupt_at(step))
        try:
            frame()
            break
        except KeyboardInterrupt as error:
            errors.append(error)
        finally:
            sys.settrace(None)
        assert all("unmapped" in repr(each) for each in shared), step
        pixels.fill(step % 256)
        frame()
        assert_array_equal(read_texture(texture), step % 256)
    assert len(errors) > 50 * count


def test_a_map_that_is_still_in_use_is_not_taken_for_abandoned():
    shared = glcuda.share_buffer(make_buffer(4))
    mapping = shared.map()
    assert hasattr(mapping, "__exit__")
    with ExitStack() as stack:
        view = stack.enter_context(mapping)
        assert hasattr(mapping, "__exit__")
        with pytest.raises(InteropError, match="already mapped"), mapping:
            pass
        assert view.array(4, "uint8").size == 4
    assert "unmapped" in repr(shared)
