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
#: An argument's name, shape, strides in bytes, dtype, and address modulo _ALIGNMENT.
#: It is a plain tuple, because each frame makes one.
Layout = tuple[str, tuple[int, ...], tuple[int, ...], Any, int]
_CuPyArray = cp.ndarray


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


def borrow(value: Any, role: str, device: int) -> tuple[Any, int, Layout]:
    """An argument as a CuPy array or a tensor, which keeps its memory alive, and where that is.

    `role` is the argument's name, and "out" is written to.
    """
    if not isinstance(value, _CuPyArray):
        # A program that has a tensor has imported PyTorch already.
        if (torch := sys.modules.get("torch")) and isinstance(value, torch.Tensor):
            return _borrow_tensor(value, role, device, torch)
        value = _wrap(value, role, device)
    memory = value.data
    address = memory.ptr
    layout = role, value.shape, value.strides, value.dtype, address % _ALIGNMENT
    if memory.device_id != device or role == "out":
        _require_usable(layout, memory.device_id, device)
    return value, address, layout


def as_cupy(value: Any, device: int, role: str = "array") -> Any:
    """For what `borrow` gave. NumPy has no bfloat16, so such a tensor gives its bits as int16."""
    if isinstance(value, _CuPyArray):
        return value
    as_integers = type_name(value.dtype) == "bfloat16"
    return _wrap(value.view(sys.modules["torch"].int16) if as_integers else value, role, device)


def _borrow_tensor(tensor: Any, role: str, device: int, torch: Any) -> tuple[Any, int, Layout]:
    if role != "out":
        tensor = tensor.detach() if tensor.requires_grad else tensor
        tensor = tensor.resolve_neg() if tensor.is_neg() else tensor
    elif tensor.requires_grad:
        raise _refusal(role, "requires a gradient", "Pass out.detach().")
    elif tensor.is_neg():
        raise _refusal(role, "negates its memory, as z.conj().imag does", "Pass out.clone().")
    elif not tensor.is_inference():  # or backward() would use the new values for the old
        torch.autograd.graph.increment_version(tensor)
    if not (tensor.is_cuda and tensor.layout is torch.strided and tensor.data_ptr()):
        array, address, layout = borrow(as_cupy(tensor, device, role), role, device)
        return array, address, (*layout[:3], tensor.dtype, layout[4])
    # DLPack would take longer than all the rest of a frame's Python.
    address, size = tensor.data_ptr(), tensor.element_size()
    strides = tuple([size * n for n in tensor.stride()])
    layout = role, tuple(tensor.shape), strides, tensor.dtype, address % _ALIGNMENT
    _require_usable(layout, tensor.get_device(), device)
    return tensor, address, layout


def _wrap(value: Any, role: str, device: int) -> Any:
    try:
        with private_stream(device):  # PyTorch refuses the per-thread stream.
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
        raise _refusal(
            role,
            f"is a {type(value).__module__}.{type(value).__name__} that CuPy cannot use as a "
            f"device array ({str(error).partition('. ')[0].rstrip('.')})",
            "Put it on this GPU, as an ordinary dense array: cp.asarray(array) for NumPy, "
            "tensor.cuda() for PyTorch.",
        ) from None
    if role == "out" and not is_writable:
        raise _refusal(role, "is read-only", "Omit `out`, and you get a new array.")
    return array


@lru_cache(maxsize=256)
def _require_usable(layout: Layout, found_on: int, device: int) -> None:
    role, shape, strides, _, _ = layout
    if found_on != device:
        raise _refusal(
            role, f"is on GPU {found_on}", f"Move it to GPU {device}, which OpenGL uses."
        )
    # In any slice or transpose, each axis steps over all that the finer axes reach.
    reach = 0
    for stride, size in sorted(zip(map(abs, strides), shape, strict=True)):
        if role == "out" and size > 1 and stride <= reach and 0 not in shape:
            raise _refusal(role, "repeats its elements, as a broadcast does", "Pass a copy.")
        reach += stride * (size - 1)


def _refusal(role: str, what: str, fix: str) -> InteropError:
    return InteropError(
        f"`{role}` {what}.",
        rule="These copies work on an array's own device memory, and never through the host.",
        fix=fix,
        topic=Topic.TENSORS,
    )


def require_fit(layout: Layout, shape: tuple[int, ...], dtype: np.dtype) -> None:
    role, sizes, _, element, _ = layout
    if shape not in (sizes, (*sizes, 1)) or type_name(element) != type_name(dtype):
        raise InteropError(
            f"`{role}` has shape {sizes} and dtype {type_name(element)}; "
            f"it must have shape {shape} and dtype {dtype}.",
            rule="Texels are copied bit for bit, with height before width.",
            fix="Pass an array of that shape and dtype. read_image and write_image convert "
            "the layout, channels, dtype and row order of a picture.",
            topic=Topic.TENSORS,
        )


@lru_cache(maxsize=256)
def is_packed(layout: Layout, itemsize: int) -> bool:
    """Whether the elements lie in C order, with no gaps."""
    _, shape, strides, _, _ = layout
    wanted = (itemsize * math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return all(n == 1 or a == b for n, a, b in zip(shape, strides, wanted, strict=True))
