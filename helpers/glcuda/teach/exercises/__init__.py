"""Exercises whose checks name the mistake. See docs/writing-exercises.md."""

import lazy_loader

# The names load on first use, so that `files` and `passes` can be used without CUDA or OpenGL.
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
