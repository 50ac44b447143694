"""The pictures in the exercises' layers and faces."""

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case

ARRAY = GL.GL_TEXTURE_2D_ARRAY
LEVEL_CASES = [Case(150, 101, layers=3, level=1), Case(21, 13, layers=8, level=2)]


def stack(case: Case, dtype: str = "uint8") -> np.ndarray:
    """Another picture for each layer, at the size of the case's mip level if it has one."""
    size = Case(*(side >> getattr(case, "level", 0) for side in (case.width, case.height)))
    return np.stack([size.image(dtype, seed=layer) for layer in range(case.layers)])
