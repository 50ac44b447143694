"""What CUDA can do with a texture or renderbuffer while it is mapped."""

from threading import get_ident
from typing import Any, NoReturn

from numpy.typing import DTypeLike
from OpenGL import GL

from glcuda.errors import InteropError
from glcuda.gl.formats import enum_name
from glcuda.interop import layer_copy, pictures, samplers
from glcuda.interop.arrays import borrow, new_array
from glcuda.interop.owner import current_device
from glcuda.interop.prepared import made_by_cudart
from glcuda.interop.registration import ImageRegistration
from glcuda.interop.status import check
from glcuda.interop.transfer import plan
from glcuda.interop.views import View
from glcuda.seam import cudart
from glcuda.topics import Topic

_FACES, _CUBE, _LAYERED = range(6), GL.GL_TEXTURE_CUBE_MAP, GL.GL_TEXTURE_2D_ARRAY


class ImageView(View):
    """A texture or renderbuffer while CUDA has it. It is valid until its `with` block ends."""

    _registration: ImageRegistration
    #: The levels that are sampled through a copy, which has to follow each write.
    _copied: frozenset[int] = frozenset()
    _gave_surface = False
    _is_cube = property(lambda self: self._registration.target == _CUBE)

    def read(self, *, out: Any = None, level: int = 0) -> Any:
        """Copy the texels to a device array, bit for bit, bottom row first.

        Parameters
        ----------
        out : device array, optional
            Where to put them: a CuPy array, a PyTorch tensor or the like, with any strides. By
            default a new CuPy array.
        level : int
            The mip level.

        Returns
        -------
        device array
            (height, width, channels), with layers first for an array, cube or 3D texture.

        Raises
        ------
        InteropError
            If `out` has another shape or dtype, there is no such level, or the view has ended.
        """
        if out is None:
            out = new_array(self._shape(level), self._registration.format.dtype, self._owner.device)
        self._move(out, "out", level, None)
        return out

    def write(self, pixels: Any, *, level: int = 0) -> None:
        """Copy a device array into the texels, bit for bit, bottom row first.

        Parameters
        ----------
        pixels : device array
            A CuPy array, a PyTorch tensor or the like, of the shape and dtype that `read` gives.
            It may have any strides.
        level : int
            The mip level.

        Raises
        ------
        InteropError
            If `pixels` does not fit, there is no such level, or the view has ended.
        """
        self._move(pixels, "pixels", level, None)

    def read_image(
        self,
        *,
        layout: str = "HWC",
        channels: str | None = None,
        dtype: DTypeLike | None = None,
        out: Any = None,
        level: int = 0,
    ) -> Any:
        """Convert the texels to a picture as PyTorch, Pillow and OpenCV hold one: top row first.

        Parameters
        ----------
        layout : {"HWC", "CHW"}
            The order of the axes: height, width and channels, or channels first.
        channels : {"RGB", "RGBA", "BGR", "BGRA", "L"}, optional
            By default the texture's own, or what the channel count of `out` suggests. "L" is grey.
        dtype : dtype, optional
            By default that of `out`, or else the texture's own. For a normalised format such as
            RGBA8, floats run from 0 to 1.
        out : device array, optional
            Where to put the picture: a CuPy array, a PyTorch tensor or the like, with any strides.
            By default a new CuPy array, which `torch.from_dlpack` takes without a copy.
        level : int
            The mip level.

        Returns
        -------
        device array
            The picture. Layers, or a cube map's six faces, are a leading batch axis.

        Raises
        ------
        InteropError
            If `out` does not fit, the conversion has no meaning for this format, there is no such
            level, or the view has ended.
        """
        if out is None:
            size, texels = self._shape(level)[:-1], self._registration.format
            letters, element = pictures.checked_channels(channels, texels), dtype or texels.dtype
            out = pictures.allocate(size, len(letters), layout, element, self._owner.device)
        elif dtype is not None:
            _, _, out_layout = borrow(out, "out", self._owner.device)
            pictures.require_dtype(out_layout, dtype)
        self._move(out, "out", level, (layout, channels))
        return out

    def write_image(
        self, picture: Any, *, layout: str = "HWC", channels: str | None = None, level: int = 0
    ) -> None:
        """Convert a picture as PyTorch, Pillow and OpenCV hold one, top row first, into the texels.

        For a normalised format such as RGBA8, floats are clamped to 0..1 and rounded to the nearest
        step. A missing alpha is opaque. One kernel does it all, with no temporary array.

        Parameters
        ----------
        picture : device array
            A CuPy array, a PyTorch tensor or the like, with any strides. Layers are a leading batch
            axis. A texture without layers also takes a batch of one. Grey needs no channel axis.
        layout : {"HWC", "CHW"}
            The order of the axes: height, width and channels, or channels first.
        channels : {"RGB", "RGBA", "BGR", "BGRA", "L"}, optional
            By default "L", "RGB" or "RGBA", by the number of channels.
        level : int
            The mip level.

        Raises
        ------
        InteropError
            If `picture` does not fit, the conversion has no meaning for this format, there is no
            such level, or the view has ended.
        """
        self._move(picture, "picture", level, (layout, channels))

    def texture(
        self,
        *,
        filter: str | None = None,
        address: str = "clamp",
        normalized: bool = False,
        level: int | None = None,
        mipmapped: bool | None = None,
        read_mode: str | None = None,
    ) -> samplers.Texture:
        """Return a texture object, through which a kernel samples the image.

        Unless you choose a `level`, it has all of the image's mip levels.

        Parameters
        ----------
        filter : {"linear", "nearest"}, optional
            By default linear, unless the format is an integer one.
        address : {"clamp", "border", "wrap", "mirror"}
            What a fetch outside the image gives. The last two need `normalized=True`.
        normalized : bool
            Whether coordinates run from 0 to 1, and not in pixels.
        level : int, optional
            The only mip level that it has. `tex2DLod` gives this level, whichever it asks for.
        mipmapped : bool, optional
            True asks for all levels, and False for one. With several, `filter` applies between
            levels too. They need `normalized=True`, and are not for cube maps.
        read_mode : {None, "element"}
            With "element", a normalised format samples as its integers, unfiltered:
            `tex2D<uchar4>` for RGBA8.

        Returns
        -------
        texture object
            A kernel argument for a `cudaTextureObject_t`, valid until the unmap. By default,
            normalised formats such as RGBA8 sample as floats in 0..1.

        Raises
        ------
        InteropError
            If CUDA refuses these settings, there is no such level, or the view has ended. Also if
            the image has several levels, and the object could not have them all.
        """
        self._shape(level or 0)
        # A cube map is sampled by direction, which the hardware turns into 0..1 on a face.
        normalized = normalized or self._is_cube
        texels, levels = self._registration.format, len(self._registration.shapes)
        sampling = samplers.sampling(texels, filter, address, normalized, read_mode)
        if mipmapped is None:
            mipmapped = level is None and levels > 1
        if mipmapped and (level or self._is_cube or not normalized):
            raise InteropError(
                f"This texture has {levels} mip level(s), and a texture object with these "
                "settings can have only one.",
                rule="An object with all levels has coordinates from 0 to 1, and is no cube map. "
                "An object with one level gives it for any level that a kernel asks for.",
                fix="For one level, pass level=0 or another, without mipmapped=True."
                + ("" if self._is_cube else " For all, pass normalized=True and no level."),
                topic=Topic.LAYERS,
            )
        level, levels = level or 0, levels if mipmapped else 1
        is_layered = self._registration.target == _LAYERED
        is_copy = self._is_cube or (is_layered and levels < len(self._registration.shapes))
        if is_copy:
            self._copied |= {level}
            resource = samplers.describe_array(int(self._renew_copy(level)))
        elif levels > 1:
            resource = samplers.describe_levels(self._all_levels())
        else:
            resource = samplers.describe_array(int(self._array(level)))

        def before_launch(noun: str) -> None:
            self._use(noun)
            if is_copy and self._gave_surface:  # a kernel may have written
                self._renew_copy(level)

        key = level, levels, sampling
        return samplers.Texture(self._texture(key, resource, sampling, levels), before_launch)

    def surface(self, *, level: int = 0, face: int | None = None) -> samplers.Surface:
        """Return a surface object, through which a kernel reads and writes texels.

        Parameters
        ----------
        level : int
            The mip level.
        face : int, optional
            For a cube map only, and required there: 0 to 5. The surface is then a 2D one.

        Returns
        -------
        surface object
            A kernel argument for a `cudaSurfaceObject_t`, valid until the unmap. x counts bytes.

        Raises
        ------
        InteropError
            If there is no such level or face, or the view has ended.
        """
        self._shape(level)
        if face not in (_FACES if self._is_cube else [None]):
            raise InteropError(
                f"Got face={face!r} for a {enum_name(self._registration.target)}.",
                rule="A cube map has a 2D surface for each face, 0 to 5. Nothing else has faces.",
                fix="Pass face= for a cube map only, and use surf2Dread and surf2Dwrite on it.",
                topic=Topic.LAYERS,
            )
        self._will_write(level)
        self._lend()
        self._gave_surface = True
        if (key := (level, face)) not in (objects := self._registration.objects):
            resource = samplers.describe_array(int(self._array(level, face or 0)))
            result = cudart.cudaCreateSurfaceObject(resource)
            objects[key] = made_by_cudart(result, cudart.cudaDestroySurfaceObject)
        return samplers.Surface(int(objects[key][0]), self._use)

    def _not_a_buffer(self, *arguments: object, **options: object) -> NoReturn:
        raise InteropError(
            "array() is for buffers, and this is a texture.",
            rule="A texture maps to an opaque array, which has no pointer.",
            fix="Copy it with view.read(), or pass view.texture() or view.surface() to a kernel.",
            topic=Topic.TEXTURE_MEMORY,
        )

    array = _not_a_buffer

    def _shape(self, level: int) -> tuple[int, ...]:
        self._use()
        shapes = self._registration.shapes
        if level not in range(len(shapes)):
            raise InteropError(
                f"There is no mip level {level!r}; the last is {len(shapes) - 1}.",
                rule="Only the levels that have storage can be used.",
                fix="Make the texture with more levels, and share that.",
                topic=Topic.LAYERS,
            )
        return shapes[level]

    def _will_write(self, level: int) -> None:
        if self._registration.samples:
            raise InteropError(
                f"Cannot write {self._registration.title}, or give a surface over it: it is "
                "multisampled.",
                rule="CUDA sees a copy with one value for each pixel. The separate samples cannot "
                "be made from that again.",
                fix="Write to a plain texture, and draw that into this image. To read in a kernel, "
                "use view.texture().",
                topic=Topic.PICTURE_FORMATS,
            )
        self._registration.written.add(level)

    def _move(self, value: Any, role: str, level: int, picture: Any) -> None:
        """Every transfer runs this, so it calls the methods that explain only after a failure."""
        registration, device = self._registration, self._owner.device
        if registration.view is not self or level != 0 or current_device() != device:
            self._shape(level)
        value, address, layout = borrow(value, role, device)
        planned = plan(registration.image, level, layout, picture, get_ident())
        if registration.stage and role != "out":
            self._will_write(level)
        planned.run(address, registration.holder.stream, registration.objects)
        if level in self._copied and role != "out":
            self._renew_copy(level)

    def _renew_copy(self, level: int) -> Any:
        self._owner.fence()
        copy = layer_copy.gather(self._registration, level)
        self._owner.fence()
        return copy

    def _all_levels(self) -> Any:
        return check(cudart.cudaGraphicsResourceGetMappedMipmappedArray(self._registration.handle))

    def _array(self, level: int, face: int = 0) -> Any:
        if self._registration.target == _LAYERED:
            return check(cudart.cudaGetMipmappedArrayLevel(self._all_levels(), level))
        handle = self._registration.handle
        return check(cudart.cudaGraphicsSubResourceGetMappedArray(handle, face, level))
