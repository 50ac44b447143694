"""One program in a real window, and the same program with no display."""

import os
import shutil
import subprocess
import sys
from contextlib import nullcontext

import numpy as np
import pytest

from desktop import PATIENCE, Window, eventually, xvfb

PROGRAM = """
import sys, numpy as np, glcuda
from glcuda import cp
from glcuda.screen.frames import Frame
from OpenGL import GL
{before}
if glcuda.backend.choice().name == "gpu" and {stays_on_device}:
    Frame.on_host = None
canvas = cp.asarray(np.random.default_rng(0).integers(0, 99, (300, 500, 3), "uint8"))
state = dict(is_drawn=False)

def draw(screen):
    for event in screen.events():
        if event["type"] == "pointer_move" and 1 in event["buttons"]:
            canvas[int(event["y"]), int(event["x"])] = 255
        elif event["type"] in ("key_down", "wheel", "resize", "close"):
            print(event["type"], *(event[k] for k in ("key", "dy", "width") if k in event))
            state["is_drawn"] |= event.get("key") == "g"
    if state["is_drawn"]:
        GL.glClearNamedFramebufferfv(screen.framebuffer, GL.GL_COLOR, 0, (0, 0.2, 1, 0))
        screen.present()
    else:
        screen.show(canvas)
    if len(sys.argv) > 1:
        screen.stop()

with glcuda.Screen(500, 300, title="Painting") as screen:
    screen.animate(draw)
    print(screen.closed, *(event["type"] for event in screen.events()), sep="\\n")
"""
NOISE = np.random.default_rng(0).integers(0, 99, (300, 500, 3), "uint8")


@pytest.mark.linux
@pytest.mark.skipif(not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb")
@pytest.mark.parametrize("before", ["", "glcuda.context()"])
def test_a_window_shows_arrays_and_drawings_and_reports_input(before):
    source = PROGRAM.format(before=before, stays_on_device=not before)
    given = os.environ.get("GLCUDA_TEST_DISPLAY")
    with (
        nullcontext(given) if given else xvfb() as display,
        subprocess.Popen(
            [sys.executable, "-c", source],
            env=os.environ | {"DISPLAY": display},
            stdout=subprocess.PIPE,
            text=True,
        ) as program,
    ):
        try:
            window, expected = Window(display, "Painting"), NOISE.copy()

            def shows(picture):
                eventually(lambda: np.array_equal(window.pixels()[::-1], picture), "the picture")

            shows(expected)
            window.point_at(100, 50)
            title = "row 50, column 100: " + ", ".join(map(str, NOISE[50, 100]))
            eventually(lambda: title in window.xdotool("getwindowname", window.id), "the value")
            window.drag(20, 10)
            expected[60, 120] = 255
            shows(expected)
            window.scroll_up(1)
            window.resize(1000, 700)
            shows(np.pad(expected.repeat(2, 0).repeat(2, 1), ((50, 50), (0, 0), (0, 0))))
            window.resize(500, 300)
            shows(expected)
            window.point_at(100, 50)
            window.xdotool("windowfocus", "--sync", window.id, "keydown", "ctrl")
            window.scroll_up(3)
            window.xdotool("keyup", "ctrl")
            shows(expected.repeat(2, 0).repeat(2, 1)[50:350, 100:600])
            window.press("g")
            shows(np.full((300, 500, 3), (0, 51, 255)))
            window.click_close_button()
            printed = program.communicate(timeout=PATIENCE)[0].splitlines()
        finally:
            program.kill()
    assert program.returncode == 0
    assert {"wheel -100.0", "resize 1000", "key_down g", "True", "close"} <= set(printed)


@pytest.mark.linux
@pytest.mark.parametrize("display", [{}, {"DISPLAY": ":9871"}])
def test_the_same_program_runs_unseen(display):
    environment = {key: value for key, value in os.environ.items() if "DISPLAY" not in key}
    source = PROGRAM.format(before="", stays_on_device=True)
    done = subprocess.run(
        [sys.executable, "-c", source, "once"],
        env=environment | display,
        capture_output=True,
        text=True,
    )
    assert (done.returncode, done.stdout) == (0, "False\n"), done.stderr
    assert ("the screen is unseen" in done.stderr) == bool(display)
