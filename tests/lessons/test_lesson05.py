import pytest

from lessons.kit import Answers, checked_by, edit, lesson_test, verdict_for

LEVEL_CALL = "check(cudart.cudaGetMipmappedArrayLevel(levels, level))"
ONE_LAYER = "check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, level))"
UNMAP = "cudart.cudaGraphicsUnmapResources(1, resource, 0)"
#: These use the lesson's own functions, or reach the result in another way than the solution.
OTHER_STYLES = {
    "05.2": """
def answer(resource, level):
    return whole_array(resource, level=level)
""",
    "05.3": """
def answer(cube, face, size):
    out = cp.empty((size, size, 4), "float16")
    with registered_and_mapped(cube, GL.GL_TEXTURE_CUBE_MAP) as resource:
        copy = cudart.cudaMemcpy3DParms()
        copy.srcArray = check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, face, 0))
        copy.dstPtr = cudart.make_cudaPitchedPtr(out.data.ptr, 8 * size, size, size)
        copy.extent = cudart.make_cudaExtent(size, size, 1)
        copy.kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        check(cudart.cudaMemcpy3D(copy))
    return out
""",
    "05.4": """
def answer(texture, level, layers, draw):
    height, width = teach.read_texture(texture, level).shape[1:3]
    spare = teach.make_texture((height, width))
    for layer in np.arange(layers):
        draw(framebuffer=teach.make_framebuffer(spare), layer=layer)
        source = spare, GL.GL_TEXTURE_2D, 0, 0, 0, 0
        target = texture, GL.GL_TEXTURE_2D_ARRAY, level, 0, 0, layer
        GL.glCopyImageSubData(*source, *target, width, height, 1)
""",
}

ANSWERS = {
    "05.1": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void crossfade(cudaTextureObject_t film, float* out, int w, int h, int n,
                                     float time) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x >= w || y >= h) return;
    float* pixel = out + 4 * (y * w + x);
    for (int c = 0; c < 4; ++c) pixel[c] = 0;
    for (int k = 0; k < n; ++k) {
        float4 v = tex2DLayered<float4>(film, x + 0.5f, y + 0.5f, k);
        float share = fmaxf(0.0f, 1.0f - fabsf(time - k)), parts[] = {v.x, v.y, v.z, v.w};
        for (int c = 0; c < 4; ++c) pixel[c] += share * parts[c];
    }
}""",
        wrong=[
            (("wrong_weights", "`.w` got 1 × layer 2"), edit("a.w + t * (b.w - a.w)", "a.w")),
            ("layers_not_blended", edit("0.5f, first)", "0.5f, time)", "f, second)", "f, time)")),
            (
                ("wrong_weights", "got 0.25 × layer 2"),
                edit("t = time - first", "t = second - time"),
            ),
            (("wrong_weights", "got 0.25 × layer 2"), edit("t = time", "t = 0.5f + time")),
            ("wrong_weights", edit("layers - 1", "4")),
            ("wrong_stride", edit("y * width", "y * 256")),
            ("half_texel_shift", edit("x + 0.5f, y + 0.5f", "x, y")),
        ],
    ),
    "05.2": Answers(
        starter="only_one_layer",
        alternative="""
def unchecked(handle, n):
    _, pyramid = cudart.cudaGraphicsResourceGetMappedMipmappedArray(handle)
    return cudart.cudaGetMipmappedArrayLevel(pyramid, n)[1]
""",
        wrong=[
            ("only_one_layer", edit(LEVEL_CALL, ONE_LAYER)),
            ("wrong_level", edit("(levels, level)", "(levels, 0)")),
            (("no_result", "`tuple`"), edit("return check(", "return (")),
            ("unmapped", edit(LEVEL_CALL, f"[{LEVEL_CALL}, {UNMAP}][0]")),
            ("already_mapped", edit(LEVEL_CALL, f"check({UNMAP.replace('Unmap', 'Map')})")),
            ("all_levels", edit(LEVEL_CALL, "levels")),
        ],
    ),
    "05.3": Answers(
        starter="no_result",
        alternative="""
def by_glcuda(cube, face, size):
    with glcuda.share_texture(cube, GL.GL_TEXTURE_CUBE_MAP) as shared, shared.map() as view:
        return view.read()[face]
""",
        wrong=[
            ("through_host", edit("return out", "return cp.asarray(out.get())")),
            ("not_on_device", edit("return out", "return out.get()")),
            (("wrong_copy", "width of 404"), edit("4 * out.itemsize", "4")),
            (("exception", "of mip level 3"), edit("resource, face, 0", "resource, 0, face")),
            (("wrong_face", "face 0"), edit("resource, face, 0", "resource, 0, 0")),
            (("wrong_face", "face 2"), edit("resource, face, 0", "resource, max(face - 1, 0), 0")),
            (("exception", "target"), edit("GL_TEXTURE_CUBE_MAP", "GL_TEXTURE_2D")),
            ("wrong_shape", edit("(size, size, 4)", "(256, 256, 4)")),
            ("left_registered", edit("check(cudart.cudaGraphicsUnreg", "# ")),
            ("left_mapped", edit("check(cudart.cudaGraphicsUn", "# ")),
        ],
    ),
    "05.4": Answers(
        starter=("wrong_image_attached", "Before each `draw`"),
        alternative="""
def by_binding(texture, level, layers, draw):
    for layer in reversed(range(layers)):
        framebuffer = GL.glGenFramebuffers(1)
        GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
        slot = GL.GL_FRAMEBUFFER, GL.GL_COLOR_ATTACHMENT0
        GL.glFramebufferTextureLayer(*slot, texture, level, layer)
        draw(framebuffer, layer)
        GL.glDeleteFramebuffers(1, [framebuffer])
""",
        wrong=[
            (
                ("wrong_image_attached", "level first"),
                edit("texture, level, layer)", "texture, layer, level)"),
            ),
            (("wrong_image_attached", "level 1 there"), edit("level, layer)", "0, layer)")),
            (("layers_not_drawn", "[5, 6, 7]"), edit("range(layers)", "range(min(layers, 5))")),
            (
                ("wrong_image_attached", "attachment 0 holds layer 0"),
                edit("(framebuffer, attachment,", "(framebuffer, attachment + layer,"),
            ),
            ("layers_not_drawn", edit("range(layers)", "range(1, layers)")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize("number", OTHER_STYLES)
def test_another_style_passes(ctx, number):
    cell = f'{OTHER_STYLES[number]}teach.exercise("{number}").check(answer)'
    verdict = verdict_for(number, checked_by(number, cell))
    assert verdict.passed, str(verdict)
