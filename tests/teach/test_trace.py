"""glcuda.trace, on both back ends. Expected counts come from plain Python loops."""

import base64
import io
import itertools
from collections import Counter

import numpy as np
import pytest
from matplotlib.colors import to_rgb
from OpenGL import GL
from PIL import Image

import glcuda
from glcuda import cp, teach
from glcuda.teach.style import colours

COPY = """extern "C" __global__ void copy(cudaTextureObject_t tex, float4* out, // the result
                                          int w, int h, int slack, int stride) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w + slack && y < h + slack) out[y * stride + x] = tex2D<float4>(tex, x + .5f, y + .5f);
}"""
PIXELS = np.random.default_rng(0).random((37, 50, 4), "float32")


def trace_copy(grid=(4, 3), slack=0, stride=50, tex=PIXELS, out=None):
    out = np.zeros_like(PIXELS) if out is None else out
    numbers = map(np.int32, (50, 37, slack, stride))
    return glcuda.trace(cp.RawKernel(COPY, "copy"), grid, (16, 16), (tex, out, *numbers))


def trace_body(parameters, body, *args, grid=(1,), block=(4,), **options):
    source = f"__global__ void k({parameters}) {{ int t = threadIdx.x; {body} }}"
    return glcuda.trace(source, grid, block, args, **options)


def picture(trace):
    content, _ = trace._repr_mimebundle_()
    assert content.pop("text/plain") == str(trace)
    (data,) = map(base64.b64decode, content.values())
    assert len(data) < 100_000
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB")) / 255


def is_drawn(trace):
    """Text alone is grey, so a picture of the accesses has coloured pixels."""
    return (np.ptp(picture(trace), axis=-1) > 0.2).any()


@pytest.mark.parametrize("grid", [(4, 3), (3, 2)])
@pytest.mark.parametrize("slack", [0, 1])
@pytest.mark.parametrize("stride", [50, 48, 64, -50, 2**25])
def test_counts_of_each_indexing_fault(grid, slack, stride):
    xs, ys = range(min(16 * grid[0], 50 + slack)), range(min(16 * grid[1], 37 + slack))
    hits = Counter(y * stride + x for x, y in itertools.product(xs, ys))
    writes = np.array([hits[i] for i in range(50 * 37)]).reshape(37, 50)
    trace = trace_copy(grid, slack, stride)
    np.testing.assert_array_equal(trace["out"].writes, writes)
    assert trace.never_written == np.sum(writes == 0)
    assert trace.written_twice == np.sum(writes > 1)
    assert trace.out_of_bounds == sum(not 0 <= i < 50 * 37 for i in hits)
    assert trace.idle_threads == 256 * grid[0] * grid[1] - len(xs) * len(ys)
    assert trace["tex"].past_edge == sum(x >= 50 or y >= 37 for x in xs for y in ys)


def test_summary_and_callers_arrays():
    out = cp.zeros(PIXELS.shape, "float32")
    assert str(trace_copy(slack=1, out=out)) == (
        "Trace of copy: grid (4, 3, 1), block (16, 16, 1), 3,072 threads, 1,134 idle\n"
        "  tex, texture (37, 50): 1,850 of 1,850 read, 88 threads fetched past the edge\n"
        "  out, array (37, 50): 1,850 of 1,850 written, 36 written twice, 51 written out of bounds"
    )
    assert not out.get().any()
    np.testing.assert_array_equal(trace_copy(out=out)["out"].result, PIXELS)


def test_following_one_thread():
    followed = trace_copy(stride=48).thread(20, 17)
    assert (followed.block, followed.thread) == ((1, 1, 0), (4, 1, 0))
    assert followed.read == {"tex": [(17, 20)]}
    assert followed.wrote == {"out": [divmod(17 * 48 + 20, 50)]}
    assert is_drawn(followed)
    with pytest.raises(IndexError, match="64, 48"):
        trace_copy().thread(64)


def test_a_filtered_fetch_reads_four_texels():
    body = "out[t] = tex2D<float4>(tex, 2.75f, 1.25f);"
    arguments = ("cudaTextureObject_t tex, float4* out", body, PIXELS, np.zeros((4, 4), "float32"))
    assert trace_body(*arguments).thread(0).read == {"tex": [(0, 2), (0, 3), (1, 2), (1, 3)]}
    assert trace_body(*arguments, filter="nearest").thread(0).read == {"tex": [(1, 2)]}


def test_an_unset_texture_object_is_named():
    trace = trace_copy(tex=np.uint64(0))
    assert trace.null_fetches == 50 * 37 and "texture object 0: 1,850 threads" in str(trace)


def test_atomics_and_separate_channels_are_not_written_twice():
    sums, image = np.zeros(1, "int32"), np.zeros((1, 2, 3), "uint8")
    trace = trace_body("int* sums, char* image", "atomicAdd(sums, t); image[t] = 1;", sums, image)
    assert trace.written_twice == trace.never_written == 0
    assert trace["image"].partly_written == 1 and trace["sums"].result[0] == 6
    assert is_drawn(trace)


def test_surface_x_in_texels_is_misaligned():
    body = "surf2Dwrite(t, s, t, 0); surf2Dwrite(t, s, 4 * t, 1);"
    trace = trace_body("cudaSurfaceObject_t s", body, np.zeros((2, 3, 4), "uint8"))
    assert (trace["s"].misaligned, trace.out_of_bounds, trace.never_written) == (3, 1, 2)
    assert is_drawn(trace)


def test_live_objects_are_copied_with_their_sampler(ctx):
    pixels = np.random.default_rng(1).integers(0, 256, (3, 2, 4, 4), "uint8")
    name = teach.make_texture(pixels, target=GL.GL_TEXTURE_2D_ARRAY)
    image = glcuda.share_texture(name, target=GL.GL_TEXTURE_2D_ARRAY)
    parameters = "cudaTextureObject_t tex, const cudaTextureObject_t* table, Surface s, float* out"
    source = f"""using Surface = cudaSurfaceObject_t;
    __global__ void k({parameters}) {{
        out[0] = tex2DLayered<float4>(tex, 1.375f, 0.25f, 2).x;
        out[1] = tex2DLayered<float4>(table[0], 1.375f, 0.25f, 1).x;
        surf2DLayeredwrite(0, s, 4, 1, 2);
    }}"""
    with image.map() as view:
        tex = view.texture(filter="nearest", address="wrap", normalized=True)
        args = (tex, cp.asarray(np.uint64([tex.ptr])), view.surface(), np.zeros(2, "float32"))
        trace = glcuda.trace(source, (1,), (1,), args)
        np.testing.assert_array_equal(view.read().get(), pixels)
    assert trace.thread(0).read == {"tex": [(2, 0, 1)], "table[0]": [(1, 0, 1)]}
    assert trace.thread(0).wrote["s"] == [(2, 1, 1)]
    np.testing.assert_allclose(trace["out"].result, pixels[[2, 1], 0, 1, 0] / 255, 1e-6)
    assert is_drawn(trace)
    with pytest.raises(glcuda.InteropError):
        glcuda.trace(source, (1,), (1,), args)
    image.close()


def test_live_2d_and_pitched_textures(ctx):
    padded = np.zeros((37, 52, 4), "float32")
    padded[:, :50] = PIXELS
    image = glcuda.share_texture(teach.make_texture(PIXELS))
    buffer = glcuda.share_buffer(teach.make_buffer(padded))
    with glcuda.map_all(image, buffer) as (view, rows):
        for tex in (view.texture(), rows.texture(PIXELS.shape, "float32", pitch=52 * 16)):
            np.testing.assert_array_equal(trace_copy(tex=tex)["out"].result, PIXELS)
    image.close()
    buffer.close()


def test_the_picture_marks_faults_and_only_faults():
    def area(pixels, colour):
        return np.mean(abs(pixels - to_rgb(colour)).max(axis=-1) < 0.02)

    right, twice, skipped = map(picture, (trace_copy(), trace_copy(slack=1), trace_copy((3, 2))))
    assert area(right, colours.highlight) == area(right, colours.wrong) == 0
    assert area(twice, colours.highlight) > 0.001 and area(twice, colours.wrong) > 0.001
    assert area(skipped, colours.ink) > area(right, colours.ink) + 0.02


@pytest.mark.parametrize("shape", [(0,), (1,), (), (300,), (1, 1, 4), (2, 3, 4, 5), (40, 2, 2, 1)])
def test_any_array_can_be_drawn(shape):
    trace = trace_body("int* out", "out[t * t - 1] = t;", np.zeros(shape, "int32"))
    assert trace.out_of_bounds == sum(not 0 <= i < np.prod(shape) for i in (-1, 0, 3, 8))
    assert is_drawn(trace) and trace.thread(3).wrote


def test_bad_input_is_refused():
    with pytest.raises(ValueError, match="4,194,304 at most"):
        trace_copy(grid=(1000, 1000))
    with pytest.raises(ValueError, match="not C-contiguous"):
        trace_copy(out=np.zeros_like(PIXELS)[::-1])
    with pytest.raises(ValueError, match="pad RGB"):
        trace_copy(tex=PIXELS[..., :3])
    with pytest.raises(TypeError, match="needs an array"):
        trace_copy(out=4096)
    with pytest.raises(glcuda.InteropError, match="not the handle of a live texture"):
        trace_copy(tex=987654)
    with pytest.raises(ValueError, match="2 __global__ functions"):
        glcuda.trace("__global__ void a() {} __global__ void b() {}", (1,), (1,), ())
    with pytest.raises(TypeError, match="takes 6 arguments"):
        glcuda.trace(COPY, (1,), (1,), ())
    with pytest.raises(ValueError, match="accesses at most"):
        trace_body("volatile int* out", "for (;;) *out = 1;", np.zeros(1, "int32"), block=(1024,))


@pytest.mark.parametrize(("space", "accesses"), [("__shared__", 8), ("", 0)])
def test_the_record_counts_accesses_to_shared_memory(space, accesses):
    source = f"""extern "C" __global__ void turn(int* out) {{
        {space} int tile[4];
        tile[threadIdx.x] = threadIdx.x;
        __syncthreads();
        out[threadIdx.x] = tile[3 - threadIdx.x];
    }}"""
    trace = glcuda.trace(source, (1,), (4,), (np.zeros(4, "int32"),))
    assert trace._record.shared_accesses == accesses
