"""The hand-over: from map to unmap the objects belong to CUDA, and OpenGL must leave them alone."""

import weakref
from array import array
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar

from glcuda.errors import InteropError
from glcuda.gl.bare import current_handle
from glcuda.interop import loans
from glcuda.interop.owner import Made
from glcuda.interop.registration import Registration
from glcuda.interop.status import check
from glcuda.seam import cp, cudart
from glcuda.topics import Topic

Views = TypeVar("Views")


class HandOver:
    """One map and its unmap. Views keep it, to learn whether they are still valid.

    An interrupt can come between any two steps. So the objects count as mapped from before the map
    call until after the unmap call, and `_recover` works whether or not they are.
    """

    active = False
    #: Whether the caller has got an array, texture or surface, to use on any stream.
    has_lent = False
    _statement: weakref.ref[object] | None = None

    def map(
        self, registrations: Sequence[Registration], statement: Callable[[], object] | None
    ) -> None:
        """`statement` gives an object that lives for as long as the `with` statement runs.

        Time before the map call is added to the frame. Time after it overlaps with the GPU's
        context switch. To save time, `check` is called only after a failure.
        """
        for registration in registrations:
            registration.prepare()
        # If CUDA is still busy, a stream that waits for the mapping stream keeps the GPU from
        # OpenGL for a whole time slice, about 2 ms. A fence makes every stream wait in that way.
        if (result := cudart.cudaDeviceSynchronize())[0]:
            check(result)
        # `_stream` keeps the stream alive until the unmap.
        self._registrations, self._stream = registrations, cp.cuda.get_current_stream()
        self.stream = self._stream.ptr or None  # cuda.bindings takes None faster than 0.
        self._count = len(registrations)
        self._handles = registrations[0].handle if self._count == 1 else self._several()
        #: Texture and surface objects, for this map alone. The storage can move between two maps
        #: while the array's handle stays the same, and an older object would use freed memory.
        self.objects: dict[Hashable, Made] = {}
        self.loans: list[weakref.ref[loans.Loan]] = []
        try:
            self.active = True
            for registration in registrations:
                registration.holder = self
            if registrations:
                result = cudart.cudaGraphicsMapResources(self._count, self._handles, self.stream)
                if result[0]:
                    check(result)
                registrations[0].owner.destroy_retired()
            if statement and statement():  # not kept in a variable, which a traceback would hold
                self._statement = weakref.ref(statement(), self.unmap_if_abandoned)
            changed = [r for r in registrations if r.has_changed()]
        except BaseException:
            self._recover()
            raise
        if changed:
            self._recover()
            for registration in changed:
                registration.follow_change()
            self.map(registrations, statement)

    def _several(self) -> int:
        # cuda.bindings takes several resources as the address of a C array, which we keep alive.
        self._array = array("Q", [int(registration.handle) for registration in self._registrations])
        return self._array.buffer_info()[0]

    def unmap(self) -> None:
        if not (self.active and self._registrations):
            return
        owner = self._registrations[0].owner
        if current_handle() != owner.handle:
            owner.require_current("unmap")
        try:
            if self.has_lent:
                loans.end(self.loans)
                owner.fence()
            objects, self.objects = self.objects, {}
            owner.retired += objects.values()
            result = cudart.cudaGraphicsUnmapResources(self._count, self._handles, self.stream)
            if result[0]:
                check(result)
            for registration in self._registrations:
                registration.holder = None
            self._finish()
            self.active, self._statement = False, None
        except BaseException:
            self._recover()
            raise

    def unmap_if_abandoned(self, *_: object) -> None:
        """For a `with` statement that has ended without its unmap."""
        has_ended = self._statement and self._statement() is None
        if has_ended and all(each.owner.handle == current_handle() for each in self._registrations):
            self._recover()

    def _recover(self) -> None:
        cudart.cudaDeviceSynchronize()
        for registration in self._registrations:
            if registration.holder is self:
                cudart.cudaGraphicsUnmapResources(1, registration.handle, self.stream)
                registration.holder = None
        self.active, self._statement = False, None
        while self.objects:
            made, destroy = self.objects.popitem()[1]
            destroy(made)
        cudart.cudaGetLastError()
        self._finish()

    def _finish(self) -> None:
        for registration in self._registrations:
            if registration.stage:
                registration.finish()


class _Exit:
    """`Mapping.__exit__`. It gives each `with` statement a callable that only the statement holds.

    An interrupt can stop `__exit__` before its first line. The end of that callable's life is then
    the only sign that the block is over.
    """

    def __get__(self, mapping: "Mapping[Any] | None", kind: type) -> Callable[..., None]:
        if mapping is None:  # as contextlib.ExitStack asks for it
            return Mapping.leave
        leave = partial(Mapping.leave, mapping)
        mapping.statement = weakref.ref(leave)
        return leave


class Mapping(Generic[Views]):
    """What `map()` and `map_all()` return. A `with` statement maps, gives views, and unmaps."""

    _hand_over: HandOver | None = None
    statement: Callable[[], object] | None = None

    def __init__(
        self, registrations: Sequence[Registration], make_views: Callable[[HandOver], Views]
    ) -> None:
        self._registrations, self._make_views = registrations, make_views

    def __enter__(self) -> Views:
        hand_over = HandOver()
        hand_over.map(self._registrations, self.statement)
        self._hand_over = hand_over
        return self._make_views(hand_over)

    def leave(self, *exception: object) -> None:
        if self._hand_over:
            self._hand_over.unmap()

    __exit__ = _Exit()

    def _not_entered(self, *arguments: object, **options: object) -> NoReturn:
        raise InteropError(
            "map() was called outside a `with` statement, so nothing is mapped.",
            rule="A view exists from map to unmap, and the `with` block does both.",
            fix="Write `with resource.map() as view:` and use the view inside.",
            topic=Topic.MAPPING,
        )

    read = write = read_image = write_image = array = texture = surface = _not_entered
