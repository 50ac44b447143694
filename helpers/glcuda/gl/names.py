"""OpenGL names that are deleted some time after Python lets go of them.

Running a cell again rebinds its variables, and the old objects would pile up. The garbage
collector may run on any thread, with any context current, so it only queues them here.
"""

import ctypes
import uuid
from collections.abc import Callable
from functools import cached_property
from operator import call
from typing import NoReturn, Self

from OpenGL import GL

from glcuda.gl.bare import Check, check_of, current_handle, gl, place_in, prepare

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
    def check(self) -> Check:
        """Fails if the object is gone. An OpenGL error is then left to be read."""
        return _check_label(self.kind, self, self._label)

    def exists(self) -> bool:
        return _passes(self.check)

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


def _check_label(kind: int, number: int, label: bytes) -> Check:
    # OpenGL reuses the number of a deleted object; the label shows whether this is still ours.
    found = bytearray(len(label) + 1)
    ask = prepare("glGetObjectLabel", int(kind), int(number), len(found), None, place_in(found))
    return check_of(found, label + b"\0", [ask])


def _passes(check: Check) -> bool:
    if failed := any(map(call, check)):
        gl.glGetError()
    return not failed


def delete_dropped() -> None:
    queue = _dropped.get(current_handle(), [])
    while queue:
        kind, number, label = queue.pop()
        if _KINDS[kind][0](number) and _passes(_check_label(kind, number, label)):
            _KINDS[kind][1](number)
