"""Notices, in a few microseconds, that an OpenGL object has been deleted, replaced or resized."""

import ctypes
import operator
from functools import partial

from OpenGL import GL

from glcuda.gl.bare import Check, check_of, gl, place_in, prepare
from glcuda.gl.inspect import ImageInfo, next_level, query, require_not_lost
from glcuda.gl.names import create
from glcuda.gl.state import get

_FIRST_BYTE = ctypes.c_ssize_t(0), ctypes.c_ssize_t(0), ctypes.c_ssize_t(1)


def fails(check: Check) -> bool:
    """It expects that no OpenGL error is waiting to be read, and leaves none."""
    if failed := any(map(operator.call, check)):
        require_not_lost(gl.glGetError())
    return failed


class Identity:
    """Tells whether a name still stands for the object that it stood for at first.

    OpenGL gives a deleted object's name to the next new one, and a program can set any label. But
    an object that is attached to a container stays there when its name is deleted. So `holder`
    keeps the object, and a call that compares two objects is asked about that one and the name.
    """

    def __init__(self, name: int, target: int | None = None) -> None:
        """`target` is an image's, or None for a buffer."""
        if target is None:
            self.holder = create(GL.GL_VERTEX_ARRAY, GL.glCreateVertexArrays)
            gl.glVertexArrayElementBuffer(self.holder, name)
            ends = GL.GL_COPY_READ_BUFFER, GL.GL_ELEMENT_ARRAY_BUFFER
            copy: Check = [
                partial(gl.glBindVertexArray, self.holder),
                partial(gl.glBindBuffer, GL.GL_COPY_READ_BUFFER, name),
                partial(gl.glCopyBufferSubData, *ends, *_FIRST_BYTE),
            ]
            self.check: Check = [partial(_is_another_buffer, name, copy)]
            return
        self.holder = create(GL.GL_FRAMEBUFFER, GL.glCreateFramebuffers)
        if target == GL.GL_RENDERBUFFER:
            attach, image = "glNamedFramebufferRenderbuffer", (target, name)
        else:
            attach, image = "glNamedFramebufferTexture", (name, 0)
        getattr(gl, attach)(self.holder, GL.GL_DEPTH_ATTACHMENT, *image)
        both = self.holder, GL.GL_DEPTH_STENCIL_ATTACHMENT, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME
        self.check = [
            prepare(attach, self.holder, GL.GL_STENCIL_ATTACHMENT, *image),
            # This gives an error if the depth and the stencil are different objects.
            prepare("glGetNamedFramebufferAttachmentParameteriv", *both, place_in(bytearray(4))),
            gl.glGetError,
        ]


def _is_another_buffer(name: int, copy: Check) -> bool:
    """OpenGL refuses to copy a byte onto itself. Another copy changes the deleted buffer."""
    if not gl.glIsBuffer(name) & 1:
        return True
    vertices = get(gl.glGetIntegerv, GL.GL_VERTEX_ARRAY_BINDING)
    source = get(gl.glGetIntegerv, GL.GL_COPY_READ_BUFFER_BINDING)
    steps: Check = [
        *copy,
        partial(gl.glBindBuffer, GL.GL_COPY_READ_BUFFER, source),
        partial(gl.glBindVertexArray, vertices),
        gl.glGetError,
    ]
    if gl.glIsEnabled(GL.GL_DEBUG_OUTPUT) & 1:  # The caller should not hear of this error.
        steps.insert(0, partial(gl.glDisable, GL.GL_DEBUG_OUTPUT))
        steps.insert(-1, partial(gl.glEnable, GL.GL_DEBUG_OUTPUT))
    # No Python code runs between the steps, so no interrupt can leave our bindings in place.
    return list(map(operator.call, steps))[-1] != GL.GL_INVALID_VALUE


def _watch(function: str, name: int, queries: list[tuple[int, ...]]) -> Check:
    """Fails once `function`, asked about `name` with each of `queries`, gives other answers."""
    # All answers go into one block of memory, so that one comparison checks them.
    answers = bytearray(8 * len(queries))
    questions: Check = [
        prepare(function, name, *arguments, place_in(answers, 8 * index))
        for index, arguments in enumerate(queries)
    ]
    for question in questions:
        question()
    return check_of(answers, bytes(answers), questions)


def watch_buffer(name: int) -> Check:
    asked: list[tuple[int, ...]] = [(GL.GL_BUFFER_SIZE,), (GL.GL_BUFFER_MAPPED,)]
    return _watch("glGetNamedBufferParameteri64v", name, asked)


def watch_image(name: int, info: ImageInfo) -> Check:
    asked: list[tuple[int, ...]]
    if info.target == GL.GL_RENDERBUFFER:
        fields = "WIDTH", "HEIGHT", "INTERNAL_FORMAT", "SAMPLES"
        asked = [(getattr(GL, f"GL_RENDERBUFFER_{field}"),) for field in fields]
        return _watch("glGetNamedRenderbufferParameteriv", name, asked)
    if query(GL.glGetTextureParameteriv, name, GL.GL_TEXTURE_IMMUTABLE_FORMAT):
        return []
    names = "WIDTH", "HEIGHT", "DEPTH", "INTERNAL_FORMAT"
    asked = [(0, getattr(GL, f"GL_TEXTURE_{field}")) for field in names]
    if next_level(info.target, info.sizes[-1]):  # glGenerateMipmap would add it
        asked.append((len(info.sizes), GL.GL_TEXTURE_WIDTH))
    return _watch("glGetTextureLevelParameteriv", name, asked)
