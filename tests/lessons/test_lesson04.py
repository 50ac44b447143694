import re

from lessons.kit import Answers, definition, edit, lesson_test, starter, verdict_for

ROUNDED_UP = "(width + across - 1) // across, (height + up - 1) // up"

ANSWERS = {
    "04.1": Answers(
        starter=("wrong_stride", "120 (`texture_width`)"),
        alternative=r"""
extern "C" __global__ void crop(cudaTextureObject_t tex, int, int, float4* out,
                                int left, int bottom, int width, int height) {
    int u = left + blockIdx.x * blockDim.x + threadIdx.x;
    int v = bottom + blockIdx.y * blockDim.y + threadIdx.y;
    if (u < left + width && v < bottom + height)
        out[(v - bottom) * width + u - left] = tex2D<float4>(tex, u, v);
}
""",
        wrong=[
            (("wrong_stride", "120 (`texture_width`)"), edit("y * width", "y * texture_width")),
            ("guard_off_by_one", edit(">= width || y >=", "> width || y >")),
            (("out_of_bounds", "below 50 (`height`)"), edit("y >= height", "y >= texture_height")),
            (("corner_ignored", "`left`"), edit("left + ", "", "bottom + ", "")),
            (
                ("whole_pixel_shift", "11 up and 11 to the left"),
                edit("left + x", "bottom + x", "bottom + y", "left + y"),
            ),
            (("out_of_bounds", "in x or in y"), edit("||", "&&")),
            (("wrong_thread_index", "blockDim.y"), edit("blockIdx.y * blockDim.y", "blockIdx.y")),
        ],
    ),
    "04.2": Answers(
        starter="grid_too_small",
        alternative="""
def grid_for(width, height, block, per_thread):
    threads = len(range(0, width, per_thread))
    return [int(np.ceil(threads / block[0])), -(-height // block[1])]
""",
        wrong=[
            ("grid_rounded_down", edit(ROUNDED_UP, "width // across, height // up")),
            ("spare_blocks", edit(ROUNDED_UP, "width // across + 1, height // up + 1")),
            ("spare_blocks", edit(" * per_thread", "")),
            ("axes_swapped", edit(ROUNDED_UP, "-(-height // up), -(-width // across)")),
            ("axes_swapped", edit(ROUNDED_UP, "-(-height // across), -(-width // up)")),
            ("axes_swapped", edit("[0] * per_thread, block[1]", "[1] * per_thread, block[0]")),
            ("grid_too_small", edit(" * per_thread, block[1]", ", block[1] * per_thread")),
            ("not_a_grid", edit(ROUNDED_UP, "width / across, height / up")),
        ],
    ),
    "04.3": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void turn(cudaTextureObject_t tex, float4* out, int width, int height) {
    int row = blockIdx.x * blockDim.x + threadIdx.x, column = blockIdx.y * blockDim.y + threadIdx.y;
    if (row < height && column < width)
        out[(column + 1) * height - 1 - row] =
            tex2D<float4>(tex, (2 * column + 1) / (2.0f * width), (2 * row + 1) / (2.0f * height));
}
""",
        wrong=[
            ("transposed", edit("v = 1 - ", "v = ")),
            ("turned_clockwise", edit("v = 1 - ", "v = ", "u = ", "u = 1 - ")),
            ("half_texel_shift", edit("0.5f", "0.0f")),
            (
                ("wrong_coordinates", "column by `height`, and its row by `width`"),
                edit("tex, u, v", "tex, (y + 0.5f) / height, (height - x - 0.5f) / width"),
            ),
            (("wrong_stride", "has 75 (`height`)"), edit("y * out_width", "y * width")),
            (
                ("out_of_bounds", "must be 101 (`width`)"),
                edit("x >= out_width || y >= out_height", "x >= width || y >= height"),
            ),
            ("mixed_coordinates", edit("tex, u, v", "tex, y + 0.5f, height - x - 0.5f")),
            ("mixed_coordinates", edit("tex, u, v", "tex, y, height - 1 - x")),
            ("mixed_coordinates", edit(" / width", "", " / height", "")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)


def test_the_last_hint_repairs_the_crop(ctx):
    guard, index = re.findall("`(.+?)`", definition("04.1").hints[-1])
    answer = re.sub(r"if \(.+ return;", guard, starter("04.1"))
    assert verdict_for("04.1", answer.replace("y * texture_width + x", index)).passed
