"""The linear filter in NumPy, as the exercises' reference."""

from typing import Any

import numpy as np

# Two weights and their product are each rounded to 256ths, for values in 0..1.
FILTER_ERROR = 4 / 512


def blend(image: np.ndarray, u: np.ndarray, v: np.ndarray, outside: Any = "clip") -> np.ndarray:
    """Sample at every normalised column `u` of every row `v`; `outside` is np.take's mode."""
    for axis, coordinate in enumerate((v, u)):
        first, weight = np.divmod(coordinate * image.shape[axis] - 0.5, 1)
        low, high = (image.take(first.astype(int) + step, axis, mode=outside) for step in (0, 1))
        image = low + weight.reshape(-1, *[1] * (2 - axis)) * (high - low)
    return image
