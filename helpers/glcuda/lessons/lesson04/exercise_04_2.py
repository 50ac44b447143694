"""A grid for any block."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Wrong

cases = [
    Case(150, 101, block=(32, 8), per_thread=1),
    Case(129, 37, block=(16, 16), per_thread=4),
    Case(128, 48, block=(8, 4), per_thread=2),
    Case(1, 1, block=(64, 2), per_thread=3),
]
hints = [
    "How many pixels wide, and how many high, is the area that one block covers?",
    "`(n + d - 1) // d` divides `n` by `d` and rounds up. `n // d + 1` is one too many when `d` "
    "divides `n`.",
]
AREA = "One block covers `block[0] * per_thread` columns and `block[1]` rows"


def expected(case: Case, size_step: int = 1, block_step: int = 1) -> np.ndarray:
    size = np.array([case.width, case.height])[::size_step]
    return -(-size // np.multiply(case.block[::block_step], (case.per_thread, 1)))


def run(grid_for: Any, case: Case, harness: Harness) -> Any:
    given = grid_for(case.width, case.height, case.block, case.per_thread)
    if (grid := np.array(given)).shape != (2,) or grid.dtype.kind not in "iu":
        raise Wrong("not_a_grid", f"A grid is two integers, and you returned `{given!r}`.")
    needed, area = expected(case), np.multiply(case.block, (case.per_thread, 1))
    if (grid == needed).all():
        return grid
    covers = "A grid of ({}, {}) covers {}×{} pixels".format(*grid, *grid * area)
    found = f"{covers}, and the image is {case.width}×{case.height}."
    if any(
        (grid == each).all() for each in (needed[::-1], expected(case, -1), expected(case, 1, -1))
    ):
        advice = "A grid and a block have x first: `width` belongs with `block[0]`."
        raise Wrong("axes_swapped", f"{found} The two axes are swapped. {advice}")
    if (grid < (case.width, case.height) // area).any():  # Rounding down cannot explain this.
        raise Wrong("grid_too_small", f"{found} {AREA}.")
    if (grid > needed).any():
        advice = f"{AREA}, and an exact fit needs no more."
        raise Wrong("spare_blocks", f"{found} So whole blocks have nothing to do. {advice}")
    raise Wrong("grid_rounded_down", f"{found} Round up. The guard stops the spare threads.")
