"""A picture with a mask."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Mistake, Wrong

cases = [Case(151, 101), Case(4, 4), Case(5, 3), Case(1, 1)]
time_limit = 90  # The first check also imports PyTorch.
hints = [
    "Go through the steps of `to_texels`. Which two are different here?",
    "`(picture + 1) / 2` runs from 0 to 1. `mask[None].float()` has the shape (1, H, W) and the "
    "same range, so `torch.cat` can join the two as four channels.",
    "Then clamp, multiply by 255, round, and convert to `torch.uint8`. End with "
    "`.permute(1, 2, 0).flip(0).contiguous()`.",
]


def inputs(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Some colours lie outside -1..1, and none lies near the middle between two steps."""
    steps = 2.0 * case.image(channels=3) - np.where(case.image(channels=3, seed=1) % 2, 59.7, 60.3)
    return (steps / 127.5 - 1).transpose(2, 0, 1).astype("f4"), case.image(seed=2)[..., 0] > 130


def expected(
    case: Case, black: int = -1, clamp: bool = True, half: float = 0.5, alpha: Any = None
) -> np.ndarray:
    picture, mask = inputs(case)
    steps = (picture - black) / (1 - black) * 255
    colours = np.floor((steps.clip(0, 255) if clamp else steps) + half).astype(int)
    return np.dstack([*colours, alpha(mask) if alpha else 255 * mask]).astype(np.uint8)[::-1]


def run(masked_texels: Any, case: Case, harness: Harness) -> np.ndarray:
    import torch

    picture, mask = (torch.from_dlpack(harness.input(each)) for each in inputs(case))
    result = masked_texels(picture, mask)
    if not isinstance(result, torch.Tensor) or result.device != picture.device:
        raise Wrong("no_result", "Return a PyTorch tensor, on the same device as `picture`.")
    if result.shape != (shape := (case.height, case.width, 4)):
        raise Wrong("not_hwc", f"The result has shape {tuple(result.shape)}, and must be {shape}.")
    if result.dtype != torch.uint8:
        raise Wrong("not_bytes", f"The result has dtype {result.dtype}. It must be `torch.uint8`.")
    if not result.is_contiguous():
        raise Wrong("not_contiguous", "The bytes lie in another order. End with `.contiguous()`.")
    return result.cpu().numpy()


MASK = "The colours are right, but the alpha is upside down. Flip `mask` as well."
ALPHA = "`True` became an alpha of 1, which is nearly transparent. It must be 255."
CLAMP = "Values outside the range did not fit in a byte. Clamp before you convert."
ROUND = "The conversion to `uint8` cuts off the fraction. Call `.round()` before it."
RANGE = "All negative values became black. Move the range from -1..1 to 0..1 first."
AXIS = "The channels are reversed, not the rows. Before `permute`, axis 0 is the channels."
mistakes = [
    Mistake("wrong_axis_flipped", AXIS, lambda case: expected(case)[::-1, :, ::-1]),
    Mistake("mask_not_flipped", MASK, lambda case: expected(case, alpha=lambda m: 255 * m[::-1])),
    Mistake("alpha_is_one", ALPHA, lambda case: expected(case, alpha=lambda mask: mask)),
    Mistake("not_clamped", CLAMP, lambda case: expected(case, clamp=False)),
    Mistake("not_rounded", ROUND, lambda case: expected(case, half=0)),
    Mistake("range_not_shifted", RANGE, lambda case: expected(case, black=0)),
]
