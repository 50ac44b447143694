"""Lesson 11: the two planes of an NV12 frame in NumPy, by BT.709 with limited range."""

import numpy as np

_TO_RGB = np.array([[1, 0, 1.5748], [1, -0.1873, -0.4681], [1, 1.8556, 0]])
_ZERO, _SPAN = np.array([16, 128, 128]), np.array([219, 224, 224])


def to_planes(picture: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From RGB(A) bytes of an even size, make luma (H, W) and chroma (H / 2, W / 2, 2) as bytes."""
    height, width = picture.shape[:2]
    yuv = picture[..., :3] / 255 @ np.linalg.inv(_TO_RGB).T * _SPAN + _ZERO
    chroma = yuv[..., 1:].reshape(height // 2, 2, width // 2, 2, 2).mean(axis=(1, 3))
    return yuv[..., 0].round().astype(np.uint8), chroma.round().astype(np.uint8)


def to_rgb(luma: np.ndarray, chroma: np.ndarray) -> np.ndarray:
    """Decode to floats from 0 to 1, of shape (H, W, 3). A pixel takes the nearest chroma pair."""
    yuv = np.dstack([luma, chroma.repeat(2, axis=0).repeat(2, axis=1)])
    return ((yuv - _ZERO) / _SPAN @ _TO_RGB.T).clip(0, 1)
