"""Screens in real JupyterLab, with a real pointer. Each test reads the pixels of the page."""

import base64
import io
import itertools
import time

import nbformat
import numpy as np
import pytest
from PIL import Image

from browser import NOTEBOOK, go_to_cell, jupyterlab, playwright

pytestmark = pytest.mark.slow
START = """
import threading, ipywidgets, numpy as np, glcuda
from glcuda import cp, teach
NOISE = np.random.default_rng(0).integers(0, 256, (300, 500, 3), "uint8")
calls = 0

def paint(screen):
    global calls
    calls += 1
    for event in screen.events():
        seen.append(event)
        if event["type"] == "pointer_move" and event["buttons"] == (1,):
            x, y = int(event["x"]), int(event["y"])
            canvas[y - 9 : y + 9, x - 9 : x + 9] = 255
        if event.get("key") == "x":
            raise ValueError("<b>no</b> such brush")
    screen.show(canvas)
"""
NEW = "canvas, seen = cp.zeros((300, 500), 'uint8'), []\n"
NOISE = np.random.default_rng(0).integers(0, 256, (300, 500, 3), "uint8")
_numbers = itertools.count()


@pytest.fixture(scope="module")
def lab(tmp_path_factory):
    folder = tmp_path_factory.mktemp("lab")
    with jupyterlab(folder, folder / "course") as page:
        page.set_default_timeout(60_000)
        playwright().expect.set_options(timeout=60_000)
        page.wait_for_selector(".jp-MarkdownViewer")
        yield page, folder / "course"


class Notebook:
    def __init__(self, page, folder, cells):
        self.page, self.path, self.expect = (
            page,
            folder / f"{next(_numbers)}.ipynb",
            playwright().expect,
        )
        sources = [*cells, START, ""]
        notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, sources)))
        notebook.metadata.kernelspec = {"name": "python3", "display_name": "Python 3"}
        nbformat.write(notebook, self.path)
        self.command("docmanager:open", path=self.path.name)
        self.wait_for_kernel()
        self.last = len(cells) + 1
        self.run(self.last - 1)

    def wait_for_kernel(self):
        kernel = f"window.jupyterapp && {NOTEBOOK}?.sessionContext?.session?.kernel"
        self.page.wait_for_function(f"({kernel})?.status === 'idle'")

    def command(self, name, **arguments):
        self.page.evaluate("([n, a]) => {jupyterapp.commands.execute(n, a)}", [name, arguments])

    def run(self, index):
        cell = go_to_cell(self.page, index)
        self.command("notebook:run-cell")
        return cell

    def ask(self, expression):
        """Evaluate an expression in the kernel, as another cell would."""
        request = {"code": "", "user_expressions": {"it": expression}}
        kernel = f"{NOTEBOOK}.sessionContext.session.kernel"
        reply = self.page.evaluate(f"r => {kernel}.requestExecute(r).done", request)
        result = reply["content"]["user_expressions"]["it"]
        assert result["status"] == "ok", result
        return eval(result["data"]["text/plain"])

    def until(self, attempt):
        deadline = time.monotonic() + 30
        while time.monotonic() < deadline:
            if attempt():
                return
            self.page.wait_for_timeout(100)
        raise AssertionError("The page did not get there.")

    def is_drawing(self):
        before = self.ask("calls")
        self.page.wait_for_timeout(700)
        return self.ask("calls") > before

    def picture(self):
        """The screen's element, with one screen pixel for each of the picture's."""
        box = self.page.locator(".jp-Notebook:visible .glcuda-box")
        box.wait_for()
        return box

    def pixels(self, element=None):
        element = element or self.picture()
        area = {key: round(value) for key, value in element.bounding_box().items()}
        return np.asarray(Image.open(io.BytesIO(self.page.screenshot(clip=area))).convert("RGB"))

    def point(self, x, y, **options):
        area = self.picture().bounding_box()
        self.page.mouse.move(area["x"] + x, area["y"] + y, **options)

    def drag(self, start, end):
        self.point(*start)
        self.page.mouse.down()
        self.point(*end, steps=20)
        self.page.mouse.up()

    def stroke_appears(self, y):
        self.drag((100, y), (300, y))
        self.until(lambda: (self.pixels()[y, 110:300] > 200).all())
        assert self.pixels()[y + 25, 110:300].max() < 50

    def saved_outputs(self, index):
        self.page.evaluate(f"{NOTEBOOK}.context.save()")
        return nbformat.read(self.path, 4).cells[index].outputs


@pytest.fixture
def notebook(lab):
    page, folder = lab
    yield lambda *cells: Notebook(page, folder, cells)
    page.evaluate(f"{NOTEBOOK}.context.save()")
    page.evaluate(f"{NOTEBOOK}.sessionContext.shutdown()")
    page.evaluate(f"{NOTEBOOK}.dispose()")


def test_a_still_picture_is_exact_and_can_be_examined(notebook):
    book = notebook("glcuda.imshow(cp.asarray(NOISE))")
    cell = book.run(0)
    book.until(lambda: np.array_equal(book.pixels(), NOISE))
    book.expect(cell.locator(".jp-OutputArea img")).to_be_hidden()
    book.point(200.5, 100.5)
    value = ", ".join(map(str, NOISE[100, 200]))
    book.expect(cell.locator(".glcuda-label")).to_have_text(f"row 100, column 200: {value}")

    book.point(200, 100)
    book.page.mouse.wheel(0, -600)  # This enlarges it four times.
    enlarged = NOISE.repeat(4, 0).repeat(4, 1)

    def shows(top, left):
        return np.array_equal(book.pixels(), enlarged[top : top + 300, left : left + 500])

    book.until(lambda: shows(300, 600))
    book.drag((200, 100), (240, 120))
    book.until(lambda: shows(280, 560))
    book.point(2, 2)
    book.expect(cell.locator(".glcuda-label")).to_contain_text("row 70, column 140")
    book.picture().dblclick()
    book.until(lambda: np.array_equal(book.pixels(), NOISE))


def test_a_blocking_loop_gets_events_and_its_last_frame_is_saved(notebook):
    book = notebook(
        NEW
        + """with glcuda.Screen(500, 300) as screen:
    while not any(event.get("key") == "d" for event in seen):
        paint(screen)
    screen.show(NOISE)"""
    )
    cell = book.run(0)
    book.stroke_appears(60)
    book.page.mouse.wheel(0, 120)
    area = book.picture().bounding_box()
    book.drag((area["width"] - 4, area["height"] + 16), (area["width"] - 104, 316))
    book.picture().click(button="right", position={"x": 200, "y": 120}, modifiers=["Alt"])
    book.page.keyboard.press("d")  # Twice would delete the cell, if the notebook got the key.
    book.expect(cell.locator(".jp-OutputArea img")).to_be_visible()
    events = {event["event_type"]: event for event in book.ask("seen")}
    assert (events["wheel"]["dy"], events["key_down"]["key"]) == (120, "d")
    assert (events["resize"]["width"], events["resize"]["height"]) == (400, 240)
    click = events["pointer_down"]
    assert (click["button"], click["buttons"], click["modifiers"]) == (2, (2,), ("Alt",))
    assert (click["x"], click["y"]) == pytest.approx((250, 150), abs=1.5)
    saved = base64.b64decode(book.saved_outputs(0)[1].data["image/png"])
    np.testing.assert_array_equal(Image.open(io.BytesIO(saved)), NOISE)


def test_an_animation_lives_beside_cells_and_sliders_and_always_ends(notebook):
    book = notebook(
        NEW + "with glcuda.Screen(500, 300) as screen:\n    screen.animate(paint, fps=20)",
        "teach.sliders(lambda grey: canvas.fill(grey), grey=(0, 40))",
    )
    census = "len(ipywidgets.Widget.widgets), threading.active_count()"
    slider = book.run(1)
    cell = book.run(0)
    book.stroke_appears(60)
    before = book.ask(census)
    book.run(0)
    book.until(lambda: book.ask("len(seen)") < 9 and book.pixels().max() == 0)
    book.stroke_appears(160)
    book.until(lambda: book.ask(census) == before)

    slider.locator(".noUi-handle").press("End")
    book.until(lambda: (book.pixels() == 40).all())

    book.picture().press("x")
    book.expect(cell.get_by_text("ValueError: <b>no</b> such brush")).to_have_count(1)
    assert not book.is_drawing() and book.ask("screen.closed")

    book.run(0)
    book.until(book.is_drawing)
    book.command("notebook:interrupt-kernel")
    book.until(lambda: not book.is_drawing())

    book.run(0)
    book.picture()
    book.until(book.is_drawing)
    book.command("notebook:clear-all-cell-outputs")
    book.until(lambda: not book.is_drawing())


def test_a_hidden_page_gets_no_frames_and_a_reloaded_one_goes_on(notebook):
    book = notebook(NEW + "screen = glcuda.Screen(500, 300)\nscreen.animate(paint)", "\n" * 150)
    book.run(0)
    book.stroke_appears(60)
    go_to_cell(book.page, book.last)

    def is_sending():
        before = book.ask("screen._place._sent")
        assert book.is_drawing()
        return book.ask("screen._place._sent") > before

    book.until(lambda: not is_sending())
    book.ask("screen.stop(), screen.show(NOISE)")
    go_to_cell(book.page, 0)
    book.until(lambda: np.array_equal(book.pixels(), NOISE))

    book.ask("screen.animate(paint, pause_hidden=True)")
    book.saved_outputs(0)
    book.page.reload()
    book.page.wait_for_function("window.jupyterapp?.shell.currentWidget")
    book.command("docmanager:open", path=book.path.name)
    book.stroke_appears(160)
    go_to_cell(book.page, book.last)
    book.until(lambda: not book.is_drawing())
