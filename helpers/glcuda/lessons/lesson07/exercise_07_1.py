"""The last chunk."""

from numbers import Integral
from typing import Any

from glcuda.teach.exercises import Case, Harness, Wrong

cases = [
    Case(nbytes=nbytes, chunk=chunk, label=f"nbytes={nbytes}, chunk={chunk}")
    for nbytes, chunk in [(60600, 16384), (12288, 4096), (541200, 65536), (61, 15), (4, 65536)]
]
hints = [
    "Try `plan_chunks(10, 4)`. Which bytes are in no chunk?",
    "Both lines need a change. `range` takes a step, and stops before the end by itself.",
    "The offsets are `range(0, nbytes, chunk)`. A chunk's size is `chunk` or `nbytes - offset`, "
    "whichever is less.",
]


def expected(case: Case) -> list[int]:
    return [case.nbytes]


def run(plan_chunks: Any, case: Case, harness: Harness) -> list[int] | None:
    if (plan := plan_chunks(case.nbytes, case.chunk)) is None:
        return None
    if len(plan := list(plan)) != 2:
        raise Wrong("not_two_lists", f"Return two lists, `offsets, sizes`, not {len(plan)} items.")
    (offsets, sizes), end = map(list, plan), 0
    if not all(isinstance(number, Integral) for number in offsets + sizes):
        raise Wrong("not_integers", "Return two lists of integers: the offsets and the sizes.")
    if len(offsets) != len(sizes):
        raise Wrong("unequal_lists", f"There are {len(offsets)} offsets but {len(sizes)} sizes.")
    if len(sizes) > 1 and sizes == [*offsets[1:], case.nbytes]:
        raise Wrong("ends_as_sizes", "The second list holds each chunk's end. Subtract its offset.")
    for offset, size in sorted(zip(offsets, sizes, strict=True)):
        for is_wrong, name, advice in [
            (size <= 0, "empty_chunk", "Add a last chunk only if some bytes are left."),
            (size > case.chunk, "chunk_too_long", "That is more than `chunk`."),
            (offset + size > case.nbytes, "chunk_past_end", "Only `nbytes - offset` are left."),
            (offset < end, "chunks_overlap", f"It must not start before {end:,}."),
            (offset > end, "bytes_skipped", f"The bytes from {end:,} up to it are in no chunk."),
        ]:
            if is_wrong:
                raise Wrong(name, f"The chunk at offset {offset:,} has {size:,} bytes. {advice}")
        end = offset + size
    if end < case.nbytes:
        advice = "The last chunk must hold all that is left, and may be shorter than the others."
        raise Wrong("last_bytes_lost", f"The bytes from {end:,} on are in no chunk. {advice}")
    return [end]
