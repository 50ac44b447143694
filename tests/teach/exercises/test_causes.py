"""A verdict suggests no cause that the answer does not have, and a task's rules are enforced."""

import pytest
from glcuda.teach.exercises.runner import SIMULATOR

from glcuda import teach
from glcuda.errors import InteropError
from glcuda.teach.exercises import wording
from glcuda.teach.exercises.judge import _judge_on, judge
from lessons.kit import edit, load

LOOP = """extern "C" __global__ void partial_sums(const int* in, int* sums, int n) {
    int t = blockIdx.x * blockDim.x + threadIdx.x, total = 0;
    for (int k = t; k < n; k += gridDim.x * blockDim.x) sums[t] = total += in[k];
}"""
BINS = """extern "C" __global__ void histogram(const unsigned char* pixels, int* counts, int n) {
    int t = blockDim.x * blockIdx.x + threadIdx.x;
    if (t < n) atomicAdd(&counts[pixels[t] % 16], 1 + 1 / 2);
}"""
RESIZE = """
def resize(pbo, resource, nbytes):
    GL.glNamedBufferData(pbo, nbytes, None, GL.GL_DYNAMIC_COPY)
    return glcuda.check(cudart.cudaGraphicsGLRegisterBuffer(pbo, 0))
"""
SHIFTED = """extern "C" __global__ void differences(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) out[i] = in[i] - in[i - 1];
}"""
LATE = """
def mask_to_cuda(texture, width, height):
    import ctypes
    size = 4 * width * height
    GL.glBindBuffer(GL.GL_PIXEL_PACK_BUFFER, pbo := teach.make_buffer(size))
    GL.glGetTextureImage(texture, 0, GL.GL_RED, GL.GL_UNSIGNED_BYTE, size, ctypes.c_void_p(0))
    GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)
    with glcuda.share_buffer(pbo) as buffer, buffer.map() as view:
        return view.array((height, width), "uint8").copy()
"""
WARM_UP = """
def stopwatch(work, now, cuda, opengl):
    cuda(), opengl(), work()
    start = now()
    work(), cuda(), opengl()
    return now() - start
"""
SUBMIT = """
def load_tiles(buffers, decode):
    from concurrent.futures import ThreadPoolExecutor
    ThreadPoolExecutor(1).submit(decode(0)).result()
"""


@pytest.mark.parametrize(
    "code",
    [
        "int t = blockDim.x * blockIdx.x + threadIdx.x;",
        "int block = blockIdx.y * gridDim.x + blockIdx.x;",
        "layout(location = 2) out float z;\nvoid main() { z = gl_FragCoord.z; }",
        "{ float sum; sum = 0; sum += a; }",
        "v = v * -1 / 2; int bins = 256 / 16;",
        "if (x > 0 & y == 0) a = 1; if (y < border) return;",
        "c = texture(picture, gl_FragCoord.xy * step);",
        "gl_Position = scale * vec4(position, 0.0, 1.0);\ngl_Position.w = 1.0;",
    ],
)
def test_right_code_has_no_slip(code):
    assert not wording.slip(code, wording.SLIPS | wording.GUARD_SLIPS)


@pytest.mark.parametrize(
    "line",
    [
        "float sum;\nsum += a;",
        "if (v & 0xFF == wanted) a = 1;",
        "int y = blockIdx.x * blockDim.y + threadIdx.y;",
        "int i = blockIdx.x + threadIdx.x;",
        "int i = threadIdx.x;",
    ],
)
def test_a_slip_is_found_with_its_line(line):
    assert wording.slip(f"{{\n{line}\n}}").startswith("Look at line 2")


@pytest.mark.parametrize(
    ("number", "answer", "said", "unsaid"),
    [
        ("00a.3", LOOP, "no elements", "guard"),
        ("00a.10", BINS, "% 16", "Look at"),
        ("00a.2", SHIFTED, "one place too far", "past the end"),
        ("05.3", edit("GL_TEXTURE_CUBE_MAP", "GL_TEXTURE_2D"), "give that target", "known"),
        ("08.2", edit("UnmapResources(len(handles)", "UnmapResources(1"), "2 of 3", "every path"),
        ("10.2", LATE, "after the download", "Likely"),
        ("06.1", edit("= gl_FragCoord.z", "= (gl_FragCoord.z + 1) / 2"), "already", "Look at"),
        ("06.1", edit("vec4(paint,", "vec4(facing,"), "location 0 must keep", "Look at"),
        ("07.3", edit("resource, stream.ptr", "resource, 0"), "map is not on `stream`", "codec"),
        ("07.3", edit("raw, cuda_stream=stream.ptr", "raw"), "codec is not on `stream`", "unmap"),
        ("08.1", WARM_UP, "the call before it", "known"),
        ("10.6", RESIZE, "old resource", "your code registers"),
        ("10.7", SUBMIT, "Give it the function", "tuple"),
    ],
    ids=lambda value: str(value)[:5],
)
def test_the_cause_is_the_true_one(ctx, number, answer, said, unsaid):
    verdict = judge(number, load(number, answer))
    assert not verdict.passed
    assert said in verdict.finding and unsaid not in verdict.finding


def test_a_wrong_target_is_not_left_to_the_gpu_which_fails_later_and_less_clearly(ctx):
    answer = load("05.3", edit("GL_TEXTURE_CUBE_MAP", "GL_TEXTURE_2D"))
    _, is_final = _judge_on(SIMULATOR, "05.3", answer)
    assert is_final


def test_an_empty_texture_is_not_called_too_large(ctx):
    with pytest.raises(InteropError, match="size is below 1"):
        teach.make_texture((0, 4))
