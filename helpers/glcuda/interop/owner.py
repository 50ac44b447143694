"""Keeps track of what is shared in one OpenGL context, and of the thread that may use it."""

import threading
from contextlib import ExitStack, suppress
from functools import partial
from typing import Any, Protocol

from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.bare import current_handle, egl_context_probe, handle_query
from glcuda.gl.inspect import require_not_lost
from glcuda.gl.names import create
from glcuda.interop import prepared
from glcuda.interop.streams import fence_calls
from glcuda.seam import cp
from glcuda.topics import Topic

current_device = cp.cuda.runtime.getDevice


class Releasable(Protocol):
    closed: bool

    def release(self) -> None: ...

    def release_without_context(self) -> None: ...


class Owner:
    """The record of the context that is current when it is made."""

    def __init__(self) -> None:
        self.handle, self.is_destroyed = current_handle(), egl_context_probe()
        self.current_handle = handle_query()
        self.device: int = current_device()
        self.fence = partial(prepared.run, fence_calls(self.device))
        self.closed = False
        self.registrations: set[Releasable] = set()
        #: Registrations whose Python object is gone. The garbage collector only appends here.
        self.dropped: list[Releasable] = []
        #: Shaders and buffers that the library keeps between calls.
        self.cache: dict[Any, Any] = {}
        self._thread = threading.current_thread()
        # A new context can get a destroyed context's handle, but it does not have this object.
        # Contexts that share their textures and buffers never share a vertex array.
        self.marker = create(GL.GL_VERTEX_ARRAY, GL.glCreateVertexArrays)

    def is_alive(self) -> bool:
        """Whether the current context, which has this handle, is still the same context."""
        if self.marker.exists():
            return True
        require_not_lost()
        self.abandon()
        return False

    def release_dropped(self) -> None:
        while self.dropped:
            self.dropped.pop().release()

    def release_all(self) -> None:
        with ExitStack() as steps:  # each step runs even if an earlier one fails
            steps.callback(self.abandon)
            for registration in list(self.registrations):
                steps.callback(registration.release)

    def abandon(self) -> None:
        """Release what is left of a context that is gone. CUDA needs some context for that."""
        self.closed = True
        while self.registrations:
            with suppress(InteropError):
                self.registrations.pop().release_without_context()
        self.cache.clear()

    def require_device(self) -> None:
        if (current := current_device()) != self.device:
            raise InteropError(
                f"GPU {current} is CUDA's current device, but OpenGL runs on GPU {self.device}.",
                rule="CUDA and OpenGL can share memory only on the same GPU.",
                fix=f"Do this inside `with cp.cuda.Device({self.device}):`.",
                topic=Topic.SET_UP,
            )

    def require_current(self, action: str) -> None:
        if current_handle() == self.handle:
            return
        here = threading.current_thread()
        if here is not self._thread:
            raise InteropError(
                f"Cannot {action} on thread {here.name!r}: the OpenGL context belongs to thread "
                f"{self._thread.name!r}.",
                rule="A context is current on one thread, and interop calls must come from it.",
                fix="Do the sharing and mapping on that thread, and pass it work through a queue.",
                topic=Topic.DEBUGGING,
            )
        raise InteropError(
            f"Cannot {action}: another OpenGL context, or none, is current.",
            rule="A shared object is used in the context that shared it.",
            fix="Make that context current again: by ctx.make_current() if it is the headless "
            "one, else by the library that made it.",
            topic=Topic.DEBUGGING,
        )
