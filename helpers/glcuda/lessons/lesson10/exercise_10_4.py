"""An invalid value at registration."""

from typing import Any

from glcuda.seam import cudart
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(151, 101), Case(5, 3), Case(1, 1)]
hints = [
    "Is the registration the first call that fails, or the first whose error you see?",
    "Remove `GL.GLError` from `contextlib.suppress(...)`, to see the error.",
    "`GL_RED` describes pixels that convert to floats. Integers need `GL_RED_INTEGER`.",
]


def expected(case: Case) -> Any:
    return case.height, case.width, 1


def run(make_id_texture: Any, case: Case, harness: Harness) -> Any:
    texture, resource = make_id_texture(case.width, case.height)
    made = harness.record.registered.get(int(resource))
    if not made or made.arguments.get("image") != texture:
        raise Wrong("no_resource", "Return the texture, and then its resource, still registered.")
    harness.objects.callback(cudart.cudaGraphicsUnregisterResource, resource)
    if (ids := harness.read(texture)).dtype != "uint32" or ids.shape[2] != 1:
        raise Wrong("format_changed", "That registers, but object numbers need `GL_R32UI`.")
    if ids.shape != expected(case):
        raise Wrong("wrong_size", f"The texture is {ids.shape[1]} wide and {len(ids)} high.")
    return ids.shape
