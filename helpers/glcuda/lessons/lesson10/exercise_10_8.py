"""An error at the last check."""

from typing import Any

from OpenGL import GL

from glcuda import InteropError, cudart
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(151, 101, kind="texture"), Case(50, 37, kind="buffer"), Case(5, 3, kind="texture")]
tolerance = 1e-6
hints = [
    "Which call in this function is expected to fail on a texture, and with what?",
    "Print `cudart.cudaPeekAtLastError()` at the start of the `else` branch.",
    "Call `cudart.cudaGetLastError()` at the start of the `else` branch, to clear it.",
]
OLD = (
    "It is an old error, from an earlier call that failed. Clear it after that call, with a "
    "`cudaGetLastError` that is not inside `check`."
)


def expected(case: Case) -> Any:
    return 1 - case.image("float32", channels=1)[..., 0]


def run(invert: Any, case: Case, harness: Harness) -> Any:
    values, target = 1 - expected(case), GL.GL_TEXTURE_2D if case.kind == "texture" else None
    name = harness.gl_texture(values) if target else harness.gl_buffer(values)
    try:
        result = invert(harness.register(name, target), case.width, case.height)
    except InteropError as error:
        # `check` clears the error that it raises. If that finds none, the answer has just read it.
        was_read = any(not c.result[0] for c in harness.record.of_answer("cudaGetLastError")[-1:])
        if "NotMappedAs" in error.what and (was_read or harness.record.of_answer("cudaMemcpy")):
            raise Wrong("old_error", f"{error.what} {OLD}") from None
        raise
    if status := cudart.cudaGetLastError()[0]:
        raise Wrong("error_left_behind", f"The caller's own check gets `{status.name}`. {OLD}")
    return harness.returned(result, values.shape, "float32")
