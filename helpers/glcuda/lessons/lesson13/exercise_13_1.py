"""A colour map."""

from typing import Any

import numpy as np

from glcuda.teach.exercises import Case, Harness, Mistake

kernel = "colour_map"
cases = [Case(150, 101, low=-3.0, high=5.0), Case(64, 48, low=10.0, high=12.5)]
cases += [Case(5, 3, low=0.0, high=1.0)]
hints = [
    "Each thread reads one float and writes three bytes. It needs a guard.",
    "Row `y` goes to row `height - 1 - y`. Pixel `i` of `rgb` starts at byte `3 * i`, and entry "
    "`k` of `table` at byte `3 * k`.",
    "`k` is `min(max((int)floorf(256 * (value - low) / (high - low)), 0), 255)`.",
]
TABLE = np.array([(k, 40 + k // 2, 255 - k) for k in range(256)], np.uint8)
PAST_THE_END = "A thread read entry 256 of `table`, and the last is 255. Check your clamp."
errors = {"at byte 768 of argument 2": ("entry_256", PAST_THE_END)}


def steps(case: Case) -> np.ndarray:
    """Each value's place in the table. None is near a whole number, where rounding could decide."""
    whole = (case.image()[..., 0].astype(int) - 130) * 3 + 128
    return whole + np.random.default_rng(13).choice([0.25, 0.75], whole.shape)


def coloured(places: np.ndarray) -> np.ndarray:
    return TABLE[np.floor(places).clip(0, 255).astype(int)][::-1]


def expected(case: Case) -> np.ndarray:
    return coloured(steps(case))


def run(kernel: Any, case: Case, harness: Harness) -> Any:
    values = (case.low + steps(case) / 256 * (case.high - case.low)).astype("float32")
    rgb, size = harness.output((*values.shape, 3), "uint8"), (case.width, case.height)
    inputs = harness.input(values), harness.input(TABLE)
    harness.launch(kernel, size, *inputs, rgb, *size, case.low, case.high)
    return rgb


def explain(case: Case, got: np.ndarray) -> tuple[str, str] | None:
    entries = expected(case)[..., 0].astype(int)  # An entry's red is its number.
    if np.array_equal(got[..., 0], TABLE.ravel()[entries]):
        return "table_stride", "You read `table` at byte `k`. Entry `k` starts at byte `3 * k`."
    rises = np.diff(got[::-1, :, 0].ravel()[np.argsort(steps(case), axis=None)].astype(int))
    if np.array_equal(got, TABLE[got[..., 0]]) and min(rises) >= 0 < max(rises):
        return "wrong_scale", "The entry is not `256 * (value - low) / (high - low)`, rounded down."
    return None


def mistake(name: str, advice: str, change: Any) -> Mistake:
    return Mistake(name, advice, lambda case: coloured(change(steps(case))))


mistakes = [
    mistake("not_flipped", "The rows kept their order. Write to row `height - 1 - y`.", np.flipud),
    mistake("rounded", "You round to the nearest entry. Round down.", np.rint),
    mistake("times_255", "The table has 256 entries. Multiply by 256.", lambda k: k * 255 / 256),
    mistake("wrapped", "Values outside the limits wrap around. Clamp them.", lambda k: k % 256),
    Mistake(
        "low_ignored",
        "Subtract `low` from the value before you scale it.",
        lambda case: coloured(steps(case) + 256 * case.low / (case.high - case.low)),
    ),
]
