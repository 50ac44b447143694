"""Write a picture file."""

import io
from typing import Any

import numpy as np
from PIL import Image

from glcuda.teach.exercises import Case, Harness, Mistake, Wrong

cases = [Case(150, 101), Case(5, 3), Case(1, 1)]
hints = [
    "`pixels.shape` has the height first, but the header has the width first.",
    "`pixels[::-1, :, :3]` has the top row first and no alpha.",
    "Add that array's `.tobytes()` to the header. `.encode()` turns a string into bytes.",
]
ENDS = "The header has three lines, and each ends with a newline."


def expected(case: Case) -> np.ndarray:
    return case.image()[..., :3]


def run(to_ppm: Any, case: Case, harness: Harness) -> np.ndarray:
    content, header = to_ppm(case.image()), f"P6\n{case.width} {case.height}\n255\n".encode()
    if not isinstance(content, bytes | bytearray):
        raise Wrong("not_bytes", f"Return `bytes`, not `{type(content).__name__}`.")
    if (words := content.split(maxsplit=4)[:4]) != header.split():
        advice = "The width is first." if words[2:0:-1] == header.split()[1:3] else ENDS
        found = f"The file starts with `{bytes(content[: len(header)])!r}`, not `{header!r}`."
        raise Wrong("wrong_header", f"{found} {advice}")
    with Image.open(io.BytesIO(content)) as picture:
        if (count := len(content) - picture.tile[0].offset) != (wanted := expected(case).size):
            advice = "One newline ends the header, and a pixel has 3 bytes, with no alpha."
            if count in (3 * case.height * 4, 3 * case.width * 4):
                advice = "`:3` is on the rows or the columns. The channels are the last axis."
            raise Wrong("wrong_length", f"{count} bytes follow the header, not {wanted}. {advice}")
        return np.asarray(picture)[::-1]


FLIPPED = "The picture is upside down. The file must start with the last row of `pixels`."
ALL = "The columns and the channels are reversed too. Reverse only axis 0, the rows."
mistakes = [
    Mistake("upside_down", FLIPPED, lambda case: expected(case)[::-1]),
    Mistake("all_axes_flipped", ALL, lambda case: expected(case)[:, ::-1, ::-1]),
]
