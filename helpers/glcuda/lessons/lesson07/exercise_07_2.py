"""A filter for colour."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness

kernel = "colour_planes"
cases = [Case(150, 101), Case(64, 48), Case(5, 3), Case(1, 1)]
layer = "plane"
hints = [
    "Each thread reads two `uchar4` and writes one byte to each plane. It needs a guard.",
    "Channel `c` of pixel `i = y * width + x` goes to `planes[c * width * height + i]`.",
    "Let `left` be `pixels[i - 1]` if `x > 0`, and all zeros if not. Storing `here.x - left.x` in "
    "an `unsigned char` gives the result modulo 256.",
]


def expected(case: Case) -> np.ndarray:
    return np.diff(case.image(), axis=1, prepend=np.uint8(0)).transpose(2, 0, 1)[..., None]


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    size = case.width, case.height
    planes = harness.output((4, case.height, case.width, 1), "uint8")
    harness.launch(kernel, size, harness.input(case.image()), planes, *size)
    return planes


def explain(case: Case, got: np.ndarray) -> Explanation:
    here, yours = case.image(), got[..., 0].transpose(1, 2, 0)
    left, right, before = np.roll(here, 1, 1), np.roll(here, -1, 1), np.roll(here, 1, 0)
    if case.width * case.height < 100:
        return None
    if np.array_equal(got.reshape(here.shape)[:, 1:], (here - left)[:, 1:]):
        advice = "Channel `c` starts at `c * width * height`."
        return "not_planar", f"The differences are right, but the channels lie together. {advice}"
    if np.array_equal(yours[:, 1:], (here - left)[:, 1:]):
        said = "Only the first pixel of each row is wrong. Store it unchanged where `x` is 0."
        if np.array_equal(yours[1:, 0], here[1:, 0] - here[:-1, -1]):
            return "delta_across_rows", f"{said} You subtract the last pixel of the row before."
        return "first_column_wrong", said
    signed, words = here.astype(int) - left, here.view("uint32") - left.view("uint32")
    for values, name, advice in [
        (here, "no_delta", "The planes are in place, but nothing has been subtracted."),
        (left - here, "delta_reversed", "This is the left pixel minus this one. Swap the two."),
        (signed.clip(0), "not_wrapped", "Negative differences became 0. Let them wrap around."),
        (abs(signed), "not_wrapped", "An absolute difference cannot be undone. Let it wrap."),
        (signed % 255, "not_wrapped", "You take the remainder by 255. A byte wraps at 256."),
        (here - right, "wrong_neighbour", "You subtract the pixel on the right, not on the left."),
        (right - here, "wrong_neighbour", "You use the pixel on the right, not on the left."),
        (here - before, "wrong_neighbour", "You subtract the row before, not the left pixel."),
        (words.view("uint8"), "borrow", "A channel borrows from the next. Subtract single bytes."),
    ]:
        if np.array_equal(yours[1:-1, 1:-1], values[1:-1, 1:-1]):
            return name, advice
    if len(wrong := np.flatnonzero((got != expected(case)).any(axis=(1, 2, 3)))) == 1:
        part = f"`.{'xyzw'[wrong[0]]}`"
        return "one_plane", f"Only plane {wrong[0]} is wrong. Subtract {part} from {part} there."
    return None
