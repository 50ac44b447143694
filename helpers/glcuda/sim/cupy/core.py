"""The device array: a NumPy view of simulated device memory, behind CuPy's rules."""

import math
import operator
from collections.abc import Iterator
from dataclasses import dataclass
from types import SimpleNamespace
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from glcuda.errors import InteropError
from glcuda.sim import streams, undefined
from glcuda.sim.cupy import casting
from glcuda.sim.cupy.cuda import Device, MemoryPointer, alloc, get_current_stream
from glcuda.sim.cupy.cuda.memory import BaseMemory, PooledMemory
from glcuda.sim.cupy.cuda.runtime import require_own_process
from glcuda.sim.cupy.cuda.stream import note_writes, resolve
from glcuda.sim.memory import Allocation
from glcuda.sim.unsimulated import missing_attribute
from glcuda.topics import Topic


@dataclass(frozen=True)
class Flags:
    c_contiguous: bool
    f_contiguous: bool
    owndata: bool

    def __getitem__(self, name: str) -> bool:
        return vars(self)[name.lower()]

    def __repr__(self) -> str:
        return "\n".join(f"  {name.upper()} : {value}" for name, value in vars(self).items())


class ndarray:
    """Stands in for `cupy.ndarray`. `operations` adds the operators and NumPy's methods."""

    __slots__ = ("_host", "_memory", "_allocation", "base", "__weakref__")
    _host: np.ndarray
    _memory: BaseMemory
    _allocation: Allocation
    base: "ndarray | None"
    device = Device()

    def __init__(
        self,
        shape: Any,
        dtype: DTypeLike = float,
        memptr: MemoryPointer | None = None,
        strides: tuple[int, ...] | None = None,
        order: Any = "C",
    ) -> None:
        shape = tuple(map(operator.index, shape if np.iterable(shape) else [shape]))
        dtype = casting.supported(dtype)
        if any(length < 0 for length in shape):
            raise ValueError("Negative dimensions are not allowed")
        size = math.prod(shape) * dtype.itemsize
        if memptr is None:
            memptr = alloc(size)
        elif not isinstance(memptr, MemoryPointer):
            raise TypeError(f"Cannot convert {type(memptr).__name__} to MemoryPointer")
        allocation = memptr.mem._allocation
        if allocation is None:
            raise InteropError(
                f"The array's pointer, {memptr.ptr:#x}, is not in device memory.",
                rule="A CuPy array wraps linear device memory: not host memory, not a CUDA array.",
                fix="Take the pointer from a mapped buffer, cudaMalloc or another CuPy array.",
                topic=Topic.TEXTURE_MEMORY,
            )
        undefined.require_usable(allocation, "A new CuPy array")
        offset = memptr.ptr - allocation.ptr if size else 0
        try:
            self._host = np.ndarray(shape, dtype, allocation.host, offset, strides, order)
        except (TypeError, ValueError) as error:
            raise InteropError(
                f"An array of shape {shape} and type {dtype} ({size} bytes) does not fit at byte "
                f"{offset} of {allocation.label}, which has {allocation.size} bytes.",
                rule="CuPy does not check the size of memory that it wraps; a GPU would overrun.",
                fix="Make the shape and type match the size that came with the pointer.",
                topic=Topic.MAPPING,
            ) from error
        self._memory, self._allocation, self.base = memptr.mem, allocation, None

    shape = property(lambda self: self._host.shape)
    strides = property(lambda self: self._host.strides)
    dtype = property(lambda self: self._host.dtype)
    ndim = property(lambda self: self._host.ndim)
    size = property(lambda self: self._host.size)
    itemsize = property(lambda self: self._host.itemsize)
    nbytes = property(lambda self: self._host.nbytes)

    @property
    def flags(self) -> Flags:
        flags = self._host.flags
        return Flags(flags.c_contiguous, flags.f_contiguous, self.base is None)

    @property
    def data(self) -> MemoryPointer:
        if not self._memory.ptr:
            return MemoryPointer(self._memory, 0)
        ptr = self._allocation.ptr + self._offset_of(self._host)
        return MemoryPointer(self._memory, ptr - self._memory.ptr)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        return {
            "shape": self.shape,
            "typestr": self.dtype.str,
            "descr": self.dtype.descr,
            "stream": get_current_stream().ptr or 1,
            "version": 3,
            "strides": None if self.flags.c_contiguous else self.strides,
            "data": (self.data.ptr if self.size else 0, False),
        }

    def get(
        self, stream: Any = None, order: Any = "C", out: Any = None, blocking: bool = True
    ) -> np.ndarray:
        values = self._read()
        if blocking:
            streams.synchronize(resolve(stream))
        if out is None:
            return values.copy(order)
        if not isinstance(out, np.ndarray):
            raise TypeError("Only numpy.ndarray can be obtained from cupy.ndarray")
        if out.dtype != self.dtype:
            raise TypeError(f"{out.dtype} array cannot be obtained from {self.dtype} array")
        if out.shape != self.shape:
            raise ValueError(
                f"Shape mismatch. Expected shape: {self.shape}, actual shape: {out.shape}"
            )
        if not out.flags.forc:
            raise RuntimeError("`out` cannot be specified when copying to non-contiguous ndarray")
        out[...] = values
        return out

    def set(self, arr: np.ndarray, stream: Any = None) -> None:
        if not isinstance(arr, np.ndarray):
            raise TypeError("Only numpy.ndarray can be set to cupy.ndarray")
        if arr.dtype != self.dtype:
            raise TypeError(f"{arr.dtype} array cannot be set to {self.dtype} array")
        if arr.shape != self.shape:
            raise ValueError(f"Shape mismatch. Old shape: {self.shape}, new shape: {arr.shape}")
        if not self._host.flags.forc:
            raise RuntimeError("Cannot set to non-contiguous array")
        self._write(stream)[...] = arr

    def astype(self, dtype: DTypeLike, order: Any = "K", copy: bool = True) -> "ndarray":
        values = self._read()
        result = casting.cast(values, casting.supported(dtype))
        result = np.asarray(result, order=order)
        if result is values and not copy:
            return self
        return upload(result, order)

    def copy(self, order: Any = "C") -> "ndarray":
        return upload(self._read(), order)

    def fill(self, value: Any) -> None:
        if np.ndim(value) and not isinstance(value, ndarray):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        self[...] = value

    def sort(self, axis: int = -1) -> None:
        self._write().sort(axis)

    def item(self) -> Any:
        return self.get().item()

    def tolist(self) -> Any:
        return self.get().tolist()

    def tobytes(self, order: Any = "C") -> bytes:
        return self.get().tobytes(order)

    def __getitem__(self, key: Any) -> "ndarray":
        result = self._host[_index(key)]
        if self._holds(result):
            return self._view(result)
        self._read()
        return upload(result)

    def __setitem__(self, key: Any, value: Any) -> None:
        key = _index(key)
        if isinstance(value, ndarray):
            value = casting.cast(value._read(), self.dtype)
        elif np.ndim(value) and not any(isinstance(part, list | np.ndarray) for part in key):
            raise ValueError("non-scalar numpy.ndarray cannot be used for fill")
        self._write()[key] = value

    def __len__(self) -> int:
        return len(self._host)

    def __iter__(self) -> Iterator["ndarray"]:
        if not self.ndim:
            raise TypeError("iteration over a 0-d array")
        return (self[index] for index in range(len(self)))

    def __bool__(self) -> bool:
        return bool(self.get())

    def __int__(self) -> int:
        return int(self._scalar())

    def __float__(self) -> float:
        return float(self._scalar())

    def __complex__(self) -> complex:
        return complex(self._scalar())

    def __repr__(self) -> str:
        return repr(self.get())

    def __str__(self) -> str:
        return str(self.get())

    def __format__(self, spec: str) -> str:
        return format(self.get(), spec)

    def __reduce__(self) -> tuple[Any, ...]:
        return upload, (self.get(order="A"), "A")

    def __array__(self, dtype: Any = None, copy: Any = None) -> NoReturn:
        raise TypeError(
            "Implicit conversion to a NumPy array is not allowed. "
            "Please use `.get()` to construct a NumPy array explicitly."
        )

    def __dlpack__(self, *, stream: int | None = None, **options: Any) -> Any:
        """Give the memory to another library as the CPU's. That library may write to it."""
        owner = SimpleNamespace(__array_interface__=self._write().__array_interface__, array=self)
        return np.asarray(owner).__dlpack__(**options)

    def __dlpack_device__(self) -> tuple[int, int]:
        return self._host.__dlpack_device__()

    __getattr__ = missing_attribute("cp.ndarray", lambda name: hasattr(np.ndarray, name))

    def _scalar(self) -> Any:
        if self.ndim:
            raise TypeError("only 0-dimensional arrays can be converted to Python scalars")
        return self.item()

    def _read(self) -> np.ndarray:
        require_own_process()
        undefined.require_usable(self._allocation, "A CuPy operation")
        return self._host

    def _write(self, stream: Any = None) -> np.ndarray:
        values = self._read()
        note_writes([self._allocation], stream)
        return values

    def _offset_of(self, values: np.ndarray) -> int:
        return values.ctypes.data - self._allocation.host.ctypes.data

    def _holds(self, values: np.ndarray) -> bool:
        return 0 <= self._offset_of(values) <= self._allocation.size

    def _view(self, values: np.ndarray) -> "ndarray":
        return _assemble(values, self._memory, self._allocation, self.base, self)


def _assemble(
    values: np.ndarray, memory: BaseMemory, allocation: Allocation, *bases: ndarray | None
) -> ndarray:
    array = object.__new__(ndarray)
    array._host, array._memory, array._allocation = values, memory, allocation
    array.base = next((base for base in bases if base is not None), None)
    return array


def upload(values: Any, order: Any = "C") -> ndarray:
    """Return a device copy of host values, laid out as NumPy's `order` says."""
    values = np.asarray(values)
    dtype = casting.supported(values.dtype.newbyteorder("="))
    memory = PooledMemory(values.nbytes)
    strides = np.empty_like(values, order=order).strides
    copy = np.ndarray(values.shape, dtype, memory._allocation.host, 0, strides)
    copy[...] = values
    return _assemble(copy, memory, memory._allocation)


def _index(key: Any) -> tuple[Any, ...]:
    parts = key if isinstance(key, tuple) else (key,)
    parts = tuple(part._read() if isinstance(part, ndarray) else part for part in parts)
    # With an ellipsis NumPy gives a 0-d view where it would give a scalar.
    return parts if any(part is ... for part in parts) else (*parts, ...)
