"""One bad frame stops the video."""

from contextlib import suppress
from typing import Any

from glcuda import teach
from glcuda.teach.exercises import Case, Harness, Wrong, poison

cases = [Case(151, 101), Case(5, 3), Case(1, 1)]
expected = Case.image
hints = [
    "The error names a state. Which earlier call put the resource in it?",
    "Follow the short frame through `upload`. Which lines does it never reach?",
    "Put the lines between map and unmap in a `try`, and the unmap in its `finally`.",
]


def run(upload: Any, case: Case, harness: Harness) -> Any:
    other = case.image(seed=1)
    resource = harness.register(buffer := harness.gl_buffer(poison(other.shape, "uint8")))
    upload(resource, harness.input(other))
    with suppress(ValueError):
        upload(resource, harness.input(other.ravel()[:-1]))
        raise Wrong("error_hidden", "A short frame raised no `ValueError` for the player to see.")
    for frame in (other, None):  # These cause other errors. A missing unmap shows at the next call.
        with suppress(Exception):
            upload(resource, frame)
    upload(resource, harness.input(case.image()))
    return teach.read_buffer(buffer).reshape(other.shape)
