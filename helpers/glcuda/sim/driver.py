"""Stands in for the few calls of `cuda.bindings.driver` that order all streams at once."""

from cuda.bindings.driver import CUDA_VERSION, CUevent_flags, CUresult

from glcuda.sim import streams

_DONE = CUresult.CUDA_SUCCESS


def cuDriverGetVersion() -> tuple[CUresult, int]:
    return _DONE, CUDA_VERSION


def cuCtxGetCurrent() -> tuple[CUresult, int]:
    return _DONE, 1


def cuEventCreate(flags: CUevent_flags) -> tuple[CUresult, streams.Event]:
    return _DONE, streams.create_event(timed=False)


def cuCtxRecordEvent(context: int, event: streams.Event) -> tuple[CUresult]:
    streams.record_all(event)
    return (_DONE,)


def cuCtxWaitEvent(context: int, event: streams.Event) -> tuple[CUresult]:
    streams.all_wait(event)
    return (_DONE,)
