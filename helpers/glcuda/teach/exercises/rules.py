"""What an answer must do besides giving the right result. Each rule reads the record of its calls.

A rule raises `Wrong`. The first three hold for every exercise.
"""

from glcuda.teach.exercises.definition import Wrong
from glcuda.teach.exercises.recorder import Record

PICTURE_BYTES = 1000  # Fewer bytes are not a picture.
_MAP, _UNMAP, _REGISTER = "cudaGraphicsMapResources", "cudaGraphicsUnmap", "cudaGraphicsGLRegister"


def unmapped(record: Record, when: str = "returned") -> None:
    """On every path: this is applied each time that the answer has returned or raised."""
    if any(call.by_answer for call in record.mapped.values()):
        advice = "OpenGL may use it only after the unmap, so every path needs one."
        if "raised" in when:
            advice = "Put the unmap in a `finally` block, which runs after any error."
        elif record.of_answer(_UNMAP):
            advice = "Each map needs an unmap, with all of its resources and their number."
        raise Wrong("left_mapped", f"A resource was still mapped when your code {when}. {advice}")


def waited_before_destroying(record: Record) -> None:
    if any(call.in_use and not call.through_glcuda for call in record.of_answer("cudaDestroy")):
        raise Wrong(
            "not_awaited",
            "A texture or surface object was destroyed while a kernel that uses it could still be "
            "running. Nothing waited for that kernel between its launch and the destruction. A "
            "wait before the launch, after the destruction, or on another stream does not help.",
        )


def released(record: Record) -> None:
    for (kind, _), call in record.objects.items():
        if call.by_answer and not call.through_glcuda:
            raise Wrong("not_destroyed", f"An object is left, which needs `cudaDestroy{kind}`.")
    for call in record.registered.values():
        if call.by_answer:
            how = "`close()`" if call.through_glcuda else "`cudaGraphicsUnregisterResource`"
            raise Wrong("left_registered", f"A resource is still registered. It needs {how}.")


def stayed_on_device(record: Record) -> None:
    """An exercise asks for this by `on_device`. A download alone, as for a print, is allowed."""
    down = up = 0
    for call in record.of_answer(""):
        down += call.to_host
        up += call.from_host if down >= PICTURE_BYTES else 0
        if up >= PICTURE_BYTES:
            first = max(record.of_answer(""), key=lambda each: each.to_host).name
            raise Wrong(
                "through_host",
                f"The pixels went to the host by `{first}`, and came back by `{call.name}`. That "
                "is slow. Keep them on the device: copy to or from the mapped memory.",
            )


def used_stream(record: Record, stream: int, *starts: str) -> None:
    """All calls whose names start in one of these ways were given `stream`."""
    for call in record.of_answer(*starts):
        if call.arguments.get("cuda_stream", call.stream) != stream:
            found = f"`{call.name}` is not on the stream that you were given."
            advice = " glcuda uses CuPy's current stream, which `with stream:` sets."
            raise Wrong("wrong_stream", found + advice * call.through_glcuda)


def launched_after_map(record: Record) -> None:
    if any(call.overtakes_map for call in record):
        advice = "Its stream must wait for an event that is recorded after the map."
        raise Wrong("started_too_early", f"A kernel could start before the map. {advice}")


def registered_at_most(record: Record, most: int) -> None:
    if (count := len(record.of_answer(_REGISTER))) > most:
        advice = "Registering is slow. Do it before the loop, and only map and unmap inside."
        found = f"Your code registered {count} times, and the limit is {most}."
        raise Wrong("registered_too_often", f"{found} {advice}")


def hand_overs_at_most(record: Record, most: int, advice: str) -> None:
    for name, start in (("map", _MAP), ("unmap", _UNMAP)):
        if (count := len(record.of_answer(start))) > most:
            found = f"Your code made {count} calls to {name}, and the limit is {most}."
            raise Wrong(f"too_many_{name}s", f"{found} {advice}")


def used_interop(record: Record) -> None:
    if not record.of_answer(_MAP):
        raise Wrong("not_shared", "Your code mapped nothing. The task is to share the memory.")


def plain_calls(record: Record) -> None:
    if any(call.through_glcuda for call in record.of_answer("cudaGraphics")):
        advice = "Make the `cudart` calls yourself here. `check` is allowed."
        raise Wrong("uses_glcuda", f"glcuda did the registering or the mapping for you. {advice}")


def opengl_may_work(record: Record, name: str) -> None:
    """For the start of a function that the check gives to the answer, and that uses OpenGL."""
    if record.mapped:
        advice = "It uses OpenGL, which may use an object only after its unmap."
        found = f"`{name}` was called while a resource was mapped."
        raise Wrong("opengl_while_mapped", f"{found} {advice}")
