"""`Screen` and `imshow`."""

import atexit
import os
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, Self

import numpy as np

from glcuda.interop.context import context
from glcuda.screen.frames import Frame, capture, checked_size, refusal
from glcuda.screen.place import Event, Place
from glcuda.screen.target import Target

if TYPE_CHECKING:
    from glcuda.screen.video import Video

_open: weakref.WeakSet["Screen"] = weakref.WeakSet()


class Screen:
    """A live picture: in the notebook's page, in a window from a script, or unseen with no display.

    A viewer that cannot keep up misses frames, and never slows the program. Used in a `with`
    statement, the screen closes when the block ends, or when an animation started in it ends.

    Parameters
    ----------
    width, height : int
        The size in pixels, each from 1 to 8192. Both are attributes as well.
    title : str
        The window's title, or the picture's description for screen readers.
    visible : bool
        Pass False to draw, take snapshots and record with nobody watching.

    Raises
    ------
    InteropError
        If the size is out of range, or no OpenGL context is current and none can be made.
    """

    def __init__(
        self, width: int, height: int, *, title: str = "A live picture", visible: bool = True
    ) -> None:
        size = checked_size(width, height)
        self._start(Frame(np.zeros((1, 1, 3), np.uint8), size, "RGB"), title, visible)
        context()

    def _start(self, frame: Frame, title: str, visible: bool) -> None:
        self.width, self.height = frame.size
        self._target: Target | None = None
        self._videos: list[Video] = []
        #: What ends when the running animation does, or None if there is no animation.
        self._animation: ExitStack | None = None
        self._animation_before: ExitStack | None = None
        self._was_closed = False
        self._place = self._open_place(frame, title) if visible else Place(frame)
        _open.add(self)

    def _open_place(self, frame: Frame, title: str) -> Place:
        shell = "ipykernel" in sys.modules and sys.modules["IPython"].get_ipython()
        if hasattr(shell, "kernel"):
            from glcuda.screen.cells import CellPage

            return CellPage(self, frame, title)
        if sys.platform == "win32" or os.environ.keys() & {"DISPLAY", "WAYLAND_DISPLAY"}:
            from glcuda.screen.window import open_window

            if window := open_window(frame, title):
                return window
            print("glcuda: no window could be opened, so the screen is unseen.", file=sys.stderr)
        return Place(frame)

    @property
    def closed(self) -> bool:
        """Whether `close` was called, or the viewer has closed the window."""
        return self._place.is_closed

    @property
    def framebuffer(self) -> int:
        """An OpenGL framebuffer of the screen's size, with RGBA8 colour, depth and stencil.

        The first use makes it in the current context, and sets the viewport to its size.
        """
        return self._drawn().framebuffer

    def _drawn(self) -> Target:
        self._require_open()
        self._target = self._target or Target((self.width, self.height))
        return self._target

    def show(
        self,
        picture: Any,
        *,
        layout: str = "HWC",
        channels: str | None = None,
        cmap: Any = None,
        limits: tuple[float, float] | None = None,
    ) -> None:
        """Show an array, top row first. It is copied, so you can change it at once.

        Parameters
        ----------
        picture : array
            Any device array or tensor, or a NumPy array. One of another size is scaled to fit.
        layout : {"HWC", "CHW"}
            The order of the axes. One channel needs no axis, and a batch of one is allowed.
        channels : {"RGB", "RGBA", "BGR", "BGRA", "L"}, optional
            By default "RGB" or "RGBA", by their number. "L" shows one channel as grey.
        cmap : str or matplotlib.colors.Colormap, optional
            For one channel. By default grey for uint8 and bool, and otherwise "viridis". NaN is
            magenta, unless the map has a colour for it.
        limits : tuple of float, optional
            The values of the first and the last colour. With a colour map, the default is the
            range of this picture's finite values. Without one, it is the type's range for uint8
            and uint16, and for floats 0..1, or 0..255 if the largest is between 8 and 320.

        Raises
        ------
        InteropError
            If the array is no picture, an option does not fit it, or the screen is closed.
        """
        self._require_open()
        self._offer(capture(picture, (self.width, self.height), layout, channels, cmap, limits))

    def present(self) -> None:
        """Show what OpenGL has drawn into `framebuffer`. As in a window, alpha is not shown.

        Raises
        ------
        InteropError
            If the screen is closed, or the framebuffer's context is not current.
        """
        self._offer(self._drawn().capture())

    def _offer(self, frame: Frame) -> None:
        self._place.poll()
        self._place.offer(frame)
        for video in self._videos:
            video.add(frame)

    def events(self) -> list[Event]:
        """Return what the viewer has done since the last call.

        After the first call, the pointer zooms and pans the picture only while Ctrl is held.

        Returns
        -------
        list of dict
            At most the last 4096 events, oldest first, as docs/screen.md describes them.
        """
        place = self._place
        place.is_steered = True
        place.poll()
        return [place.events.popleft() for _ in range(len(place.events))]

    def snapshot(self) -> np.ndarray:
        """Return the last frame without loss. This also works after `close`.

        Returns
        -------
        numpy.ndarray
            uint8 RGBA of shape (height, width, 4), top row first.
        """
        return self._place.frame.on_host(alpha=True)

    def resize(self, width: int, height: int) -> None:
        """Change the size of later frames. `framebuffer` keeps its name, and loses its picture.

        Parameters
        ----------
        width, height : int
            The new size in pixels. This also sets the viewport, if `framebuffer` has been used.

        Raises
        ------
        InteropError
            If the size is out of range.
        """
        size = checked_size(width, height)
        if self._target and size != (self.width, self.height):
            self._target.resize(size)
        self.width, self.height = size

    @contextmanager
    def record(self, path: str | os.PathLike[str], fps: float = 30) -> Iterator[None]:
        """Write every frame of a `with` block, and of an animation started in it, to a video.

        Parameters
        ----------
        path : str or path
            An MP4 file, which the first frame replaces. An odd side gains one row or column.
        fps : float
            The frames in each second of the video.

        Returns
        -------
        context manager

        Raises
        ------
        InteropError
            If the path does not end in .mp4, its folder is missing, or `fps` is out of range.
        """
        from glcuda.screen.video import Video

        self._require_open()
        video, before = Video(path, fps), self._animation
        self._videos.append(video)
        try:
            yield
        finally:
            self._end_block(before, partial(self._finish, video))

    def _finish(self, video: "Video") -> None:
        if video in self._videos:
            self._videos.remove(video)
            video.close()

    def _end_block(self, animation_before: ExitStack | None, end: Callable[[], None]) -> None:
        if self._animation and self._animation is not animation_before:
            self._animation.callback(end)
        else:
            end()

    def animate(
        self, draw: Callable[[Self], object], *, fps: float = 60, pause_hidden: bool = False
    ) -> None:
        """Call `draw(screen)` for each frame, until `stop` or `close`.

        In a notebook this returns after the first frame, and the animation runs whenever no cell
        does. The Stop button ends it. In a script this returns when the animation has ended.

        Parameters
        ----------
        draw : callable
            It calls `show` or `present`, and replaces any earlier function. If it raises an
            exception, the animation ends, and a notebook shows the exception below the picture.
        fps : float
            The most calls in a second.
        pause_hidden : bool
            Whether to call it only when a notebook's page is ready to show another frame.

        Raises
        ------
        InteropError
            If `fps` is not positive, or the screen is closed.
        """
        self._require_open()
        if not fps > 0:
            raise refusal(f"Got fps={fps}.", "The number of frames is positive.", "Try 60.")
        self.stop()
        animation = self._animation = ExitStack()

        def step() -> bool:
            if self._animation is animation and not self.closed:
                draw(self)
            return self._animation is animation and not self.closed

        def end() -> None:
            if self._animation is animation:
                self.stop()

        try:
            animation.callback(self._place.animate(step, end, 1 / fps, pause_hidden))
        except BaseException:
            end()
            raise

    def stop(self) -> None:
        """End the animation, if there is one. The last frame stays."""
        animation, self._animation = self._animation, None
        if animation:
            animation.close()

    def close(self) -> None:
        """End the animation and any recording. A page keeps a still picture; a window closes."""
        if not self._was_closed:
            self._was_closed, self._target = True, None
            with ExitStack() as steps:  # Each step runs even if an earlier one fails.
                steps.callback(self._place.close)
                for video in self._videos:
                    steps.callback(self._finish, video)
                self.stop()

    def _require_open(self) -> None:
        if self._was_closed:
            rule = "A screen closes after its `with` block, and when its cell is run again."
            raise refusal("This screen is closed.", rule, "Make a new one.")

    def __enter__(self) -> Self:
        self._animation_before = self._animation
        return self

    def __exit__(self, kind: type | None, *_: object) -> None:
        self._end_block(self._animation if kind else self._animation_before, self.close)

    def __repr__(self) -> str:
        return f"<glcuda screen: {self.width}×{self.height}{', closed' * self.closed}>"

    def _ipython_display_(self) -> None:
        """A cell that ends with `imshow(x)` has shown its picture already."""


def imshow(
    picture: Any,
    layout: str = "HWC",
    channels: str | None = None,
    cmap: Any = None,
    limits: tuple[float, float] | None = None,
    *,
    title: str = "A live picture",
) -> Screen:
    """Show an array on a new screen of its size.

    Parameters
    ----------
    picture, layout, channels, cmap, limits
        As for `Screen.show`.
    title : str
        As for `Screen`.

    Returns
    -------
    Screen
        Its `show` replaces the picture.

    Raises
    ------
    InteropError
        If the array is no picture, a side is longer than 8192, or an option does not fit.
    """
    screen = Screen.__new__(Screen)
    screen._start(capture(picture, None, layout, channels, cmap, limits), title, visible=True)
    return screen


@atexit.register
def _close_all() -> None:
    for screen in list(_open):
        screen.close()
