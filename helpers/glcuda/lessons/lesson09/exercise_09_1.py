"""Sparks that bounce."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Explanation, Harness, Mistake

kernel = "bounce"
cases = [
    Case(count=count, dt=dt, label=f"count={count}, dt={dt}")
    for count, dt in ((301, 0.05), (256, 0.02), (1, 0.1))
]
tolerance = 1e-5
hints = [
    "One thread takes one spark. Find its number `i`, and return if `i >= count`.",
    "With `float* v = vertices + 6 * i;`, the spark's y is `v[1]` and its vy is `v[4]`.",
    "First `v[4] -= 9.8f * dt`. Then `v[k] += v[k + 3] * dt` for k = 0, 1 and 2. Then, if "
    "`v[1] < 0`, multiply `v[1]` by -1 and `v[4]` by -0.5.",
]


def thrown(case: Case) -> np.ndarray:
    """A row for each spark. Every second one is so high that even a wrong step hits no floor."""
    low, high = (-1, 0, -1, -1, -2, -1), (1, 0.1, 1, 1, 1, 1)
    sparks = np.random.default_rng(case.count).uniform(low, high, (case.count, 6))
    sparks[::2, 1] += 3
    return sparks.astype("float32")


def expected(case: Case, rebound: float | None = -0.5, late: bool = False) -> np.ndarray:
    position, before = np.hsplit(thrown(case).astype(float), 2)
    velocity = before - (0, 9.8 * case.dt, 0)
    position = position + (before if late else velocity) * case.dt
    if rebound is not None:
        velocity[position[:, 1] < 0, 1] *= rebound
        position[:, 1] = abs(position[:, 1])
    return np.hstack([position, velocity])


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    vertices = harness.input(thrown(case))
    harness.launch(kernel, (case.count,), vertices, case.count, case.dt)
    return vertices


def explain(case: Case, got: np.ndarray) -> Explanation:
    before, right = thrown(case), expected(case)
    if missed := (got == before).all(axis=1).sum():
        advice = "Spark `i` starts at float `6 * i`. If you change a local copy, store it back."
        return "sparks_missed", f"{missed} of the {case.count} sparks did not change. {advice}"
    wrong = ~np.isclose(got, right, 0, tolerance)
    high, ratios = got[::2], (got / right)[::2, [1, 4]]  # The ratios are those of y and of vy.
    if any(np.isclose(ratios, each, 1e-3).any(axis=1).mean() > 0.5 for each in (-1, -0.5, 0.5)):
        step = "Step 3 changes sparks that are above the floor. Check its condition and its braces."
    elif not wrong[::2].any():
        step = "Only step 3 is wrong. It applies if the new y is below 0."
    elif not wrong[::2, 3:].any():
        step = "Step 2 is wrong. x, y and z each move by their velocity times `dt`."
    elif np.allclose(high[:, :3], before[::2, :3] + high[:, 3:] * case.dt, 0, tolerance):
        step = "Step 1 is wrong. In flight, only vy changes, by `-9.8 * dt`."
    elif not wrong[::2, :3].any() and (high[:, 4] == before[::2, 4]).all():
        step = "The position is right, but the new vy is not stored in `vertices`."
    else:
        step = "Check that each step stores its result in the right floats."
    spark = np.argmax(wrong.any(axis=1))
    rows = (", ".join(f"{value:.4g}" for value in each[spark]) for each in (before, got, right))
    found = "Spark {} went from ({}) to ({}), and must become ({}).".format(spark, *rows)
    return "wrong_step", f"{step} {found}"


SHARED = (
    "Two threads use the same floats. Each thread takes only spark `i`, which is `blockIdx.x * "
    "blockDim.x + threadIdx.x`, and that spark starts at float `6 * i`."
)
errors = {"This is a race": ("sparks_shared", SHARED)}
LATE = "The sparks move by the velocity that they had before gravity changed it."
DOWN = "A spark that hits the floor still moves downwards. Change the sign of vy too."
FLOOR = "The sparks fall through the floor. Step 3 must test the new y, after step 2."
mistakes = [
    Mistake("old_velocity", LATE, lambda case: expected(case, late=True)),
    Mistake("no_floor", FLOOR, lambda case: expected(case, None)),
    Mistake("no_rebound", DOWN, lambda case: expected(case, 0.5)),
    Mistake("no_loss", "The bounce must also halve the speed.", lambda case: expected(case, -1)),
]
