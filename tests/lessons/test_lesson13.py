import io
import time

import nbformat
import numpy as np
import pytest
from PIL import Image

from browser import NOTEBOOK, go_to_cell, jupyterlab
from glcuda.lessons.lesson13 import exercise_13_2, exercise_13_3
from glcuda.teach.exercises import Case
from lessons.kit import Answers, edit, lesson_test

CLAMPED = "(int)fminf(fmaxf(floorf(place), 0), 255)"
REPLACE = "waiting = made  #"
SENT = "            waiting = None\n"
CLAMP_T = "t = fminf(fmaxf(t, 0), 1);"

ANSWERS = {
    "13.1": Answers(
        starter="nothing_written",
        alternative=r"""
extern "C" __global__ void colour_map(const float* values, const uchar3* table, uchar3* rgb,
                                      int w, int h, float low, float high) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    if (x < w && y < h) {
        float t = __saturatef((values[(h - 1 - y) * w + x] - low) / (high - low));
        rgb[y * w + x] = table[min((int)(t * 256), 255)];
    }
}""",
        wrong=[
            ("not_flipped", edit("(height - 1 - y)", "y")),
            ("rounded", edit("floorf", "roundf")),
            ("times_255", edit("256 *", "255 *")),
            ("wrapped", edit(CLAMPED, "(unsigned char)(int)floorf(place)")),
            ("table_stride", edit("3 * k + c", "k + c")),
            ("entry_256", edit("0), 255)", "0), 256)")),
            ("wrong_scale", edit("(high - low)", "high")),
            ("low_ignored", edit("x] - low)", "x])")),
            ("out_of_bounds", edit(CLAMPED, "(int)floorf(place)")),
        ],
    ),
    "13.2": Answers(
        starter="last_frame_lost",
        alternative="""
def by_room(events, most):
    newest, last_sent = -1, -1
    for event in events:
        newest += event == "frame"
        most += event == "seen"
        if most and newest > last_sent:
            most, last_sent = most - 1, newest
            yield newest
""",
        wrong=[
            ("counted_from_one", edit("append(waiting)", "append(waiting + 1)")),
            ("sent_twice", edit(SENT, "")),
            ("over_the_limit", edit("< most", "<= most")),
            ("held_back", edit("< most", "< most - 1")),
            ("frame_zero", edit("waiting is not None", "waiting")),
            ("old_frame", edit(REPLACE, "waiting = made if waiting is None else waiting  #")),
            ("not_made", edit("append(waiting)", 'append(waiting + (event == "seen"))')),
            ("not_numbers", edit("return sent", "return len(sent)")),
        ],
    ),
    "13.3": Answers(
        starter="only_the_end",
        alternative=r"""
extern "C" __global__ void brush(float* walls, int w, int h, float x0, float y0,
                                 float x1, float y1, float r, float value) {
    int x = blockIdx.x * 16 + threadIdx.x, y = blockIdx.y * 16 + threadIdx.y;
    float px = x + 0.5f, py = y + 0.5f, dx = x1 - x0, dy = y1 - y0;
    float t = __saturatef(((px - x0) * dx + (py - y0) * dy) / (dx * dx + dy * dy + 1e-9f));
    float ex = x0 + t * dx - px, ey = y0 + t * dy - py;
    if (x < w && y < h && ex * ex + ey * ey < r * r) walls[y * w + x] = value;
}""",
        wrong=[
            ("endless", edit(CLAMP_T, "")),
            ("corner", edit(" + 0.5f", "")),
            (
                "no_length",
                edit("squared > 0 ?", "true ?", CLAMP_T, "t = t < 0 ? 0 : t > 1 ? 1 : t;"),
            ),
            ("others_erased", edit("= value;", "= value; else walls[y * width + x] = 0;")),
            ("wrong_radius", edit("<= radius", "<= radius / 2")),
            ("wrong_t", edit("/ squared", "/ sqrtf(squared)")),
            ("from_the_end", edit("- t * d", "- (1 + t) * d")),
            ("always_one", edit("= value;", "= 1;")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize("case", exercise_13_2.cases, ids=str)
def test_the_page_confirms_only_frames_that_were_sent(case):
    for end in range(1, len(case.events) + 1):
        sent = exercise_13_2.expected(Case(events=case.events[:end], most=case.most))
        assert case.events[:end].count("seen") <= len(sent)


@pytest.mark.parametrize("case", exercise_13_3.cases, ids=str)
def test_rounding_cannot_decide_whether_a_cell_is_painted(case):
    assert np.abs(exercise_13_3.distances(case) - case.radius).min() > 1e-3


@pytest.mark.slow
def test_a_learner_paints_a_wall_into_the_running_tank_and_removes_it(tmp_path):
    with jupyterlab(tmp_path, tmp_path / "course") as page:
        page.wait_for_selector(".jp-MarkdownViewer")
        # The first code cell and the tank's cells are enough, and take much less time than all.
        notebook = nbformat.read(tmp_path / "course/13_a_live_picture.ipynb", as_version=4)
        code = [cell for cell in notebook.cells if cell.cell_type == "code"]
        notebook.cells = [code[0], *(c for c in code if "tank" in c.metadata.get("tags", ()))]
        nbformat.write(notebook, tmp_path / "course/tank.ipynb")
        page.evaluate("void jupyterapp.commands.execute('docmanager:open', {path: 'tank.ipynb'})")
        page.wait_for_function(f"{NOTEBOOK}?.sessionContext?.session?.kernel?.status === 'idle'")
        page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
        box = go_to_cell(page, len(notebook.cells) - 1).locator(".glcuda-live .glcuda-box")
        box.scroll_into_view_if_needed()
        area = {key: round(value) for key, value in box.bounding_box().items()}

        def photograph():
            return np.asarray(Image.open(io.BytesIO(page.screenshot(clip=area))))

        def until(holds):
            deadline = time.monotonic() + 60
            while not holds(pixels := photograph()):
                assert time.monotonic() < deadline, "The picture did not get there."
            return pixels

        def drag(button):
            page.mouse.move(area["x"] + 300, area["y"] + 60)
            page.mouse.down(button=button)
            page.mouse.move(area["x"] + 400, area["y"] + 60, steps=25)
            page.mouse.up(button=button)

        def is_wall(pixels, row):
            return pixels[row, 300:400, :3].max(axis=1) < 40

        before = until(lambda pixels: not is_wall(pixels, 60).any())
        drag("left")
        after = until(lambda pixels: is_wall(pixels, 60).all())
        assert not is_wall(after, 260).any()  # A wall would be here if the rows were reversed.
        until(lambda pixels: np.abs(pixels[200:] - before[200:].astype(int)).mean() > 5)
        drag("right")
        until(lambda pixels: not is_wall(pixels, 60).any())
