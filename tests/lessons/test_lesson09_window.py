"""Lesson 09's own cells, with a learner's edit, in a Jupyter kernel and a real window."""

import os
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

import nbformat
import numpy as np
import pytest
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import KernelManager

from desktop import PATIENCE, Window, eventually, weston, xvfb
from glcuda import paths
from glcuda.cli.execute import build_font_cache

needs_x = pytest.mark.skipif(
    not (shutil.which("Xvfb") and shutil.which("xdotool")), reason="needs Xvfb and xdotool"
)
CELLS = nbformat.read(paths.NOTEBOOKS / "09_live_application.ipynb", as_version=4).cells
GREEN_SPARKS = "colour = vec4(glow, 1.0);", "colour = vec4(0.0, glow.r, 0.0, 1.0);"

# `still` belongs to the notebook's headless context, and has to outlive every window.
WATCH = """
SIZE, still = (256, 144), App((8, 8), fog)

def in_child(function):
    print(teach.run_isolated(function, headless=False, time_limit=100))

def watch_the_closing():
    contexts, endings = [], []
    real_swap, real_destroy = glfw.swap_buffers, glfw.destroy_window

    def swap_buffers(window):
        contexts[:] = [glcuda.context()]
        real_swap(window)

    def destroy_window(window):
        endings.append(contexts.pop().closed)
        real_destroy(window)

    glfw.swap_buffers, glfw.destroy_window = swap_buffers, destroy_window
    run_in_window(fog)
    return endings

def save_headless(path, size, **place):
    camera = teach.scenes.Camera(**place)
    resize(still, size)
    still.frame(camera, 0)
    np.save(path, teach.read_texture(still.images.shown)[..., :3])
"""


def tagged(tag):
    return "\n".join(cell.source for cell in CELLS if tag in cell.metadata.get("tags", ()))


class Notebook:
    def __init__(self, manager, folder, display):
        self.manager, self.client = manager, manager.client()
        self.folder, self.display = folder, display

    def finish(self):
        """What the running cell prints, followed by any exception that it raises."""
        text, busy = "", True
        while busy:
            message = self.client.get_iopub_msg(timeout=2 * PATIENCE)
            if message["parent_header"].get("msg_id") == self.running:
                content = message["content"]
                text += content.get("text", "")
                text += "{ename}: {evalue}".format(**content) if "ename" in content else ""
                busy = content.get("execution_state") != "idle"
        return text

    def start(self, code):
        self.running = self.client.execute(code, stop_on_error=False)

    def run(self, code):
        self.start(code)
        return self.finish()

    def headless(self, size, **place):
        assert self.run(f"save_headless('picture.npy', {size}, **{place})") == ""
        return np.load(self.folder / "picture.npy")

    def start_window_cell(self):
        self.start(tagged("window").replace("OPEN_WINDOW = False", "OPEN_WINDOW = True"))

    def window(self):
        try:
            return Window(self.display, "glcuda: sparks")
        except AssertionError:
            self.manager.interrupt_kernel()
            pytest.fail(f"No window opened. The cell said: {self.finish()}")


@contextmanager
def lesson(folder, display, **variables):
    build_font_cache()
    environment = {k: v for k, v in os.environ.items() if "DISPLAY" not in k}
    environment |= {"XDG_SESSION_TYPE": "x11"} | ({"DISPLAY": display} if display else {})
    environment.pop("PYGLFW_LIBRARY_VARIANT", None)
    environment |= variables
    manager = KernelManager(
        kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        transport="ipc",
        ip=str(folder / "kernel"),
    )
    manager.start_kernel(cwd=folder, env=environment)
    notebook = Notebook(manager, folder, display)
    try:
        notebook.client.start_channels()
        notebook.client.wait_for_ready(2 * PATIENCE)
        printed = notebook.run(tagged("application").replace(*GREEN_SPARKS) + WATCH)
        assert printed.startswith("Back end: ") and len(printed.splitlines()) == 1, printed
        yield notebook
    finally:
        notebook.client.stop_channels()
        manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    with xvfb() as display, lesson(tmp_path_factory.mktemp("window"), display) as running:
        yield running


def alike(one, other):
    """Whether the scenes agree. The sparks move on, but they are green, so leave that out."""
    if one.shape != other.shape:
        return False
    return (abs(one - other.astype(int))[..., [0, 2]].max(axis=2) <= 2).mean() > 0.8


def green(pixels):
    return pixels[..., 1] > pixels[..., [0, 2]].max(axis=2) + 60


@needs_x
def test_window_shows_the_edited_cells_and_follows_the_mouse_and_its_size(notebook):
    front = notebook.headless((256, 144))
    turned = notebook.headless((256, 144), yaw=30, pitch=24)
    closer = {"yaw": 30, "pitch": 24, "distance": 5.6 / 1.05**4}
    zoomed = {
        size: notebook.headless(size, **closer) for size in [(256, 144), (333, 187), (97, 131)]
    }
    assert not alike(front, turned) and not alike(turned, zoomed[256, 144])

    notebook.start_window_cell()
    window = notebook.window()
    try:
        eventually(lambda: alike(window.pixels(), front), "the first picture")
        sparks = green(window.pixels())
        assert sparks.sum() > 100
        eventually(lambda: (green(window.pixels()) != sparks).sum() > 100, "the sparks to move")
        window.point_at(20, 100)
        window.point_at(200, 50)  # with no button down, this must not turn the camera
        window.drag(right=-100, down=40)
        eventually(lambda: alike(window.pixels(), turned), "the orbit")
        window.scroll_up(4)
        for size, expected in zoomed.items():
            window.resize(*size)
            eventually(lambda want=expected: alike(window.pixels(), want), f"the zoom at {size}")
    finally:
        window.click_close_button()
        printed = notebook.finish()
    assert printed == "The child process returned None\n"


@needs_x
@pytest.mark.parametrize("way", ["button", "escape", "interrupt"])
def test_closing_unshares_first_and_leaves_the_notebook_working(notebook, way):
    before = notebook.headless((256, 144))
    notebook.start("in_child(watch_the_closing)")
    window = notebook.window()
    eventually(lambda: alike(window.pixels(), before), "the first picture")
    {
        "button": window.click_close_button,
        "escape": lambda: window.press("Escape"),
        "interrupt": notebook.manager.interrupt_kernel,
    }[way]()
    printed = notebook.finish()
    if way == "interrupt":
        assert printed.startswith("KeyboardInterrupt: ")  # and then where the child was
    else:
        assert printed == "The child process returned [True]\n"
    eventually(lambda: not window.exists(), "the window to go")
    assert alike(notebook.headless((256, 144)), before)


@needs_x
def test_nothing_is_drawn_at_size_zero_and_drawing_resumes(notebook):
    # Only a window manager can minimise a window, so stand in for glfw's report of it.
    printed = notebook.run("""
def count_frames_maps_and_shares():
    from unittest.mock import patch

    name = "cudaGraphicsMapResources"
    sizes = [(256, 144), (0, 0), (256, 0), (256, 144)]
    with (
        patch("glfw.get_framebuffer_size", side_effect=sizes),
        patch("glfw.window_should_close", side_effect=[False] * 4 + [True]),
        patch("glfw.swap_buffers", wraps=glfw.swap_buffers) as swap,
        patch("glcuda.share_texture", wraps=glcuda.share_texture) as share,
        patch.object(cudart, name, wraps=getattr(cudart, name)) as maps,
    ):
        run_in_window(fog)
    return swap.call_count, maps.call_count, share.call_count

in_child(count_frames_maps_and_shares)
""")
    assert printed == "The child process returned (2, 2, 3)\n"


@pytest.mark.linux
def test_without_a_display_the_cell_says_so_and_the_notebook_goes_on(tmp_path):
    with lesson(tmp_path, None) as notebook:
        before = notebook.headless((64, 36))
        notebook.start_window_cell()
        assert "RuntimeError: There is no display." in notebook.finish()
        assert alike(notebook.headless((64, 36)), before)


@pytest.mark.simulator
@pytest.mark.skipif(
    not (shutil.which("weston") and shutil.which("Xwayland") and shutil.which("xdotool")),
    reason="needs weston, Xwayland and xdotool",
)
def test_the_window_opens_on_a_wayland_desktop(tmp_path):
    if not Path(sys.base_prefix, "lib/libEGL_mesa.so.0").exists():
        pytest.skip("glfw's own Wayland code needs a keyboard, which headless weston lacks")
    with (
        weston(tmp_path) as (display, variables),
        lesson(tmp_path, display, **variables) as running,
    ):
        running.start_window_cell()
        running.window().click_close_button()
        assert running.finish() == "The child process returned None\n"
