"""Finds the current OpenGL context, or makes a headless one on the GPU that CUDA uses."""

import threading
from contextlib import suppress
from typing import Self

from OpenGL import GL
from OpenGL.error import Error as OpenGLError

from glcuda import backend, machine
from glcuda.errors import InteropError
from glcuda.gl.bare import current_handle
from glcuda.gl.headless import Headless, open_headless
from glcuda.gl.inspect import query, take_unread_error
from glcuda.gl.names import delete_dropped
from glcuda.interop.owner import Owner
from glcuda.interop.status import check
from glcuda.seam import cudart
from glcuda.topics import Topic


class Context:
    """An OpenGL context that CUDA can share with. `glcuda.context()` gives one.

    Used in a `with` statement, it closes at the end of the block.

    Attributes
    ----------
    backend : str
        "gpu", or "cpu" for the simulator.
    device : str
        The name of the CUDA device.
    renderer : str
        The name of OpenGL's renderer.
    """

    def __init__(self, headless: Headless | None) -> None:
        backend.announce()
        self.backend: str = backend.choice().name
        self.device: str = backend.choice().device
        self.renderer: str = GL.glGetString(GL.GL_RENDERER).decode()
        _require_cuda_on(self.renderer)
        if query(GL.glGetIntegerv, GL.GL_CONTEXT_FLAGS) & GL.GL_CONTEXT_FLAG_NO_ERROR_BIT:
            raise InteropError(
                "This OpenGL context was made to report no errors.",
                rule="glcuda learns from OpenGL's errors that an object has been replaced.",
                fix="Make the context without the no-error flag.",
                topic=Topic.SET_UP,
            )
        self._headless, self._owner = headless, Owner()
        _known[self._owner.handle] = self, self._owner
        if headless:
            _headless_contexts.append(self)

    @property
    def closed(self) -> bool:
        """Whether the context has been closed."""
        return self._owner.closed

    def __repr__(self) -> str:
        state = "closed" if self.closed else f"{len(self._owner.registrations)} shared"
        return (
            f"<glcuda context: {self.backend}, {self.device}, OpenGL on {self.renderer}, {state}>"
        )

    def make_current(self) -> None:
        """Go back to the headless context after another library has made its own current.

        Raises
        ------
        InteropError
            If the context is current on another thread, or is another library's and not current.
        """
        if self._headless and not self.closed:
            with suppress(OpenGLError):  # the check below says why it could not be done
                self._headless.make_current()
        self._owner.require_current("use the context")

    def close(self) -> None:
        """Unmap and unregister all that is shared here. Destroy the context if glcuda made it.

        Call it before you destroy a window. A second call does nothing.

        Raises
        ------
        InteropError
            If another context is current, or this one belongs to another thread.
        """
        if self.closed:
            return
        if current_handle() is None:
            self.make_current()
        self._owner.require_current("close the context")
        with suppress(InteropError):  # a lost context can be closed
            take_unread_error()
            if not self._owner.is_alive():
                return
        del _known[self._owner.handle]
        try:
            self._owner.release_all()
        finally:
            if self._headless:
                _headless_contexts.remove(self)
                self._headless.destroy()
            else:
                delete_dropped()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


_known: dict[int | None, tuple[Context, Owner]] = {}
_headless_contexts: list[Context] = []


def context() -> Context:
    """Return the OpenGL context that is current on this thread, or make a headless one.

    Returns
    -------
    Context
        The same object for as long as the same OpenGL context is current.

    Raises
    ------
    InteropError
        If no OpenGL 4.5 context can be made, or the current one is not on CUDA's GPU.
    """
    if current_handle() is None:
        usable = [each for each in _headless_contexts if each._headless and each._headless.exists]
        if not usable:
            return Context(_open_headless())
        usable[0].make_current()
    return _known[current_owner().handle][0]


def current_owner() -> Owner:
    """The record of the current context. This also releases what Python has dropped in it."""
    handle = current_handle()
    if handle is None:
        raise InteropError(
            f"No OpenGL context is current on thread {threading.current_thread().name!r}.",
            rule="An OpenGL name means something only in the context that made it.",
            fix="Call glcuda.context() first, or make your own context current on this thread.",
            topic=Topic.SET_UP,
        )
    take_unread_error()
    if handle in _known and not _known[handle][1].is_alive():
        del _known[handle]
    if handle not in _known:
        Context(None)
    owner = _known[handle][1]
    owner.require_device()
    for _, other in list(_known.values()):
        if other is not owner and other.is_destroyed():
            _known.pop(other.handle, None)
            other.abandon()
    owner.release_dropped()
    delete_dropped()
    return owner


def _open_headless() -> Headless:
    on_gpu = backend.choice().name == "gpu"
    if headless := open_headless(check(cudart.cudaGetDevice()) if on_gpu else None):
        return headless
    raise InteropError(
        "No OpenGL 4.5 context could be made.",
        rule="OpenGL is always real, on the simulator too.",
        fix=f"{machine.OPENGL_FIX} `glcuda doctor` tells more.",
        topic=Topic.SET_UP,
    )


def _require_cuda_on(renderer: str) -> None:
    every_gpu = cudart.cudaGLDeviceList.cudaGLDeviceListAll
    status, count, ordinals = cudart.cudaGLGetDevices(8, every_gpu)
    if status or check(cudart.cudaGetDevice()) not in ordinals[:count]:
        cudart.cudaGetLastError()
        if status == cudart.cudaError_t.cudaErrorInvalidGraphicsContext and "NVIDIA" in renderer:
            raise InteropError(
                f"CUDA does not accept this OpenGL context, though it runs on {renderer}.",
                rule="Once CUDA has used an EGL context, such as the headless one, it refuses a "
                "window's GLX context in the same process.",
                fix="Open the window in a process that makes no headless context.",
                topic=Topic.APPLICATIONS,
            )
        fault = machine.renderer_fault(renderer)
        raise InteropError(
            f"{fault.what}.",
            rule="CUDA and OpenGL can share memory only on the same NVIDIA GPU.",
            fix=fault.fix,
            topic=Topic.SET_UP,
        )
