"""The hand-over: from map to unmap the objects belong to CUDA, and OpenGL must leave them alone.

Every frame runs this code, so it allocates little, and calls `check` only after a failure.
"""

import weakref
from collections.abc import Callable
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar

from glcuda.errors import InteropError
from glcuda.interop import loans
from glcuda.interop.group import Group
from glcuda.interop.registration import Registration
from glcuda.interop.status import check
from glcuda.seam import cp, cu, cudart
from glcuda.topics import Topic

Views = TypeVar("Views")
_current_stream = cp.cuda.get_current_stream


class _Exit:
    """`Mapping.__exit__`. For the length of a `with` statement, nothing else holds its callable.

    An interrupt can stop `__exit__` before its first line. The end of that callable's life is then
    the only sign that the block is over. An unmap that does run takes it back for the next block.
    """

    def __get__(self, mapping: "Mapping[Any] | None", kind: type) -> Callable[..., None]:
        if mapping is None:  # as contextlib.ExitStack asks for it
            return Mapping.unmap
        shared = mapping.shared
        if shared.holder is mapping and not mapping.unmap_if_abandoned():
            return mapping.unmap
        unmap, mapping.spare = mapping.spare, None
        if unmap is None:
            # These do not refer to the mapping, so that a dropped one is freed at once.
            unmap = partial(_unmap, shared)
            mapping.statement = weakref.ref(unmap, partial(_abandon, shared))
        return unmap


def _unmap(shared: Registration | Group, kind: object, error: object, traceback: object) -> None:
    mapping, owner = shared.holder, shared.owner
    if mapping is None or mapping.shared is not shared:
        return
    if owner.current_handle() != owner.handle:
        owner.require_current("unmap")
    try:
        if mapping.loans is not None:
            loans.end(mapping.loans)
            owner.fence()
            mapping.loans = None
        result = cudart.cudaGraphicsUnmapResources(mapping.count, shared.handle, mapping.stream)
        if result[0]:
            check(result)
        shared.finish()
        mapping.spare = mapping.statement()
    except BaseException:
        mapping.recover()
        raise


def _abandon(shared: Registration | Group, statement: object) -> None:
    if (mapping := shared.holder) and mapping.statement is statement:
        mapping.is_abandoned = True
        mapping.unmap_if_abandoned()


class Mapping(Generic[Views]):
    """What `map()` and `map_all()` return. Each `with` statement maps, gives views, and unmaps.

    An interrupt can come between any two steps. So the objects count as mapped from before the map
    call until after the unmap call, and `recover` works whether or not they are.
    """

    def __init__(self, shared: Registration | Group) -> None:
        self.shared, self.count, self.is_abandoned = shared, len(shared.members), False
        #: What `__exit__` gave last, and the same callable while no statement has it.
        self.statement: Callable[[], Any] = lambda: None
        self.spare: Callable[..., None] | None = None
        #: None until the caller gets an array, texture or surface, to use on any stream.
        self.loans: list[weakref.ref[loans.Loan]] | None = None

    def __enter__(self) -> Views:
        # Time before the map call is added to the frame. Time after it overlaps with the GPU's
        # context switch.
        shared = self.shared
        shared.prepare()
        # If CUDA is still busy, a stream that waits for the mapping stream keeps the GPU from
        # OpenGL for a whole time slice, about 2 ms. A fence makes every stream wait in that way.
        if cu.cuCtxSynchronize():
            check(cudart.cudaDeviceSynchronize())
        self._stream = _current_stream()  # This keeps it alive until the unmap.
        self.stream = self._stream.ptr or None  # cuda.bindings takes None faster than 0.
        try:
            shared.holder = self
            result = cudart.cudaGraphicsMapResources(self.count, shared.handle, self.stream)
            if result[0]:
                check(result)
            views: Any = shared.give_view()
            if views:
                return views
        except BaseException:
            self.recover()
            raise
        self.recover()
        shared.follow_change()
        return self.__enter__()

    def unmap(self, *exception: object) -> None:
        _unmap(self.shared, None, None, None)

    __exit__ = _Exit()

    def unmap_if_abandoned(self) -> bool:
        """Unmap if the `with` statement has ended without doing so. Say whether that was done."""
        owner = self.shared.owner
        if not self.is_abandoned or owner.current_handle() != owner.handle:
            return False
        self.recover()
        return True

    def recover(self) -> None:
        cudart.cudaDeviceSynchronize()
        for member in self.shared.members:
            if member.holder is self:
                cudart.cudaGraphicsUnmapResources(1, member.handle, self.stream)
                member.holder = member.view = None
        self.loans, self.is_abandoned = None, False
        cudart.cudaGetLastError()
        self.shared.finish()

    def _not_entered(self, *arguments: object, **options: object) -> NoReturn:
        raise InteropError(
            "map() was called outside a `with` statement, so nothing is mapped.",
            rule="A view exists from map to unmap, and the `with` block does both.",
            fix="Write `with resource.map() as view:` and use the view inside.",
            topic=Topic.MAPPING,
        )

    read = write = read_image = write_image = array = texture = surface = _not_entered
