import pytest

from lessons.kit import Answers, edit, lesson_test, load, verdict_for

PITCH = "(3 * width + 3) / 4 * 4"
OFFSET = "index * width * height * 4"
UNMAP = "        check(cudart.cudaGraphicsUnmapResources(1, resource, 0))\n"
PRESENT = "        present()\n"
DRAW = "            draw_scene()\n"
PIXELS = 'view.array((height, width, 4), "uint8")'
INDEX = "xy.y * pitch + 3 * xy.x"

ANSWERS = {
    "01.1": Answers(
        starter=("wrong_pitch", "no padding"),
        alternative=edit(PITCH, "3 * width + width % 4"),
        wrong=[
            (("wrong_pitch", "is 435"), edit(PITCH, "3 * width")),
            (
                ("wrong_pitch", "the pixels, not the bytes"),
                edit(PITCH, "3 * ((width + 3) / 4 * 4)"),
            ),
            (("wrong_pitch", "not yet a multiple"), edit(PITCH, "3 * width + 4 - 3 * width % 4")),
            (("wrong_pitch", "multiple of 8"), edit(PITCH, "(3 * width + 7) / 8 * 8")),
            (("wrong_pitch", "4 bytes for each"), edit(PITCH, "4 * width")),
            (("wrong_pitch", "rounded down"), edit(PITCH, "3 * width / 4 * 4")),
        ],
    ),
    "01.2": Answers(
        starter="nothing_written",
        alternative="""
def upload_frame(pbo, texture, width, height, index):
    GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, pbo)
    GL.glPixelStorei(GL.GL_UNPACK_SKIP_ROWS, index * height)
    GL.glTextureSubImage2D(texture, 0, 0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, None)
    GL.glPixelStorei(GL.GL_UNPACK_SKIP_ROWS, 0)
    GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, 0)
""",
        wrong=[
            ("no_buffer_bound", edit("UNPACK", "PACK")),
            (("wrong_index", "index 1,208"), edit(OFFSET, "index * width * 4")),
            ("offset_ignored", edit(OFFSET, "0")),
            ("offset_in_pixels", edit(OFFSET, "index * width * height")),
            (("wrong_index", "index 183,012"), edit("(index *", "((index + 1) *")),
            (("exception", "the buffer has"), edit(OFFSET, OFFSET + " * 4")),
            (
                "through_host",
                """
def upload_frame(pbo, texture, width, height, index):
    frame = teach.read_buffer(pbo).reshape(-1, height, width, 4)[index]
    GL.glTextureSubImage2D(texture, 0, 0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, frame)
""",
            ),
            ("left_bound", edit("GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, 0)", "")),
        ],
    ),
    "01.3": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void from_camera(const uchar3* in, cudaSurfaceObject_t out, int w, int h) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < w && y < h) {
        uchar3 p = in[y * w + x];
        surf2Dwrite(make_uchar4(p.x, p.y, p.z, 255), out, 4 * x, h - y - 1);
    }
}
""",
        wrong=[
            ("flipped_rows", edit("height - 1 - y", "y")),
            ("flip_off_by_one", edit("height - 1 - y", "height - y")),
            (("wrong_index", "moves by 1"), edit("3 * (row * width + x)", "3 * row * width + x")),
            ("guard_off_by_one", edit("x >= width", "x > width")),
            (("wrong_dtype", "16 bytes, but a texel"), edit("make_uchar4", "make_float4")),
            ("alpha_of_one", edit("255", "1")),
            ("surface_x_not_in_bytes", edit("x * sizeof(uchar4)", "x")),
        ],
    ),
    "01.4": Answers(
        starter="nothing_written",
        alternative="""
def play_frames(pbo, frames, present):
    with glcuda.share_buffer(pbo) as shared:
        for frame in frames:
            with shared.map() as view:
                view.array(frame.shape, frame.dtype)[...] = frame
            present()
""",
        wrong=[
            (
                ("nothing_written", "wrote to its input"),
                edit("pointer, frame.data.ptr", "frame.data.ptr, pointer"),
            ),
            ("opengl_while_mapped", edit(UNMAP + PRESENT, PRESENT + UNMAP)),
            ("one_frame_late", edit(PRESENT, "", "in frames:\n", "in frames:\n" + PRESENT)),
            ("frame_count", edit("in frames:", "in frames[:3]:")),
            ("left_registered", edit("check(cudart.cudaGraphicsUnregisterResource(resource))", "")),
            (("wrong_copy", "15,251 bytes"), edit("ptr, nbytes", "ptr, nbytes // 4")),
            ("frame_count", edit(PRESENT, "    present()\n")),
            (
                "registered_too_often",
                """
def play_frames(pbo, frames, present):
    for frame in frames:
        with glcuda.share_buffer(pbo) as shared, shared.map() as view:
            view.array(frame.shape, frame.dtype)[...] = frame
        present()
""",
            ),
        ],
    ),
    "01.5": Answers(
        starter="nothing_written",
        alternative="""
def post_process(framebuffer, pbo, width, height, scenes, effect, present):
    shared = glcuda.share_buffer(pbo)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, pbo)
    for draw_scene in scenes:
        draw_scene()
        GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(0))
        with glcuda.map_all(shared) as (view,):
            effect(view.array((height, width, 4), np.uint8))
        present()
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)
    shared.close()
""",
        wrong=[
            ("wrong_shape", edit("(height, width, 4)", "(width, height, 4)")),
            ("frame_not_read", edit("GL.glReadPixels", "# ")),
            ("frame_not_read", edit(DRAW, "", "            # The array", DRAW + "# The array")),
            (("wrong_copy", "(0, 0, 101, 151)"), edit("0, width, height", "0, height, width")),
            ("not_processed", edit(f"effect({PIXELS})", "pass")),
            ("frame_not_read", edit("GL.GL_RGBA", "GL.GL_BGRA")),
            ("not_the_buffer", edit(PIXELS, PIXELS + ".copy()")),
            ("not_the_buffer", edit(PIXELS, PIXELS + ".get()")),
            ("opengl_while_mapped", edit(PRESENT, "    " + PRESENT)),
            ("left_bound", edit("GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)", "")),
        ],
    ),
    "01.6": Answers(
        starter="nothing_fetched",
        alternative="""#version 450 core
layout(binding = 0) uniform samplerBuffer bytes;
uniform ivec2 size;
uniform int pitch;
in vec2 uv;
out vec4 colour;
void main() {
    int start = int(uv.y * size.y) * pitch + int(uv.x * size.x) * 3;
    colour.a = 1;
    for (int c = 0; c < 3; c++) colour[c] = texelFetch(bytes, start + c).x;
}
""",
        wrong=[
            (
                ("wrong_index", "435 bytes, and should move by 448"),
                edit(INDEX, "3 * (xy.y * size.x + xy.x)"),
            ),
            ("pitch_in_pixels", edit(INDEX, "3 * (xy.y * pitch + xy.x)")),
            (("wrong_index", "should move by 3"), edit(INDEX, "xy.y * pitch + xy.x")),
            ("first_pixel_only", edit("ivec2(uv * size)", "ivec2(uv) * size")),
            ("scaled_twice", edit(").r;", ").r / 255.0;")),
            ("flipped_rows", edit("xy.y * pitch", "(size.y - 1 - xy.y) * pitch")),
            ("one_fetch", edit("vec4(red, green, blue, 1)", "texelFetch(bytes, i)")),
            ("one_fetch", edit("i + 1).r", "i + 1).g", "i + 2).r", "i + 2).b")),
            (
                "screen_coordinates",
                edit("clamp(ivec2(uv * size), ivec2(0), size - 1)", "ivec2(gl_FragCoord.xy)"),
            ),
            (("compile_error", "line 13"), edit("int i =", "float i =")),
        ],
    ),
}
OTHER_STYLES = {
    "a copy by CUDA": (
        "01.2",
        """
def upload_frame(pbo, texture, width, height, index):
    with glcuda.share_buffer(pbo) as source, glcuda.share_texture(texture) as target:
        with glcuda.map_all(source, target) as (frames, image):
            image.write(frames.array((index + 1, height, width, 4), "uint8")[index])
""",
    ),
    "a copy that waits": ("01.4", edit("MemcpyAsync", "Memcpy", "kind, 0)", "kind=kind)")),
    "plain calls": (
        "01.5",
        """
def post_process(framebuffer, pbo, width, height, scenes, effect, present):
    resource = glcuda.check(cudart.cudaGraphicsGLRegisterBuffer(pbo, 0))
    for draw_scene in scenes:
        draw_scene()
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, framebuffer)
        GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, pbo)
        GL.glReadPixels(0, 0, width, height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(0))
        GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)
        cudart.cudaGraphicsMapResources(1, resource, 0)
        _, pointer, size = cudart.cudaGraphicsResourceGetMappedPointer(resource)
        memory = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(pointer, size, None), 0)
        effect(cp.ndarray((height, width, 4), np.uint8, memory))
        cudart.cudaGraphicsUnmapResources(1, resource, 0)
        present()
    cudart.cudaGraphicsUnregisterResource(resource)
""",
    ),
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize(("number", "answer"), OTHER_STYLES.values(), ids=list(OTHER_STYLES))
def test_another_style_passes(ctx, number, answer):
    verdict = verdict_for(number, load(number, answer))
    assert verdict.passed, str(verdict)
