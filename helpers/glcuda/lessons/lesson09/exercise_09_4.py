"""The pixel under the mouse."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(151, 101, scale=2), Case(64, 48, scale=1), Case(60, 40, scale=1.5)]
hints = [
    "A window has 100 × 100 units and 200 × 200 pixels. Which pixel is at (99.9, 0)?",
    "Multiply x by `framebuffer_size[0] / window_size[0]`, and then round down with `int`. "
    "Do the same for y, with the heights.",
    "A pixel `y` rows below the top is in row `framebuffer_size[1] - 1 - y`.",
]
ADVICE = {
    "cursor_not_flipped": "The cursor's y counts down, but OpenGL's rows count up.",
    "axes_swapped": "Return the column first, and then the row.",
    "wrong_scale": "On each axis, the scale is `framebuffer_size` over `window_size`, with `/`.",
    "wrong_rounding": "Scale the cursor first, then round it down, and flip it last.",
    "row_off_by_one": "The row is one too high. The top row is `framebuffer_size[1] - 1`.",
    "window_height": "Flip with the framebuffer's height, not the window's.",
}


def cursors(case: Case) -> np.ndarray:
    """Positions from corner to corner, none of them on a pixel's edge."""
    units = np.linspace((0, 0), (case.width - 1, case.height - 1), 30, dtype=int)
    return units + np.resize([0.3, 0.7, 0.7], units.shape)


def expected(case: Case) -> np.ndarray:
    x, y = (cursors(case) * case.scale).astype(int).T
    return np.c_[x, round(case.height * case.scale) - 1 - y]


def run(pixel_under: Any, case: Case, harness: Harness) -> Any:
    window, scale, right = (case.width, case.height), case.scale, expected(case)
    framebuffer = round(case.width * scale), round(case.height * scale)
    got = np.array([pixel_under(tuple(at), window, framebuffer) for at in cursors(case).tolist()])
    if got.shape != right.shape or got.dtype.kind not in "iuf" or (got % 1).any():
        raise Wrong("not_a_pixel", "Return two whole numbers: the pixel's column and its row.")
    (x, y), top, factors = cursors(case).T, framebuffer[1] - 1, (1, 2, 1 / scale)
    down, flipped_early = top - right[:, 1], (case.height - 1 - y) * scale
    rows_rounded = [top - y * scale, top - y // 1 * scale, top - np.rint(y * scale), flipped_early]
    slips = {  # The columns and the rows that each mistake can give.
        "cursor_not_flipped": ([], [down, y]),
        "axes_swapped": ([right[:, 1], down], []),
        "wrong_scale": ([x * k for k in factors], [top - y * k // 1 for k in factors]),
        "wrong_rounding": ([x // 1 * scale, np.rint(x * scale)], rows_rounded),
        "row_off_by_one": ([], [top + 1 - down]),
        "window_height": ([], [case.height - 1 - down]),
    }
    if np.array_equal(got, right):
        return got
    index, axis = np.argwhere(got != right)[0]
    numbers = *cursors(case)[index], *right[index], *got[index]
    found = "The cursor ({:g}, {:g}) is over pixel ({:g}, {:g}), and you gave ({:g}, {:g})."
    for name, results in slips.items():
        if any(np.array_equal(got[:, axis], np.trunc(each)) for each in results[axis]):
            raise Wrong(name, f"{found.format(*numbers)} {ADVICE[name]}")
    raise Wrong(None, found.format(*numbers))
