"""Ask OpenGL what a name stands for. Every binding is left as it was."""

import ctypes
import operator
import warnings
from collections.abc import Callable
from dataclasses import dataclass

from OpenGL import GL
from OpenGL.error import GLError

from glcuda.errors import InteropError
from glcuda.gl.bare import gl
from glcuda.gl.formats import UNSIZED, enum_name
from glcuda.topics import Topic

_TARGETS = """2D 2D_ARRAY CUBE_MAP 3D RECTANGLE 2D_MULTISAMPLE 2D_MULTISAMPLE_ARRAY CUBE_MAP_ARRAY
    1D 1D_ARRAY BUFFER"""
TEXTURE_BINDINGS = {
    getattr(GL, f"GL_TEXTURE_{target}"): getattr(GL, f"GL_TEXTURE_BINDING_{target}")
    for target in _TARGETS.split()
}


@dataclass(frozen=True)
class ImageInfo:
    target: int
    internal_format: int
    #: (depth, height, width) of each mip level with storage; depth counts layers, faces or slices.
    sizes: tuple[tuple[int, int, int], ...]
    samples: int

    @property
    def shape(self) -> tuple[int, ...]:
        """Of level 0, without channels."""
        layered = self.target in (*STACKED, GL.GL_TEXTURE_2D_MULTISAMPLE_ARRAY)
        return self.sizes[0][0 if layered else 1 :] if self.sizes else ()


def query(getter: Callable[..., object], *arguments: int) -> int:
    """One integer from any `glGet...iv` function."""
    value = ctypes.c_int()
    getattr(gl, getter.__name__)(*map(int, arguments), ctypes.byref(value))
    raise_error(getter)
    return value.value


def raise_error(operation: Callable[..., object]) -> None:
    """Raise the error of the bare calls that `operation` has made, if there is one."""
    if error := gl.glGetError():
        require_not_lost(error)
        raise GLError(error, baseOperation=operation)


_RESET = {
    GL.GL_CONTEXT_LOST,
    GL.GL_GUILTY_CONTEXT_RESET,
    GL.GL_INNOCENT_CONTEXT_RESET,
    GL.GL_UNKNOWN_CONTEXT_RESET,
}


def require_not_lost(error: int = GL.GL_NO_ERROR) -> None:
    """The driver reports a reset by a status at first, and then by an error from each call."""
    if error in _RESET or gl.glGetGraphicsResetStatus():
        raise InteropError(
            "The driver has reset this OpenGL context, and all of its objects are lost.",
            rule="That happens when a kernel or a shader faults or never ends, also in another "
            "program on the same GPU.",
            fix="Restart the notebook's kernel (or the program), and run the cells again.",
            topic=Topic.DEBUGGING,
        )


def take_unread_error(error: int = GL.GL_NO_ERROR) -> None:
    """Report an earlier call's error, which PyOpenGL would otherwise blame on our next call."""
    require_not_lost(error := error or gl.glGetError())
    if error:
        warnings.warn(
            f"An earlier OpenGL call failed with {enum_name(error)}, and nothing checked for it.",
            stacklevel=4,
        )


def _exists(is_object: Callable[[int], int], name: int) -> bool:
    """In a lost context no object exists, and that is the error to report."""
    found = is_object(operator.index(name)) & 0xFF  # a GLboolean has one byte
    if not found:
        take_unread_error()
    return bool(found)


def buffer_size(name: int) -> int | None:
    """The size in bytes, or None if `name` is no buffer."""
    if not _exists(gl.glIsBuffer, name):
        return None
    size = ctypes.c_int64()
    GL.glGetNamedBufferParameteri64v(name, GL.GL_BUFFER_SIZE, size)
    return size.value


def is_mapped_by_opengl(buffer: int) -> bool:
    """A persistent mapping does not count, because it allows other use of the buffer."""
    flags = query(GL.glGetNamedBufferParameteriv, buffer, GL.GL_BUFFER_ACCESS_FLAGS)
    mapped = query(GL.glGetNamedBufferParameteriv, buffer, GL.GL_BUFFER_MAPPED)
    return bool(mapped) and not flags & GL.GL_MAP_PERSISTENT_BIT


def describe_texture(name: int) -> ImageInfo | None:
    """None if `name` is no texture."""
    if not _exists(gl.glIsTexture, name):
        return None
    target = _target_of(name)

    def at(level: int, parameter: int) -> int:
        return query(GL.glGetTextureLevelParameteriv, name, level, parameter)

    def size_at(level: int) -> tuple[int, int, int]:
        depth = 6 if target == GL.GL_TEXTURE_CUBE_MAP else at(level, GL.GL_TEXTURE_DEPTH)
        return depth, at(level, GL.GL_TEXTURE_HEIGHT), at(level, GL.GL_TEXTURE_WIDTH)

    sizes = [size_at(0)] if all(size_at(0)) else []
    while sizes and (smaller := next_level(target, sizes[-1])) and size_at(len(sizes)) == smaller:
        sizes.append(smaller)
    internal = _sized(at(0, GL.GL_TEXTURE_INTERNAL_FORMAT), lambda bits: at(0, bits))
    return ImageInfo(target, internal, tuple(sizes), at(0, GL.GL_TEXTURE_SAMPLES))


def _target_of(name: int) -> int:
    """Mesa refuses the GL_TEXTURE_TARGET query in a compatibility profile, so bind and look."""
    unit = query(GL.glGetIntegerv, GL.GL_ACTIVE_TEXTURE) - GL.GL_TEXTURE0
    before = {target: query(GL.glGetIntegerv, slot) for target, slot in TEXTURE_BINDINGS.items()}
    GL.glBindTextureUnit(unit, name)
    target = next(
        t for t, slot in TEXTURE_BINDINGS.items() if query(GL.glGetIntegerv, slot) == name
    )
    GL.glBindTexture(target, before[target])
    return target


def describe_image(name: int, target: int | None) -> ImageInfo | None:
    return describe_renderbuffer(name) if target == GL.GL_RENDERBUFFER else describe_texture(name)


def describe_renderbuffer(name: int) -> ImageInfo | None:
    """None if `name` is no renderbuffer."""
    if not _exists(gl.glIsRenderbuffer, name):
        return None

    def get(parameter: int) -> int:
        return query(GL.glGetNamedRenderbufferParameteriv, name, parameter)

    size = 1, get(GL.GL_RENDERBUFFER_HEIGHT), get(GL.GL_RENDERBUFFER_WIDTH)
    internal = _sized(
        get(GL.GL_RENDERBUFFER_INTERNAL_FORMAT), lambda _: get(GL.GL_RENDERBUFFER_RED_SIZE)
    )
    sizes = (size,) if all(size) else ()
    return ImageInfo(GL.GL_RENDERBUFFER, internal, sizes, get(GL.GL_RENDERBUFFER_SAMPLES))


#: Targets whose arrays have a leading axis of layers, faces or slices.
STACKED = (GL.GL_TEXTURE_2D_ARRAY, GL.GL_TEXTURE_CUBE_MAP, GL.GL_TEXTURE_3D)


def next_level(target: int, size: tuple[int, int, int]) -> tuple[int, int, int] | None:
    """The size of the mip level after one of `size`, or None if there can be none."""
    depth, height, width = size
    if target == GL.GL_TEXTURE_3D:
        depth = max(depth // 2, 1)
    smaller = depth, max(height // 2, 1), max(width // 2, 1)
    return smaller if smaller != size and target in (GL.GL_TEXTURE_2D, *STACKED) else None


def _sized(internal: int, get_bits: Callable[[int], int]) -> int:
    sized, bits = UNSIZED.get(internal, (internal, None))
    return sized if bits and get_bits(bits) == 8 else internal
