"""From bytes to floats."""

import numpy as np

from glcuda.lessons.lesson00a.launches import on_image
from glcuda.teach.exercises import Case, Mistake

kernel = "to_floats"
cases = [Case(75, 50), Case(32, 16), Case(1, 1)]
tolerance = 1e-6
hints = [
    "Both arrays have one element for each pixel, so both use the index `y * width + x`.",
    "Read the pixel into `uchar4 p`. Give `make_float4` four values like `p.x / 255.0f`.",
]


def expected(case: Case) -> np.ndarray:
    return case.image() / np.float32(255)


run = on_image(Case.image, expected)
ZERO = "Every value became 0, as when C divides an integer by a larger one. Divide by `255.0f`."
SMALL = "The values are slightly too small. The largest byte is 255, and it must give 1."
ALPHA = "The colours are right, but alpha is not scaled. Divide `w` too."
mistakes = [
    Mistake("integer_division", ZERO, lambda case: case.image() // 255),
    Mistake("divided_by_256", SMALL, lambda case: case.image() / 256),
    Mistake("not_scaled", "The values still run to 255. Divide each by `255.0f`.", Case.image),
    Mistake("alpha_not_scaled", ALPHA, lambda case: case.image() / np.array([255, 255, 255, 1])),
]
