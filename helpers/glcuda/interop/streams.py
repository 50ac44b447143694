"""One rule orders glcuda's work with everybody else's: a fence across all of the GPU's streams.

No library can be asked which streams use an array, and a launch can name any stream.
"""

from collections.abc import Callable
from functools import cache
from typing import Any

from glcuda.interop.status import check
from glcuda.seam import cp, cu, cudart

_FIRST_DRIVER_WITH_CONTEXT_EVENTS = 12050


@cache
def fence_for(device: int) -> Callable[[], None]:
    """After a call of the result, new work on any stream waits for all earlier work on any stream.

    `device` is the current one. The host waits only if the driver is older than CUDA 12.5.
    """

    def on_the_host() -> None:
        check(cudart.cudaDeviceSynchronize())

    on_the_host()  # This also makes CUDA's context current on this thread.
    if cu.cuDriverGetVersion()[1] < _FIRST_DRIVER_WITH_CONTEXT_EVENTS:
        return on_the_host
    context = cu.cuCtxGetCurrent()[1]
    event = cu.cuEventCreate(cu.CUevent_flags.CU_EVENT_DISABLE_TIMING)[1]
    record, wait = cu.cuCtxRecordEvent, cu.cuCtxWaitEvent

    def on_the_device() -> None:
        if record(context, event)[0] or wait(context, event)[0]:
            on_the_host()  # It fails for the same reason, and `check` explains that.

    return on_the_device


@cache
def private_stream(device: int) -> Any:
    """A stream on which no other code runs or allocates. `device` is the current one."""
    return cp.cuda.Stream(non_blocking=True)
