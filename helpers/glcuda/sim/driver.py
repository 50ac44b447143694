"""Stands in for the few calls of `cuda.bindings.driver` that the library makes."""

import ctypes
from typing import Any

from cuda.bindings.driver import CUDA_VERSION, CUevent_flags, CUresult

from glcuda.sim import streams
from glcuda.sim.cupy.cuda.stream import ExternalStream

_DONE = CUresult.CUDA_SUCCESS


def cuDriverGetVersion() -> tuple[CUresult, int]:
    return _DONE, CUDA_VERSION


def cuCtxGetCurrent() -> tuple[CUresult, int]:
    return _DONE, 1


def cuEventCreate(flags: CUevent_flags) -> tuple[CUresult, streams.Event]:
    return _DONE, streams.create_event(timed=False)


def cuLaunchKernel(kernel: Any, *arguments: Any) -> tuple[CUresult]:
    """Only for a RawKernel whose parameters are all 64-bit integers or pointers."""
    shared, stream, table, _ = arguments[6:]
    pointers = (ctypes.c_uint64 * len(kernel._kernel().parameters)).from_address(table)
    values = [ctypes.c_int64.from_address(pointer).value for pointer in pointers]
    queue = ExternalStream(stream or 0)
    kernel(arguments[:3], arguments[3:6], values, shared_mem=shared, stream=queue)
    return (_DONE,)


def cuCtxRecordEvent(context: int, event: streams.Event) -> tuple[CUresult]:
    streams.record_all(event)
    return (_DONE,)


def cuCtxWaitEvent(context: int, event: streams.Event) -> tuple[CUresult]:
    streams.all_wait(event)
    return (_DONE,)
