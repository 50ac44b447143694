"""The CUDA side of one shared object: its handle, and the checks of each map."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Hashable
from operator import call, index
from typing import Any

from OpenGL import GL
from OpenGL.error import GLError

from glcuda.errors import InteropError
from glcuda.gl.bare import Check, current_handle, gl
from glcuda.gl.colour_copy import ColourCopy
from glcuda.gl.depth_copy import DepthCopy
from glcuda.gl.formats import SHAREABLE, THREE_CHANNELS, WITH_ALPHA, enum_name
from glcuda.gl.inspect import (
    ImageInfo,
    buffer_size,
    describe_image,
    require_not_lost,
    take_unread_error,
)
from glcuda.gl.names import delete_dropped
from glcuda.gl.watch import Identity, fails, watch_buffer, watch_image
from glcuda.interop.owner import Owner, current_device
from glcuda.interop.prepared import Image, Made, check_status
from glcuda.interop.refusals import noun_for, require_unmapped_by_opengl, shareable_image
from glcuda.interop.status import check
from glcuda.seam import cudart
from glcuda.topics import Topic

_Flags = cudart.cudaGraphicsRegisterFlags


class Registration(ABC):
    summary: str
    make_view: Callable[[Any], Any]

    def __init__(self, owner: Owner, gl_id: int, noun: str) -> None:
        self.owner, self.noun, self.name = owner, noun, index(gl_id)
        self.title = f"{noun} {self.name}"
        #: The `Mapping` that has the object mapped, and the one view that is valid. Or None.
        self.holder: Any = None
        self.view: Any = None
        #: The latest map's texture and surface objects. The storage can move between two maps
        #: while the array's handle stays the same, and an older object would use freed memory.
        self.objects: dict[Hashable, Made] = {}
        #: CUDA memory of our own, which lasts from one map to the next.
        self.kept: dict[Hashable, Made] = {}
        self._watch: Check = []
        self._identity: Check = []
        #: For an image that CUDA cannot register: the copy in its place, renewed before each map.
        self.stage: ColourCopy | DepthCopy | None = None
        #: A changed texture is safe to map, so its storage can be checked after the map call, while
        #: the GPU switches contexts. After a re-created buffer fails to map, the driver crashes.
        self.is_checked_late = False
        self._gl_id = gl_id  # an object of glcuda.teach lives as long as its name is kept
        self._open()

    @property
    def members(self) -> list["Registration"]:
        return [self]

    @abstractmethod
    def _register(self) -> tuple[Any, ...]:
        """Set `summary`, `_identity` and `_watch`, and return what CUDA's register call gave."""

    @abstractmethod
    def _storage(self) -> str:
        """The OpenGL object's present size and format, in words."""

    def _open(self) -> None:
        self.handle = check(self._register())
        if not int(self.handle):
            raise InteropError(
                "CUDA reported a successful registration but gave a null handle.",
                rule="cuda-bindings 12.9.3 and 13.0.2 have this fault.",
                fix="Install cuda-bindings 12.9.4 in place of 12.9.3, or 13.0.3 in place of "
                "13.0.2.",
                topic=Topic.DEBUGGING,
            )
        late = [*self.owner.marker.check, *self._watch] if self.is_checked_late else []
        self._after_map: list[Any] = [gl.glGetGraphicsResetStatus, *late, *self._identity]
        self._registered_storage, self.closed = self._storage(), False
        self.owner.registrations.add(self)

    def prepare(self) -> None:
        """What has to come before the map call. Every frame pays for it."""
        owner = self.owner
        if (
            self.closed
            or self.holder
            or owner.current_handle() != owner.handle
            or current_device() != owner.device
        ):
            self._require_mappable()
        if not self.is_checked_late:
            self._require_context()
            take_unread_error()
            if fails(self._watch):
                self.follow_change()
            if self.stage:
                self._renew(self.stage)

    def _require_mappable(self) -> None:
        self._require_context()
        self.owner.require_device()
        if self.holder and not self.holder.unmap_if_abandoned():
            raise InteropError(
                f"Cannot map {self.title}: it is already mapped.",
                rule="Maps and unmaps alternate.",
                fix="Use the view of the enclosing `with` block.",
                topic=Topic.MAPPING,
            )

    def _require_context(self) -> None:
        is_current = current_handle() == self.owner.handle
        if self.closed or (is_current and not self.owner.is_alive()):
            raise InteropError(
                f"Cannot map {self.title}: it, or its context, has been closed.",
                rule="Closing unregisters the object from CUDA.",
                fix="Share it again.",
                topic=Topic.MAPPING,
            )
        if not is_current:
            self.owner.require_current(f"map {self.title}")

    def _renew(self, stage: ColourCopy | DepthCopy) -> None:
        try:
            stage.run(self.name)
        except GLError as error:
            self.require_unchanged()
            raise InteropError(
                f"OpenGL cannot copy {self.title}, which has {self._storage()}.",
                rule="CUDA gets a copy of this image. To make it, this renderer must be able to "
                "draw into the image's format, and into each of its faces and mip levels.",
                fix="Allocate it by glTexStorage, in an RGBA format.",
                topic=Topic.PICTURE_FORMATS,
            ) from error

    def give_view(self) -> Any:
        """What comes after the map call. An object that has changed gives None."""
        objects = self.objects
        while objects:  # The map has waited for the kernels that used them.
            made, destroy = objects.popitem()[1]
            if status := destroy(made):
                check_status(status)
        if answer := next(filter(None, map(call, self._after_map)), 0):
            for error in (answer, gl.glGetError()):
                require_not_lost(error)
            if fails(self._after_map):
                return None
            take_unread_error(answer)  # The checks pass now, so an earlier call left this error.
        view = self.view = self.make_view(self)
        return view

    def finish(self) -> None:
        """What comes after the unmap call."""
        self.holder = self.view = None
        if self.stage:
            self._copy_back()

    def _copy_back(self) -> None:  # noqa: B027
        """Copy what CUDA has written from the stage into the OpenGL object."""

    def require_unchanged(self) -> None:
        now = self._storage()
        if fails(self._identity):
            loss = "deleted"
        elif now != self._registered_storage:
            loss = f"re-created with {now}, from {self._registered_storage}"
        else:
            return
        raise InteropError(
            f"Cannot map {self.title}: since it was shared, it has been {loss}.",
            rule="A registration refers to the storage that the object had at the time. A new "
            "object may get a deleted one's name, but it is another object.",
            fix="close() it before you delete it or change its storage, and then share it again.",
            topic=Topic.APPLICATIONS,
        )

    def follow_change(self) -> None:
        self._require_context()
        self.require_unchanged()
        # The size and format are the same, but the storage may be new, as after glGenerateMipmap.
        self.release()
        self._open()

    def release(self) -> None:
        if self.closed:
            return
        self.closed = True
        self.owner.registrations.discard(self)
        if self.holder:
            self.holder.unmap()
        self.release_without_context()
        delete_dropped()

    def release_without_context(self) -> None:
        self.closed, self._identity, self._after_map = True, [], []
        if self.objects:
            check(cudart.cudaDeviceSynchronize())
        for objects in (self.objects, self.kept):
            while objects:
                made, destroy = objects.popitem()[1]
                check_status(destroy(made))
        check(cudart.cudaGraphicsUnregisterResource(self.handle))
        self.stage = None


class BufferRegistration(Registration):
    def __init__(self, owner: Owner, gl_id: int, nbytes: int) -> None:
        self.nbytes, self.summary = nbytes, f"{nbytes} bytes"
        super().__init__(owner, gl_id, "buffer")

    def _register(self) -> tuple[Any, ...]:
        self._identity, self._watch = Identity(self.name).check, watch_buffer(self.name)
        return register_buffer(self.name)

    def _storage(self) -> str:
        if size := buffer_size(self.name):
            require_unmapped_by_opengl(self.name)
        return f"{size} bytes"


def register_buffer(name: int) -> tuple[Any, ...]:
    return cudart.cudaGraphicsGLRegisterBuffer(name, _Flags.cudaGraphicsRegisterFlagsNone)


class ImageRegistration(Registration):
    stage: ColourCopy | None

    def __init__(self, owner: Owner, gl_id: int, target: int) -> None:
        self._own_target = target
        #: The levels that CUDA may have written since the map.
        self.written: set[int] = set()
        super().__init__(owner, gl_id, noun_for(target))

    def _open(self) -> None:
        super()._open()
        device = self.owner.device
        self.image = Image(int(self.handle), self.target, self.shapes, self.stored, device)

    def _register(self) -> tuple[Any, ...]:
        name, target = self.name, self._own_target
        info = shareable_image(name, target)
        internal, self.samples = info.internal_format, info.samples
        self._identity, self._watch = Identity(name, target).check, watch_image(name, info)
        #: The image's own format, and the one that CUDA sees, which never has three channels.
        self.format = THREE_CHANNELS.get(internal) or SHAREABLE[internal]
        self.stored = SHAREABLE[WITH_ALPHA.get(internal, internal)]
        #: For each mip level, the shape that `read` gives.
        self.shapes = [(*size[-len(info.shape) :], self.format.channels) for size in info.sizes]
        self.summary = f"{self.format.name}, shape {self.shapes[0]}"
        if info.samples or self.stored is not self.format:
            self.stage = ColourCopy(info, self.stored)
            self._renew(self.stage)  # An image that cannot be copied is refused at once.
            name, target = self.stage.texture, self.stage.target
        self.target = target
        self.is_checked_late = target != GL.GL_RENDERBUFFER and not self.stage
        flags = _Flags.cudaGraphicsRegisterFlagsSurfaceLoadStore
        return cudart.cudaGraphicsGLRegisterImage(name, target, flags)

    def _storage(self) -> str:
        return storage_in_words(describe_image(self.name, self._own_target))

    def _copy_back(self) -> None:
        if self.stage and self.written:
            try:
                take_unread_error()
                self.stage.run_back(self.name, self.written)
            except (GLError, InteropError):
                self.written = set()
                self.require_unchanged()
                raise
            self.written = set()


def storage_in_words(info: ImageInfo | None) -> str:
    if info is None or not info.sizes:
        return "no storage"
    samples = f" and {info.samples} samples" if info.samples else ""
    return f"{enum_name(info.internal_format)} of shape {info.shape}{samples}"
