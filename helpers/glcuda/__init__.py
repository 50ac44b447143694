"""CUDA-OpenGL interop for Python, on an NVIDIA GPU or on a simulator. See docs/api.md."""

import lazy_loader

import glcuda.gl  # noqa: F401 (tells libEGL where its drivers are, before anything loads it)

# The names in __init__.pyi load on first use: `glcuda doctor` must start where CUDA or OpenGL is
# broken, and a program that only shares textures should not wait for matplotlib.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
