"""Read, change, write back."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Mistake, Wrong, poison, rules

cases = [Case(151, 101), Case(64, 48), Case(1, 1)]
on_device = True
hints = [
    "Register, map, get the array, copy out, call `effect`, copy back, unmap, unregister.",
    "`cudaMemcpy2DFromArrayAsync` takes the pointer and pitch, then the array, x and y. "
    "`cudaMemcpy2DToArrayAsync` takes the array, x and y, then the pointer and pitch.",
    "Both calls end with the width in bytes, the height, the kind and the stream. Here the pitch "
    "and the width in bytes are both `4 * width`.",
]
UNCHANGED = "The texture is unchanged. `effect` returns a new array: copy that one back."
NOT_READ = "`effect` got no texels. Copy them out first, and register without `WriteDiscard`."
mistakes = [
    Mistake("not_written_back", UNCHANGED, Case.image),
    Mistake("not_read", NOT_READ, lambda case: expected(case, was_read=False)),
]


def expected(case: Case, was_read: bool = True) -> np.ndarray:
    pixels = case.image() if was_read else poison((case.height, case.width, 4), "uint8")
    return pixels ^ np.uint8(255 - case.height % 8)  # Each case has another effect.


def run(apply_effect: Any, case: Case, harness: Harness) -> np.ndarray:
    def effect(pixels: Any) -> Any:
        if (pixels.shape, pixels.dtype) != ((case.height, case.width, 4), np.uint8):
            raise Wrong("wrong_shape", "`effect` needs `uint8`, in the shape (height, width, 4).")
        return pixels ^ np.uint8(255 - case.height % 8)

    harness.require(rules.hand_overs_at_most, 1, "Read, call `effect` and write within one map.")
    apply_effect(texture := harness.gl_texture(case.image()), case.width, case.height, effect)
    return harness.read(texture)
