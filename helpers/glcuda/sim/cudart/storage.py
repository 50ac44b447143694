"""The bytes of OpenGL objects, read and written without disturbing the caller's state."""

import ctypes
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from OpenGL import GL

from glcuda.errors import NotSimulatedError, WrongTargetError
from glcuda.gl import inspect
from glcuda.gl.depth_copy import texture_like
from glcuda.gl.formats import SHAREABLE, WITH_ALPHA, enum_name
from glcuda.gl.state import tight_host_pixels
from glcuda.gl.watch import Identity, fails
from glcuda.sim.cudart.calls import Failure, require
from glcuda.sim.images import Kind

KINDS: dict[int, Kind] = {
    GL.GL_TEXTURE_2D: "2d",
    GL.GL_TEXTURE_RECTANGLE: "2d",
    GL.GL_RENDERBUFFER: "2d",
    GL.GL_TEXTURE_2D_ARRAY: "layered",
    GL.GL_TEXTURE_CUBE_MAP: "cube",
    GL.GL_TEXTURE_3D: "3d",
}
# Undocumented formats that NVIDIA's driver registers, and the format that CUDA then sees.
_THREE_CHANNELS = {rgb: rgba for rgb, rgba in WITH_ALPHA.items() if rgb != GL.GL_RGB16F}
# These register too, but how they are stored is the driver's choice.
_UNMODELLED = GL.GL_RGBA4, GL.GL_STENCIL_INDEX8, GL.GL_RED, GL.GL_RG, GL.GL_RGB, GL.GL_RGBA


class BufferStorage:
    def __init__(self, name: int) -> None:
        require(name)
        size = inspect.buffer_size(name)
        if size is None:
            raise Failure("InvalidResourceHandle")
        require(size, "MemoryAllocation")
        self.name, self.size, self.label = name, size, f"OpenGL buffer {name}"
        self.level_bytes, self._identity = [size], Identity(name)

    def is_intact(self) -> bool:
        return inspect.buffer_size(self.name) == self.size and _is_same(self._identity)

    def read(self, levels: Sequence[np.ndarray]) -> None:
        GL.glGetNamedBufferSubData(self.name, 0, self.size, _address(levels[0]))

    def write(self, levels: Sequence[np.ndarray]) -> None:
        # Through a second buffer, because immutable storage may refuse glBufferSubData.
        staging = ctypes.c_uint()
        GL.glCreateBuffers(1, staging)
        try:
            GL.glNamedBufferData(staging.value, self.size, _address(levels[0]), GL.GL_STREAM_COPY)
            GL.glCopyNamedBufferSubData(staging.value, self.name, 0, 0, self.size)
        finally:
            GL.glDeleteBuffers(1, [staging.value])


class ImageStorage:
    def __init__(self, name: int, target: int) -> None:
        require(name and target in KINDS)
        self.name, self._target, self._is_renderbuffer = name, target, target == GL.GL_RENDERBUFFER
        self.label = f"OpenGL {'renderbuffer' if self._is_renderbuffer else 'texture'} {name}"
        info = self._describe()
        if info is None:
            raise Failure("InvalidResourceHandle")
        require(info.sizes and not info.samples and info.target in KINDS)
        if info.internal_format in _UNMODELLED:
            raise NotSimulatedError(f"Registering this {enum_name(info.internal_format)} image")
        internal = _THREE_CHANNELS.get(info.internal_format, info.internal_format)
        require(internal in SHAREABLE)
        if KINDS[target] != KINDS[info.target]:
            raise WrongTargetError(f"Registering a {enum_name(info.target)} as {enum_name(target)}")
        self.info, self.kind, self.format = info, KINDS[target], SHAREABLE[internal]
        self._layout = self.format.pixel_format, self.format.pixel_type
        self.has_hidden_channel = info.internal_format in _THREE_CHANNELS
        self.level_bytes = [d * h * w * self.format.texel_bytes for d, h, w in info.sizes]
        self._identity, self._texture = Identity(name, info.target), name
        if self._is_renderbuffer:  # It has no pixel transfers, so they go through a texture.
            own = name, GL.GL_RENDERBUFFER_INTERNAL_FORMAT
            unsized = inspect.query(GL.glGetNamedRenderbufferParameteriv, *own)
            self._texture = texture_like(replace(info, internal_format=unsized), self._layout)

    def exists(self) -> bool:
        return self._describe() is not None and _is_same(self._identity)

    def is_intact(self) -> bool:
        now, then = self._describe(), self.info
        return (
            now is not None
            and (now.target, now.internal_format) == (then.target, then.internal_format)
            and now.sizes[: len(then.sizes)] == then.sizes  # glGenerateMipmap may add levels
            and _is_same(self._identity)
        )

    def read(self, levels: Sequence[np.ndarray]) -> None:
        if self._is_renderbuffer:
            self._copy((self.name, GL.GL_RENDERBUFFER), (self._texture, GL.GL_TEXTURE_2D))
        with tight_host_pixels():
            for level, data in enumerate(levels):
                GL.glGetTextureImage(self._texture, level, *self._layout, data.size, _address(data))
                if self.has_hidden_channel:  # as an upload leaves it on NVIDIA's driver
                    data.view(self.format.dtype)[3::4] = self.format.kind == "integer"

    def write(self, levels: Sequence[np.ndarray]) -> None:
        texture = self._texture
        with tight_host_pixels():
            for level, data in enumerate(levels):
                depth, height, width = self.info.sizes[level]
                pixels = *self._layout, _address(data)
                if self.kind == "2d":
                    GL.glTextureSubImage2D(texture, level, 0, 0, width, height, *pixels)
                else:
                    GL.glTextureSubImage3D(texture, level, 0, 0, 0, width, height, depth, *pixels)
            if self._is_renderbuffer:
                self._copy((texture, GL.GL_TEXTURE_2D), (self.name, GL.GL_RENDERBUFFER))

    def _describe(self) -> inspect.ImageInfo | None:
        return inspect.describe_image(self.name, self._target)

    def _copy(self, source: tuple[int, int], target: tuple[int, int]) -> None:
        _, height, width = self.info.sizes[0]
        GL.glCopyImageSubData(*source, 0, 0, 0, 0, *target, 0, 0, 0, 0, width, height, 1)


def _is_same(identity: Identity) -> bool:
    inspect.take_unread_error()
    return identity.holder.exists() and not fails(identity.check)


def _address(data: np.ndarray) -> ctypes.c_void_p:
    return ctypes.c_void_p(data.ctypes.data)
