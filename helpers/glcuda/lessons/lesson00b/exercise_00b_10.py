"""Look through a camera."""

from functools import partial

import numpy as np

from glcuda.lessons.lesson00b.drawing import SQUARE, flat, in_white, misplaced, rasterise
from glcuda.teach.exercises import Case, Harness, Mistake
from glcuda.teach.scenes import look_at, perspective

cases = [Case(160, 80, eye=(0.4, -0.2, 0)), Case(80, 80, eye=(-0.8, 0.4, 0))]
hints = [
    "GLSL's `*` on a matrix is NumPy's `@`. Which matrix must act on the point first?",
    "Put `projection * view *` before the `vec4`.",
]
WORLD = np.r_[np.c_[SQUARE - (2, 0), [-4] * 6], np.c_[SQUARE + (1, 0), [-2] * 6]]


def matrices(case: Case) -> dict[str, np.ndarray]:
    view = look_at(case.eye, np.add(case.eye, (0, 0, -1)))
    return {"view": view, "projection": perspective(90, case.width / case.height, 0.5, 10)}


def expected(case: Case, order: tuple[str, ...] = ("view", "projection")) -> np.ndarray:
    points = np.c_[WORLD, np.ones(len(WORLD))]
    for name in order:
        points = points @ matrices(case)[name].T
    return rasterise(case, points[:, :2] / points[:, 3:])


def run(vertex: str, case: Case, harness: Harness) -> np.ndarray:
    return in_white(vertex, case, WORLD, **matrices(case))


explain = partial(misplaced, expected=expected)
ORDER = "The projection acted before the view. The matrix next to the vector acts first."
NO_VIEW = "The camera is still at the origin. Multiply by `view` too."
EMPTY = "Nothing was drawn. Put both matrices left of a point with w = 1, and keep all four values."
mistakes = [
    Mistake("matrix_order", ORDER, partial(expected, order=("projection", "view"))),
    Mistake("no_view", NO_VIEW, partial(expected, order=("projection",))),
    Mistake("nothing_drawn", EMPTY, flat),
]
