"""One colour."""

from functools import partial

from glcuda.lessons.lesson00b.drawing import flat, shaded, wrong_colour
from glcuda.teach.exercises import Case, Mistake

cases = [Case(64, 48), Case(1, 1)]
tolerance = 1
hints = [
    "The four values are red, green, blue and alpha. Each runs from 0 to 1.",
    "Divide each byte by 255. Green is 153 / 255, which is 0.6.",
]
run = shaded
expected = partial(flat, colour=(255, 153, 51, 255))
explain = partial(wrong_colour, **expected.keywords)

DIVIDED = "Green and blue are 0. They need fractions, and `153 / 255` is 0. Write `153.0 / 255.0`."
mistakes = [Mistake("integer_division", DIVIDED, partial(flat, colour=(255, 0, 0, 255)))]
