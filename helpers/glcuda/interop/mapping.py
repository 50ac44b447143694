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
from glcuda.seam import cp, cudart
from glcuda.topics import Topic

Views = TypeVar("Views")
_current_stream = cp.cuda.get_current_stream


class _Exit:
    """`Mapping.__exit__`. It gives each `with` statement a callable that only the statement holds.

    An interrupt can stop `__exit__` before its first line. The end of that callable's life is then
    the only sign that the block is over.
    """

    def __get__(self, mapping: "Mapping[Any] | None", kind: type) -> Callable[..., None]:
        if mapping is None:  # as contextlib.ExitStack asks for it
            return Mapping.unmap
        unmap = partial(Mapping.unmap, mapping)
        if mapping.shared.holder is not mapping or mapping.unmap_if_abandoned():
            mapping.statement = weakref.ref(unmap, mapping.unmap_if_abandoned)
        return unmap


class Mapping(Generic[Views]):
    """What `map()` and `map_all()` return. Each `with` statement maps, gives views, and unmaps.

    An interrupt can come between any two steps. So the objects count as mapped from before the map
    call until after the unmap call, and `_recover` works whether or not they are.
    """

    def __init__(self, shared: Registration | Group) -> None:
        self.shared, self._owner, self._count = shared, shared.owner, len(shared.members)
        self.statement: weakref.ref[object] | None = None
        #: None until the caller gets an array, texture or surface, to use on any stream.
        self.loans: list[weakref.ref[loans.Loan]] | None = None

    def __enter__(self) -> Views:
        # Time before the map call is added to the frame. Time after it overlaps with the GPU's
        # context switch.
        shared = self.shared
        shared.prepare()
        # If CUDA is still busy, a stream that waits for the mapping stream keeps the GPU from
        # OpenGL for a whole time slice, about 2 ms. A fence makes every stream wait in that way.
        if (result := cudart.cudaDeviceSynchronize())[0]:
            check(result)
        self._stream = _current_stream()  # This keeps it alive until the unmap.
        self.stream = self._stream.ptr or None  # cuda.bindings takes None faster than 0.
        try:
            shared.holder = self
            result = cudart.cudaGraphicsMapResources(self._count, shared.handle, self.stream)
            if result[0]:
                check(result)
            views: Any = shared.give_view()
            if views:
                return views
        except BaseException:
            self._recover()
            raise
        self._recover()
        shared.follow_change()
        return self.__enter__()

    def unmap(self, kind: object = None, error: object = None, traceback: object = None) -> None:
        shared, owner = self.shared, self._owner
        if shared.holder is not self:
            return
        if owner.current_handle() != owner.handle:
            owner.require_current("unmap")
        try:
            if self.loans is not None:
                loans.end(self.loans)
                owner.fence()
            result = cudart.cudaGraphicsUnmapResources(self._count, shared.handle, self.stream)
            if result[0]:
                check(result)
            shared.finish()
            self.loans = self.statement = None
        except BaseException:
            self._recover()
            raise

    __exit__ = _Exit()

    def unmap_if_abandoned(self, *_: object) -> bool:
        """Unmap if the `with` statement has ended without doing so, and say whether it had."""
        if self.statement is None or self.statement():
            return False
        is_mapped = self.shared.holder is self
        if is_mapped and self._owner.current_handle() != self._owner.handle:
            return False
        self.statement = None
        if is_mapped:
            self._recover()
        return True

    def _recover(self) -> None:
        cudart.cudaDeviceSynchronize()
        for member in self.shared.members:
            if member.holder is self:
                cudart.cudaGraphicsUnmapResources(1, member.handle, self.stream)
                member.holder = member.view = None
        self.loans = None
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
