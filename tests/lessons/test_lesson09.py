from lessons.kit import Answers, edit, lesson_test

ANSWERS = {
    "09.4": Answers(
        starter="cursor_not_flipped",
        alternative="""
def by_fractions(cursor, window_size, framebuffer_size):
    across, down = np.divide(cursor, window_size)
    return np.floor(np.multiply((across, 1 - down), framebuffer_size))
""",
        wrong=[
            ("rounded_early", edit("cursor[0] *", "cursor[0] // 1 *")),
            ("cursor_not_flipped", edit("framebuffer_size[1] - 1 - y", "y")),
            ("row_off_by_one", edit("- 1 - y", "- y")),
            ("cursor_not_scaled", edit("/ window_size", "/ framebuffer_size")),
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
            ("old_texture_shared", edit("                    shared.close()", " " * 20 + "pass")),
        ],
    ),
    "09.1": Answers(
        starter="not_stored",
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
            (("out_of_bounds", "no guard"), edit("if (i >= count) return;", "")),
            (("wrong_step", "Step 2"), edit("velocity[axis] * dt", "velocity[axis]")),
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
            ("one_frame_late", edit("move(points)\n    for", "pass\n    for")),
            ("opengl_while_mapped", edit("        present()", "            present()")),
            (
                "too_many_maps",
                edit("        draw()", "        with image.map(): pass\n        draw()"),
            ),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)
