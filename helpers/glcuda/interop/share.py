"""Register OpenGL buffers, textures and renderbuffers with CUDA."""

import weakref
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Generic, Self, TypeVar

from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.interop.context import current_owner
from glcuda.interop.group import Group
from glcuda.interop.image_view import ImageView
from glcuda.interop.mapping import Mapping
from glcuda.interop.refusals import (
    NO_TARGET_GIVEN,
    gl_name,
    image_name,
    shareable_buffer,
)
from glcuda.interop.registration import BufferRegistration, ImageRegistration, Registration
from glcuda.interop.views import BufferView
from glcuda.topics import Topic

View = TypeVar("View")


class Shared(Generic[View]):
    def __init__(self, registration: Registration, make_view: Callable[[Any], View]) -> None:
        self.gl_id, registration.make_view = registration.name, make_view
        self._registration = registration
        self._mapping: Mapping[View] = Mapping(registration)
        # The mapping outlives this object in `with share_texture(name).map() as view`.
        weakref.finalize(self._mapping, registration.owner.dropped.append, registration)

    def map(self) -> Mapping[View]:
        """Hand the object to CUDA for the length of a `with` block, on CuPy's current stream.

        OpenGL must not use the object inside the block.

        Returns
        -------
        context manager
            It gives a view, and unmaps when the block ends, also after an exception.

        Raises
        ------
        InteropError
            At the start of the block, if the object is closed, already mapped, deleted or
            resized, or if its context is not current.
        """
        return self._mapping

    def close(self) -> None:
        """Unregister the object. The OpenGL object stays yours. A second call does nothing.

        Raises
        ------
        InteropError
            If the object's context is not current.
        """
        registration = self._registration
        if not registration.closed:
            registration.owner.require_current(f"close {registration.title}")
            registration.release()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        registration = self._registration
        state = "closed" if registration.closed else "mapped" if registration.holder else "unmapped"
        return f"<shared {registration.noun}: {registration.summary}, {state}>"


class SharedBuffer(Shared[BufferView]):
    """A buffer that is registered with CUDA. `share_buffer` gives one, and `with` closes it.

    Attributes
    ----------
    gl_id : int
        The OpenGL name.
    nbytes : int
        The size in bytes.
    """

    def __init__(self, registration: BufferRegistration) -> None:
        super().__init__(registration, BufferView)
        self.nbytes = registration.nbytes


class SharedImage(Shared[ImageView]):
    """An image that is registered with CUDA. `share_texture` gives one, and `with` closes it.

    Attributes
    ----------
    gl_id : int
        The OpenGL name.
    shape : tuple of int
        The shape that `read()` gives at level 0.
    dtype : numpy.dtype
        The type of one channel.
    """

    _registration: ImageRegistration

    def __init__(self, registration: ImageRegistration) -> None:
        super().__init__(registration, ImageView)
        self.shape, self.dtype = registration.shapes[0], registration.format.dtype

    @property
    def levels(self) -> int:
        """The number of mip levels. Levels that OpenGL adds later count from the next map."""
        return len(self._registration.shapes)


def share_buffer(gl_id: int) -> SharedBuffer:
    """Register a buffer of the current context. Do it once, and map the result in each frame.

    Parameters
    ----------
    gl_id : int
        The buffer's OpenGL name. It must have storage.

    Returns
    -------
    SharedBuffer
        Close it before you resize or delete the buffer.

    Raises
    ------
    InteropError
        If no context is current, the name is no buffer with storage, or glMapBuffer has it.
    """
    owner = current_owner()
    nbytes = shareable_buffer(gl_name(gl_id, GL.GL_BUFFER))
    return SharedBuffer(BufferRegistration(owner, gl_id, nbytes))


def share_texture(gl_id: int, target: int = NO_TARGET_GIVEN) -> SharedImage:
    """Register a texture or renderbuffer of the current context, with all its layers and levels.

    CUDA cannot register an RGB or a multisampled image, so each map copies it, and what you write
    is copied back at the unmap. A multisampled image is resolved, and can only be read.

    Parameters
    ----------
    gl_id : int
        The OpenGL name. The object must have storage.
    target : int
        The texture's own target (2D, rectangle, 2D array, cube map, 3D or multisample), or
        GL_RENDERBUFFER. It is required if both a texture and a colour renderbuffer have this name.

    Returns
    -------
    SharedImage
        Close it before you resize or delete the image.

    Raises
    ------
    InteropError
        If no context is current, or CUDA cannot share this format or kind of image.
    """
    owner = current_owner()
    image_name(gl_id, target, depth=False)
    return SharedImage(ImageRegistration(owner, gl_id, target))


def map_all(*resources: Shared[Any]) -> AbstractContextManager[tuple[Any, ...]]:
    """Map several shared objects in one hand-over, which costs little more than mapping one.

    Parameters
    ----------
    *resources : shared objects
        Different results of `share_buffer`, `share_texture` or `share_depth`.

    Returns
    -------
    context manager
        It gives a tuple of views in the same order, and unmaps all when the block ends.

    Raises
    ------
    InteropError
        If an argument is not a shared object or comes twice, and as `map()` does.
    """
    if len({each for each in resources if isinstance(each, Shared)}) != len(resources):
        raise InteropError(
            f"map_all got {resources}.",
            rule="Each argument is a different result of share_buffer, share_texture or "
            "share_depth.",
            fix="Pass each one once; for a list, write map_all(*resources).",
            topic=Topic.COST,
        )
    if not resources:
        return nullcontext(())
    return Mapping(Group([each._registration for each in resources], resources))
