"""An upload fails after a resize."""

from typing import Any

from glcuda import teach
from glcuda.seam import cudart
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(nbytes=size, label=f"from 1024 to {size} bytes") for size in (61004, 60)]
hints = [
    "When did CUDA learn the buffer's size? Has any call told it the new size?",
    "`glNamedBufferData` makes new storage. The resource still refers to the old storage.",
    "Unregister, reallocate, register again, and return the new resource.",
]
ALLOCATE = "glBufferData", "glNamedBufferData", "glBufferStorage", "glNamedBufferStorage"


def expected(case: Case) -> Any:
    return [case.nbytes]


def run(resize: Any, case: Case, harness: Harness) -> Any:
    pbo, record = harness.gl_buffer(Case(16, 16).image()), harness.record
    resource = resize(pbo, cudart.cudaGraphicsGLRegisterBuffer(pbo, 0)[1], case.nbytes)
    made = record.registered.get(int(resource or 0))
    if not made or made.arguments.get("buffer") != pbo:
        raise Wrong("no_resource", "Return a resource of `pbo` that is registered now.")
    if (size := len(teach.read_buffer(pbo))) != case.nbytes:
        raise Wrong("wrong_size", f"`pbo` has {size} bytes, and must have `nbytes`.")
    if record.index(made) < record.index(record.of_answer(*ALLOCATE)[-1]):
        raise Wrong("stale_registration", "Your resource was registered with the old storage.")
    if not all(call.by_answer for call in record.registered.values()):
        raise Wrong("left_registered", "The old resource is still registered. Unregister it.")
    if record.of_answer(*ALLOCATE, "cudaGraphicsUnregister")[0].name in ALLOCATE:
        raise Wrong("unregistered_too_late", "Unregister first, while the old storage exists.")
    harness.objects.callback(cudart.cudaGraphicsUnregisterResource, resource)
    return cudart.cudaGraphicsResourceGetMappedPointer(harness.mapped(resource))[2:]
