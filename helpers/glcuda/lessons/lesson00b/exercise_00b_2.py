"""Read the log."""

from functools import partial

from glcuda.lessons.lesson00b.drawing import flat, shaded, wrong_colour
from glcuda.teach.exercises import Case, Mistake

cases = [Case(64, 48), Case(1, 1)]
tolerance = 1
hints = [
    "Find the line number in the log's first error. The `#version` line is line 1.",
    "A `vec4` needs four values. How many does `blue` have?",
    "Compare the spelling of the output in lines 2 and 7. Then write `vec4(blue, 1.0)`.",
]
run = shaded
expected = partial(flat, colour=(51, 153, 255, 255))
explain = partial(wrong_colour, **expected.keywords)

ORANGE = "It compiles, but it is orange. Use `blue`, in which `.bgr` exchanges red and blue."
mistakes = [Mistake("not_swizzled", ORANGE, partial(flat, colour=(255, 153, 51, 255)))]
