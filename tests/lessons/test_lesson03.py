import pytest

from lessons.kit import Answers, edit, lesson_test, load, verdict_for

CENTRES = "(x + 0.5f) / width, (y + 0.5f) / height"
WAIT = "check(cudart.cudaDeviceSynchronize())"
DRAW = "draw(np.uint64(int(tex)))"
DESTROY = "check(cudart.cudaDestroyTextureObject(tex))"
HELPER = "def finish():\n    cudart.cudaStreamSynchronize(0)\n\n\ndef sample_heights"
WITH_CUPY = "import check, cudart", "import check, cp, cudart"

ANSWERS = {
    "03.1": Answers(
        starter="half_texel_shift",
        alternative=r"""
extern "C" __global__ void stretch(cudaTextureObject_t t, float4* pixels, int w, int h) {
    int column = threadIdx.x + blockDim.x * blockIdx.x, row = threadIdx.y + blockDim.y * blockIdx.y;
    float du = 1.0f / w, dv = 1.0f / h;
    if (column < w && row < h)
        pixels[column + w * row] = tex2D<float4>(t, column * du + du / 2, row * dv + dv / 2);
}
""",
        wrong=[
            (("wrong_coordinates", "divided by `width`"), edit("/ height", "/ width")),
            ("half_texel_shift", edit(CENTRES, "(float)x / width, (float)y / height")),
            (
                ("wrong_coordinates", "`width - 1`"),
                edit(CENTRES, "x / (width - 1.0f), y / (height - 1.0f)"),
            ),
            ("mixed_coordinates", edit(CENTRES, "x + 0.5f, y + 0.5f")),
        ],
    ),
    "03.2": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void quarter(cudaTextureObject_t tex, float4* out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float r = 0, g = 0, b = 0, a = 0;
    for (int k = 0; k < 16; k++) {
        float4 t = tex2D<float4>(tex, 4 * x + k % 4 + 0.5f, 4 * y + k / 4 + 0.5f);
        r += t.x / 16, g += t.y / 16, b += t.z / 16, a += t.w / 16;
    }
    out[y * width + x] = make_float4(r, g, b, a);
}
""",
        wrong=[
            (
                ("wrong_texels", "4x+1, 4x+2 and"),
                edit("4 * x + i, 4 * y + j", "4 * x + 2, 4 * y + 2"),
            ),
            (
                ("wrong_texels", "4x+1, 4x+3 and"),
                edit("+ i,", "+ i + 0.5f,", "+ j)", "+ j + 0.5f)"),
            ),
            (
                "mixed_coordinates",
                edit("4 * x + i, 4 * y + j", "(x + i / 4.0f) / width, (y + j / 4.0f) / height"),
            ),
            (("wrong_values", "0.25 times"), edit("/ 4", "/ 16")),
        ],
    ),
    "03.3": Answers(
        starter="not_drawn",
        alternative="""
def sample_heights(buffer, width, height, pitch, draw):
    with glcuda.share_buffer(buffer) as shared, shared.map() as view:
        draw(view.texture((height, width), "float32", pitch=pitch, address="wrap", normalized=True))
""",
        wrong=[
            ("not_awaited", edit(WAIT, "pass")),
            ("not_awaited", edit(WAIT, "cudart.cudaDeviceSynchronize")),
            ("not_awaited", edit(WAIT, "pass", DRAW, f"{WAIT}; {DRAW}")),
            ("not_awaited", edit(WAIT, "pass", DESTROY, f"{DESTROY}; {WAIT}")),
            ("not_a_texture", edit(DESTROY, "pass", DRAW, f"{DESTROY}; {DRAW}")),
            ("not_a_texture", edit(DRAW, "draw(pointer)")),
            (
                "released_early",
                edit(
                    DRAW,
                    f"cudart.cudaGraphicsUnmapResources(1, resource, 0); {DRAW}",
                    "check(cudart.cudaGraphicsUnmapResources(1, resource, 0))",
                    "pass",
                ),
            ),
            (("exception", "status first"), edit("tex = check(", "tex = (")),
            (("exception", "ElementType"), edit("ModeElementType", "ModeNormalizedFloat")),
            (("wrong_description", "`resType`"), edit("where.resType =", "_ =")),
            (("wrong_description", "`devPtr`"), edit("devPtr = pointer", "devPtr = buffer")),
            (("wrong_description", "(32, 0, 0, 0)"), edit("32, 0, 0, 0", "8, 8, 8, 8")),
            (("wrong_description", "must be 45"), edit("width = width", "width = pitch // 4")),
            (("wrong_description", "for y"), edit("Wrap] * 3", "Wrap, 1, 1]")),
            ("not_destroyed", edit(DESTROY, "pass")),
            (("wrong_description", "`pitchInBytes`"), edit("Bytes = pitch", "Bytes = 4 * width")),
            (("wrong_description", "`addressMode[0]`"), edit("ModeWrap", "ModeClamp")),
            (("wrong_description", "`normalizedCoords`"), edit("Coords = 1", "Coords = 0")),
            (("wrong_description", "`filterMode`"), edit("ModeLinear", "ModePoint")),
            ("left_registered", edit("check(cudart.cudaGraphicsUnregisterResource(resource))", "")),
        ],
    ),
}
OTHER_STYLES = {
    "a wait in a helper": edit(WAIT, "finish()", "def sample_heights", HELPER),
    "CuPy's stream": edit(*WITH_CUPY, WAIT, "cp.cuda.get_current_stream().synchronize()"),
    "CuPy's device": edit(*WITH_CUPY, WAIT, "cp.cuda.Device().synchronize()"),
    "an event": edit(*WITH_CUPY, WAIT, "done = cp.cuda.Event(); done.record(); done.synchronize()"),
    "a download": edit(*WITH_CUPY, WAIT, "cp.zeros(1).get()"),
    "the object itself": edit(DRAW, "draw(tex)"),
    "the handle of glcuda's texture": """
def sample_heights(buffer, width, height, pitch, draw):
    with glcuda.share_buffer(buffer) as shared, shared.map() as view:
        tex = view.texture((height, width), "float32", pitch=pitch, address="wrap", normalized=True)
        draw(np.uint64(int(tex)))
""",
    "CuPy's texture object": """
def sample_heights(buffer, width, height, pitch, draw):
    texture, runtime = cp.cuda.texture, cp.cuda.runtime
    with glcuda.share_buffer(buffer) as shared, shared.map() as view:
        where = texture.ResourceDescriptor(
            runtime.cudaResourceTypePitch2D,
            arr=view.array((height, pitch // 4), "float32"),
            chDesc=texture.ChannelFormatDescriptor(32, 0, 0, 0, runtime.cudaChannelFormatKindFloat),
            width=width, height=height, pitchInBytes=pitch,
        )
        how = texture.TextureDescriptor(
            [runtime.cudaAddressModeWrap] * 2, runtime.cudaFilterModeLinear, normalizedCoords=1
        )
        draw(tex := texture.TextureObject(where, how))
        runtime.deviceSynchronize()
        del tex
""",
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize("answer", OTHER_STYLES.values(), ids=list(OTHER_STYLES))
def test_another_style_of_sampling_heights_passes(ctx, answer):
    verdict = verdict_for("03.3", load("03.3", answer))
    assert verdict.passed, str(verdict)
