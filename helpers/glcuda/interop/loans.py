"""Makes the arrays and tensors over a mapped buffer fail when they are used after its unmap.

A GPU reports nothing for such a use. No library keeps a list of its views of some memory, so they
are looked for among the youngest of Python's objects.
"""

import gc
import sys
import weakref
from contextlib import suppress
from functools import cache
from typing import Any

import numpy as np

from glcuda.errors import InteropError
from glcuda.seam import cp
from glcuda.topics import Topic

_STILL_TRUE = {"__class__", "dtype", "itemsize", "nbytes", "ndim", "shape", "size"}
_DLPACK_CPU = 1
_ended: set[type] = set()


def used_after_unmap(what: str, noun: str, more: str = "") -> InteropError:
    return InteropError(
        f"This {what} was used after its {noun} was unmapped.",
        rule="Unmapping gives the memory back to OpenGL, and ends what the map gave out.",
        fix=f"Get the {what} and use it inside the same `with ... map()` block.{more}",
        topic=Topic.MAPPING,
    )


class Loan:
    """CuPy keeps this object for as long as any array uses the memory."""

    def __init__(self, pointer: int, nbytes: int, keeps: object) -> None:
        self._pointer, self._nbytes, self._keeps = pointer, nbytes, keeps

    def array(self, shape: tuple[int, ...], dtype: Any, offset: int = 0) -> Any:
        memory = cp.cuda.UnownedMemory(self._pointer, self._nbytes, self)
        return cp.ndarray(shape, dtype, cp.cuda.MemoryPointer(memory, offset))

    def holds(self, address: int) -> bool:
        return 0 <= address - self._pointer < self._nbytes

    def exported_addresses(self) -> range:
        """Where another library sees the memory. The simulator exports it as the CPU's."""
        whole, start = self.array((self._nbytes,), np.uint8), self._pointer
        if whole.__dlpack_device__()[0] == _DLPACK_CPU:
            start = np.from_dlpack(whole).ctypes.data
        return range(start, start + self._nbytes)


def end(references: list[weakref.ref[Loan]]) -> None:
    loans = [loan for reference in references if (loan := reference())]
    if not loans:
        return
    tensor = getattr(sys.modules.get("torch"), "Tensor", ())
    arrays = cp.ndarray, tensor, getattr(sys.modules.get("jax"), "Array", ())
    objects = _made_since(loans[0])
    kinds = {kind for kind in set(map(type, objects)) - _ended if issubclass(kind, arrays)}
    exported: list[range] = []
    for each in [each for each in objects if type(each) in kinds]:
        if isinstance(each, cp.ndarray):
            if any(loan.holds(each.data.ptr) for loan in loans):
                _end_array(each)
            continue
        exported = exported or [loan.exported_addresses() for loan in loans]
        with suppress(AttributeError, RuntimeError, ValueError):  # some kinds have no address
            (_end_tensor if isinstance(each, tensor) else _end_jax_array)(each, exported)


def _made_since(oldest: object) -> list[Any]:
    objects: list[Any] = []
    for generation in range(3):
        objects += gc.get_objects(generation)
        if id(oldest) in map(id, reversed(objects)):
            break
    return objects


def _end_array(array: Any) -> None:
    if hasattr(array, "_strides"):
        # A launch calls no Python method of its arguments, but asserts one stride for each axis.
        array._strides = [*array.strides, 0]
    array.__class__ = _ended_kind(array.__class__)


def _end_tensor(tensor: Any, exported: list[range]) -> None:
    address = tensor.data_ptr()
    if any(address in addresses for addresses in exported):
        if not tensor.is_inference():  # backward() then refuses to use it
            sys.modules["torch"].autograd.graph.increment_version(tensor)
        tensor.__class__ = _ended_kind(tensor.__class__)


def _end_jax_array(array: Any, exported: list[range]) -> None:
    # JAX may not have launched its work yet, so this waits for the results too.
    address = array.block_until_ready().unsafe_buffer_pointer()
    if any(address in addresses for addresses in exported):
        array.delete()


@cache
def _ended_kind(kind: type) -> type:
    def get_attribute(array: Any, name: str) -> Any:
        if name in _STILL_TRUE or name == "_host":  # The simulator keeps the shape there.
            return object.__getattribute__(array, name)
        raise used_after_unmap("array", "buffer", " To keep its values, take a .copy() there.")

    def torch_function(cls: type, function: Any, types: Any, args: Any = (), kw: Any = None) -> Any:
        if getattr(getattr(function, "__self__", function), "__name__", "") in _STILL_TRUE:
            with sys.modules["torch"]._C.DisableTorchFunctionSubclass():
                return function(*args, **(kw or {}))
        raise used_after_unmap("tensor", "buffer", " To keep its values, take a .clone() there.")

    members: dict[str, Any] = {"__slots__": ()}
    if issubclass(kind, cp.ndarray):
        members["__getattribute__"] = get_attribute
    else:
        members["__torch_function__"] = classmethod(torch_function)
    _ended.add(ended := type(f"Ended{kind.__name__.title()}", (kind,), members))
    return ended
