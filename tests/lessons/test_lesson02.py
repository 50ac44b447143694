import pytest

from lessons.kit import Answers, edit, lesson_test, load, verdict_for

ANSWERS = {
    "02.1": Answers(
        starter="x_in_pixels",
        alternative="""
def crop(array, x, y, out):
    texel, _, _ = check(cudart.cudaArrayGetInfo(array))
    start = x * (texel.x + texel.y + texel.z + texel.w) // 8
    kind = cudart.cudaMemcpyKind.cudaMemcpyDefault
    n = out[0].nbytes
    check(cudart.cudaMemcpy2DFromArray(out.data.ptr, n, array, start, y, n, len(out), kind))
""",
        wrong=[
            (("whole_pixel_shift", "21 up"), edit("texel_bytes, y)", "texel_bytes, 0)")),
            (("exception", "Rows do not count"), edit("bytes, y)", "bytes, y * texel_bytes)")),
            (("exception", "Check the pitch"), edit("strides[0]", "strides[0] * out.itemsize")),
            ("x_in_pixels", edit("x * texel_bytes", "x")),
            (("wrong_copy", "has 16"), edit("channels * out.itemsize", "4")),
        ],
    ),
    "02.2": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void halve(cudaSurfaceObject_t in, float* out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= w || y >= h) return;
    float* pixel = out + 4 * (y * w + x);
    for (int c = 0; c < 4; c++) pixel[c] = 0;
    for (int k = 3; k >= 0; k--) {
        float4 t;
        surf2Dread(&t, in, 32 * x + 16 * (k & 1), 2 * y + k / 2);
        float channels[] = {t.x, t.y, t.z, t.w};
        for (int c = 0; c < 4; c++) pixel[c] += 0.25f * channels[c];
    }
}
""",
        wrong=[
            (("wrong_texels", "columns x, x+1"), edit("2 * x + dx", "x + dx")),
            (("wrong_values", "2 times"), edit("/ 4", "/ 2")),
            (("wrong_texels", "columns 2x and rows 2y"), edit("x + dx)", "x)", "y + dy)", "y)")),
            ("surface_x_not_in_bytes", edit("sizeof(float4)", "4")),
            (("wrong_values", "4 times"), edit(" / 4", "")),
        ],
    ),
    "02.3": Answers(
        starter="not_written_back",
        alternative="""
def apply_effect(texture, width, height, effect):
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(effect(view.read()))
""",
        wrong=[
            ("not_written_back", edit("result.data.ptr", "pixels.data.ptr")),
            (
                "too_many_maps",
                """
def apply_effect(texture, width, height, effect):
    with glcuda.share_texture(texture) as image:
        with image.map() as view:
            pixels = view.read()
        with image.map() as view:
            view.write(effect(pixels))
""",
            ),
            ("not_read", edit("check(cudart.cudaMemcpy2DFrom", "# ")),
            ("not_read", edit("FlagsNone", "FlagsWriteDiscard")),
            ("wrong_shape", edit("(height, width, 4)", "(width, height, 4)")),
            (("wrong_copy", "width of 151"), edit("(pitch, height,", "(width, height,")),
            ("through_host", edit("effect(pixels)", "cp.asarray(effect(pixels.get()))")),
            ("left_mapped", edit("check(cudart.cudaGraphicsUn", "# ")),
        ],
    ),
    "02.4": Answers(
        starter="nothing_written",
        alternative="""
def read_rgb16f(texture, pbo, out):
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, pbo)
    GL.glGetTextureImage(texture, 0, GL.GL_RGBA, GL.GL_FLOAT, 1 << 30, ctypes.c_void_p(0))
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)
    with glcuda.share_buffer(pbo) as shared, shared.map() as view:
        out[...] = view.array((*out.shape[:2], 4), "float32")[..., :3].astype("float16")
""",
        wrong=[
            ("wrong_pixel_size", edit("GL.GL_RGB, ", "GL.GL_RGBA, ")),
            ("row_alignment", edit("ALIGNMENT, 1", "ALIGNMENT, 4")),
            (("row_alignment", "`GL_PACK_ALIGNMENT`"), edit("PACK_ALIGNMENT", "UNPACK_ALIGNMENT")),
            (("nothing_written", "only the name"), edit("out[...] =", "out =")),
            (
                "through_host",
                """
def read_rgb16f(texture, pbo, out):
    out.set(teach.read_texture(texture)[..., :3].astype("float16"))
""",
            ),
        ],
    ),
}
OTHER_STYLES = {
    "through a buffer": (
        "02.3",
        """
def apply_effect(texture, width, height, effect):
    import ctypes
    size, layout = 4 * width * height, (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, pbo := teach.make_buffer(size))
    GL.glGetTextureImage(texture, 0, *layout, size, ctypes.c_void_p(0))
    with glcuda.share_buffer(pbo) as shared, shared.map() as view:
        pixels = view.array((height, width, 4), "uint8")
        pixels[...] = effect(pixels=pixels)
    GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, pbo)
    GL.glTextureSubImage2D(texture, 0, 0, 0, width, height, *layout, None)
""",
    ),
    "an alignment of 2": ("02.4", edit("ALIGNMENT, 1", "ALIGNMENT, 2")),
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize(("number", "answer"), OTHER_STYLES.values(), ids=list(OTHER_STYLES))
def test_another_style_passes(ctx, number, answer):
    verdict = verdict_for(number, load(number, answer))
    assert verdict.passed, str(verdict)
