import pytest

from lessons.kit import Answers, definition, edit, lesson_test, load, verdict_for

BOUNCE = "position[1] = -position[1];"
REBOUND = "velocity[1] *= -0.5f;"
BRACED = f"{{\n        {BOUNCE}\n        {REBOUND}\n    }}"
GRAVITY = "velocity[1] -= 9.8f * dt;"
ABOVE = "wrong_step", "Step 3 changes sparks that are above the floor"
NEXT_MOVE = "move(points)  # OpenGL"
LAGGING = edit("with sparks.map() as points:", "if False:")
SHARE = "glcuda.share_texture(teach.make_texture((height, width)))"
CLOSE = "                    shared.close()"

ANSWERS = {
    "09.4": Answers(
        starter="cursor_not_flipped",
        alternative="""
def by_fractions(cursor, window_size, framebuffer_size):
    across, down = np.divide(cursor, window_size)
    return np.floor(np.multiply((across, 1 - down), framebuffer_size))
""",
        wrong=[
            ("wrong_rounding", edit("cursor[0] *", "cursor[0] // 1 *")),
            ("cursor_not_flipped", edit("framebuffer_size[1] - 1 - y", "y")),
            ("row_off_by_one", edit("- 1 - y", "- y")),
            ("wrong_scale", edit("/ window_size", "/ framebuffer_size")),
            (
                "wrong_scale",
                edit("] / window_size", "] // window_size", "* frame", "* (frame", "])\n", "]))\n"),
            ),
            ("wrong_scale", edit("framebuffer_size[0] / window_size[0]", "2")),
            ("wrong_scale", edit(" * framebuffer_size[1] / window_size[1]", "")),
            ("wrong_rounding", edit("int(", "round(")),
            (
                "wrong_rounding",
                edit(
                    "y = int(",
                    "y = (",
                    "x, framebuffer_size[1] - 1 - y",
                    "x, int(framebuffer_size[1] - 1 - y)",
                ),
            ),
            ("wrong_rounding", edit("cursor[1] *", "cursor[1] // 1 *")),
            ("window_height", edit("framebuffer_size[1] - 1", "window_size[1] - 1")),
            (
                "axes_swapped",
                edit("x, framebuffer_size[1] - 1 - y", "framebuffer_size[1] - 1 - y, x"),
            ),
            ("not_a_pixel", edit("int(", "(")),
        ],
    ),
    "09.3": Answers(
        starter="wrong_size",
        alternative="""
def by_runs(sizes, draw):
    from itertools import groupby

    for size, run in groupby(filter(all, sizes)):
        with glcuda.share_texture(teach.make_texture(size[::-1])) as shared:
            for _ in run:
                draw(shared)
""",
        wrong=[
            ("wrong_size", edit(" or shared.shape[:2] != (height, width)", "")),
            ("shared_too_often", edit("!= (height, width)", "!= (width, height, 4)")),
            ("old_texture_shared", edit(CLOSE, " " * 20 + "pass")),
            (
                "old_texture_shared",
                edit(
                    CLOSE,
                    " " * 20 + "old = shared",
                    SHARE,
                    f"{SHARE}; old and old.close()",
                    "shared = None",
                    "shared = old = None",
                ),
            ),
            ("wrong_size", edit("texture((height, width))", "texture((width, height))")),
            ("frame_skipped", edit("draw(shared)", "    draw(shared)")),
            ("not_shared", edit("draw(shared)", "draw(shared.gl_id)")),
            (
                "left_registered",
                edit("finally:\n        if shared is not None", "finally:\n        if False"),
            ),
            (("exception", "below 1"), edit("width == 0 or height == 0", "width == 0")),
            (
                "wrong_format",
                edit(
                    "texture((height, width))",
                    "texture((height, width), GL.GL_RGBA32F)",
                    "import glcuda",
                    "import glcuda\nfrom OpenGL import GL",
                ),
            ),
        ],
    ),
    "09.1": Answers(
        starter=("sparks_missed", "301 of the 301"),
        alternative=r"""
struct Spark { float x, y, z, vx, vy, vz; };
extern "C" __global__ void bounce(Spark* sparks, int count, float dt) {
    for (int i = blockIdx.x * blockDim.x + threadIdx.x; i < count; i += gridDim.x * blockDim.x) {
        Spark s = sparks[i];
        float vy = s.vy - dt * 9.8f, y = s.y + dt * vy;
        sparks[i] = {s.x + dt * s.vx, fabsf(y), s.z + dt * s.vz, s.vx, y < 0 ? -vy / 2 : vy, s.vz};
    }
}""",
        wrong=[
            (("out_of_bounds", "No guard"), edit("if (i >= count) return;", "")),
            (("wrong_step", "Step 2"), edit("velocity[axis] * dt", "velocity[axis]")),
            (ABOVE, edit(BRACED, f"{BOUNCE} {REBOUND}")),
            (ABOVE, edit(BRACED, f"{REBOUND} {BOUNCE}")),
            (ABOVE, edit("position[1] < 0", "position[1] > 0")),
            (ABOVE, edit("position[1] < 0", "velocity[1] < 0")),
            (
                ("wrong_step", "vy is not stored"),
                edit(
                    "* velocity = position + 3",
                    " velocity[] = {position[3], position[4], position[5]}",
                ),
            ),
            (("wrong_step", "Step 1"), edit("-= 9.8f", "+= 9.8f")),
            (("wrong_step", "Step 1"), edit("9.8f * dt", "9.8f")),
            (("wrong_step", "Step 1"), edit(GRAVITY, "")),
            (("wrong_step", "Step 1"), edit(GRAVITY, "velocity[2] -= 9.8f * dt;")),
            (("wrong_step", "Step 2"), edit("axis < 3", "axis < 2")),
            (("wrong_step", "Only step 3"), edit(BOUNCE, "position[1] = 0;")),
            (("wrong_step", "Only step 3"), edit("-0.5f", "-1 / 2")),
            ("sparks_shared", edit("6 * i", "3 * i")),
            ("sparks_shared", edit("6 * i", "i")),
            ("wrong_guard", edit("i >= count", "6 * i >= count")),
            ("sparks_shared", edit("blockIdx.x * blockDim.x + ", "")),
            ("guard_off_by_one", edit("i >= count", "i > count")),
            (
                ("no_floor", "after step 2"),
                edit(
                    "if (position[1] < 0)",
                    "if (y < 0)",
                    GRAVITY,
                    f"{GRAVITY} float y = position[1];",
                ),
            ),
            ("no_loss", edit("-0.5f", "-1")),
            ("no_rebound", edit("-0.5f", "0.5f")),
            ("no_floor", edit("position[1] < 0", "false")),
            (
                "old_velocity",
                edit(
                    "velocity[1] -= 9.8f * dt;", "", "if (pos", "velocity[1] -= 9.8f * dt; if (pos"
                ),
            ),
        ],
    ),
    "09.2": Answers(
        starter="too_many_maps",
        alternative="""
def rotated(sparks, image, frames, move, draw, blur, present):
    for turn in range(frames + 1):
        with glcuda.map_all(image, sparks) as (picture, points):
            if turn < frames:
                move(points)
            if turn:
                blur(picture)
        if turn:
            present()
        if turn < frames:
            draw()
""",
        wrong=[
            (("wrong_moves", "[1, 1, 1]"), edit(NEXT_MOVE, "#")),
            (("wrong_moves", "[2, 3, 4]"), edit("    for _", "        move(points)\n    for _")),
            ("wrong_blurs", edit("blur(picture)", "pass")),
            ("not_drawn", edit("        draw()\n", "", "present()", "present(); draw()")),
            ("wrong_view", edit("(points, picture)", "(picture, points)")),
            ("frame_count", edit("range(frames)", "range(frames - 1)")),
            (("exception", "unmap"), edit(NEXT_MOVE, "#", "present()", "present(); move(points)")),
            ("opengl_while_mapped", edit("        present()", "            present()")),
            (
                "too_many_maps",
                edit("        draw()", "        with image.map(): pass\n        draw()"),
            ),
        ],
    ),
}
OTHER_STYLES = [
    ("09.1", edit("i >= count) return;", "i > count - 1) return; i = count - 1 - i;")),
    ("09.2", edit("            move(points)  #", "            if _ < frames - 1: move(points)  #")),
    (
        "09.3",
        edit("in sizes:", "in np.array(sizes):", "import glcuda", "import glcuda, numpy as np"),
    ),
    ("09.4", edit("x, framebuffer_size[1] - 1 - y", "[x, framebuffer_size[1] - 1 - y]")),
]
test_answer = lesson_test(ANSWERS)


def test_the_sparks_may_lag_by_one_step_as_in_the_lesson(ctx):
    verdict = verdict_for("09.2", load("09.2", LAGGING))
    assert verdict.passed, str(verdict)


def test_no_case_of_sparks_is_labelled_as_a_picture():
    for case in definition("09.1").cases:
        assert str(case).startswith(f"count={case.count}") and "×" not in str(case)


@pytest.mark.parametrize(("number", "answer"), OTHER_STYLES, ids=lambda value: str(value)[:4])
def test_other_styles_pass(ctx, number, answer):
    verdict = verdict_for(number, load(number, answer))
    assert verdict.passed, str(verdict)
