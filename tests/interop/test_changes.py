"""OpenGL changes an object while it is shared. The next frame is right, or an error says why."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from OpenGL import GL

import glcuda
from glcuda import InteropError, cp, cudart
from glcuda.gl.bare import gl
from glcuda.gl.state import tight_host_pixels
from glcuda.seam import cu
from glcuda.teach import make_buffer, make_framebuffer, make_texture, read_buffer, read_texture
from interop.test_sampling import sample
from support import noise

pytestmark = [
    pytest.mark.usefixtures("ctx"),
    # The simulator warns of the map that comes before the check.
    pytest.mark.filterwarnings("error", "ignore:OpenGL .* was deleted"),
]
RGBA = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE


def mutable_texture(side=16, internal=GL.GL_RGBA8, pixels=RGBA):
    name = int(GL.glGenTextures(1))
    GL.glBindTexture(GL.GL_TEXTURE_2D, name)
    with tight_host_pixels():
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, internal, side, side, 0, *pixels, None)
    return name


def buffer():
    name = int(GL.glGenBuffers(1))
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, name)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, 16, None, GL.GL_DYNAMIC_COPY)
    return name


def renderbuffer(internal=GL.GL_RGBA8):
    name = int(GL.glGenRenderbuffers(1))
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, name)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, internal, 16, 16)
    return name


def depth_texture(side=16):
    return mutable_texture(side, GL.GL_DEPTH_COMPONENT24, (GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT))


def share_image(name):
    return glcuda.share_texture(name, GL.GL_TEXTURE_2D)


def share_renderbuffer(name):
    return glcuda.share_texture(name, GL.GL_RENDERBUFFER)


def delete_texture(name):
    GL.glDeleteTextures([name])


KINDS = {
    "texture": (mutable_texture, share_image, delete_texture),
    "buffer": (buffer, glcuda.share_buffer, lambda name: GL.glDeleteBuffers(1, [name])),
    "renderbuffer": (renderbuffer, share_renderbuffer, lambda n: GL.glDeleteRenderbuffers(1, [n])),
    "depth": (depth_texture, lambda n: glcuda.share_depth(n, GL.GL_TEXTURE_2D), delete_texture),
}


def set_parameter(parameter, value):
    return lambda name: GL.glTextureParameteri(name, parameter, value)


@pytest.mark.parametrize("side", [16, 500])
@pytest.mark.parametrize(
    "change",
    [
        GL.glGenerateTextureMipmap,
        set_parameter(GL.GL_TEXTURE_MIN_FILTER, GL.GL_LINEAR),
        lambda name: GL.glObjectLabel(GL.GL_TEXTURE, name, 5, b"frame"),
    ],
    ids=["mipmaps", "filter", "label"],
)
def test_each_frame_arrives_after_a_change_that_may_move_the_storage(change, side):
    texture = mutable_texture(side)
    with share_image(texture) as image:
        for frame in range(4):
            pixels = noise((side, side, 4), "uint8", frame)
            with image.map() as view:
                view.write(cp.asarray(pixels))
            change(texture)
            assert_array_equal(read_texture(texture), pixels)
            GL.glTextureSubImage2D(texture, 0, 0, 0, side, side, *RGBA, 255 - pixels)
            with image.map() as view:
                assert_array_equal(view.read().get(), 255 - pixels)
                texel = sample(view.texture(level=0), [(2.5, 1.5)])[0]
            assert_allclose(texel * 255, 255 - pixels[1, 2], atol=1e-3)
    delete_texture(texture)


def test_levels_that_opengl_adds_can_be_used():
    texture = mutable_texture()
    with share_image(texture) as image:
        with image.map() as view:
            view.write(cp.full(image.shape, 77, "uint8"))
        GL.glGenerateTextureMipmap(texture)
        with image.map() as view:
            assert image.levels == 5 and view.read(level=4).tolist() == [[[77] * 4]]
    delete_texture(texture)


@pytest.mark.parametrize("default_stream", [True, False])
def test_no_texture_or_surface_object_is_kept_for_the_next_map_or_left(monkeypatch, default_stream):
    calls = []
    for module, pattern in (
        (cudart, "cuda{}TextureObject"),
        (cudart, "cuda{}SurfaceObject"),
        (cu, "cuSurfObject{}"),
    ):
        for verb in ("Create", "Destroy"):
            real = getattr(module, name := pattern.format(verb))
            spy = lambda *args, verb=verb, real=real: calls.append(verb) or real(*args)  # noqa: E731
            monkeypatch.setattr(module, name, spy)
    with share_image(make_texture((4, 4))) as image, cp.cuda.Stream(null=default_stream):
        for _ in range(50):
            with image.map() as view:
                for _ in range(2):  # Each of the four uses makes one object in a map.
                    view.write(view.read()), view.texture(), view.surface()
            cp.cuda.Device().synchronize()
        assert calls.count("Create") == 200 and calls.count("Destroy") == 196
    assert calls.count("Destroy") == 200


LABELS = {"buffer": GL.GL_BUFFER, "renderbuffer": GL.GL_RENDERBUFFER}


def label_of(kind, name):
    found = ctypes.create_string_buffer(256)
    GL.glGetObjectLabel(LABELS.get(kind, GL.GL_TEXTURE), name, 256, ctypes.c_int(), found)
    return found.value


def set_label(kind, name, label):
    GL.glObjectLabel(LABELS.get(kind, GL.GL_TEXTURE), name, len(label), label)


@pytest.mark.parametrize("label", ["none", "the same text", "read from the old object"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_deleted_object_and_the_next_one_with_its_name(kind, label):
    make, share, delete = KINDS[kind]
    set_label(kind, name := make(), b"colour")
    with share(name) as shared:
        with shared.map():
            pass
        text = {"none": b"", "the same text": b"colour"}.get(label, label_of(kind, name))
        delete(name)
        made = [make()]
        while made[-1] != name and len(made) < 300:
            made.append(make())
        set_label(kind, made[-1], text)
        for _ in range(2):
            with pytest.raises(InteropError, match="has been deleted"), shared.map():
                pass
    with share(made[-1]) as again, again.map() as view:
        assert "mapped" in repr(view)
    list(map(delete, made))
    assert GL.glGetError() == GL.GL_NO_ERROR


@pytest.mark.parametrize("kind", KINDS)
def test_labels_are_the_programs_own(kind):
    make, share, delete = KINDS[kind]
    set_label(kind, name := make(), b"colour")
    with share(name) as shared:
        assert label_of(kind, name) == b"colour"
        for text in (b"x", b"another"):
            set_label(kind, name, text)
            with shared.map():
                pass
            assert label_of(kind, name) == text
        delete(name)
        with pytest.raises(InteropError, match="has been deleted"), shared.map():
            pass
    assert GL.glGetError() == GL.GL_NO_ERROR


def test_an_unread_error_is_not_taken_for_a_change(monkeypatch):
    real = cudart.cudaGraphicsMapResources
    # The error comes after the map call, because the simulator's map would read an earlier one.
    monkeypatch.setattr(
        cudart, "cudaGraphicsMapResources", lambda *a: (real(*a), gl.glEnable(0))[0]
    )
    with share_image(texture := make_texture((2, 2))) as image:
        with pytest.warns(UserWarning, match="GL_INVALID_ENUM") as caught, image.map() as view:
            view.write(cp.ones(image.shape, "uint8"))
        assert [each.filename for each in caught] == [__file__]
    assert_array_equal(read_texture(texture), 1)


def test_a_texture_that_takes_the_name_during_the_block_is_not_written():
    with share_image(name := mutable_texture()) as image, image.map() as view:
        delete_texture(name)
        made = [make_texture((16, 16)) for _ in range(20)]
        view.write(cp.full(image.shape, 9, "uint8"))
    assert not any(read_texture(each).any() for each in made)


@pytest.mark.parametrize("internal", [GL.GL_RGBA, GL.GL_RG, GL.GL_RED], ids=str)
def test_a_renderbuffer_of_an_unsized_format(internal):
    name, framebuffer = renderbuffer(internal), make_framebuffer(make_texture((16, 16)))
    GL.glNamedFramebufferRenderbuffer(
        framebuffer, GL.GL_COLOR_ATTACHMENT0, GL.GL_RENDERBUFFER, name
    )
    GL.glClearNamedFramebufferfv(framebuffer, GL.GL_COLOR, 0, [0.2, 0.4, 0.6, 0.8])
    with share_renderbuffer(name) as image, image.map() as view:
        channels = image.shape[-1]
        assert view.read()[3, 5].tolist() == [51, 102, 153, 204][:channels]
        view.write(view.read() + 1)
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, framebuffer)
    with tight_host_pixels():
        pixel = np.frombuffer(GL.glReadPixels(0, 0, 1, 1, *RGBA), "uint8")
    GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, 0)
    GL.glDeleteRenderbuffers(1, [name])
    assert_array_equal(pixel[:channels], [52, 103, 154, 205][:channels])


def test_a_renderbuffer_that_is_given_storage_again():
    name, copy = renderbuffer(), make_texture((16, 16))
    with share_renderbuffer(name) as image:
        for frame in range(1, 4):
            GL.glNamedRenderbufferStorage(name, GL.GL_RGBA8, 16, 16)
            with image.map() as view:
                view.write(cp.full(image.shape, frame, "uint8"))
            ends = name, GL.GL_RENDERBUFFER, *[0] * 4, copy, GL.GL_TEXTURE_2D, *[0] * 4
            GL.glCopyImageSubData(*ends, 16, 16, 1)
            assert_array_equal(read_texture(copy), frame)
        GL.glNamedRenderbufferStorage(name, GL.GL_RGBA8, 32, 8)
        with pytest.raises(InteropError, match=r"\(8, 32\), from .*\(16, 16\)"), image.map():
            pass
    with share_renderbuffer(name) as image, image.map() as view:
        assert view.read().shape == (8, 32, 4)
    GL.glDeleteRenderbuffers(1, [name])


def test_a_depth_texture_that_is_resized():
    name = depth_texture()
    with glcuda.share_depth(name, GL.GL_TEXTURE_2D) as depth:
        pixels = GL.GL_DEPTH_COMPONENT, GL.GL_FLOAT, None
        GL.glTexImage2D(GL.GL_TEXTURE_2D, 0, GL.GL_DEPTH_COMPONENT24, 8, 4, 0, *pixels)
        with pytest.raises(InteropError, match="re-created with"), depth.map():
            pass
    assert glcuda.read_depth(name, target=GL.GL_TEXTURE_2D).shape == (4, 8)
    delete_texture(name)


def test_a_buffer_that_the_host_has_mapped():
    name = make_buffer(np.uint8([1, 2, 3, 4]))
    with glcuda.share_buffer(name) as shared:
        ctypes.memset(GL.glMapNamedBuffer(name, GL.GL_READ_WRITE), 7, 1)
        with pytest.raises(InteropError, match="glUnmapBuffer"), shared.map():
            pass
        with pytest.raises(InteropError, match="glUnmapBuffer"):
            glcuda.share_buffer(name)
        GL.glUnmapNamedBuffer(name)
        with shared.map() as view:
            view.array(4, "uint8")[:] += 1
    assert read_buffer(name).tolist() == [8, 3, 4, 5]


def test_a_buffer_that_is_given_storage_of_the_same_size_in_each_frame():
    name = make_buffer(64)
    with glcuda.share_buffer(name) as shared:
        for frame in range(4):
            GL.glNamedBufferData(name, 64, np.full(64, frame, "uint8"), GL.GL_DYNAMIC_COPY)
            with shared.map() as view:
                view.array(64, "uint8")[:] += 10
            assert_array_equal(read_buffer(name), frame + 10)
