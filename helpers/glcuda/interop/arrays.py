"""Any library's device array as an address, a shape and strides, and new arrays for results."""

import ctypes
import math
import sys
from functools import cache, lru_cache
from typing import Any

import numpy as np

from glcuda.errors import InteropError
from glcuda.interop.streams import private_stream
from glcuda.seam import cp
from glcuda.topics import Topic

_CAPSULE = b"dltensor_versioned"
_capsule_is = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_IsValid", ctypes.pythonapi)
)
_capsule_address = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
_FLAGS_OFFSET, _READ_ONLY_OR_COPIED = 24, 0b11  # of DLManagedTensorVersioned, in dlpack.h
_ALIGNMENT = 32  # No access of ours is wider than this many bytes.
#: An argument's name, shape, strides in bytes, element type, and address modulo _ALIGNMENT.
#: It is a plain tuple, because each frame makes one.
Layout = tuple[str, tuple[int, ...], tuple[int, ...], str, int]


@cache
def type_name(dtype: Any) -> str:
    """The same for NumPy's and PyTorch's types, such as "float32"."""
    return str(dtype).removeprefix("torch.")


def new_array(shape: tuple[int, ...], dtype: Any, device: int) -> Any:
    """An array that any library can use on any stream.

    CuPy's pool hands a dropped block out again at once, even if another stream still reads it. But
    it does so only for the stream that allocated it, and our next use comes after a fence.
    """
    with private_stream(device):
        memory = cp.get_default_memory_pool().malloc(math.prod(shape) * np.dtype(dtype).itemsize)
    return cp.ndarray(shape, dtype, memory)


class _Exporter:
    """Passes a DLPack export on, and reads the flags that CuPy ignores."""

    is_writable = True

    def __init__(self, value: Any) -> None:
        self._export, self.__dlpack_device__ = value.__dlpack__, value.__dlpack_device__

    def __dlpack__(self, **options: Any) -> Any:
        capsule = self._export(**options)
        if _capsule_is(capsule, _CAPSULE):
            flags = ctypes.c_uint64.from_address(
                _capsule_address(capsule, _CAPSULE) + _FLAGS_OFFSET
            )
            self.is_writable = not flags.value & _READ_ONLY_OR_COPIED
        return capsule


class Borrowed:
    """An argument, for the length of one kernel. `role` is its name: "out" is written to."""

    address: int
    layout: Layout
    shape = property(lambda self: self.layout[1])
    element = property(lambda self: self.layout[3])
    itemsize = property(lambda self: self._value.itemsize)

    def __init__(self, value: Any, role: str, device: int) -> None:
        self.role, self._device = role, device
        if isinstance(value, cp.ndarray):
            self._describe(value)
        # A program that has a tensor has imported PyTorch already.
        elif (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            self._borrow_tensor(value, torch)
        else:
            self._describe(self._wrap(value))
        if role == "out" and _may_overlap(self.layout):
            raise self._refusal("repeats its elements, as a broadcast does", "Pass a copy.")

    @property
    def is_contiguous(self) -> bool:
        return is_packed(self.shape, self.layout[2], self.itemsize)

    def array(self) -> Any:
        """As a CuPy array. NumPy has no bfloat16, so such a tensor gives its bits as int16."""
        if isinstance(value := self._value, cp.ndarray):
            return value
        as_integers = type_name(value.dtype) == "bfloat16"
        return self._wrap(value.view(sys.modules["torch"].int16) if as_integers else value)

    def _describe(self, array: Any, dtype: Any = None) -> None:
        memory = array.data
        if memory.device_id != self._device:
            raise self._on_other_gpu(memory.device_id)
        self._value, self.address = array, memory.ptr
        element = type_name(dtype or array.dtype)
        self.layout = self.role, array.shape, array.strides, element, self.address % _ALIGNMENT

    def _borrow_tensor(self, tensor: Any, torch: Any) -> None:
        if self.role != "out":
            tensor = tensor.detach() if tensor.requires_grad else tensor
            tensor = tensor.resolve_neg() if tensor.is_neg() else tensor
        elif tensor.requires_grad:
            raise self._refusal("requires a gradient", "Pass out.detach().")
        elif tensor.is_neg():
            raise self._refusal("negates its memory, as z.conj().imag does", "Pass out.clone().")
        elif not tensor.is_inference():  # or backward() would use the new values for the old
            torch.autograd.graph.increment_version(tensor)
        if not (tensor.is_cuda and tensor.layout is torch.strided and tensor.data_ptr()):
            self._value = tensor
            self._describe(self.array(), tensor.dtype)
            return
        # DLPack would take longer than all the rest of a frame's Python.
        if tensor.get_device() != self._device:
            raise self._on_other_gpu(tensor.get_device())
        self._value, self.address, size = tensor, tensor.data_ptr(), tensor.element_size()
        strides, element = tuple([size * n for n in tensor.stride()]), type_name(tensor.dtype)
        self.layout = self.role, tuple(tensor.shape), strides, element, self.address % _ALIGNMENT

    def _wrap(self, value: Any) -> Any:
        try:
            with private_stream(self._device):  # PyTorch refuses the per-thread stream.
                if hasattr(value, "__dlpack__") and not isinstance(value, np.ndarray):
                    array = cp.from_dlpack(exporter := _Exporter(value))
                    # JAX's arrays are immutable, but its exports have no flags to say so.
                    is_writable = exporter.is_writable and not hasattr(value, "block_until_ready")
                else:
                    address, is_read_only = value.__cuda_array_interface__["data"]
                    array, is_writable = cp.asarray(value), not is_read_only
                    if array.size and array.data.ptr != address:  # CuPy has copied it here.
                        raise ValueError("it is on another GPU")
            if array.size and not array.data.ptr:
                raise ValueError("it has no memory of its own")
        except InteropError:
            raise
        except (AttributeError, BufferError, RuntimeError, TypeError, ValueError) as error:
            raise self._refusal(
                f"is a {type(value).__module__}.{type(value).__name__} that CuPy cannot use as a "
                f"device array ({str(error).partition('. ')[0].rstrip('.')})",
                "Put it on this GPU, as an ordinary dense array: cp.asarray(array) for NumPy, "
                "tensor.cuda() for PyTorch.",
            ) from None
        if self.role == "out" and not is_writable:
            raise self._refusal("is read-only", "Omit `out`, and you get a new array.")
        return array

    def _on_other_gpu(self, device: int) -> InteropError:
        fix = f"Move it to GPU {self._device}, which OpenGL uses."
        return self._refusal(f"is on GPU {device}", fix)

    def _refusal(self, what: str, fix: str) -> InteropError:
        return InteropError(
            f"`{self.role}` {what}.",
            rule="These copies work on an array's own device memory, and never through the host.",
            fix=fix,
            topic=Topic.TENSORS,
        )


def require_fit(layout: Layout, shape: tuple[int, ...], dtype: np.dtype) -> None:
    role, sizes, _, element, _ = layout
    if shape not in (sizes, (*sizes, 1)) or element != type_name(dtype):
        raise InteropError(
            f"`{role}` has shape {sizes} and dtype {element}; "
            f"it must have shape {shape} and dtype {dtype}.",
            rule="Texels are copied bit for bit, with height before width.",
            fix="Pass an array of that shape and dtype. read_image and write_image convert "
            "the layout, channels, dtype and row order of a picture.",
            topic=Topic.TENSORS,
        )


@lru_cache(maxsize=256)
def is_packed(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> bool:
    """Whether the elements lie in C order, with no gaps."""
    wanted = (itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return all(n == 1 or a == b for n, a, b in zip(shape, strides, wanted, strict=True))


@lru_cache(maxsize=256)
def _may_overlap(layout: Layout) -> bool:
    """False if each axis steps over all that the finer axes reach, as in any slice or transpose."""
    _, shape, strides, _, _ = layout
    reach = 0
    for stride, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if size > 1 and stride <= reach and 0 not in shape:
            return True
        reach += stride * (size - 1)
    return False
