"""The break-even bandwidth."""

import math
from numbers import Real
from typing import Any

from glcuda.teach.exercises import Case, Harness, Wrong


def routes(size: int, plain: float, smaller: int, send: float, decode: float, cores: int) -> Case:
    first = {"bytes": size, "send": plain, "decode": 0}
    second = {"bytes": smaller, "send": send, "decode": decode}
    label = f"plain={first}, compressed={second}, cores={cores}"
    return Case(plain=first, compressed=second, cores=cores, label=label)


cases = [
    routes(8_000_000, 0.001, 2_000_000, 0.007, 0.036, cores=4),
    routes(900_000, 0.005, 700_000, 0.002, 0.011, cores=1),
    routes(9_000_000, 0.008, 4_000_000, 0.003, 0.016, cores=8),
    routes(5_000_000, 0.5, 1_000_000, 0.25, 0.5, cores=2),  # The added time is exactly 0.
]
hints = [
    "Find two numbers: how many bytes compression saves, and how many seconds it adds.",
    "The added time is the compressed route's time to the host, plus its decoding time divided by "
    "`cores`, minus the plain route's time to the host.",
    'If the added time is above 0, divide `plain["bytes"] - compressed["bytes"]` by it and return '
    "the result. Otherwise return `np.inf`.",
]
NO_EXTRA = "Return `np.inf` if the added time, with the decoding, is 0 or less, and only then."


def expected(case: Case) -> list[float]:
    extra = case.compressed["send"] + case.compressed["decode"] / case.cores - case.plain["send"]
    return [(case.plain["bytes"] - case.compressed["bytes"]) / extra if extra > 0 else math.inf]


def run(break_even: Any, case: Case, harness: Harness) -> list[float]:
    (right,) = expected(case)
    try:
        got = break_even(dict(case.plain), dict(case.compressed), case.cores)
    except ZeroDivisionError:
        if right < math.inf:
            raise
        raise Wrong("no_extra_time", f"Your function divided by zero. {NO_EXTRA}") from None
    if not isinstance(got := got.item() if getattr(got, "ndim", 1) == 0 else got, Real):
        raise Wrong("no_result", f"Your function must return a number, and gave {got!r}.")
    if math.isclose(got, right, rel_tol=1e-6):
        return [right]
    said = f"Your function gave {float(got):,.10g}, and the answer is {right:,.0f} bytes a second."
    if math.inf in (got, right):
        raise Wrong("no_extra_time", f"{said} {NO_EXTRA}")
    (size, plain, _), (smaller, send, decode) = case.plain.values(), case.compressed.values()
    saved, cores, extra = size - smaller, case.cores, (size - smaller) / right
    for value, name, advice in [
        (size / extra, "all_bytes", "Count only the bytes that compression saves."),
        (smaller / extra, "bytes_sent", "Count the bytes saved, not the bytes sent."),
        (saved / (extra + plain), "plain_time_kept", "Subtract the plain route's time."),
        (saved / (extra + 2 * plain), "plain_time_added", "Subtract the plain route's time."),
        (saved / (send - plain), "no_decoding", "The decoding is part of the added time."),
        (saved / (decode / cores), "no_sending", "Count the two times to the host too."),
        (saved / (send + decode - plain), "one_core", "Divide the decoding time by `cores`."),
        (saved / (send + decode * cores - plain), "one_core", "Divide by `cores`."),
        (saved / ((send + decode) / cores - plain), "all_divided", "Cores share only decoding."),
        (saved * cores / (send + decode - plain), "all_divided", "Cores share only decoding."),
        (right / 1e6, "wrong_unit", "Yours is in MB a second."),
        (right * 8, "wrong_unit", "Yours is in bits a second."),
        (-right, "wrong_sign", "One of the two subtractions is in the wrong order."),
        (1 / right, "inverted", "Divide the bytes by the time, not the time by the bytes."),
    ]:
        if math.isclose(got, value, rel_tol=1e-6):
            raise Wrong(name, f"{said} {advice}")
    raise Wrong(None, f"{said} No known mistake gives your number.")
