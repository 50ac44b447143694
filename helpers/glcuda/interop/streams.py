"""One rule orders glcuda's work with everybody else's: a fence across all of the GPU's streams.

No library can be asked which streams use an array, and a launch can name any stream.
"""

from ctypes import c_void_p, pointer
from functools import cache, partial
from typing import Any

from glcuda.interop import prepared
from glcuda.interop.status import check
from glcuda.seam import cp, cu, cudart

_FIRST_DRIVER_WITH_CONTEXT_EVENTS = 12050


@cache
def fence_calls(device: int) -> prepared.Calls:
    """After these calls, new work on any stream waits for all earlier work on any stream.

    `device` is the current one. The host waits only if the driver is older than CUDA 12.5.
    """
    check(cudart.cudaDeviceSynchronize())  # This makes CUDA's context current on this thread.
    if check(cudart.cudaDriverGetVersion()) < _FIRST_DRIVER_WITH_CONTEXT_EVENTS:
        return [cu.cuCtxSynchronize]
    context = c_void_p()
    prepared.run([partial(cu.cuCtxGetCurrent, pointer(context))])
    event = c_void_p(int(check(cudart.cudaEventCreateWithFlags(cudart.cudaEventDisableTiming))))
    return [partial(each, context, event) for each in (cu.cuCtxRecordEvent, cu.cuCtxWaitEvent)]


@cache
def private_stream(device: int) -> Any:
    """A stream on which no other code runs or allocates. `device` is the current one."""
    return cp.cuda.Stream(non_blocking=True)
