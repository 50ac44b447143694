"""Pixels go in through one API and are read back through the other."""

import ctypes

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_array_equal
from OpenGL import GL

import glcuda
from glcuda import cp
from glcuda.gl.formats import FORMATS
from glcuda.gl.inspect import STACKED
from glcuda.gl.state import tight_host_pixels
from glcuda.teach.objects import make_buffer, make_texture, read_buffer, read_texture
from support import noise

pytestmark = pytest.mark.usefixtures("ctx")

SIZES = [(1, 1), (3, 5), (300, 451)]
TARGETS = [GL.GL_TEXTURE_2D, GL.GL_TEXTURE_RECTANGLE, *STACKED]
every_format = pytest.mark.parametrize("fmt", FORMATS.values(), ids=lambda fmt: fmt.name)
seeded = settings(max_examples=40, deadline=None, derandomize=True, database=None)


def shape_for(target, height, width, channels, layers=2):
    if target == GL.GL_TEXTURE_CUBE_MAP:
        return 6, width, width, channels
    return (layers, height, width, channels)[0 if target in STACKED else 1 :]


def assert_round_trip(target, fmt, shape, seed=0):
    first, second = noise(shape, fmt.dtype, seed), noise(shape, fmt.dtype, seed + 1)
    texture = make_texture(first, fmt.internal, target)
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        assert_array_equal(view.read().get(), first, strict=True)
        view.write(cp.asarray(second))
    assert_array_equal(read_texture(texture), second, strict=True)


def test_there_are_thirty_formats():
    assert len(FORMATS) == 30


@every_format
@pytest.mark.parametrize("target", TARGETS, ids=lambda target: target.name)
def test_texture(target, fmt):
    for height, width in SIZES:
        assert_round_trip(target, fmt, shape_for(target, height, width, fmt.channels))


@every_format
def test_renderbuffer(fmt):
    for height, width in SIZES:
        first, second = noise((2, height, width, fmt.channels), fmt.dtype)
        texture = make_texture(first, fmt.internal)
        renderbuffer = GL.glGenRenderbuffers(1)
        GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, renderbuffer)
        GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, fmt.internal, width, height)
        ends = (texture, GL.GL_TEXTURE_2D, *[0] * 4), (renderbuffer, GL.GL_RENDERBUFFER, *[0] * 4)
        GL.glCopyImageSubData(*ends[0], *ends[1], width, height, 1)
        with glcuda.share_texture(renderbuffer, GL.GL_RENDERBUFFER) as image, image.map() as view:
            assert_array_equal(view.read().get(), first, strict=True)
            view.write(cp.asarray(second))
        GL.glCopyImageSubData(*ends[1], *ends[0], width, height, 1)
        assert_array_equal(read_texture(texture), second)
        GL.glDeleteRenderbuffers(1, [renderbuffer])


@seeded
@given(
    target=st.sampled_from(TARGETS),
    fmt=st.sampled_from(list(FORMATS.values())),
    size=st.tuples(st.integers(1, 70), st.integers(1, 70)),
    layers=st.integers(1, 9),
    seed=st.integers(0, 1000),
)
def test_any_shape(target, fmt, size, layers, seed):
    assert_round_trip(target, fmt, shape_for(target, *size, fmt.channels, layers), seed)


@pytest.mark.parametrize("size", [(16, 16), (37, 50), (300, 451)])
@pytest.mark.parametrize("target", [GL.GL_TEXTURE_2D, *STACKED], ids=lambda target: target.name)
def test_each_mip_level(target, size):
    base = noise(shape_for(target, *size, 4, layers=5), "uint8")
    texture = make_texture(base, target=target, levels=5)
    GL.glGenerateTextureMipmap(texture)
    before = [read_texture(texture, level) for level in range(5)]
    after = [noise(pixels.shape, "uint8", level + 1) for level, pixels in enumerate(before)]
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        assert image.levels == 5
        for level in range(5):
            assert_array_equal(view.read(level=level).get(), before[level], f"level {level}")
            view.write(cp.asarray(after[level]), level=level)
    for level in range(5):
        assert_array_equal(read_texture(texture, level), after[level], f"level {level}")


@pytest.mark.parametrize("mipmaps", [False, True])
@pytest.mark.parametrize("internal", [GL.GL_RGBA, GL.GL_RGBA8])
def test_texture_made_the_classic_way(internal, mipmaps):
    pixels = noise((6, 10, 4), "uint8")
    texture = GL.glGenTextures(1)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    with tight_host_pixels():
        GL.glTexImage2D(
            GL.GL_TEXTURE_2D, 0, internal, 10, 6, 0, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels
        )
    if mipmaps:
        GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    with glcuda.share_texture(texture) as image:
        last = read_texture(texture, image.levels - 1)
        with image.map() as view:
            assert image.levels == (4 if mipmaps else 1)
            assert_array_equal(view.read().get(), pixels)
            assert_array_equal(view.read(level=image.levels - 1).get(), last)
    GL.glDeleteTextures([texture])


@pytest.mark.parametrize(
    "arrange",
    [
        lambda a: a[:8][::-1],
        lambda a: a[::2],
        lambda a: a[:8, ::-1, ::-1],
        lambda a: a[:8].transpose(1, 0, 2),
        lambda a: a.ravel()[1:257].reshape(8, 8, 4),
    ],
    ids=["flipped", "strided", "mirrored", "transposed", "misaligned"],
)
def test_any_memory_layout(arrange):
    host = noise((16, 8, 4), "uint8")
    texture = make_texture((8, 8))
    around, expected = cp.zeros(host.shape, "uint8"), np.zeros_like(host)
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(arrange(cp.asarray(host)))
        out = arrange(around)
        assert view.read(out=out) is out
    assert_array_equal(read_texture(texture), arrange(host))
    arrange(expected)[...] = arrange(host)
    assert_array_equal(around.get(), expected)


@pytest.mark.parametrize("alignment", [1, 2, 4, 8])
def test_r8_whatever_the_pixel_store(alignment):
    pixels = noise((3, 5), "uint8")
    texture, buffer = make_texture((3, 5), GL.GL_R8), make_buffer(pixels)
    with tight_host_pixels():
        GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, alignment)
        GL.glPixelStorei(GL.GL_UNPACK_ALIGNMENT, alignment)
        shared = glcuda.share_buffer(buffer), glcuda.share_texture(texture)
        with glcuda.map_all(*shared) as (linear, view):
            view.write(linear.array((3, 5), "uint8"))
        with glcuda.map_all(*shared) as (linear, view):
            view.read(out=linear.array((3, 5, 1), "uint8")[::-1])
    assert_array_equal(read_texture(texture)[..., 0], pixels)
    assert_array_equal(read_buffer(buffer).reshape(3, 5), pixels[::-1])


@seeded
@given(
    dtype=st.sampled_from(["uint8", "int16", "float32", "int64"]),
    count=st.integers(1, 3000),
    skipped=st.integers(0, 9),
)
def test_buffer(dtype, count, skipped):
    first, second = noise((2, skipped + count), dtype)
    buffer = make_buffer(first.view(np.uint8))
    with glcuda.share_buffer(buffer) as shared, shared.map() as view:
        array = view.array(count, dtype, offset=skipped * first.itemsize)
        assert_array_equal(array.get(), first[skipped:])
        array[:] = cp.asarray(second[skipped:])
    assert_array_equal(read_buffer(buffer, dtype), np.r_[first[:skipped], second[skipped:]])


def test_later_gl_writes_reach_cuda():
    texture = make_texture((3, 5), GL.GL_R32F)
    with glcuda.share_texture(texture) as image:
        for frame in range(5):
            value = ctypes.byref(ctypes.c_float(frame))
            GL.glClearTexImage(texture, 0, GL.GL_RED, GL.GL_FLOAT, value)
            with image.map() as view:
                assert_array_equal(view.read().get(), np.full((3, 5, 1), frame))
