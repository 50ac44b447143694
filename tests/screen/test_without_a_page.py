"""What plain nbclient keeps of a screen, which is what nbconvert and the static site show."""

import base64
import io

import nbformat
from nbclient import NotebookClient
from PIL import Image

CELLS = [
    "import asyncio, itertools, numpy as np, glcuda\ngrey = lambda n: np.full((9, 9), n, 'uint8')",
    "glcuda.imshow(grey(1))",
    "with glcuda.Screen(9, 9) as screen:\n    for n in range(201):\n        screen.show(grey(n))",
    "shades = iter([3, 4, 5])\nscreen = glcuda.Screen(9, 9)\n"
    "screen.animate(lambda screen: screen.show(grey(next(shades))))",
    "paused, count = glcuda.Screen(9, 9), itertools.count(6)\n"
    "paused.animate(lambda screen: screen.show(grey(next(count))), pause_hidden=True)",
    "while screen._animation:\n    await asyncio.sleep(0.05)",
    "screens = [glcuda.imshow(grey(n)) for n in range(40)]\nprint(sum(s.closed for s in screens))",
]


def test_each_screen_leaves_its_last_picture_and_any_error():
    notebook = nbformat.v4.new_notebook(cells=list(map(nbformat.v4.new_code_cell, CELLS)))
    NotebookClient(notebook, timeout=60, kernel_name="python3").execute()
    for cell, shade in zip(notebook.cells[1:], (1, 200, 5, 6), strict=False):
        text, still = (each for each in cell.outputs if "data" in each)
        picture = Image.open(io.BytesIO(base64.b64decode(still.data["image/png"])))
        assert picture.getcolors() == [(81, (shade,) * 3)]
        assert ("StopIteration" in text.data["text/html"]) == (shade == 5)
    assert notebook.cells[-1].outputs[-1].text == "8\n"
