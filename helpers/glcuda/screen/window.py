"""A screen in a glfw window. A thread draws it, in a context of its own, whatever the loop does."""

import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from typing import Any

import glfw
import numpy as np
from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.bare import current_handle
from glcuda.gl.names import create
from glcuda.interop.context import context
from glcuda.interop.share import SharedImage, share_texture
from glcuda.screen.frames import Frame, Size
from glcuda.screen.place import Place, first_size

_MODIFIERS = "Alt", "Control", "Meta", "Shift"
_NAMED = "Escape Enter Tab Backspace Insert Delete Home End F1 F2 F3 F4 F5 F6 F7 F8 F9 F10 F11 F12"
_KEYS = {getattr(glfw, f"KEY_{name.upper()}"): name for name in _NAMED.split()}
_KEYS |= {glfw.KEY_SPACE: " ", glfw.KEY_PAGE_UP: "PageUp", glfw.KEY_PAGE_DOWN: "PageDown"}
_KEYS |= {getattr(glfw, f"KEY_{x.upper()}"): f"Arrow{x}" for x in ("Left", "Right", "Up", "Down")}
_KEYS |= {
    getattr(glfw, f"KEY_{side}_{name.upper().replace('META', 'SUPER')}"): name
    for side in ("LEFT", "RIGHT")
    for name in _MODIFIERS
}


def _create(size: Size, title: str, api: int, *, visible: bool) -> Any:
    reporting, glfw.ERROR_REPORTING = glfw.ERROR_REPORTING, "ignore"
    try:
        if not glfw.init():
            return None
        glfw.default_window_hints()
        glfw.window_hint(glfw.VISIBLE, visible)
        glfw.window_hint(glfw.CONTEXT_CREATION_API, api)
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 5)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        window = glfw.create_window(*size, title, None, None)
        glfw.default_window_hints()
        return window
    finally:
        glfw.ERROR_REPORTING = reporting


@cache
def _make_first_context() -> None:
    """Give the program a context of the windows' kind, because CUDA accepts only one kind."""
    if hidden := _create((16, 16), "glcuda", glfw.NATIVE_CONTEXT_API, visible=False):
        glfw.make_context_current(hidden)
        try:
            context()
        except InteropError:  # The desktop is on another GPU, so the headless context is better.
            glfw.destroy_window(hidden)


def open_window(frame: Frame, title: str) -> "Window | None":
    """Open a window, if there is a display."""
    size, native = first_size(frame.size, 1280), glfw.NATIVE_CONTEXT_API
    if sys.platform == "win32":
        handle = _create(size, title, native, visible=True)
        return Window(frame, title, handle) if handle else None
    from OpenGL import EGL

    if current_handle() is None:
        _make_first_context()
    # glfw changes the current context of the thread that makes a window.
    with ThreadPoolExecutor(1) as thread:
        for api in (glfw.EGL_CONTEXT_API, native)[not EGL.eglGetCurrentContext() :]:
            if handle := thread.submit(_create, size, title, api, visible=True).result():
                return Window(frame, title, handle)
    return None


class Window(Place):
    failure: Exception | None = None

    def __init__(self, frame: Frame, title: str, handle: Any) -> None:
        super().__init__(frame)
        self._handle, self._title, self._label, self._shown_label = handle, title, "", ""
        self._buttons: set[int] = set()
        self._keys: set[str] = set()
        self._zoom, self._pan, self._cursor = 1.0, np.zeros(2), np.zeros(2)
        self._resized(handle, *glfw.get_framebuffer_size(handle))
        glfw.set_framebuffer_size_callback(handle, self._resized)
        glfw.set_window_refresh_callback(handle, lambda _: self.changed.set())
        glfw.set_cursor_pos_callback(handle, self._moved)
        glfw.set_cursor_enter_callback(handle, self._entered)
        glfw.set_mouse_button_callback(handle, self._clicked)
        glfw.set_scroll_callback(handle, self._scrolled)
        glfw.set_key_callback(handle, self._pressed)
        self._thread = threading.Thread(target=self._draw, name="glcuda window", daemon=True)
        self._thread.start()

    def poll(self) -> None:
        if self.is_closed:
            return
        glfw.poll_events()
        if (label := self._label) != self._shown_label:
            self._shown_label = label
            glfw.set_window_title(self._handle, f"{self._title}   {label}".strip())
        if self.failure or glfw.window_should_close(self._handle):
            self.close()
        if self.failure:
            raise self.failure

    def close(self) -> None:
        if not self.is_closed:
            super().close()
            self._thread.join()
            glfw.destroy_window(self._handle)

    def _placement(self) -> tuple[float, np.ndarray]:
        """The window's pixels for each of the picture's, and where the picture's corner lies."""
        size = np.array(self.frame.size)
        scale = self._zoom * min(self._size / size)
        room = np.maximum(size * scale - self._size, 0) / 2
        return scale, (self._size - size * scale) / 2 + self._pan.clip(-room, room)

    def _move_view(self, factor: float, shift: Any) -> None:
        """Zoom around the pointer, and then pan."""
        zoom = min(max(self._zoom * factor, 1), max(self.frame.size[0] / 8, 1))
        (scale, corner), factor = self._placement(), zoom / self._zoom
        centre = corner + np.array(self.frame.size) * scale / 2
        self._pan = self._cursor + (centre - self._cursor) * factor + shift - self._size / 2
        self._zoom = zoom
        self.changed.set()

    def _report_pointer(self, kind: str, button: int = 0, **more: float) -> None:
        scale, corner = self._placement()
        x, y = ((self._cursor - corner) / scale).tolist()
        buttons = [] if "Control" in self._keys else sorted(self._buttons)
        place = {"x": x, "y": y, "button": button, "buttons": buttons}
        self.report({"type": kind, **place, "modifiers": self._modifiers(), **more})

    def _modifiers(self) -> list[str]:
        return [key for key in _MODIFIERS if key in self._keys]

    def _resized(self, handle: Any, pwidth: int, pheight: int) -> None:
        width, height = glfw.get_window_size(handle)
        self._size, self._ratio = np.maximum((pwidth, pheight), 1), pwidth / max(width, 1)
        if width and height:
            sizes = {"width": width, "height": height, "pwidth": pwidth, "pheight": pheight}
            self.report({"type": "resize", **sizes, "ratio": self._ratio})

    def _moved(self, _: Any, x: float, y: float) -> None:
        before, self._cursor = self._cursor, np.array([x, y]) * self._ratio
        if self._buttons and ("Control" in self._keys or not self.is_steered):
            self._move_view(1, self._cursor - before)
        self._report_pointer("pointer_move")

    def _entered(self, handle: Any, is_inside: int) -> None:
        self._cursor = np.array(glfw.get_cursor_pos(handle)) * self._ratio
        self._report_pointer("pointer_enter" if is_inside else "pointer_leave")

    def _clicked(self, _: Any, button: int, is_down: int, modifiers: int) -> None:
        (self._buttons.add if is_down else self._buttons.discard)(button + 1)
        if not (is_down and "Control" in self._keys):
            self._report_pointer("pointer_down" if is_down else "pointer_up", button + 1)

    def _scrolled(self, _: Any, right: float, up: float) -> None:
        if "Control" not in self._keys:
            self._report_pointer("wheel", dx=-100 * right, dy=-100 * up)
        if "Control" in self._keys or not self.is_steered:
            self._move_view(2 ** (up / 3), 0)

    def _pressed(self, _: Any, key: int, scancode: int, action: int, modifiers: int) -> None:
        name = _KEYS.get(key) or glfw.get_key_name(key, scancode)
        if name and action != glfw.REPEAT:
            (self._keys.add if action else self._keys.discard)(name)
            name = name.upper() if len(name) == 1 and "Shift" in self._keys else name
            kind = "key_down" if action else "key_up"
            self.report({"type": kind, "key": name, "modifiers": self._modifiers()})

    def _draw(self) -> None:
        glfw.make_context_current(self._handle)
        canvas, shown = _Canvas(), None
        try:
            glfw.swap_interval(1)
            while not self.is_closed:
                if (frame := self.frame) is not shown:
                    canvas.load(shown := frame)
                scale, corner = self._placement()
                left, top = round(corner[0]), round(self._size[1] - corner[1])
                width, height = (round(side * scale) for side in frame.size)
                GL.glClear(GL.GL_COLOR_BUFFER_BIT)
                areas = 0, 0, *frame.size, left, top, left + width, top - height
                how = GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST if scale >= 1 else GL.GL_LINEAR
                GL.glBlitNamedFramebuffer(canvas.framebuffer, 0, *areas, *how)
                glfw.swap_buffers(self._handle)
                self._label = self.describe_pointer()
                self.changed.wait()
                self.changed.clear()
        except Exception as error:
            self.failure = error
        finally:
            if canvas.shared:
                context().close()
            glfw.make_context_current(None)  # type: ignore[arg-type]


class _Canvas:
    """The texture that holds a frame in the window's context, top row first."""

    size: Size | None = None
    shared: SharedImage | None = None

    def load(self, frame: Frame) -> None:
        if frame.size != self.size:
            self.size, self.shared, self._may_share = frame.size, None, True
            self._texture = create(GL.GL_TEXTURE, GL.glCreateTextures, GL.GL_TEXTURE_2D)
            self.framebuffer = create(GL.GL_FRAMEBUFFER, GL.glCreateFramebuffers)
            GL.glTextureStorage2D(self._texture, 1, GL.GL_RGBA8, *frame.size)
            GL.glNamedFramebufferTexture(
                self.framebuffer, GL.GL_COLOR_ATTACHMENT0, self._texture, 0
            )
            GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, 1)
        with frame.library() as xp:
            if xp is not np and self._may_share:
                self._may_share = False
                with suppress(InteropError):  # The desktop may be on another GPU.
                    self.shared = share_texture(self._texture, GL.GL_TEXTURE_2D)
            if xp is not np and self.shared:
                with self.shared.map() as view:
                    return view.write_image(frame.rgb(xp)[::-1])
        pixels: Any = GL.GL_RGB, GL.GL_UNSIGNED_BYTE, frame.on_host(alpha=False)
        GL.glTextureSubImage2D(self._texture, 0, 0, 0, *frame.size, *pixels)
