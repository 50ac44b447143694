"""The registrations of one `map_all`, which a mapping treats as one."""

from array import array
from typing import Any

from glcuda.interop.registration import Registration


class Group:
    def __init__(self, members: list[Registration], keeps: object) -> None:
        """`keeps` are the shared objects. Their registrations end when they are dropped."""
        self.members, self._keeps, self.owner = members, keeps, members[0].owner

    @property
    def holder(self) -> Any:
        return self.members[0].holder

    @holder.setter
    def holder(self, mapping: Any) -> None:
        for member in self.members:
            member.holder = mapping

    def prepare(self) -> None:
        for member in self.members:
            member.prepare()
        # cuda.bindings takes several resources as the address of a C array, which we keep alive.
        self._handles = array("Q", [int(member.handle) for member in self.members])
        self.handle = self._handles.buffer_info()[0]

    def give_view(self) -> tuple[Any, ...] | None:
        views = tuple([member.give_view() for member in self.members])
        self._changed = [member for member in self.members if not member.view]
        return None if self._changed else views

    def follow_change(self) -> None:
        for member in self._changed:
            member.follow_change()

    def finish(self) -> None:
        for member in self.members:
            member.finish()
