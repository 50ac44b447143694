"""OpenGL functions without PyOpenGL's wrappers, which cost ten times as much as a query does."""

import ctypes
import sys
from collections.abc import Callable
from functools import partial
from typing import Any

from OpenGL import platform


class _Functions:
    """Each function takes Python ints and ctypes pointers. Nothing checks for an error."""

    def __getattr__(self, name: str) -> Callable[..., int]:
        # Windows gives no address for a function of OpenGL 1.1, because its library exports those.
        address = platform.PLATFORM.getExtensionProcedure(name.encode())
        source: Any = address or (name, platform.PLATFORM.GL)
        function = vars(self)[name] = ctypes.CFUNCTYPE(ctypes.c_uint)(source)
        return function


gl = _Functions()
#: Calls to make in order until one gives a true value, which means that the check has failed.
Check = list[Callable[[], object]]


def prepare(name: str, *arguments: object) -> Callable[[], None]:
    """A call of a function that returns nothing."""
    return partial(ctypes.cast(getattr(gl, name), ctypes.CFUNCTYPE(None)), *arguments)


def check_of(answer: bytearray, expected: bytes, questions: Check) -> Check:
    """Checks what the `questions` write into `answer`. A question that fails writes nothing."""
    clear = partial(answer.__setitem__, slice(None), bytes(len(answer)))
    return [clear, *questions, partial(answer.__ne__, expected)]


def place_in(answer: bytearray, offset: int = 0) -> Any:
    return ctypes.byref(ctypes.c_char.from_buffer(answer, offset))


def handle_query() -> Callable[[], int | None]:
    """A faster `current_handle`, which sees only contexts of the current one's kind."""
    return ctypes.PYFUNCTYPE(ctypes.c_void_p)(platform.PLATFORM.currentContextAddress())


def egl_context_probe() -> Callable[[], bool]:
    """The result says whether the context that is current now has been destroyed.

    Only EGL can be asked. GLX and WGL have no safe question about a destroyed context.
    """
    if sys.platform == "win32":
        return lambda: False
    from OpenGL import EGL

    display, context = EGL.eglGetCurrentDisplay(), EGL.eglGetCurrentContext()

    def is_destroyed() -> bool:
        try:
            if context:
                EGL.eglQueryContext(display, context, EGL.EGL_CONFIG_ID, EGL.EGLint())
        except EGL.EGLError:
            return True
        return False

    return is_destroyed


#: Identifies this thread's current context, be it EGL's, GLX's or WGL's. It gives None for none.
current_handle: Callable[[], int | None] = platform.PLATFORM.GetCurrentContext
