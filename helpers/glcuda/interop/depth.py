"""Depth for CUDA. No depth format can be registered, so each map copies it into a buffer first."""

import math
from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.depth_copy import SHADER_VARIANTS, DepthCopy, padded_shape
from glcuda.gl.formats import DEPTH_FORMATS, enum_name
from glcuda.gl.inspect import ImageInfo, describe_image, query
from glcuda.gl.watch import Identity, watch_image
from glcuda.interop import pictures, refusals
from glcuda.interop.arrays import as_cupy, borrow, is_packed, new_array, require_fit
from glcuda.interop.context import current_owner
from glcuda.interop.mapping import Mapping
from glcuda.interop.owner import Owner
from glcuda.interop.refusals import NO_TARGET_GIVEN
from glcuda.interop.registration import Registration, register_buffer, storage_in_words
from glcuda.interop.share import Shared
from glcuda.interop.status import check
from glcuda.interop.views import View
from glcuda.seam import cp, cudart
from glcuda.topics import Topic

_FLOAT = np.dtype(np.float32)
_ON_DEVICE = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
_COPIES_KEPT = 4


class DepthRegistration(Registration):
    """What is registered is our buffer. Unless `watched`, `name` may change between maps."""

    def __init__(self, owner: Owner, gl_id: int, info: ImageInfo, watched: bool) -> None:
        most = 4 * query(GL.glGetIntegerv, GL.GL_MAX_TEXTURE_BUFFER_SIZE)
        self.shape, self.padded_shape = info.shape, padded_shape(info)
        if math.prod(self.padded_shape) > most:
            raise InteropError(
                f"A depth image of shape {info.shape} is too large to copy at once.",
                rule=f"On this renderer the copy holds at most {most} values.",
                fix="Keep fewer layers in each texture.",
                topic=Topic.DEPTH,
            )
        self.info, self.summary, self._watched = info, storage_in_words(info), watched
        super().__init__(owner, gl_id, refusals.noun_for(info.target))

    def _register(self) -> tuple[Any, ...]:
        if self._watched:
            self._identity = Identity(self.name, self.info.target).check
            self._watch = watch_image(self.name, self.info)
        self.stage = DepthCopy(self.info, self.owner.cache.setdefault("depth programs", {}))
        return register_buffer(self.stage.buffer)

    def _storage(self) -> str:
        return storage_in_words(describe_image(self.name, self.info.target))


class DepthView(View):
    """The depth that an image had when it was mapped. It is valid until its `with` block ends."""

    _registration: DepthRegistration

    def read(self, *, out: Any = None) -> Any:
        """Copy the depth to a device array, bottom row first.

        Parameters
        ----------
        out : device array, optional
            Where to put it: a CuPy array, a PyTorch tensor or the like, with any strides. By
            default a new CuPy array.

        Returns
        -------
        device array
            float32, (height, width) or (layers, height, width), from 0 (near) to 1 (far).

        Raises
        ------
        InteropError
            If `out` has another shape or dtype, or the view has ended.
        """
        return self._copy(out, self._registration.shape, flip=False)

    def read_image(self, *, layout: str = "HWC", out: Any = None) -> Any:
        """Copy the depth as a float32 picture with one channel, top row first.

        Parameters
        ----------
        layout : {"HWC", "CHW"}
            The order of the axes: height, width and channel, or the channel first.
        out : device array, optional
            As for `read`. It may lack the channel axis.

        Returns
        -------
        device array
            Its rows match those of a colour texture's `read_image`.

        Raises
        ------
        InteropError
            If `out` has another shape or dtype, or the view has ended.
        """
        flip = self._registration.info.target != GL.GL_TEXTURE_CUBE_MAP  # A face starts at its top.
        return self._copy(out, pictures.shape_of(self._registration.shape, 1, layout), flip)

    def _copy(self, out: Any, shape: tuple[int, ...], flip: bool) -> Any:
        self._use()
        registration = self._registration
        out = new_array(shape, _FLOAT, self._owner.device) if out is None else out
        array, address, layout = borrow(out, "out", self._owner.device)
        require_fit(layout, layout[1] if layout[1] == registration.shape else shape, _FLOAT)
        is_plain = not flip and registration.padded_shape == shape
        pointer, size = check(cudart.cudaGraphicsResourceGetMappedPointer(registration.handle))
        self._owner.fence()
        if is_plain and is_packed(layout, _FLOAT.itemsize):
            stream = cp.cuda.get_current_stream().ptr
            nbytes = math.prod(shape) * _FLOAT.itemsize
            check(cudart.cudaMemcpyAsync(address, pointer, nbytes, _ON_DEVICE, stream))
        else:
            memory = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(pointer, size, registration), 0)
            padded = cp.ndarray(registration.padded_shape, _FLOAT, memory)
            values = padded[..., :: -1 if flip else 1, : registration.shape[-1]]
            as_cupy(array, self._owner.device)[...] = values.reshape(layout[1])
        self._owner.fence()
        return out


class SharedDepth(Shared[DepthView]):
    """A depth image that CUDA can read. `share_depth` gives one, and `with` closes it.

    Attributes
    ----------
    gl_id : int
        The OpenGL name.
    shape : tuple of int
        The shape that `read()` gives.
    dtype : numpy.dtype
        Always float32.
    """

    def __init__(self, registration: DepthRegistration) -> None:
        super().__init__(registration, DepthView)
        self.shape, self.dtype = registration.shape, _FLOAT


def share_depth(gl_id: int, target: int = NO_TARGET_GIVEN) -> SharedDepth:
    """Make a depth texture or renderbuffer readable by CUDA. Do it once, and map it in each frame.

    Each map copies the depth of that moment. Give it to `map_all` together with the colour, and the
    two cost one hand-over.

    Parameters
    ----------
    gl_id : int
        The OpenGL name, of any depth or depth-stencil format. Of a multisampled image, sample 0 is
        read.
    target : int
        GL_RENDERBUFFER, or the texture's own target. By default, a texture of any target.

    Returns
    -------
    shared depth image
        It has `map()` and `close()`, and its view has `read()` and `read_image()`. Close it before
        you resize or delete the image.

    Raises
    ------
    InteropError
        If no context is current, or the name is no such image.
    """
    owner, name = current_owner(), refusals.image_name(gl_id, target, depth=True)
    info = _depth_image(name, target)
    return SharedDepth(DepthRegistration(owner, gl_id, info, watched=True))


def read_depth(gl_id: int, *, out: Any = None, target: int = NO_TARGET_GIVEN) -> Any:
    """Copy a depth image's values to a device array, bottom row first, in a hand-over of its own.

    Parameters
    ----------
    gl_id : int
        The OpenGL name, as for `share_depth`.
    out : device array, optional
        Where to put the values. By default a new CuPy array.
    target : int
        GL_RENDERBUFFER, or the texture's own target. By default, a texture of any target.

    Returns
    -------
    device array
        float32, (height, width) or (layers, height, width), from 0 (near) to 1 (far).

    Raises
    ------
    InteropError
        If the name is no such image, or `out` has another shape or dtype.
    """
    owner, name = current_owner(), refusals.image_name(gl_id, target, depth=True)
    info = _depth_image(name, target)
    kept = owner.cache.setdefault("depth copies", {})
    if info not in kept:
        if len(kept) == _COPIES_KEPT:
            kept.pop(next(iter(kept))).release()
        kept[info] = DepthRegistration(owner, name, info, watched=False)
        kept[info].make_view = DepthView
    registration = kept[info]
    registration.name = name
    with Mapping[DepthView](registration) as view:
        return view.read(out=out)


def release_cached(owner: Owner) -> None:
    """Unregister what `read_depth` keeps between calls."""
    for registration in owner.cache.pop("depth copies", {}).values():
        registration.release()


def _depth_image(name: int, target: int) -> ImageInfo:
    info = refusals.allocated_image(name, target)
    subject = f"{refusals.noun_for(target).capitalize()} {name}"
    if info.internal_format not in DEPTH_FORMATS:
        raise InteropError(
            f"{subject} has the format {enum_name(info.internal_format)}, which is not depth.",
            rule="share_depth and read_depth take depth and depth-stencil formats.",
            fix="Give a colour image to share_texture. For a renderbuffer of the same name, pass "
            "target=GL_RENDERBUFFER.",
            topic=Topic.DEPTH,
        )
    if info.target not in (*SHADER_VARIANTS, GL.GL_RENDERBUFFER):
        raise InteropError(
            f"{subject} is a {enum_name(info.target)}.",
            rule=f"A depth texture is one of {', '.join(map(enum_name, SHADER_VARIANTS))}.",
            fix="Keep the depth in one of those.",
            topic=Topic.DEPTH,
        )
    if target is not NO_TARGET_GIVEN:
        refusals.require_own_target(name, info, target)
    return info
