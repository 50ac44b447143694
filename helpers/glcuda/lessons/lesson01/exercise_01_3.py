"""From a camera to a texture."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Wrong

kernel = "from_camera"
cases = [Case(145, 101), Case(37, 50), Case(64, 48), Case(5, 3), Case(1, 1)]
hints = [
    "Give each thread one texel (x, y), and return if it is outside the picture. Which of the "
    "camera's rows belongs in row y?",
    "It is `row = height - 1 - y`. Pixel x of that row starts at `rgb[3 * (row * width + x)]`.",
    "Make the texel with `make_uchar4(red, green, blue, 255)`, and store it with "
    "`surf2Dwrite(texel, out, x * sizeof(uchar4), y)`.",
]


def expected(case: Case) -> np.ndarray:
    return np.insert(case.image(channels=3), 3, 255, axis=2)


def run(kernel: Any, case: Case, harness: Harness) -> np.ndarray:
    rgb, texture = harness.input(case.image(channels=3)[::-1]), harness.blank_texture(case)
    size = case.width, case.height
    harness.launch(kernel, size, rgb, harness.view(texture).surface(), *size)
    got = harness.read(texture)
    if (got[..., 3] == 1).all():
        raise Wrong("alpha_of_one", "Alpha is 1. This surface stores bytes, so opaque is 255.")
    if case.height > 1 and np.array_equal(got[1:], expected(case)[:-1]):
        advice = "Row y comes from the camera's row `height - 1 - y`, not from `height - y`."
        raise Wrong("flip_off_by_one", f"The picture is one row too high. {advice}")
    return got
