"""Measures Screen beside jupyter_rfb in Chromium. docs/performance.md gives the method.

PYTHONPATH=tests python tests/screen/compare_with_rfb.py
"""

import statistics
import tempfile
from pathlib import Path

from test_page import Notebook

from browser import jupyterlab

ROUNDS, SECONDS, MOVES = 5, 4, 20
FRAMES = """
import jupyter_rfb
from PIL import Image
photo = np.array(Image.fromarray(teach.photo("coffee")[::-1, :, :3]).resize((1280, 720)))
frames = [np.roll(photo, 8 * n, axis=1) for n in range(16)]
count = mark = 0

def next_frame():
    global count
    frame = frames[(count := (count + 1) % 16)]
    frame[:32, :32], frame[:32, 32:64] = 16 * count, 250 * mark
    return frame

def hear(event):
    global mark
    if event["event_type"] == "pointer_move" and event["buttons"]:
        mark = event["x"] > 400
"""
CELLS = {
    "glcuda": """
def draw(screen):
    for event in screen.events():
        hear(event)
    screen.show(next_frame())

view = glcuda.Screen(1280, 720)
view.animate(draw, fps=1000, pause_hidden=True)""",
    "jupyter_rfb": """
class View(jupyter_rfb.RemoteFrameBuffer):
    def handle_event(self, event):
        hear(event)

    def get_frame(self):
        self.request_draw()
        return next_frame()

view = View(css_width="960px", css_height="540px", quality=80)
view""",
}
# At each refresh of the page, read the two patches from the picture that it shows.
WATCH = """async (picture, seconds) => {
    const probe = new OffscreenCanvas(2, 1).getContext("2d", {willReadFrequently: true});
    const result = {frames: 0, delays: []}, end = performance.now() + 1000 * seconds;
    let before = [0, 0], moved = null;
    window.onpointermove = (event) => { moved = event.timeStamp; };
    window.stopWatching = false;
    while (performance.now() < end && !window.stopWatching) {
        await new Promise(requestAnimationFrame);
        probe.drawImage(picture, 24, 8, 16, 8, 0, 0, 2, 1);
        const data = probe.getImageData(0, 0, 2, 1).data, now = [data[1], data[5] > 125];
        result.frames += Math.abs(now[0] - before[0]) > 6;
        if (moved && now[1] != before[1]) result.delays.push(performance.now() - moved);
        before = now;
    }
    return result;
}"""


def measure(book, index):
    page, cell = book.page, book.run(index)
    picture = cell.locator(".glcuda-box canvas, .jp-OutputArea img:visible").first
    page.wait_for_timeout(2500)
    picture.scroll_into_view_if_needed()
    rate = picture.evaluate(WATCH, SECONDS)["frames"] / SECONDS
    area = picture.bounding_box()
    page.mouse.move(area["x"] + 100, area["y"] + 100)
    page.mouse.down()
    picture.evaluate(f"picture => {{ window.watching = ({WATCH})(picture, 1000) }}")
    for move in range(MOVES):
        page.mouse.move(area["x"] + (100 if move % 2 else 700), area["y"] + 100)
        page.wait_for_timeout(400)
    delays = page.evaluate("stopWatching = true, watching")["delays"]
    page.mouse.up()
    book.ask("view.close()")
    book.command("notebook:clear-all-cell-outputs")
    return rate, statistics.median(delays)


def main():
    results = {name: [] for name in CELLS}
    with tempfile.TemporaryDirectory() as name, jupyterlab(Path(name), Path(name, "in")) as page:
        page.wait_for_selector(".jp-MarkdownViewer")
        book = Notebook(page, Path(name, "in"), [*CELLS.values(), FRAMES])
        book.run(len(CELLS))
        for _ in range(ROUNDS):
            for index, route in enumerate(CELLS):
                results[route].append(measure(book, index))
    for route, rounds in results.items():
        for values, unit in zip(zip(*rounds, strict=True), ("frames a second", "ms"), strict=True):
            spread = f"{min(values):.0f} to {max(values):.0f}"
            print(f"{route}: {statistics.median(values):.0f} {unit} ({spread})")


if __name__ == "__main__":
    main()
