"""Texture and surface objects from a view, in a user's kernel."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from OpenGL import GL

import glcuda
from glcuda import InteropError, cp
from glcuda.teach.objects import make_buffer, make_texture, read_texture
from support import noise

pytestmark = pytest.mark.usefixtures("ctx")

SAMPLE = r"""
extern "C" __global__ void sample(cudaTextureObject_t t, const float3* at, TEXEL* out) {
    float3 p = at[threadIdx.x];
    out[threadIdx.x] = FETCH;
}"""
STAMP = r"""
extern "C" __global__ void stamp(cudaSurfaceObject_t s) {
    surf2Dwrite((float)(10 * threadIdx.y + threadIdx.x), s, 4 * threadIdx.x, threadIdx.y);
}"""


def sample(texture, points, fetch="tex2D<float4>(t, p.x, p.y)", texel="float4", dtype="float32"):
    kernel = cp.RawKernel(SAMPLE.replace("FETCH", fetch).replace("TEXEL", texel), "sample")
    at = cp.asarray(np.array([(*point, 0)[:3] for point in points], np.float32))
    out = cp.zeros((len(points), 4), dtype)
    kernel((1,), (len(points),), (texture, at, out))
    return out.get()


@pytest.mark.parametrize(("dtype", "one"), [("uint8", 255), ("uint16", 65535), ("float32", 1)])
def test_linear_and_nearest(dtype, one):
    pixels = noise((3, 5, 4), dtype)
    values = pixels / one
    with glcuda.share_texture(make_texture(pixels)) as image, image.map() as view:
        between = sample(view.texture(), [(2.0, 1.5)])
        nearest = sample(view.texture(filter="nearest"), [(2.9, 1.1)])
    assert_allclose(between[0], values[1, 1:3].mean(axis=0), atol=2e-5)
    assert_allclose(nearest[0], values[1, 2], atol=1e-7)


@pytest.mark.parametrize(
    ("address", "padding"),
    [("clamp", "edge"), ("border", "constant"), ("wrap", "wrap"), ("mirror", "symmetric")],
)
def test_address_modes(address, padding):
    pixels = noise((1, 4, 4), "float32")
    points = [((x + 0.5) / 4, 0.5) for x in range(-4, 8)]
    with glcuda.share_texture(make_texture(pixels)) as image, image.map() as view:
        got = sample(view.texture(filter="nearest", address=address, normalized=True), points)
    assert_array_equal(got, np.pad(pixels[0], ((4, 4), (0, 0)), padding))


def test_integer_format_samples_as_integers():
    pixels = noise((3, 5, 4), "int16")
    texture = make_texture(pixels, GL.GL_RGBA16I)
    with glcuda.share_texture(texture) as image, image.map() as view:
        got = sample(view.texture(), [(4.5, 2.5)], "tex2D<short4>(t, p.x, p.y)", "short4", "int16")
        with pytest.raises(InteropError, match="GL_RGBA16I cannot be filtered"):
            view.texture(filter="linear")
    assert_array_equal(got[0], pixels[2, 4])


AXES = [(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0), (0, 0, 1), (0, 0, -1)]
CENTRES = [(1.5, 1.5, layer + 0.5) for layer in range(6)]


@pytest.mark.parametrize(
    ("target", "fetch", "points"),
    [
        (GL.GL_TEXTURE_2D_ARRAY, "tex2DLayered<float4>(t, p.x, p.y, (int)p.z)", CENTRES),
        (GL.GL_TEXTURE_3D, "tex3D<float4>(t, p.x, p.y, p.z)", CENTRES),
        (GL.GL_TEXTURE_CUBE_MAP, "texCubemap<float4>(t, p.x, p.y, p.z)", AXES),
    ],
    ids=["array", "3d", "cube"],
)
def test_every_layer_is_reached(target, fetch, points):
    pixels = noise((6, 3, 3, 4), "float32")
    texture = make_texture(pixels, target=target)
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        assert_array_equal(sample(view.texture(filter="nearest"), points, fetch), pixels[:, 1, 1])


def test_cube_texture_follows_the_faces_at_each_level():
    cube, fetch = GL.GL_TEXTURE_CUBE_MAP, "texCubemap<float4>(t, p.x, p.y, p.z)"
    with glcuda.share_texture(
        make_texture((6, 6, 6), GL.GL_RGBA32F, cube, levels=3), cube
    ) as image:
        for seed, (level, side) in enumerate([(1, 3), (2, 1), (1, 3)]):
            pixels = noise((6, side, side, 4), "float32", seed)
            with image.map() as view:
                view.write(cp.asarray(pixels), level=level)
                got = sample(view.texture(filter="nearest", level=level), AXES, fetch)
            assert_array_equal(got, pixels[:, side // 2, side // 2])


def test_a_cube_has_a_surface_for_each_face():
    mark = (
        """extern "C" __global__ void mark(cudaSurfaceObject_t s) { surf2Dwrite(7.f, s, 4, 2); }"""
    )
    cube, expected = GL.GL_TEXTURE_CUBE_MAP, np.zeros((6, 3, 3, 1), "float32")
    texture = make_texture(expected, target=cube)
    with glcuda.share_texture(texture, cube) as image, image.map() as view:
        cp.RawKernel(mark, "mark")((1,), (1,), (view.surface(face=4),))
        for face in (None, 6):
            with pytest.raises(InteropError, match="a 2D surface for each face"):
                view.surface(face=face)
    expected[4, 2, 1] = 7
    assert_array_equal(read_texture(texture), expected)
    flat = glcuda.share_texture(make_texture((3, 3)))
    with flat.map() as view, pytest.raises(InteropError, match="Nothing else has faces"):
        view.surface(face=0)


def test_mip_level():
    texture = make_texture((8, 8), GL.GL_RGBA32F, levels=3)
    pixels = noise((2, 2, 4), "float32")
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(cp.asarray(pixels), level=2)
        assert_array_equal(sample(view.texture(level=2), [(1.5, 0.5)])[0], pixels[0, 1])


@pytest.mark.parametrize("layers", [(), (2,)])
def test_all_mip_levels_on_request(layers):
    target = GL.GL_TEXTURE_2D_ARRAY if layers else GL.GL_TEXTURE_2D
    texture = make_texture((*layers, 16, 16), GL.GL_RGBA32F, target, levels=5)
    for level in range(5):
        GL.glClearTexImage(texture, level, GL.GL_RED, GL.GL_FLOAT, np.float32([10 * level]))
    fetch = f"tex2D{'LayeredLod<float4>(t, p.x, p.y, 1' if layers else 'Lod<float4>(t, p.x, p.y'}"
    points = [(0.5, 0.5, level) for level in (0, 1, 2.25, 4, 9)]
    with glcuda.share_texture(texture, target) as image, image.map() as view:

        def red(**options):
            return sample(view.texture(**options), points, f"{fetch}, p.z)")[:, 0].tolist()

        assert red(normalized=True, mipmapped=True) == [0, 10, 22.5, 40, 40]
        assert red(normalized=True, mipmapped=True, filter="nearest") == [0, 10, 20, 40, 40]
        assert red(normalized=True, level=1) == [10] * 5
        assert red(normalized=True) == [0, 10, 22.5, 40, 40]
        assert red(level=0) == red(mipmapped=False) == [0] * 5
        for options in ({}, {"mipmapped": True}):
            with pytest.raises(InteropError, match="pass level=0.*pass normalized=True"):
                red(**options)
        plain = "tex2DLayered<float4>(t, p.x, p.y, 1)" if layers else "tex2D<float4>(t, p.x, p.y)"
        view.write(cp.full(image.shape, 7, "float32"))
        assert sample(view.texture(normalized=True), points, plain)[:, 0].tolist() == [7] * 5


def test_a_cube_map_has_the_sky_above_and_its_texture_follows_each_write():
    sky_above_grass = np.ones((6, 4, 4, 4), "float32")
    sky_above_grass[:, 2:] = 0
    upwards, fetch = [(1, 0.9, 0), (0, 0.9, -1)], "texCubemap<float4>(t, p.x, p.y, p.z)"
    cube = make_texture((6, 4, 4), GL.GL_RGBA32F, GL.GL_TEXTURE_CUBE_MAP)
    with glcuda.share_texture(cube, GL.GL_TEXTURE_CUBE_MAP) as image, image.map() as view:
        texture = view.texture(filter="nearest")
        view.write_image(cp.asarray(sky_above_grass))
        assert_array_equal(sample(texture, upwards, fetch), 1)
        assert_array_equal(view.read_image().get(), sky_above_grass)
        view.write(cp.full(image.shape, 2, "float32"))
        assert_array_equal(sample(texture, upwards, fetch), 2)
        surface = view.surface(face=0)
        cp.RawKernel(STAMP, "stamp")((1,), (16, 4), (surface,))
        assert sample(texture, [(1, -0.9, 0.9)], fetch).tolist() == [[30, 31, 32, 33]]


@pytest.mark.parametrize("side", [16, 100])
@pytest.mark.parametrize("target", [GL.GL_TEXTURE_2D_ARRAY, GL.GL_TEXTURE_3D], ids=str)
def test_every_layer_of_every_level(target, side):
    texture = make_texture(noise((8, side, side, 4), "float32"), target=target, levels=3)
    GL.glGenerateTextureMipmap(texture)
    levels = [read_texture(texture, level) for level in range(3)]
    function = "tex3D" if target == GL.GL_TEXTURE_3D else "tex2DLayered"
    with glcuda.share_texture(texture, target) as image, image.map() as view:
        for level, pixels in enumerate(levels):
            places = np.random.default_rng(0).integers(0, pixels.shape[:3], (200, 3))
            sampler = view.texture(level=level, filter="nearest")
            got = sample(sampler, places[:, ::-1] + 0.5, f"{function}<float4>(t, p.x, p.y, p.z)")
            assert_array_equal(got, pixels[*places.T], f"level {level}")


def test_element_reads_and_the_diagnosis_without_them():
    pixels = noise((4, 8, 4), "uint8")
    points = [(x + 0.5, y + 0.5) for y in range(4) for x in range(8)]
    fetch = "tex2D<uchar4>(t, p.x, p.y)", "uchar4", "uint8"
    with glcuda.share_texture(make_texture(pixels)) as image, image.map() as view:
        right = sample(view.texture(read_mode="element"), points, *fetch).reshape(pixels.shape)
        wrong = sample(view.texture(), points, *fetch).reshape(pixels.shape)
        with pytest.raises(InteropError, match="filter='nearest'"):
            view.texture(read_mode="element", filter="linear")
    assert_array_equal(right, pixels)
    diagnosis = glcuda.diagnose(wrong, pixels)
    assert diagnosis.mistake == "wrong_dtype" and 'read_mode="element"' in str(diagnosis)


def test_the_chroma_plane_of_a_video_frame():
    frame = noise((24, 32), "uint8")  # NV12: 16 rows of luma, and 8 of interleaved chroma
    with glcuda.share_buffer(make_buffer(frame)) as shared, shared.map() as view:
        chroma = view.texture((8, 16, 2), "uint8", offset=16 * 32)
        assert_allclose(sample(chroma, [(3.5, 7.5)])[0, :2] * 255, frame[23, 6:8], atol=1e-4)
        with pytest.raises(InteropError, match="from byte 512"):
            view.texture((8, 16, 2), "uint8", offset=32)
        with pytest.raises(InteropError, match="the buffer has 768"):
            view.texture((9, 16, 2), "uint8", offset=512)


def test_pitched_texture_over_a_buffer():
    padded = noise((3, 8, 4), "uint8")
    with glcuda.share_buffer(make_buffer(padded)) as shared, shared.map() as view:
        got = sample(view.texture((3, 5, 4), "uint8", pitch=32), [(1.5, 2.5), (7.5, 1.5)])
        with pytest.raises(InteropError, match="Store the rows 32 bytes apart"):
            view.texture((3, 5, 4), "uint8")
    assert_allclose(got, padded[[2, 1], [1, 4]] / 255, atol=1e-7)


def test_surface():
    texture = make_texture((3, 5), GL.GL_R32F)
    with glcuda.share_texture(texture) as image, image.map() as view:
        cp.RawKernel(STAMP, "stamp")((1,), (5, 3), (view.surface(),))
    assert_array_equal(read_texture(texture)[..., 0], np.add.outer([0, 10, 20], range(5)))


@pytest.mark.parametrize("mapped_again", [False, True])
def test_nothing_outlives_its_map(mapped_again):
    image = glcuda.share_texture(make_texture((3, 5), GL.GL_RGBA32F))
    mapping = image.map()
    with mapping as view:
        texture, surface = view.texture(), view.surface()
    with mapping if mapped_again else glcuda.map_all():
        with pytest.raises(InteropError, match="view was used after its texture was unmapped"):
            view.read()
        with pytest.raises(InteropError, match="texture object was used after"):
            sample(texture, [(0, 0)])
        with pytest.raises(InteropError, match="surface object was used after"):
            cp.RawKernel(STAMP, "stamp")((1,), (5, 3), (surface,))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"filter": "cubic"}, "filter is one of"),
        ({"address": "repeat"}, "address one of"),
        ({"address": "wrap"}, "normalized=True"),
        ({"level": 1}, "no mip level 1"),
        ({"level": -1}, "no mip level -1"),
    ],
)
def test_bad_sampling_options(options, message):
    image = glcuda.share_texture(make_texture((3, 5)))
    with image.map() as view, pytest.raises(InteropError, match=message):
        view.texture(**options)
