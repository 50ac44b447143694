"""Time work in both APIs."""

from functools import partial
from numbers import Real
from typing import Any

from glcuda.teach.exercises import Case, Harness, Wrong

cases = [
    Case(queued={"CUDA": cuda, "OpenGL": gl}, label=f"{cuda} s in CUDA and {gl} s in OpenGL")
    for cuda, gl in [(7, 30), (50, 4)]
]
hints = [
    "The starter needs two changes before the clock starts, and one before it stops.",
    "When the clock starts, and when it stops, both queues must be empty.",
    "Call `work()`, wait for both APIs, and read the clock. Do all three again, and return the "
    "second reading minus the first.",
]


class Model:
    """A host and two queues that start busy. Only work and waits advance its clock."""

    def __init__(self, queued: dict[str, int]) -> None:
        self.queued, self.time, self.runs = queued, 500.0, 0
        self.free_at = {api: 1e5 * seconds for api, seconds in queued.items()}
        self.readings: list[tuple[int, str]] = []  # the runs so far, and the APIs that are busy

    def work(self) -> None:
        self.time, self.runs = self.time + (1 if self.runs else 1001), self.runs + 1
        for api, seconds in self.queued.items():
            self.free_at[api] = max(self.free_at[api], self.time) + seconds

    def now(self) -> float:
        busy = " and ".join(api for api, end in self.free_at.items() if end > self.time)
        self.readings.append((self.runs, busy))
        return self.time

    def wait(self, api: str) -> None:
        self.time = max(self.time, self.free_at[api])


def expected(case: Case) -> list[float]:
    return [1 + max(case.queued.values())]  # The call itself takes 1 s.


def run(stopwatch: Any, case: Case, harness: Harness) -> list[float]:
    model, (right,) = Model(case.queued), expected(case)
    got = stopwatch(model.work, model.now, *(partial(model.wait, api) for api in case.queued))
    if not isinstance(got, Real):
        raise Wrong("no_result", f"Your function must return a number, and gave {got!r}.")
    if abs((seconds := float(got)) - right) < 1e-6:
        return [right]
    (before, early), (after, late) = ([(0, "")] * 2 + model.readings)[-2:]
    runs = (after - before) * (len(model.readings) > 1)
    is_cold = runs and model.readings[0][0] == 0 and (before == 0 or not (early or late))
    faults: list[tuple[object, str | None, str]] = [
        (not runs, "work_not_timed", "Call `work()` between two calls of `now()`."),
        (is_cold, "first_run_counted", "You time the slow first run. Call `work()` once before."),
        (runs and early, "earlier_work_counted", f"Wait for {early} just before the clock starts."),
        (runs and late, "no_wait", f"Wait for {late} after `work()`, before the clock stops."),
        (runs > 1, "several_runs", f"You time {runs} runs together. Time one by itself."),
        (seconds < 0, "wrong_sign", "Subtract the earlier reading from the later one."),
    ]
    found = [each[1:] for each in faults if each[0]] or [(None, "No known mistake gives that.")]
    said = f"The work takes {right} s, and your stopwatch said {seconds:,.10g} s."
    raise Wrong(found[0][0], " ".join([said, *(advice for _, advice in found)]))
