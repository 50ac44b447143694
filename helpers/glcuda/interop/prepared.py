"""Calls of CUDA's driver that get their arguments once, and then run in every frame.

They pass their results on through memory, so a whole list runs with no Python between its calls.
"""

from collections.abc import Callable, Hashable, Sequence
from ctypes import POINTER, Structure, addressof, c_int, c_int64, c_void_p, pointer
from dataclasses import dataclass
from functools import partial
from operator import call
from typing import Any

from OpenGL import GL

from glcuda.gl.formats import Format
from glcuda.interop.status import check
from glcuda.seam import cu, cudart, function_of

#: Each call gives CUDA's status, which is 0 for success.
Calls = Sequence[Callable[[], int]]
#: A CUDA object, and the function that destroys it and gives the status.
Made = tuple[Any, Callable[[Any], int]]


def made_by_cudart(result: tuple[Any, ...], destroy: Callable[[Any], tuple[Any, ...]]) -> Made:
    return check(result), lambda made: destroy(made)[0]


def check_status(status: int) -> None:
    check((cudart.cudaError_t(status),))


def run(calls: Calls) -> None:
    if any(map(call, calls)):
        _run_again(calls)


def _run_again(calls: Calls) -> None:
    # This explains an earlier fault, or makes CUDA's context current on this thread.
    check(cudart.cudaDeviceSynchronize())
    for each in calls:
        check_status(each())


class _Resource(Structure):
    """CUDA_RESOURCE_DESC of cuda.h. Type 0 is an array."""

    _fields_ = ("type", c_int), ("array", c_void_p), ("reserved", c_int * 30), ("flags", c_int)


@dataclass(eq=False)  # As a key it is then quick, and stands for one registration.
class Image:
    resource: int
    target: int
    shapes: list[tuple[int, ...]]
    stored: Format
    device: int

    def make_surface(self, level: int, face: int, surface: c_int64) -> Calls:
        resource, described, levels = c_void_p(self.resource), _Resource(), c_void_p()
        array = pointer(c_void_p.from_buffer(described, _Resource.array.offset))
        create = partial(cu.cuSurfObjectCreate, pointer(surface), pointer(described))
        if self.target == GL.GL_TEXTURE_2D_ARRAY:
            return [
                partial(cu.cuGraphicsResourceGetMappedMipmappedArray, pointer(levels), resource),
                partial(cu.cuMipmappedArrayGetLevel, array, levels, level),
                create,
            ]
        find = partial(cu.cuGraphicsSubResourceGetMappedArray, array, resource, face, level)
        return [find, create]


class Transfer:
    """Between two fences, a launch for each face. One thread at a time may run it.

    The kernel's parameters have 64 bits each: a surface, an address, and the face's `arguments`.
    """

    def __init__(
        self,
        image: Image,
        level: int,
        fence: Calls,
        kernel: Any,
        shape: tuple[int, ...],
        arguments: Sequence[tuple[int, ...]],
    ) -> None:
        """`shape` is the grid's three sizes and the block's."""
        self._address, self._stream = c_int64(), c_void_p()
        self._surfaces: dict[Hashable, Made] = {}
        launch = partial(cu.cuLaunchKernel, function_of(kernel), *map(int, shape), 0, self._stream)
        making: list[Callable[[], int]] = []
        launches: list[Callable[[], int]] = []
        for face, numbers in enumerate(arguments):
            values = [surface := c_int64(), self._address, *map(c_int64, numbers)]
            table = (POINTER(c_int64) * len(values))(*map(pointer, values))
            making += image.make_surface(level, face, surface)
            launches.append(partial(launch, table, None))
            self._key = addressof(surface)
            self._surfaces[self._key] = surface, cu.cuSurfObjectDestroy
        self._again = [*fence, *launches, *fence]
        self._first = [*making, *self._again]

    def run(self, address: int, stream: int | None, objects: dict[Hashable, Made]) -> None:
        """`objects` are those of the present map. The first run in a map adds its surfaces."""
        self._address.value = address
        self._stream.value = stream
        calls = self._again if self._key in objects else self._first
        if any(map(call, calls)):
            _run_again(calls)
        objects |= self._surfaces
