"""One object's depth."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness

kernel = "object_depth"
cases = [Case(150, 101, wanted=255), Case(50, 37, wanted=200), Case(5, 3, wanted=3)]
tolerance = 1e-6
hints = [
    "Start with this thread's `x` and `y`, the guard, and the index `y * width + x`.",
    "`24_8` names the fields from the highest bits down: 24 of depth, then 8 of stencil.",
    "`texel & 0xFF` is the stencil. `texel >> 8` is an integer in which 16777215 means 1.",
]


def packed(case: Case) -> np.ndarray:
    """The photograph as depth, with stencils that are `wanted` or differ from it in one bit."""
    y, x = np.mgrid[: case.height, : case.width]
    stencil = np.array([0, 1, 0x80], np.uint32)[(x // 19 + y // 13) % 3] ^ case.wanted
    return (case.image("float64", channels=1)[..., 0] * 0xFFFFFF).astype(np.uint32) << 8 | stencil


def expected(case: Case) -> np.ndarray:
    return np.where(packed(case) & 0xFF == case.wanted, (packed(case) >> 8) / 0xFFFFFF, 1)


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    out, size = harness.output((case.height, case.width), "float32"), (case.width, case.height)
    harness.launch(kernel, size, harness.input(packed(case)), out, *size, case.wanted)
    return out


def explain(case: Case, got: np.ndarray) -> Explanation:
    texels = packed(case)
    wanted, depth = texels & 0xFF == case.wanted, (texels >> 8) / 0xFFFFFF
    if np.unique(others := got[~wanted]).size == 1 and others[0] != 1:
        return "wrong_background", f"The other objects' pixels are {others[0]:g}, and must be 1."
    if case.wanted == 255 and np.array_equal(got != 1, texels & 1):
        return "precedence", "In C, `==` is computed before `&`. Write `(texel & 0xFF) == wanted`."
    if ((chosen := got != 1) != wanted).any():
        if not np.allclose(got[chosen], depth[chosen], 1e-4):
            return None  # The texels themselves may be the wrong ones.
        advice = "The stencil is the lowest 8 bits. All 8 must equal those of `wanted`."
        return "stencil_test", f"The pixels that got a depth are not the wanted ones. {advice}"
    ratio = np.median((got / depth)[wanted])
    known = [
        (texels & 0xFFFFFF, "depth_in_low_bits", "The depth is the high 24 bits, not the low 24."),
        (texels.view("int32") >> 8, "signed_shift", "An `int` shifts in its sign. Use `unsigned`."),
        (texels * 0, "integer_division", "The depths are 0, as after a division of two integers."),
        (ratio * texels / 256, "wrong_scale", f"The depths are {ratio:.6g} times the right ones."),
    ]
    for values, name, advice in known:
        if np.allclose(got[wanted], values[wanted] / 0xFFFFFF, 1e-4):
            divide = " Divide the 24 bits of depth by `16777215.0f`."
            return name, advice + divide * (name in ("integer_division", "wrong_scale"))
    return None
