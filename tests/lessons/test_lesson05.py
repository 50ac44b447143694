from lessons.kit import Answers, edit, lesson_test

LEVEL_CALL = "check(cudart.cudaGetMipmappedArrayLevel(levels, level))"
ONE_LAYER = "check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, level))"

ANSWERS = {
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
            ("all_levels", edit(LEVEL_CALL, "levels")),
        ],
    ),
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
            (("wrong_weights", "`.w` is 1 × layer 2"), edit("a.w + t * (b.w - a.w)", "a.w")),
            ("layers_not_blended", edit("0.5f, first)", "0.5f, time)", "f, second)", "f, time)")),
            ("weights_swapped", edit("t = time - first", "t = second - time")),
            ("half_texel_shift", edit("x + 0.5f, y + 0.5f", "x, y")),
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
            ("only_face_0", edit("resource, face, 0", "resource, 0, 0")),
            ("left_mapped", edit("check(cudart.cudaGraphicsUn", "# ")),
        ],
    ),
    "05.4": Answers(
        starter="whole_texture_attached",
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
            ("level_and_layer_swapped", edit("texture, level, layer)", "texture, layer, level)")),
            ("wrong_image_attached", edit("texture, level, layer)", "texture, 0, layer)")),
            ("layers_not_drawn", edit("range(layers)", "range(1, layers)")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)
