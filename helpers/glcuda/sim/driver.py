"""Stands in for the few functions of the driver's C library that glcuda calls through ctypes."""

from typing import Any

from cuda.bindings.runtime import cudaResourceDesc

from glcuda.sim import streams
from glcuda.sim.cudart.calls import FUNCTIONS
from glcuda.sim.cupy.cuda.stream import ExternalStream


def _deliver(out: Any, name: str, *arguments: Any) -> int:
    """Call the runtime's function, and write its result where the pointer `out` points."""
    status, result = FUNCTIONS[name](*arguments)
    out[0] = int(result or 0)
    return status


def cuCtxGetCurrent(out: Any) -> int:
    out[0] = 1
    return 0


def cuCtxSynchronize() -> int:
    return FUNCTIONS["cudaDeviceSynchronize"]()[0]


def cuCtxRecordEvent(context: Any, event: Any) -> int:
    streams.record_all(streams.events[event.value])
    return 0


def cuCtxWaitEvent(context: Any, event: Any) -> int:
    streams.all_wait(streams.events[event.value])
    return 0


def cuGraphicsSubResourceGetMappedArray(out: Any, resource: Any, *place: int) -> int:
    return _deliver(out, "cudaGraphicsSubResourceGetMappedArray", resource.value, *place)


def cuGraphicsResourceGetMappedMipmappedArray(out: Any, resource: Any) -> int:
    return _deliver(out, "cudaGraphicsResourceGetMappedMipmappedArray", resource.value)


def cuMipmappedArrayGetLevel(out: Any, levels: Any, level: int) -> int:
    return _deliver(out, "cudaGetMipmappedArrayLevel", levels.value, level)


def cuSurfObjectCreate(out: Any, described: Any) -> int:
    resource = cudaResourceDesc()
    resource.res.array.array = described[0].array
    return _deliver(out, "cudaCreateSurfaceObject", resource)


def cuSurfObjectDestroy(surface: Any) -> int:
    return FUNCTIONS["cudaDestroySurfaceObject"](surface.value)[0]


def cuLaunchKernel(kernel: Any, *arguments: Any) -> int:
    """Only for a RawKernel whose parameters are all 64-bit integers or pointers."""
    shared, stream, table, _ = arguments[6:]
    values, queue = [each[0] for each in table], ExternalStream(stream.value or 0)
    kernel(arguments[:3], arguments[3:6], values, shared_mem=shared, stream=queue)
    return 0
