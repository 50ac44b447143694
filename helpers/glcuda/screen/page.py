"""A screen in the notebook's page. It is two outputs: a widget, and a still picture to be saved."""

import html
import io
import threading
import time
import traceback
from functools import lru_cache
from pathlib import Path
from typing import Any

import anywidget
import traitlets
from IPython.display import display
from PIL import Image

from glcuda.screen import jpeg, kernel
from glcuda.screen.frames import Frame
from glcuda.screen.place import Place, first_size

MOST_UNCONFIRMED = 2  # One frame is on its way while the page decodes another.
STILL_SECONDS = 0.3
_WIDEST, _LARGEST_SAVED_PNG = 960, 320 * 320  # in pixels
_WIDGET = "application/vnd.jupyter.widget-view+json"


class _Widget(anywidget.AnyWidget):
    _esm = Path(__file__).with_name("page.js").read_text("utf-8")
    _css = Path(__file__).with_name("page.css").read_text("utf-8")
    title = traitlets.Unicode().tag(sync=True)
    error = traitlets.Unicode().tag(sync=True)
    is_steered = traitlets.Bool().tag(sync=True)


@lru_cache(maxsize=1)
def _png(frame: Frame, factor: int) -> bytes:
    """`factor` enlarges the picture, which a browser would do with a blur."""
    pixels, file = frame.on_host(alpha=False).repeat(factor, 0).repeat(factor, 1), io.BytesIO()
    Image.fromarray(pixels).save(file, "PNG", compress_level=1 if pixels.size > 2e6 else 6)
    return file.getvalue()


class Page(Place):
    def __init__(self, frame: Frame, title: str) -> None:
        super().__init__(frame)
        self._read_socket, self._widget = kernel.listen(), _Widget(title=title)
        kernel.receivers[self._widget.model_id] = self._receive
        self._sent = self._confirmed = self._unanswered = 0
        self._shown: Frame | None = None
        self._was_opened, self._asked_at, self._saving = False, 0.0, threading.Lock()
        view = {"model_id": self._widget.model_id, "version_major": 2, "version_minor": 1}
        self._slot = display({_WIDGET: view, **self._text()}, raw=True, display_id=True)
        data, metadata = self._still(frame, lossless=False)
        self._picture = display(data, metadata=metadata, raw=True, display_id=True)
        self._saved = frame
        threading.Thread(target=self._deliver, name="glcuda page", daemon=True).start()

    @property
    def wants_frame(self) -> bool:
        """A page that is hidden, slow or gone does not confirm the frames that it has."""
        return self._was_opened and self._sent - self._confirmed < MOST_UNCONFIRMED

    def is_gone(self) -> bool:
        """Whether the picture was in a page, and has left three questions unanswered."""
        if self._was_opened and self._unanswered <= 3 and time.monotonic() > self._asked_at + 1:
            self._asked_at, self._unanswered = time.monotonic(), self._unanswered + 1
            self._widget.send({"type": "ping"})
        return self._unanswered > 3

    def offer(self, frame: Frame) -> None:
        self.frame = frame
        if self.wants_frame:  # Otherwise a confirmation wakes the thread.
            self.changed.set()

    def poll(self) -> None:
        if self.is_steered and not self._widget.is_steered:
            self._widget.is_steered = True
        self._read_socket()

    def _receive(self, message: dict[str, Any]) -> None:
        self._unanswered = 0
        if message["type"] == "open":
            self._was_opened, self._confirmed, self._shown = True, self._sent, None
        elif message["type"] == "seen":
            self._confirmed = max(self._confirmed, message["index"])
        elif message["type"] != "pong":
            return self.report(message)
        self.changed.set()
        self.on_input()

    def _deliver(self) -> None:
        label, still_at = "", 0.0
        while not self.is_closed:
            is_timed = still_at and self.wants_frame
            self.changed.wait(max(still_at - time.monotonic(), 0) if is_timed else None)
            self.changed.clear()
            if self.is_closed or not self.wants_frame:
                continue
            try:
                if (frame := self.frame) is not self._shown:
                    self._shown, still_at = frame, time.monotonic() + STILL_SECONDS
                    self._send(frame, "image/jpeg", jpeg.encode(frame))
                elif 0 < still_at <= time.monotonic():
                    still_at = 0
                    data = _png(frame, 1)
                    if self.frame is frame:
                        self._send(frame, "image/png", data)
                        self.save()
                if (text := self.describe_pointer()) != label:
                    self._widget.send({"type": "label", "text": (label := text)})
            except Exception as error:
                self.show_error(error)

    def _send(self, frame: Frame, kind: str, data: bytes) -> None:
        self._sent += 1
        width = first_size(frame.size, _WIDEST)[0]
        header = {"type": "frame", "index": self._sent, "kind": kind, "width": width}
        self._widget.send(header, [data])

    def _still(self, frame: Frame, *, lossless: bool) -> tuple[dict[str, Any], dict[str, Any]]:
        width = first_size(frame.size, _WIDEST)[0]
        is_exact = lossless or frame.size[0] * frame.size[1] <= _LARGEST_SAVED_PNG
        kind = "image/png" if is_exact else "image/jpeg"
        data = _png(frame, max(width // frame.size[0], 1)) if is_exact else jpeg.encode(frame)
        about = {"alt": self._widget.title, "width": width}
        return {kind: data, "text/plain": "<Figure>"}, {kind: about}

    def _text(self) -> dict[str, str]:
        """What stands in the widget's place where there is no widget."""
        error = self._widget.error and f"<pre>{html.escape(self._widget.error)}</pre>"
        return {"text/plain": "Run this cell to make the picture live.", "text/html": error or " "}

    def save(self) -> None:
        """Put the newest frame into the notebook's own outputs."""
        with self._saving:
            if self._saved is not self.frame or self.is_closed:
                self._saved = self.frame
                data, metadata = self._still(self._saved, lossless=self.is_closed)
                self._picture.update(data, metadata=metadata, raw=True)

    def show_error(self, error: BaseException | None) -> None:
        lines = traceback.format_exception(error) if error else []
        self._widget.error = "".join(x for x in lines if str(Path(__file__).parent) not in x)
        if error and (self.is_closed or not self._was_opened):
            self._slot.update(self._text(), raw=True)

    def close(self) -> None:
        if not self.is_closed:
            super().close()
            try:
                self.save()
            finally:
                self._slot.update(self._text(), raw=True)
                del kernel.receivers[self._widget.model_id]
                self._widget.layout.close()
                self._widget.close()
                _png.cache_clear()
