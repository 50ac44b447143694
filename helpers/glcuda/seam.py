"""The one place where the back ends differ: `cp` and `cudart` are real, or the simulator's."""

import ctypes
import sys
from importlib import import_module
from typing import Any

from glcuda import backend, driver
from glcuda.successors import successor

_ON_GPU = backend.choice().name == "gpu"

cp: Any = import_module("cupy" if _ON_GPU else "glcuda.sim.cupy")
cudart: Any = import_module("cuda.bindings.runtime" if _ON_GPU else "glcuda.sim.cudart")
#: The driver's C functions. They take ctypes arguments, and return a status.
cu: Any = ctypes.CDLL(driver.LIBRARY) if _ON_GPU else import_module("glcuda.sim.driver")

# A notebook gets the announcement with its context instead, where a lesson shows it as a banner.
if "ipykernel" not in sys.modules:
    backend.announce()


def function_of(kernel: Any) -> Any:
    """A RawKernel as `cu.cuLaunchKernel` takes it. The caller keeps the kernel alive."""
    return ctypes.c_void_p(kernel.kernel.ptr) if _ON_GPU else kernel


def take_real_names() -> None:
    """Make the real modules' names give this back end's modules. On a GPU, they already do."""
    for name, module in list(sys.modules.items()):
        real = "cupy" + name.removeprefix(cp.__name__)
        if f"{name}.".startswith(f"{cp.__name__}.") and not successor(real):
            sys.modules[real] = module
    if not _ON_GPU:
        stand_in = sys.modules["nvidia.nvcomp"] = import_module("glcuda.sim.nvcomp")
        vars(import_module("nvidia"))["nvcomp"] = stand_in
    sys.modules["cuda.bindings.runtime"] = cudart
    vars(import_module("cuda.bindings"))["runtime"] = cudart
