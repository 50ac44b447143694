"""The hand-over: from map to unmap the objects belong to CUDA, and OpenGL must leave them alone.

Every frame runs this code, so it allocates little, and calls `check` only after a failure.
"""

import weakref
from array import array
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, Generic, NoReturn, TypeVar

from glcuda.errors import InteropError
from glcuda.interop import loans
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
        if mapping.active:
            mapping.unmap_if_abandoned()
        if not mapping.active:
            mapping.statement = weakref.ref(unmap, mapping.unmap_if_abandoned)
        return unmap


class Mapping(Generic[Views]):
    """What `map()` and `map_all()` return. Each `with` statement maps, gives views, and unmaps.

    An interrupt can come between any two steps. So the objects count as mapped from before the map
    call until after the unmap call, and `_recover` works whether or not they are.
    """

    def __init__(self, registrations: Sequence[Registration], parts: object = None) -> None:
        """For `map_all`, `parts` are the shared objects, which have to live as long as this."""
        self._registrations, self._count, self._parts = registrations, len(registrations), parts
        self._owner = registrations[0].owner
        self.active = False
        self.statement: weakref.ref[object] | None = None
        #: None until the caller gets an array, texture or surface, to use on any stream.
        self.loans: list[weakref.ref[loans.Loan]] | None = None

    def __enter__(self) -> Views:
        # Time before the map call is added to the frame. Time after it overlaps with the GPU's
        # context switch.
        registrations = self._registrations
        for registration in registrations:
            registration.prepare()
        # If CUDA is still busy, a stream that waits for the mapping stream keeps the GPU from
        # OpenGL for a whole time slice, about 2 ms. A fence makes every stream wait in that way.
        if (result := cudart.cudaDeviceSynchronize())[0]:
            check(result)
        self._stream = _current_stream()  # This keeps it alive until the unmap.
        self.stream = self._stream.ptr or None  # cuda.bindings takes None faster than 0.
        self._handles = registration.handle if self._count == 1 else self._several()
        changed: tuple[Registration, ...] = ()
        try:
            self.active = True
            for registration in registrations:
                registration.holder = self
            result = cudart.cudaGraphicsMapResources(self._count, self._handles, self.stream)
            if result[0]:
                check(result)
            for registration in registrations:
                if not registration.give_view():
                    changed += (registration,)
        except BaseException:
            self._recover()
            raise
        if changed:
            self._recover()
            for registration in changed:
                registration.follow_change()
            return self.__enter__()
        views: Any = registration.view
        if self._parts:
            views = tuple([each.view for each in registrations])
        return views

    def _several(self) -> int:
        # cuda.bindings takes several resources as the address of a C array, which we keep alive.
        self._array = array("Q", [int(registration.handle) for registration in self._registrations])
        return self._array.buffer_info()[0]

    def unmap(self, kind: object = None, error: object = None, traceback: object = None) -> None:
        if not self.active:
            return
        owner = self._owner
        if owner.current_handle() != owner.handle:
            owner.require_current("unmap")
        try:
            if self.loans is not None:
                loans.end(self.loans)
                owner.fence()
            result = cudart.cudaGraphicsUnmapResources(self._count, self._handles, self.stream)
            if result[0]:
                check(result)
            for registration in self._registrations:
                registration.holder = registration.view = None
                if registration.stage:
                    registration.finish()
            self.active, self.loans, self.statement = False, None, None
        except BaseException:
            self._recover()
            raise

    __exit__ = _Exit()

    def unmap_if_abandoned(self, *_: object) -> None:
        """For a `with` statement that has ended without its unmap."""
        if self.statement is None or self.statement():
            return
        if not self.active:
            self.statement = None
        elif self._owner.current_handle() == self._owner.handle:
            self.statement = None
            self._recover()

    def _recover(self) -> None:
        cudart.cudaDeviceSynchronize()
        for registration in self._registrations:
            if registration.holder is self:
                cudart.cudaGraphicsUnmapResources(1, registration.handle, self.stream)
                registration.holder = registration.view = None
        self.active, self.loans = False, None
        cudart.cudaGetLastError()
        for registration in self._registrations:
            registration.finish()

    def _not_entered(self, *arguments: object, **options: object) -> NoReturn:
        raise InteropError(
            "map() was called outside a `with` statement, so nothing is mapped.",
            rule="A view exists from map to unmap, and the `with` block does both.",
            fix="Write `with resource.map() as view:` and use the view inside.",
            topic=Topic.MAPPING,
        )

    read = write = read_image = write_image = array = texture = surface = _not_entered
