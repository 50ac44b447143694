"""What the NVIDIA driver offers, and which version of CUDA suits it.

The launcher reads this file before anything is installed, so it imports only Python's own library.
"""

import ctypes
import sys
from typing import NamedTuple

LIBRARY = "nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1"
# Values of CUdevice_attribute.
_TCC_DRIVER, _CAPABILITY_MAJOR, _CAPABILITY_MINOR = 35, 75, 76


class Gpu(NamedTuple):
    name: str
    capability: tuple[int, int]
    #: The newest CUDA that the driver runs.
    driver_cuda: tuple[int, int]
    #: Whether Windows runs it with the TCC driver, which has no graphics.
    tcc: bool = False

    @property
    def cuda_versions(self) -> list[int]:
        """The major versions that work with this card and driver, the best one first."""
        # CUDA 13 cannot compile for Maxwell, Pascal and Volta, whatever the driver.
        oldest_card = {13: (7, 5), 12: (5, 0)}
        return [
            major
            for major, oldest in oldest_card.items()
            if self.capability >= oldest and self.driver_cuda[0] >= major
        ]


def first_gpu() -> "Gpu | str":
    """Describe CUDA's device 0, or say why there is none."""
    try:
        cuda = ctypes.CDLL(LIBRARY)
    except OSError:
        return "no NVIDIA driver is installed"
    name = ctypes.create_string_buffer(256)
    if status := cuda.cuInit(0) or cuda.cuDeviceGetName(name, len(name), 0):
        error = ctypes.c_char_p()
        cuda.cuGetErrorName(status, ctypes.byref(error))
        return f"the NVIDIA driver reports {error.value.decode() if error.value else status}"

    def attribute(which: int) -> int:
        value = ctypes.c_int()
        cuda.cuDeviceGetAttribute(ctypes.byref(value), which, 0)
        return value.value

    version = ctypes.c_int()
    cuda.cuDriverGetVersion(ctypes.byref(version))
    return Gpu(
        name.value.decode(),
        (attribute(_CAPABILITY_MAJOR), attribute(_CAPABILITY_MINOR)),
        (version.value // 1000, version.value % 1000 // 10),
        bool(attribute(_TCC_DRIVER)),
    )


def extra(name: str, cuda_version: int) -> str:
    """The name of glcuda's extra "gpu" or "nvcomp" for a version of CUDA."""
    return name if cuda_version == 13 else f"{name}-cuda{cuda_version}"
