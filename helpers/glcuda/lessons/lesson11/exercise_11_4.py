"""From a video frame to a tensor."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson11 import video
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake, Wrong
from glcuda.teach.exercises.origins import weights

kernel = "nv12_to_chw"
cases = [Case(150, 102), Case(64, 48), Case(6, 4), Case(2, 2)]
tolerance = 0.002
layer = "plane"
hints = [
    "The guard, the two fetches and the formulas are those of `nv12_to_rgba`. Only the output "
    "differs.",
    "Channel `c` of pixel (x, y) is `out[(c * height + y) * width + x]`. Do not flip y.",
    "Store `__saturatef(r)` in channel 0, and likewise `g` in 1 and `b` in 2. Do not multiply "
    "by 255.",
]


def planes(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """The luma has extra contrast, so that some colours need the clamp."""
    luma, chroma = video.to_planes(case.image())
    return (2.0 * luma - 100).clip(16, 235).astype(np.uint8), chroma


def expected(case: Case, pair_step: int = 1, halved: bool = True) -> np.ndarray:
    luma, chroma = planes(case)
    if not halved:  # Each pixel takes the pair at its own place, or else the one at the edge.
        luma = luma.repeat(2, axis=0).repeat(2, axis=1)
        chroma = np.pad(chroma, [(0, case.height // 2), (0, case.width // 2), (0, 0)], "edge")
    rgb = video.to_rgb(luma, chroma[..., ::pair_step]).transpose(2, 0, 1).astype(np.float32)
    return rgb if halved else rgb[:, ::2, ::2]


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    luma, chroma = (harness.texture(each, filter="nearest") for each in planes(case))
    out = harness.output((3, case.height, case.width), "float32")
    harness.launch(kernel, (case.width, case.height), luma, chroma, out, case.width, case.height)
    unwritten = np.isnan(out.get())
    if unwritten[2].all() and not unwritten[0].any():
        advice = "Store all three channels. Channel `c` starts at `out[c * height * width]`."
        raise Wrong("planes_missing", f"The first plane is written, but not the last. {advice}")
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    (luma, chroma), wanted = planes(case), expected(case)
    if np.allclose(got.clip(0, 1), wanted, atol=tolerance):
        return "not_clamped", "Some values lie outside 0 to 1. Clamp with `__saturatef`."
    if np.allclose(got.ravel(), wanted.transpose(1, 2, 0).ravel(), atol=tolerance):
        return "written_as_hwc", "A pixel's values lie together. In CHW, each channel is a plane."
    if ((got == 0) | (got == 1)).mean() > 0.95:
        advice = "A fetch gives 0 to 1, the formulas take 0 to 255, and the output is 0 to 1."
        return "wrong_range", f"Nearly all values are clamped to 0 or 1. {advice}"
    terms = [luma / 255, *(chroma / 255).repeat(2, 0).repeat(2, 1).transpose(2, 0, 1), luma * 0 + 1]
    for name, mine, right in zip(("Red", "Green", "Blue"), got, wanted, strict=True):
        # Compare the formulas where nothing is clamped.
        a, b = (weights(v[v % 1 > 0], [t[v % 1 > 0] for t in terms]) for v in (mine, right))
        if a is None or b is None or np.allclose(a, b, atol=0.003):
            continue
        is_scaled = np.allclose(a * b[0], b * a[0], atol=0.01 * abs(a[0]))
        if is_scaled or any(np.allclose(mine, other, atol=tolerance) for other in wanted):
            return None  # The general diagnosis explains a factor, and exchanged planes.
        formula = "{:g} Y {:+g} U {:+g} V {:+g}".format
        return "wrong_formula", (
            f"{name} is computed as {formula(*a)}, from fetched values in 0..1. It must be "
            f"{formula(*b)}. Check the factor 255, the offsets and the divisors."
        )
    return None


FLIPPED = "The picture is upside down. The frame and `out` both have the top row first."
SWAPPED = "U and V are exchanged. U is the pair's `.x`, and V is its `.y`."
NOT_HALVED = "`chroma` is half as wide and half as high, so halve both coordinates."
mistakes = [
    Mistake("rows_flipped", FLIPPED, lambda case: expected(case)[:, ::-1]),
    Mistake("chroma_swapped", SWAPPED, lambda case: expected(case, pair_step=-1)),
    Mistake("chroma_not_halved", NOT_HALVED, lambda case: expected(case, halved=False)),
]
