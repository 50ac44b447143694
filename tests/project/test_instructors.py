"""The instructor's timings are the lessons' own, and the plans add up."""

import itertools
import re

from glcuda import paths

PAGE = (paths.DOCS / "instructors.md").read_text(encoding="utf-8")


def test_the_plans_give_each_lesson_the_minutes_that_it_states():
    minutes = {paths.number_of(each): str(paths.minutes_of(each)[0]) for each in paths.lessons()}
    planned = re.findall(r"\| (\d+) \| Lesson (\w+) \|", PAGE)
    assert planned and planned == [(minutes[number], number) for _, number in planned]


def test_each_step_of_a_plan_starts_when_the_last_one_ends():
    rows = re.findall(r"^\| (\d):(\d\d) \| (\d+) \|", PAGE, re.MULTILINE)
    steps = [(60 * int(hours) + int(minutes), int(length)) for hours, minutes, length in rows]
    pairs = itertools.pairwise([*steps, (0, 0)])
    ends = [start + length for (start, length), (then, _) in pairs if then != start + length]
    assert ends == [90, 210, 480, 330]
