"""What the page and the window have in common. By itself, it is a screen that nobody sees."""

import math
import threading
import time
from collections import deque
from collections.abc import Callable
from typing import Any

from glcuda.screen.frames import Frame, Size

Event = dict[str, Any]
MOST_EVENTS = 4096


def first_size(size: Size, longest: int) -> Size:
    """The size at which a picture is first displayed. A small one is enlarged by a whole factor."""
    scale = min(max(480 // max(size), 1), longest / max(size))
    return math.ceil(size[0] * scale), math.ceil(size[1] * scale)


class Place:
    """It holds only the newest frame. A subclass's thread takes that whenever it is ready."""

    frame: Frame
    #: Whether the program reads the events. If not, the pointer zooms and pans the picture.
    is_steered = False
    is_closed = False

    def __init__(self, frame: Frame) -> None:
        self.frame, self.changed = frame, threading.Event()
        self.events: deque[Event] = deque(maxlen=MOST_EVENTS)
        self.pointer: tuple[float, float] | None = None
        self.on_input: Callable[[], object] = lambda: None
        self._last_position: tuple[float, float] | None = None

    def offer(self, frame: Frame) -> None:
        self.frame = frame
        self.changed.set()

    def poll(self) -> None:
        """Do the work that has to be done on the program's thread."""

    def animate(
        self, step: Callable[[], bool], end: Callable[[], None], period: float, pauses: bool
    ) -> Callable[[], object]:
        """Call `step` until it returns False, and then `end`. The result cancels what is left."""
        due = time.monotonic()
        while step():
            self.poll()
            due = max(due + period, now := time.monotonic())
            time.sleep(due - now)
        end()
        return end

    def close(self) -> None:
        if not self.is_closed:
            self.is_closed = True
            self.report({"type": "close"})

    def report(self, event: Event) -> None:
        """Queue an event, with the field names of both the older and the newer jupyter_rfb."""
        kind, now = event["type"], time.perf_counter()
        event |= {"event_type": kind, "timestamp": now, "time_stamp": now}
        event |= {key: tuple(event[key]) for key in ("buttons", "modifiers") if key in event}
        if kind == "resize":
            event["pixel_ratio"] = event["ratio"]
        if kind.startswith("pointer"):
            x, y = here = event["x"], event["y"]
            before = self._last_position if kind == "pointer_move" and self._last_position else here
            event |= {"movement_x": x - before[0], "movement_y": y - before[1]}
            event |= {"ntouches": 0, "touches": {}}
            self._last_position, self.pointer = here, None if kind == "pointer_leave" else here
        self.events.append(event)
        self.changed.set()
        self.on_input()

    def describe_pointer(self) -> str:
        return self.frame.describe(*pointer) if (pointer := self.pointer) else ""
