"""OpenGL names that are deleted some time after Python lets go of them.

Running a cell again rebinds its variables, and the old objects would pile up. The garbage
collector may run on any thread, with any context current, so it only queues them here.
"""

import ctypes
import uuid
from collections.abc import Callable
from functools import cached_property, partial
from typing import NoReturn, Self

from OpenGL import GL

from glcuda.gl.bare import current_handle, gl

_KINDS = {
    GL.GL_RENDERBUFFER: (GL.glIsRenderbuffer, lambda name: GL.glDeleteRenderbuffers(1, [name])),
    GL.GL_BUFFER: (GL.glIsBuffer, lambda name: GL.glDeleteBuffers(1, [name])),
    GL.GL_TEXTURE: (GL.glIsTexture, lambda name: GL.glDeleteTextures([name])),
    GL.GL_SAMPLER: (GL.glIsSampler, lambda name: GL.glDeleteSamplers(1, [name])),
    GL.GL_FRAMEBUFFER: (GL.glIsFramebuffer, lambda name: GL.glDeleteFramebuffers(1, [name])),
    GL.GL_VERTEX_ARRAY: (GL.glIsVertexArray, lambda name: GL.glDeleteVertexArrays(1, [name])),
    GL.GL_QUERY: (GL.glIsQuery, lambda name: GL.glDeleteQueries(1, [name])),
    GL.GL_PROGRAM: (GL.glIsProgram, GL.glDeleteProgram),
}
_dropped: dict[int | None, list[tuple[int, int, bytes]]] = {}


class Name(int):
    """An ordinary OpenGL name. Keep it in a variable for as long as the object is in use."""

    kind: int
    _label: bytes
    _queue: list[tuple[int, int, bytes]]
    _parts: tuple[int, ...]

    def __new__(cls, kind: int, number: int, *parts: int) -> Self:
        """`parts` are other names that must live as long as this one."""
        name = super().__new__(cls, number)
        name.kind, name._label, name._parts = kind, f"glcuda {uuid.uuid4().hex}".encode(), parts
        name._queue = _dropped.setdefault(current_handle(), [])
        GL.glObjectLabel(kind, number, len(name._label), name._label)
        delete_dropped()
        return name

    @cached_property
    def exists(self) -> Callable[[], bool]:
        """Quick enough for every frame. If the answer is no, any OpenGL error has been cleared."""
        return _probe(self.kind, self, self._label)

    def __del__(self) -> None:
        self._queue.append((self.kind, int(self), self._label))

    def __reduce__(self) -> NoReturn:
        raise TypeError(f"OpenGL name {self} means nothing outside the context that made it")


def create(
    kind: int, creator: Callable[..., object], *arguments: int, parts: tuple[int, ...] = ()
) -> Name:
    """One new object from any `glCreate...s` function. It keeps its `parts` alive."""
    number = ctypes.c_uint()
    creator(*arguments, 1, number)
    return Name(kind, number.value, *parts)


def _probe(kind: int, number: int, label: bytes) -> Callable[[], bool]:
    # OpenGL reuses the number of a deleted object; the label shows whether this is still ours.
    expected = label + b"\0"
    found = bytearray(expected)
    address = ctypes.byref(ctypes.c_char.from_buffer(found))
    ask = partial(gl.glGetObjectLabel, int(kind), int(number), len(found), None, address)

    def exists() -> bool:
        found[0] = 0
        ask()
        if found == expected:
            return True
        gl.glGetError()
        return False

    return exists


def delete_dropped() -> None:
    queue = _dropped.get(current_handle(), [])
    while queue:
        kind, number, label = queue.pop()
        if _KINDS[kind][0](number) and _probe(kind, number, label)():
            _KINDS[kind][1](number)
