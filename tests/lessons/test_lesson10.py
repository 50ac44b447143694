import pytest

from lessons.kit import Answers, edit, lesson_test, load, verdict_for

UNREGISTER = "glcuda.check(cudart.cudaGraphicsUnregisterResource(resource))"
REALLOCATE = "GL.glNamedBufferData(pbo, nbytes, None, GL.GL_DYNAMIC_COPY)"
CLEAR = "cudart.cudaGetLastError()  #"
TIGHT = "GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)"
UNBIND = "GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, 0)"
MISPLACED = "row_alignment", "it is not 1 when `glGetTextureImage` runs"
UNMAP = "glcuda.check(cudart.cudaGraphicsUnmapResources(1, resource, 0))"
ONE_MORE_UNMAP = edit(
    "raise Value", f"{UNMAP}; raise Value", "finally:", "except KeyError:\n        pass\n    else:"
)
SHARED_ON_WORKER = """
def load_tiles(buffers, decode):
    def load(index):
        {}
        with glcuda.share_buffer(buffers[index]) as buffer, buffer.map() as view:
            view.array(decode(index).shape, "uint8")[...] = cp.asarray(decode(index))

    with ThreadPoolExecutor(1) as pool:
        list(pool.map(load, range(len(buffers))))
"""
MAPPED_ON_WORKER = edit(
    "cudart.cudaGraphicsMapResources(1, resource, 0)",
    "pool.submit(cudart.cudaGraphicsMapResources, 1, resource, 0).result()",
)

ANSWERS = {
    "10.1": Answers(
        starter=("wrong_copy", "a texel of this array has 4"),
        alternative="""
def to_texture(rgb):
    texture = teach.make_texture(rgb.shape[:2])
    with glcuda.share_texture(texture) as image, image.map() as view:
        view.write(cp.concatenate([rgb, rgb[..., :1]], axis=2))
    return texture
""",
        wrong=[
            (
                ("wrong_copy", "a texel of this array has 4"),
                edit("width * 4", "width * 3", "rgba.data", "rgb.data"),
            ),
            (("wrong_bytes", "float64"), edit('255, "uint8"', "255.0")),
            (("wrong_bytes", "int64"), edit('255, "uint8"', "255")),
            ("wrong_copy", edit("width * 4", "width * 3")),
            (("exception", "too long"), edit("rgba.data", "rgb.data")),
            ("through_host", edit(":3] = rgb", ":3] = cp.asarray(rgb.get())")),
            (("flipped_rows", "`write_image`"), edit(":3] = rgb", ":3] = rgb[::-1]")),
            ("no_result", edit("return texture", "")),
            ("swapped_channels", edit(":3] = rgb", ":3] = rgb[..., ::-1]")),
        ],
    ),
    "10.2": Answers(
        starter="row_alignment",
        alternative="""
def mask_to_cuda(texture, width, height):
    with glcuda.share_texture(texture) as image, image.map() as view:
        return view.read()[..., 0]
""",
        wrong=[
            ("row_alignment", edit("GL_PACK_ALIGNMENT", "GL_UNPACK_ALIGNMENT")),
            (MISPLACED, edit(TIGHT, "", UNBIND, f"{UNBIND}; {TIGHT}")),
            (MISPLACED, edit(TIGHT, "", "ALIGNMENT, alignment", "ALIGNMENT, 1")),
            (MISPLACED, edit(TIGHT, f"{TIGHT}; GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 4)")),
            ("row_alignment", edit("ALIGNMENT, 1", "ALIGNMENT, 2")),
            ("not_on_device", edit(".copy()", ".get()")),
            ("not_copied", edit(".copy()", "")),
        ],
    ),
    "10.3": Answers(
        starter="strides_ignored",
        alternative="""
def write_through_a_copy(resource, pixels):
    packed = cp.empty(pixels.shape, "uint8")
    packed[...] = pixels
    write_frame(resource, packed)
""",
        wrong=[
            ("order_kept", edit("cp.ascontiguousarray", "cp.array")),
            (("exception", "rows of 300 bytes are 600 bytes apart"), edit("row, row", "600, row")),
            ("strides_ignored", edit("cp.ascontiguousarray", "cp.asarray")),
            (
                "only_rows_mended",
                edit("cp.ascontiguousarray", "cp.asarray", "row, row", "pixels.strides[0], row"),
            ),
        ],
    ),
    "10.4": Answers(
        starter=("exception", "ends in `_INTEGER`"),
        alternative="""
def make_id_texture(width, height):
    texture = teach.make_texture((height, width), GL.GL_R32UI)
    return texture, glcuda.check(cudart.cudaGraphicsGLRegisterImage(texture, GL.GL_TEXTURE_2D, 0))
""",
        wrong=[
            ("format_changed", edit("GL.GL_R32UI", "GL.GL_R32F", "GL_RED_INTEGER", "GL_RED")),
            ("format_changed", edit("GL.GL_R32UI", "GL.GL_RG32UI")),
            ("wrong_size", edit("UI, width, height", "UI, height, width")),
            ("no_resource", edit("return texture, resource", "return resource, texture")),
            (("exception", "GLError"), edit("GL_RED_INTEGER", "GL_RED")),
        ],
    ),
    "10.5": Answers(
        starter="left_mapped",
        alternative="""
from contextlib import ExitStack

def upload(resource, frame):
    with ExitStack() as stack:
        glcuda.check(cudart.cudaGraphicsMapResources(1, resource, 0))
        stack.callback(cudart.cudaGraphicsUnmapResources, 1, resource, 0)
        pointer, size = glcuda.check(cudart.cudaGraphicsResourceGetMappedPointer(resource))
        memory = cp.cuda.MemoryPointer(cp.cuda.UnownedMemory(pointer, size, None), 0)
        cp.ndarray(size, "uint8", memory).reshape(frame.shape)[...] = frame
""",
        wrong=[
            ("left_mapped", edit("finally:", "except KeyError:\n        pass\n    else:")),
            (("left_mapped", "`finally`"), ONE_MORE_UNMAP),
            (
                "left_mapped",
                edit("finally:", f"except ValueError:\n        {UNMAP}\n        raise\n    else:"),
            ),
            ("left_mapped", edit("finally:", "except Exception:", UNMAP, f"{UNMAP}; raise")),
            (("exception", "already unmapped"), edit("raise Value", f"{UNMAP}; raise Value")),
            (
                "left_mapped",
                edit(
                    "raise ValueError(",
                    "return (",
                    "finally:",
                    "except KeyError:\n        pass\n    else:",
                ),
            ),
            ("error_hidden", edit("raise ValueError(", "return (")),
        ],
    ),
    "10.6": Answers(
        starter="stale_registration",
        alternative="""
def resize(pbo, resource, nbytes):
    cudart.cudaGraphicsUnregisterResource(resource)
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, pbo)
    GL.glBufferData(GL.GL_ARRAY_BUFFER, np.zeros(nbytes, "uint8"), GL.GL_STREAM_DRAW)
    flags = cudart.cudaGraphicsRegisterFlags.cudaGraphicsRegisterFlagsWriteDiscard
    return cudart.cudaGraphicsGLRegisterBuffer(pbo, flags)[1]
""",
        wrong=[
            (("left_registered", "old resource"), edit(UNREGISTER, "")),
            ("no_resource", edit("return glcuda", "return resource  #")),
            ("no_resource", edit("return glcuda", "glcuda")),
            (("exception", "could not use `(<cudaError_t"), edit("return glcuda.check", "return ")),
            ("wrong_size", edit(REALLOCATE, "")),
            (
                "stale_registration",
                edit(
                    REALLOCATE,
                    "",
                    "return glcuda",
                    "new = glcuda",
                    "pbo, 0))",
                    f"pbo, 0)); {REALLOCATE}; return new",
                ),
            ),
            ("stale_registration", edit(UNREGISTER, f"{REALLOCATE}; return resource")),
            (
                "unregistered_too_late",
                edit(REALLOCATE, "", UNREGISTER, f"{REALLOCATE}; {UNREGISTER}"),
            ),
        ],
    ),
    "10.7": Answers(
        starter=("exception", "no OpenGL context"),
        alternative="""
def load_tiles(buffers, decode):
    with ThreadPoolExecutor() as pool:
        futures = [pool.submit(decode, index) for index in range(len(buffers))]
    for name, future in zip(buffers, futures):
        with glcuda.share_buffer(name) as buffer, buffer.map() as view:
            view.array(future.result().shape, "uint8")[...] = cp.asarray(future.result())
""",
        wrong=[
            (("nothing_written", "No tile"), edit("glcuda.check(cudart.cudaMemcpy(", "# ")),
            (
                "tiles_exchanged",
                edit(
                    "import ThreadPoolExecutor",
                    "import ThreadPoolExecutor, as_completed",
                    "pool.map(decode, range(len(buffers)))",
                    "(job.result() for job in as_completed("
                    "pool.submit(decode, i) for i in range(len(buffers))))",
                ),
            ),
            ("pool_removed", edit("pool.map", "map")),
            (
                ("pool_removed", "the function and the index"),
                edit("pool.map(decode,", "pool.submit(decode(0),"),
            ),
            ("left_registered", edit(UNREGISTER, "")),
            ("only_layer_0", edit("range(len(buffers))", "[0] * len(buffers)")),
        ],
    ),
    "10.8": Answers(
        starter=("old_error", "cudaErrorNotMappedAsPointer"),
        alternative="""
def invert(resource, width, height):
    values = np.empty((height, width), "float32")
    to, row, kind = values.ctypes.data, 4 * width, cudart.cudaMemcpyKind.cudaMemcpyDeviceToHost
    cudart.cudaGraphicsMapResources(1, resource, 0)
    try:
        array = glcuda.check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, 0))
        cudart.cudaMemcpy2DFromArray(to, row, array, 0, 0, row, height, kind)
    except glcuda.InteropError:
        cudart.cudaMemcpy(to, *cudart.cudaGraphicsResourceGetMappedPointer(resource)[1:], kind)
    cudart.cudaGraphicsUnmapResources(1, resource, 0)
    return cp.asarray(1 - values)
""",
        wrong=[
            ("error_left_behind", edit(CLEAR, "#", "glcuda.check(cudart.cudaGetLastError())", "")),
            (
                ("old_error", "not inside `check`"),
                edit(CLEAR, "glcuda.check(cudart.cudaGetLastError())  #"),
            ),
            ("not_on_device", edit("return result", "return result.get()")),
            (("old_error", "is an old error"), edit(CLEAR, "cudart.cudaPeekAtLastError()  #")),
        ],
    ),
}
OTHER_STYLES = [
    ("10.2", edit(TIGHT, "", 'width), "uint8")', '-(-width // 4) * 4), "uint8")[:, :width]')),
    ("10.2", edit("GL.GL_RED", "GL.GL_RGBA", 'width), "uint8")', 'width, 4), "uint8")[..., 0]')),
    ("10.3", edit("cp.ascontiguousarray(pixels)", "pixels.copy()")),
    ("10.5", edit("finally:", f"except BaseException:\n        {UNMAP}\n        raise\n    else:")),
    ("10.5", edit("        kind =", "        frame = glcuda.cp.asarray(frame)\n        kind =")),
    ("10.6", edit("NamedBufferData", "NamedBufferStorage", "GL.GL_DYNAMIC_COPY", "0")),
    ("10.7", edit("    with Thread", "    glcuda.context()\n    with Thread")),
    (
        "10.8",
        edit(
            "GetLastError()  #",
            "PeekAtLastError()  #",
            "glcuda.check(cudart.cudaGetLastError())",
            "cudart.cudaGetLastError()",
        ),
    ),
]
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize(
    "answer",
    [SHARED_ON_WORKER.format(""), SHARED_ON_WORKER.format("glcuda.context()"), MAPPED_ON_WORKER],
    ids=["shared", "new context", "mapped"],
)
def test_a_worker_is_not_told_to_make_a_context(ctx, answer):
    verdict = verdict_for("10.7", load("10.7", answer))
    assert verdict.mistake == "wrong_thread" and "outside the pool" in verdict.finding, str(verdict)
    assert "Call glcuda.context()" not in str(verdict)


@pytest.mark.parametrize(("number", "answer"), OTHER_STYLES, ids=lambda value: str(value)[:4])
def test_other_styles_pass(ctx, number, answer):
    verdict = verdict_for(number, load(number, answer))
    assert verdict.passed, str(verdict)
