"""What all views have in common, and what CUDA can do with a buffer while it is mapped."""

import math
import operator
import weakref
from collections.abc import Hashable, Sequence
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from glcuda.errors import InteropError
from glcuda.interop import samplers
from glcuda.interop.arrays import as_cupy, borrow, is_packed, new_array
from glcuda.interop.loans import Loan, used_after_unmap
from glcuda.interop.prepared import made_by_cudart
from glcuda.interop.registration import BufferRegistration, Registration
from glcuda.interop.status import check
from glcuda.seam import cp, cudart
from glcuda.topics import Topic


class View:
    def __init__(self, registration: Registration) -> None:
        self._registration, self._owner = registration, registration.owner

    def __repr__(self) -> str:
        state = "mapped" if self._registration.view is self else "ended by unmap"
        return f"<view of a {self._registration.noun}: {self._registration.summary}, {state}>"

    def _use(self, what: str = "view") -> None:
        if self._registration.view is not self:
            raise used_after_unmap(what, self._registration.noun)
        self._owner.require_device()

    def _lend(self) -> None:
        """Every stream waits for the map, and the unmap will wait for every stream."""
        if (mapping := self._registration.holder).loans is None:
            mapping.loans = []
            self._owner.fence()

    def _texture(
        self, key: Hashable, resource: Any, sampling: samplers.Sampling, levels: int = 1
    ) -> int:
        self._lend()
        if key not in (objects := self._registration.objects):
            result = samplers.create_texture(resource, sampling, levels)
            objects[key] = made_by_cudart(result, cudart.cudaDestroyTextureObject)
        return int(objects[key][0])


class BufferView(View):
    """A buffer while CUDA has it. It is valid until its `with` block ends.

    Attributes
    ----------
    nbytes : int
        The buffer's size in bytes.
    """

    def __init__(self, registration: BufferRegistration) -> None:
        super().__init__(registration)
        self.nbytes = registration.nbytes

    def array(self, shape: int | Sequence[int], dtype: DTypeLike, *, offset: int = 0) -> Any:
        """Return the buffer's own memory as a CuPy array, without a copy.

        It can be used on any stream. After the unmap it raises an error, and so do the slices and
        tensors that were made from it. To keep its values, take a `.copy()`.

        Parameters
        ----------
        shape : int or tuple of int
            A buffer has no shape of its own. One size may be -1, to fill the rest of the buffer.
        dtype : dtype
            The type of one element. A structured type describes an interleaved vertex.
        offset : int
            The first byte, a multiple of the element's size.

        Returns
        -------
        cupy.ndarray
            What you write to it, OpenGL sees after the unmap. A structured type gives a dict,
            with a strided array for each field.

        Raises
        ------
        InteropError
            If the array does not fit in the buffer, or the view has ended.
        """
        dtype, offset = np.dtype(dtype), operator.index(offset)
        shape = _as_shape(shape, self.nbytes - offset, dtype.itemsize)
        if dtype.fields:
            return {name: self._field(shape, dtype, name, offset) for name in dtype.fields}
        pointer = self._pointer(offset, math.prod(shape) * dtype.itemsize, dtype.itemsize)
        self._lend()
        loan = Loan(pointer, self.nbytes, self._registration)
        self._registration.holder.loans.append(weakref.ref(loan))
        return loan.array(shape, dtype, offset)

    def _field(self, shape: tuple[int, ...], vertex: Any, name: str, offset: int) -> Any:
        field, start = vertex.fields[name][:2]
        size = field.base.itemsize
        if start % size or vertex.itemsize % size or field.base.fields:
            raise InteropError(
                f"The field {name!r} of {vertex} is nested, or is not aligned.",
                rule="A GPU reaches a number only at a multiple of its size.",
                fix="Use a type with no nesting, and make it with align=True.",
                topic=Topic.BUFFERS,
            )
        whole = self.array((*shape, vertex.itemsize // size), field.base, offset=offset)
        return whole[..., start // size : (start + field.itemsize) // size].reshape(
            shape + field.shape
        )

    def read(
        self,
        shape: int | Sequence[int] | None = None,
        dtype: DTypeLike | None = None,
        *,
        out: Any = None,
        offset: int = 0,
    ) -> Any:
        """Copy bytes of the buffer to a device array, in C order.

        Parameters
        ----------
        shape, dtype : optional
            Those of a new CuPy array. One size may be -1, to read the rest of the buffer.
        out : device array, optional
            A CuPy array, a PyTorch tensor or the like, with any strides, in place of a new array.
        offset : int
            The first byte, a multiple of the element's size.

        Returns
        -------
        device array
            It stays valid after the unmap.

        Raises
        ------
        InteropError
            If the array does not fit in the buffer, or the view has ended.
        """
        is_new, offset = out is None, operator.index(offset)
        if (shape is not None, dtype is not None) != (is_new, is_new) or np.dtype(dtype).fields:
            raise InteropError(
                "read() needs either a shape and a plain dtype, or `out`.",
                rule="A buffer has no shape or type of its own.",
                fix='Write view.read(-1, "float32"), or view.read(out=array).',
                topic=Topic.BUFFERS,
            )
        if shape is not None:
            size = np.dtype(dtype).itemsize
            shape = _as_shape(shape, self.nbytes - offset, size)
            self._pointer(offset, math.prod(shape) * size, size)  # before any memory is taken
            out = new_array(shape, dtype, self._owner.device)
        self._copy(out, "out", offset)
        return out

    def write(self, array: Any, *, offset: int = 0) -> None:
        """Copy a device array into the buffer, bit for bit, in C order.

        Parameters
        ----------
        array : device array
            A CuPy array, a PyTorch tensor or the like, with any strides. Nothing is converted.
        offset : int
            The first byte, a multiple of the element's size.

        Raises
        ------
        InteropError
            If the array does not fit in the buffer, or the view has ended.
        """
        self._copy(array, "array", operator.index(offset))

    def _copy(self, value: Any, role: str, offset: int) -> None:
        array, address, layout = borrow(value, role, self._owner.device)
        nbytes, reads = math.prod(layout[1]) * array.itemsize, role == "out"
        pointer = self._pointer(offset, nbytes, array.itemsize)
        is_inside = 0 <= address - pointer < self.nbytes
        self._owner.fence()
        if is_packed(layout, array.itemsize) and not is_inside:
            start = pointer + offset
            ends = (address, start) if reads else (start, address)
            kind, stream = cudart.cudaMemcpyKind, cp.cuda.get_current_stream().ptr
            check(cudart.cudaMemcpyAsync(*ends, nbytes, kind.cudaMemcpyDeviceToDevice, stream))
        else:
            theirs = as_cupy(array, self._owner.device)
            ours = self.array(theirs.shape, theirs.dtype, offset=offset)
            destination, source = (theirs, ours) if reads else (ours, theirs)
            destination[...] = source.copy() if is_inside else source
        self._owner.fence()

    def texture(
        self,
        shape: Sequence[int],
        dtype: DTypeLike,
        *,
        offset: int = 0,
        pitch: int | None = None,
        filter: str | None = None,
        address: str = "clamp",
        normalized: bool = False,
        read_mode: str | None = None,
    ) -> samplers.Texture:
        """Return a 2D texture object that samples an image in the buffer, without a copy.

        Parameters
        ----------
        shape : tuple of int
            (height, width) or (height, width, channels), with 1, 2 or 4 channels.
        dtype : dtype
            The type of one channel. uint8 and uint16 sample as floats in 0..1.
        offset : int
            The image's first byte, a multiple of 512. For the second plane of a video frame.
        pitch : int, optional
            Bytes from one row to the next, a multiple of 32. By default the length of a row.
        filter : {"linear", "nearest"}, optional
            By default linear, unless the format is an integer one.
        address : {"clamp", "border", "wrap", "mirror"}
            What a fetch outside the image gives. The last two need `normalized=True`.
        normalized : bool
            Whether coordinates run from 0 to 1, and not in pixels.
        read_mode : {None, "element"}
            With "element", uint8 and uint16 sample as the integers that they are, unfiltered.

        Returns
        -------
        texture object
            A kernel argument for a `cudaTextureObject_t`, valid until the unmap.

        Raises
        ------
        InteropError
            If the image does not fit, CUDA refuses these settings, or the view has ended.
        """
        layout = samplers.pitched_layout(_as_shape(shape), np.dtype(dtype), pitch)
        offset = operator.index(offset)
        pointer = self._pointer(offset, layout.height * layout.pitch, 1) + offset
        samplers.require_aligned_start(offset)
        sampling = samplers.sampling(layout.format, filter, address, normalized, read_mode)
        resource = samplers.describe_pitched(pointer, layout)
        handle = self._texture((pointer, layout, sampling), resource, sampling)
        return samplers.Texture(handle, self._use)

    def _pointer(self, offset: int, nbytes: int, alignment: int) -> int:
        self._use()
        if not 0 <= offset <= self.nbytes - nbytes or offset % alignment:
            raise InteropError(
                f"Asked for {nbytes} bytes at offset {offset}; the buffer has {self.nbytes}.",
                rule="Data lies inside the buffer, and starts at a multiple of its item size.",
                fix="Correct the shape, dtype or offset, or share a larger buffer.",
                topic=Topic.BUFFERS,
            )
        return check(cudart.cudaGraphicsResourceGetMappedPointer(self._registration.handle))[0]

    def _not_an_image(self, *arguments: object, **options: object) -> NoReturn:
        raise InteropError(
            "That method is for textures, and this is a buffer.",
            rule="A buffer maps to linear memory, with no shape or format of its own.",
            fix="Use view.write(array), view.read(shape, dtype) or view.array(shape, dtype).",
            topic=Topic.BUFFERS,
        )

    read_image = write_image = surface = _not_an_image


def _as_shape(shape: int | Sequence[int], room: int = 0, itemsize: int = 0) -> tuple[int, ...]:
    """A size of -1 is worked out so that the array has `room` bytes."""
    sizes = tuple(map(operator.index, shape if np.iterable(shape) else (shape,)))
    if min(sizes, default=0) >= 0:
        return sizes
    step = -math.prod(sizes) * itemsize
    if [size for size in sizes if size < 0] == [-1] and step and room >= 0 and not room % step:
        return tuple(room // step if size < 0 else size for size in sizes)
    raise InteropError(
        f"The shape {sizes} has a negative size that cannot be worked out.",
        rule="One size of an array may be -1, if whole steps along it fill the rest of the buffer.",
        fix="Check the other sizes, the dtype and the offset against view.nbytes.",
        topic=Topic.BUFFERS,
    )
