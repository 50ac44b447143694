"""The one place where the back ends differ: `cp` and `cudart` are real, or the simulator's."""

import sys
from importlib import import_module
from typing import Any

from glcuda import backend
from glcuda.successors import successor

_MODULES = {
    "gpu": ("cupy", "cuda.bindings.runtime", "cuda.bindings.driver"),
    "cpu": ("glcuda.sim.cupy", "glcuda.sim.cudart", "glcuda.sim.driver"),
}[backend.choice().name]

cp: Any = import_module(_MODULES[0])
cudart: Any = import_module(_MODULES[1])
cu: Any = import_module(_MODULES[2])

# A notebook gets the announcement with its context instead, where a lesson shows it as a banner.
if "ipykernel" not in sys.modules:
    backend.announce()


def function_of(kernel: Any) -> Any:
    """A RawKernel as `cu.cuLaunchKernel` takes it. The caller keeps the kernel alive."""
    return cu.CUfunction(kernel.kernel.ptr) if backend.choice().name == "gpu" else kernel


def take_real_names() -> None:
    """Make the real modules' names give this back end's modules. On a GPU, they already do."""
    for name, module in list(sys.modules.items()):
        real = "cupy" + name.removeprefix(cp.__name__)
        if f"{name}.".startswith(f"{cp.__name__}.") and not successor(real):
            sys.modules[real] = module
    if backend.choice().name == "cpu":
        stand_in = sys.modules["nvidia.nvcomp"] = import_module("glcuda.sim.nvcomp")
        vars(import_module("nvidia"))["nvcomp"] = stand_in
    sys.modules["cuda.bindings.runtime"] = cudart
    vars(import_module("cuda.bindings"))["runtime"] = cudart
