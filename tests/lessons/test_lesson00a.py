import numpy as np
import pytest

from glcuda.teach.panels import comparison
from lessons.kit import Answers, edit, lesson_test, load, verdict_for

INDEX = "blockIdx.x * blockDim.x + threadIdx.x"
GRID = "((width + 31) // 32, (height + 7) // 8)"
ROW = "(const float*)((const char*)in + y * pitch)"
STORE = "tile[threadIdx.x] = i < n ? in[i] : 0;"
COUNT = "atomicAdd(&counts[pixels[i] / 16], 1);"

ANSWERS = {
    "00a.1": Answers(
        starter="nothing_written",
        alternative=edit("out[i] = in[n - 1 - i]", "out[n - 1 - i] = in[i]"),
        wrong=[
            ("index_off_by_one", edit("n - 1 - i", "n - i")),
            (("wrong_thread_index", "blockIdx.x * blockDim.x"), edit("blockDim", "gridDim")),
            (("wrong_thread_index", "moves by 0"), edit(INDEX, "threadIdx.x")),
            (
                "reversed_in_blocks",
                edit("n - 1 - i", "blockDim.x * (blockIdx.x + 1) - 1 - threadIdx.x"),
            ),
            (("out_of_bounds", "element 95 of `in`"), edit("n - 1 - i", "95 - i")),
            ("not_reversed", edit("n - 1 - i", "i")),
        ],
    ),
    "00a.2": Answers(
        starter="nothing_written",
        alternative=edit("i >= n - 1", "i < 1 || i >= n", "out[i] =", "i--; out[i] ="),
        wrong=[
            ("wrong_sign", edit("in[i + 1] - in[i]", "in[i] - in[i + 1]")),
            ("same_element", edit("in[i + 1] - in[i]", "in[i] + 1 - in[i]")),
            (("guard_off_by_one", "must be 299"), edit("n - 1", "n - 2")),
            (("guard_off_by_one", "exactly 299"), edit("n - 1", "n")),
            (("wrong_guard", "must be 299"), edit(">= n - 1", "> n")),
            (("out_of_bounds", "No guard"), edit("if (i >= n - 1) return;", "")),
        ],
    ),
    "00a.3": Answers(
        starter="nothing_written",
        alternative=edit(
            "i = first; i < n; i += gridDim.x * blockDim.x)",
            "i = 0; i < n; i++) if (i % (gridDim.x * blockDim.x) == first)",
        ),
        wrong=[
            (("out_of_bounds", "element 1,000 of `in`"), edit("i < n", "i <= n")),
            ("wrong_thread_index", edit("sums[first]", "sums[threadIdx.x]")),
            ("wrong_place", edit("sums[first]", "sums[blockIdx.x]")),
            ("block_ignored", edit("i = first", "i = threadIdx.x")),
            ("no_first_value", edit("int sum = 0;", "int sum;")),
            ("not_added", edit("sum += ", "sum = ")),
            (
                "wrong_elements",
                edit(
                    "i = first; i < n; i += gridDim.x * blockDim.x",
                    "i = 42 * first; i < min(n, 42 * first + 42); i++",
                ),
            ),
            ("step_of_one_block", edit("gridDim.x * blockDim.x", "blockDim.x")),
            ("step_in_blocks", edit("gridDim.x * blockDim.x", "gridDim.x")),
            ("sum_not_zeroed", edit("sums[first] =", "sums[first] +=")),
            ("no_loop", edit("gridDim.x * blockDim.x", "n")),
            ("spare_threads_stopped", edit("int sum = 0;", "if (first >= n) return; int sum = 0;")),
        ],
    ),
    "00a.4": Answers(
        starter="nothing_written",
        alternative=edit(
            "out[x * height + y] = in[y * width + x];",
            "int i = y * width + x; out[i] = in[i % height * width + i / height];",
        ),
        wrong=[
            (("wrong_index", "should move by 101"), edit("y * width + x", "y * height + x")),
            (("wrong_stride", "has 75 (`height`)"), edit("x * height", "x * width")),
            (("one_coordinate", "`out[a, b]` is `out[b]`"), edit("x * height + y", "x, y")),
            (("one_coordinate", "`in[a, b]` is `in[b]`"), edit("y * width + x", "y, x")),
            ("wrong_stride", edit("x * height + y", "x + y")),
            (("wrong_thread_index", "ignores `threadIdx.y`"), edit("threadIdx.y", "threadIdx.x")),
            (("wrong_thread_index", "ignores `blockIdx.y`"), edit("blockIdx.y", "blockIdx.x")),
            (("compile_error", "no kernel `transpose`"), edit("void transpose", "void other")),
            ("not_transposed", edit("x * height + y", "y * width + x")),
            (
                "indices_exchanged",
                edit(
                    "out[x * height + y] = in[y * width + x]",
                    "out[y * width + x] = in[x * height + y]",
                ),
            ),
        ],
    ),
    "00a.5": Answers(
        starter=("launch_count", "0 times"),
        alternative=edit(
            GRID, "(-(-width // 32), int(np.ceil(height / 8)), 1)", "np.int32(width)", "width"
        ),
        wrong=[
            ("grid_rounded_down", edit(GRID, "(width // 32, height // 8)")),
            ("swapped_axes", edit("height, width =", "width, height =")),
            ("wrong_grid", edit(GRID, "(width // 32 + 1, height // 8 + 1)")),
            ("not_a_grid", edit("//", "/")),
            ("wrong_block", edit("(32, 8)", "(8, 32)")),
            (("launch_count", "0 times"), edit("    scale(grid", "    image *= factor  # ")),
            (
                ("launch_count", "2 times"),
                edit("    scale(grid", "    for _ in range(2): scale(grid"),
            ),
            ("unchanged", edit("(image, np", "(image.copy(), np")),
            ("argument_types", edit("np.int32(width)", "np.float32(width)")),
            ("argument_types", edit("np.float32(factor)", "factor")),
            ("wrong_sizes", edit("(width), np.int32(height)", "(height), np.int32(width)")),
        ],
    ),
    "00a.6": Answers(
        starter="nothing_written",
        alternative=edit(ROW, "in + y * (pitch / 4)"),
        wrong=[
            ("pitch_converted_twice", edit("y * pitch", "y * pitch / 4")),
            ("one_coordinate", edit("row[x]", "in[y, x]")),
            (("wrong_stride", "96 elements apart"), edit("out[y * width", "out[y * (pitch / 4)")),
            ("pitch_ignored", edit(ROW, "in + y * width")),
            ("pitch_not_in_bytes", edit(ROW, "in + y * pitch")),
            ("not_floats", edit("row[x]", "((const char*)row)[4 * x]")),
            ("misaligned", edit("y * pitch", "y * pitch + x", "row[x]", "*row")),
        ],
    ),
    "00a.7": Answers(
        starter="nothing_written",
        alternative=edit("/ 255.0f", "* (1.0f / 255)"),
        wrong=[
            (("compile_error", 'no member "r"'), edit("p.x /", "p.r /")),
            (("wrong_channels", "alpha channel is 1"), edit("p.w / 255.0f", "1.0f")),
            ("integer_division", edit("255.0f", "255")),
            ("divided_by_256", edit("255.0f", "256.0f")),
            ("not_scaled", edit(" / 255.0f", "")),
            ("alpha_not_scaled", edit("p.w / 255.0f", "p.w")),
        ],
    ),
    "00a.8": Answers(
        starter="all_zeros",
        alternative=edit("min(max(x, 0), width - 1)", "x < 0 ? 0 : x < width ? x : width - 1"),
        wrong=[
            (("not_clamped", "`x < 0`"), edit("max(x, 0)", "x")),
            (
                "black_border",
                edit(
                    "    x = min",
                    "if (x < 0 || y < 0 || x >= width || y >= height) return 0; x = min",
                ),
            ),
            (
                "wrapped",
                edit(
                    "min(max(x, 0), width - 1)",
                    "(x + 5 * width) % width",
                    "min(max(y, 0), height - 1)",
                    "(y + 5 * height) % height",
                ),
            ),
            (("not_clamped", "`x >= width` and where `y >= height`"), edit(" - 1)", ")")),
            ("inside_wrong", edit("y * width + x]", "y, x]")),
        ],
    ),
    "00a.9": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void block_totals(const int* values, int* totals, int n) {
    __shared__ int total;
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (threadIdx.x == 0) total = 0;
    __syncthreads();
    if (i < n) atomicAdd(&total, values[i]);
    __syncthreads();
    if (i < n) totals[i] = total;
}
""",
        wrong=[
            ("nothing_shared", edit("__shared__ ", "")),
            ("nothing_shared", edit("__shared__ ", "/* __shared__ */ ")),
            (
                "nothing_shared",
                edit(
                    "int tile[256];",
                    "int unused[256]; int* tile = scratch + 256 * blockIdx.x;",
                    "extern",
                    "__device__ int scratch[8192]; extern",
                ),
            ),
            ("missing_barrier", edit("__syncthreads();", "")),
            ("missing_barrier", edit("__syncthreads();", "", STORE, f"__syncthreads(); {STORE}")),
            ("barrier_skipped", edit("__syncthreads();", "if (i < n) __syncthreads();")),
            ("tile_not_filled", edit(STORE, f"if (i >= n) return; {STORE}")),
            (
                "total_not_zeroed",
                edit(
                    "int total = 0;",
                    "__shared__ int total; atomicAdd(&total, tile[threadIdx.x]); __syncthreads();",
                    "total += tile[k]",
                    "",
                ),
            ),
            ("outside_the_tile", edit("tile[threadIdx.x]", "tile[i]")),
            (("out_of_bounds", "only if `i < n`"), edit("i < n ? in[i] : 0", "in[i]")),
            (("elements_missed", "0 to 254"), edit("k < 256", "k < 255")),
            (("elements_missed", "1 to 255"), edit("k = 0", "k = 1")),
            ("running_total", edit("k < 256", "k <= threadIdx.x")),
            ("one_writer", edit("out[i] = total", "if (threadIdx.x == 0) out[i] = total")),
            ("own_element_only", edit("out[i] = total", "out[i] = tile[threadIdx.x]")),
            (
                "reads_other_elements",
                edit(
                    STORE,
                    "int first = blockIdx.x * 256;",
                    "tile[k]",
                    "first + k < n ? in[first + k] : 0",
                ),
            ),
            (
                "reads_output",
                edit(
                    STORE,
                    "int first = blockIdx.x * 256; if (i < n) out[i] = in[i];",
                    "tile[k];",
                    "first + k < n ? out[first + k] : 0; __syncthreads();",
                ),
            ),
        ],
    ),
    "00a.10": Answers(
        starter="all_zeros",
        alternative=r"""
extern "C" __global__ void histogram(const unsigned char* pixels, int* counts, int n) {
    __shared__ int own[16];
    int t = threadIdx.x, i = blockIdx.x * blockDim.x + t;
    if (t < 16) own[t] = 0;
    __syncthreads();
    if (i < n) atomicAdd(&own[pixels[i] >> 4], 1);
    __syncthreads();
    if (t < 16) atomicAdd(&counts[t], own[t]);
}
""",
        wrong=[
            ("not_atomic", edit(COUNT, "counts[pixels[i] / 16] += 1;")),
            ("not_atomic", edit(COUNT, f"if (i < 16) counts[i] = 0; {COUNT}")),
            (("out_of_bounds", "only if `i < n`"), edit("if (i >= n) return;", "")),
            ("no_such_bin", edit(" / 16", "")),
            ("no_such_bin", edit(" / 16", " * 16 / 255")),
            (("guard_off_by_one", "must be 3750"), edit("i >= n", "i >= n - 1")),
            (("wrong_total", "`atomicAdd`"), edit(COUNT, "counts[pixels[i] / 16] = 1;")),
            ("wrong_bin_width", edit("/ 16", "/ 17")),
            ("remainder_as_bin", edit("/ 16", "% 16")),
            (
                "reads_other_elements",
                edit(COUNT, "if (i == 0) for (int k = 0; k < n; k++) counts[pixels[k] / 16]++;"),
            ),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)

LOOP = """extern "C" __global__ void partial_sums(const int* in, int* sums, int n) {
    int t = blockIdx.x * blockDim.x + threadIdx.x, total = 0;
    for (int k = t; k < n; k += gridDim.x * blockDim.x) sums[t] = total += in[k];
}"""
BINS = """extern "C" __global__ void histogram(const unsigned char* pixels, int* counts, int n) {
    int t = blockDim.x * blockIdx.x + threadIdx.x;
    if (t < n) atomicAdd(&counts[pixels[t] % 16], 1 + 1 / 2);
}"""
SHIFTED = """extern "C" __global__ void differences(const int* in, int* out, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i > 0 && i < n) out[i] = in[i] - in[i - 1];
}"""
KEYWORDS = """
def launch_scale(scale, image, factor):
    height, width = np.int32(image.shape)
    grid = (-(-width // 32), -(-height // 8))
    scale(grid=grid, block=(32, 8, 1), args=(image, width, height, np.float32(factor)))
    glcuda.check(cudart.cudaDeviceSynchronize())
"""
SHUFFLES = """extern "C" __global__ void block_totals(const int* in, int* out, int n) {
    __shared__ int warps[8];
    int i = blockIdx.x * blockDim.x + threadIdx.x, sum = i < n ? in[i] : 0, total = 0;
    for (int step = 16; step; step /= 2) sum += __shfl_down_sync(0xffffffff, sum, step);
    if (threadIdx.x % 32 == 0) warps[threadIdx.x / 32] = sum;
    __syncthreads();
    for (int k = 0; k < 8; k++) total += warps[k];
    if (i < n) out[i] = total;
}"""
BY_COLUMNS = edit(
    "out[x * height + y] = in[y * width + x];",
    "if (y == 0) for (int k = 0; k < height; k++) out[x * height + k] = in[k * width + x];",
)
OTHER_WORD = edit("__shared__", "__attribute__((shared))")


@pytest.mark.parametrize(
    ("number", "answer"),
    [("00a.4", BY_COLUMNS), ("00a.5", KEYWORDS), ("00a.9", SHUFFLES), ("00a.9", OTHER_WORD)],
    ids=["a thread for each column", "keywords", "shuffles", "another word for shared"],
)
def test_another_style_passes(ctx, number, answer):
    verdict = verdict_for(number, load(number, answer))
    assert verdict.passed, str(verdict)


@pytest.mark.parametrize(
    ("number", "answer", "said", "unsaid"),
    [
        ("00a.2", SHIFTED, "one place too far", "guard"),
        ("00a.3", LOOP, "no elements", "guard"),
        ("00a.10", BINS, "% 16", "Look at"),
    ],
    ids=["shifted", "loop", "bins"],
)
def test_the_cause_is_the_true_one(ctx, number, answer, said, unsaid):
    verdict = verdict_for(number, answer)
    assert not verdict.passed and said in verdict.finding and unsaid not in verdict.finding


@pytest.mark.parametrize(
    "answer",
    [edit("n - 1 - i", "n - i"), edit("out[i] = in[n - 1 - i]", "out[n - i] = in[i]")],
    ids=["stray read", "unwritten element"],
)
def test_one_stray_value_does_not_set_the_scale_of_the_difference(ctx, answer):
    diagnosis = verdict_for("00a.1", load("00a.1", answer)).diagnosis
    got, expected = diagnosis._got, diagnosis._expected
    assert abs(int(got[0])) > 1e6
    (difference,) = comparison(got, expected, ("Yours", "Expected")).axes[2].images
    assert np.ma.median(difference.get_array()) > difference.get_clim()[1] / 20
