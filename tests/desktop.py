"""A private X server, and what a person does at one: look, drag, resize and close."""

import ctypes
import os
import re
import subprocess
import time
from contextlib import contextmanager

import numpy as np
from PIL import ImageGrab

PATIENCE = 30  # seconds
CLIENT_MESSAGE = 33


def eventually(attempt, what):
    deadline = time.monotonic() + PATIENCE
    while not (result := attempt()):
        assert time.monotonic() < deadline, f"waited in vain for {what}"
        time.sleep(0.05)
    return result


@contextmanager
def xvfb():
    """Yields the name of a new display."""
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1400x900x24", "-nolisten", "tcp"]
    with subprocess.Popen([*command, "-noreset"], stdout=subprocess.PIPE, text=True) as server:
        try:
            yield f":{int(server.stdout.readline())}"
        finally:
            server.terminate()


@contextmanager
def weston(folder):
    """Yields the X display of a new Wayland desktop, and the variables that its programs get."""
    variables = {"XDG_RUNTIME_DIR": str(folder), "XDG_SESSION_TYPE": "wayland"}
    log = folder / "weston.log"
    log.touch()
    os.makedirs("/tmp/.X11-unix", exist_ok=True)  # weston does not make it.
    options = "--backend=headless-backend.so", "--use-pixman", "--xwayland", "--socket=desktop"
    with subprocess.Popen(
        ["weston", *options, f"--log={log}"], env=os.environ | variables
    ) as server:
        try:
            found = eventually(
                lambda: re.search(r"on display (:\d+)", log.read_text("utf-8")), "weston"
            )
            yield found[1], variables | {"WAYLAND_DISPLAY": "desktop"}
        finally:
            server.terminate()


class Window:
    def __init__(self, display, title):
        self.display = display
        self.search = "search", "--onlyvisible", "--name", title
        self.id = eventually(lambda: self.xdotool(*self.search, check=False), "the window")

    def xdotool(self, *words, check=True):
        environment = os.environ | {"DISPLAY": self.display}
        command = ["xdotool", *map(str, words)]
        return subprocess.run(
            command, env=environment, check=check, stdout=subprocess.PIPE, text=True
        ).stdout.strip()

    def exists(self):
        return bool(self.xdotool(*self.search, check=False))

    def pixels(self):
        """What the screen shows there, as RGB with the bottom row first."""
        lines = self.xdotool("getwindowgeometry", "--shell", self.id).split()
        x, y, width, height = (int(line.split("=")[1]) for line in lines[1:5])
        picture = ImageGrab.grab((x, y, x + width, y + height), xdisplay=self.display)
        return np.asarray(picture)[::-1, :, :3].astype(int)

    def point_at(self, x, y):
        self.xdotool("mousemove", "--window", self.id, x, y)

    def drag(self, right, down):
        self.xdotool("mousedown", 1, "mousemove_relative", "--", right, down, "mouseup", 1)

    def scroll_up(self, notches):
        self.xdotool("click", "--repeat", notches, "--delay", 1, 4)

    def resize(self, width, height):
        self.xdotool("windowsize", self.id, width, height)

    def press(self, key):
        self.xdotool("windowfocus", "--sync", self.id, "key", key)

    def click_close_button(self):
        """Xvfb has no window manager, so send the message that one would."""
        x11, long = ctypes.CDLL("libX11.so.6"), ctypes.c_long
        x11.XOpenDisplay.restype = x11.XInternAtom.restype = long
        connection, window = long(x11.XOpenDisplay(self.display.encode())), int(self.id)
        kind, request = (
            x11.XInternAtom(connection, name, 0) for name in (b"WM_PROTOCOLS", b"WM_DELETE_WINDOW")
        )
        event = (long * 24)(CLIENT_MESSAGE, 0, 0, 0, window, kind, 32, request)
        x11.XSendEvent(connection, long(window), 0, long(0), event)
        x11.XCloseDisplay(connection)
