"""Notices, in a few microseconds, that an OpenGL object has been deleted, replaced or resized."""

import ctypes
import operator
from functools import partial
from typing import Any

from OpenGL import GL

from glcuda.gl.bare import gl
from glcuda.gl.inspect import ImageInfo, next_level, query, require_not_lost
from glcuda.gl.names import create
from glcuda.gl.state import get

_FIRST_BYTE = ctypes.c_ssize_t(0), ctypes.c_ssize_t(0), ctypes.c_ssize_t(1)


class Identity:
    """Tells whether a name still stands for the object that it stood for at first.

    OpenGL gives a deleted object's name to the next new one, and a program can set any label. But
    an object that is attached to a container stays there when its name is deleted. So `holder`
    keeps the object, and a call that compares two objects is asked about that one and the name.
    Both methods expect that no OpenGL error is waiting to be read.
    """

    def __init__(self, name: int, target: int | None = None) -> None:
        """`target` is an image's, or None for a buffer."""
        self._name = name
        if target is None:
            self.holder = create(GL.GL_VERTEX_ARRAY, GL.glCreateVertexArrays)
            gl.glVertexArrayElementBuffer(self.holder, name)
            ends = GL.GL_COPY_READ_BUFFER, GL.GL_ELEMENT_ARRAY_BUFFER
            self._attach, self._copy = (
                None,
                [
                    partial(gl.glBindVertexArray, self.holder),
                    partial(gl.glBindBuffer, GL.GL_COPY_READ_BUFFER, name),
                    partial(gl.glCopyBufferSubData, *ends, *_FIRST_BYTE),
                ],
            )
            return
        self.holder = create(GL.GL_FRAMEBUFFER, GL.glCreateFramebuffers)
        if target == GL.GL_RENDERBUFFER:
            attach, image = gl.glNamedFramebufferRenderbuffer, (target, name)
        else:
            attach, image = gl.glNamedFramebufferTexture, (name, 0)
        attach(self.holder, GL.GL_DEPTH_ATTACHMENT, *image)
        self._attach = partial(attach, self.holder, GL.GL_STENCIL_ATTACHMENT, *image)
        both = self.holder, GL.GL_DEPTH_STENCIL_ATTACHMENT, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
        answer = ctypes.byref(ctypes.c_int())
        self._compare = partial(gl.glGetNamedFramebufferAttachmentParameteriv, *both, answer)

    def is_same(self) -> bool:
        if not self._attach:
            return self._is_same_buffer()
        self._attach()
        self._compare()  # This fails if the depth and the stencil are different objects.
        if error := gl.glGetError():
            require_not_lost(error)
            gl.glGetError()
        return not error

    def _is_same_buffer(self) -> bool:
        """OpenGL refuses to copy a byte onto itself. Another copy changes the deleted buffer."""
        if not gl.glIsBuffer(self._name) & 1:
            require_not_lost(gl.glGetError())
            return False
        vertices = get(gl.glGetIntegerv, GL.GL_VERTEX_ARRAY_BINDING)
        source = get(gl.glGetIntegerv, GL.GL_COPY_READ_BUFFER_BINDING)
        steps: list[Any] = [
            *self._copy,
            partial(gl.glBindBuffer, GL.GL_COPY_READ_BUFFER, source),
            partial(gl.glBindVertexArray, vertices),
            gl.glGetError,
        ]
        if gl.glIsEnabled(GL.GL_DEBUG_OUTPUT) & 1:  # The caller should not hear of this error.
            steps.insert(0, partial(gl.glDisable, GL.GL_DEBUG_OUTPUT))
            steps.insert(-1, partial(gl.glEnable, GL.GL_DEBUG_OUTPUT))
        # No Python code runs between the steps, so no interrupt can leave our bindings in place.
        return list(map(operator.call, steps))[-1] == GL.GL_INVALID_VALUE


class Watch:
    """Notices a change in the answers of `function`, asked about `name` with each of `queries`."""

    def __init__(self, function: str, name: int, queries: list[tuple[int, ...]]) -> None:
        # All answers go into one block of memory, so that one comparison checks them.
        answers = self._answers = ctypes.create_string_buffer(8 * len(queries))
        self._calls = [
            partial(getattr(gl, function), name, *arguments, ctypes.byref(answers, 8 * index))
            for index, arguments in enumerate(queries)
        ]
        self._blank = answers.raw
        self._expected = self._ask()

    def _ask(self) -> bytes:
        self._answers.raw = self._blank  # a query about a deleted object writes nothing
        for call in self._calls:
            call()
        return self._answers.raw

    def has_changed(self) -> bool:
        if self._ask() == self._expected:
            return False
        require_not_lost(gl.glGetError())  # our own queries fail if the object is gone
        return True


def watch_buffer(name: int) -> Watch:
    asked: list[tuple[int, ...]] = [(GL.GL_BUFFER_SIZE,), (GL.GL_BUFFER_MAPPED,)]
    return Watch("glGetNamedBufferParameteri64v", name, asked)


def watch_image(name: int, info: ImageInfo) -> Watch | None:
    """An immutable texture needs none."""
    asked: list[tuple[int, ...]]
    if info.target == GL.GL_RENDERBUFFER:
        fields = "WIDTH", "HEIGHT", "INTERNAL_FORMAT", "SAMPLES"
        asked = [(getattr(GL, f"GL_RENDERBUFFER_{field}"),) for field in fields]
        return Watch("glGetNamedRenderbufferParameteriv", name, asked)
    if query(GL.glGetTextureParameteriv, name, GL.GL_TEXTURE_IMMUTABLE_FORMAT):
        return None
    names = "WIDTH", "HEIGHT", "DEPTH", "INTERNAL_FORMAT"
    asked = [(0, getattr(GL, f"GL_TEXTURE_{field}")) for field in names]
    if next_level(info.target, info.sizes[-1]):  # glGenerateMipmap would add it
        asked.append((len(info.sizes), GL.GL_TEXTURE_WIDTH))
    return Watch("glGetTextureLevelParameteriv", name, asked)
