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
from glcuda.interop.loans import Loan, used_after_unmap
from glcuda.interop.mapping import HandOver
from glcuda.interop.registration import BufferRegistration, Registration
from glcuda.interop.status import check
from glcuda.seam import cudart
from glcuda.topics import Topic


class View:
    def __init__(self, registration: Registration, hand_over: HandOver) -> None:
        self._registration, self._hand_over = registration, hand_over
        self._owner = registration.owner

    def __repr__(self) -> str:
        state = "mapped" if self._hand_over.active else "ended by unmap"
        return f"<view of a {self._registration.noun}: {self._registration.summary}, {state}>"

    def _use(self, what: str = "view") -> None:
        if not self._hand_over.active:
            raise used_after_unmap(what, self._registration.noun)
        self._owner.require_device()

    def _lend(self) -> None:
        """Every stream waits for the map, and the unmap will wait for every stream."""
        if not self._hand_over.has_lent:
            self._hand_over.has_lent = True
            self._owner.fence()

    def _texture(
        self, key: Hashable, resource: Any, sampling: samplers.Sampling, levels: int = 1
    ) -> int:
        self._lend()
        if key not in (objects := self._hand_over.objects):
            made = check(samplers.create_texture(resource, sampling, levels))
            objects[key] = made, cudart.cudaDestroyTextureObject
        return int(objects[key][0])


class BufferView(View):
    """A buffer while CUDA has it. It is valid until its `with` block ends.

    Attributes
    ----------
    nbytes : int
        The buffer's size in bytes.
    """

    def __init__(self, registration: BufferRegistration, hand_over: HandOver) -> None:
        super().__init__(registration, hand_over)
        self.nbytes = registration.nbytes

    def array(self, shape: int | Sequence[int], dtype: DTypeLike, *, offset: int = 0) -> Any:
        """Return the buffer's own memory as a CuPy array, without a copy.

        It can be used on any stream. After the unmap it raises an error, and so do the slices and
        tensors that were made from it. To keep its values, take a `.copy()`.

        Parameters
        ----------
        shape : int or tuple of int
            A buffer has no shape of its own.
        dtype : dtype
            The type of one element.
        offset : int
            The first byte, a multiple of the element's size.

        Returns
        -------
        cupy.ndarray
            What you write to it, OpenGL sees after the unmap.

        Raises
        ------
        InteropError
            If the array does not fit in the buffer, or the view has ended.
        """
        dtype, shape = np.dtype(dtype), _as_shape(shape)
        pointer = self._pointer(offset, math.prod(shape) * dtype.itemsize, dtype.itemsize)
        self._lend()
        loan = Loan(pointer, self.nbytes, self._registration)
        self._hand_over.loans.append(weakref.ref(loan))
        return loan.array(shape, dtype, offset)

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
            fix="Use view.array(shape, dtype), which you can read and write in place.",
            topic=Topic.BUFFERS,
        )

    read = write = read_image = write_image = surface = _not_an_image


def _as_shape(shape: int | Sequence[int]) -> tuple[int, ...]:
    sizes = tuple(map(operator.index, shape if isinstance(shape, Sequence) else (shape,)))
    if min(sizes, default=0) < 0:
        raise InteropError(
            f"The shape {sizes} has a negative size.",
            rule="A buffer does not know its shape, so every size is spelled out.",
            fix="Work the size out from view.nbytes.",
            topic=Topic.BUFFERS,
        )
    return sizes
