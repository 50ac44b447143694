"""Answers that a language model wrote from the tasks' text, with no sight of checks or solutions.

Each file in blind/ holds cells. A cell starts with `# %% NUMBER right: its style`, or with
`# %% NUMBER wrong: its mistake`. Those labels are model-labelled too.
"""

import re
from collections import Counter
from pathlib import Path

import pytest

from glcuda.teach.exercises import files
from lessons import kit
from support import require

CELL = re.compile(r"^# %% (\S+) (right|wrong): (.*?)\n(.*?)(?=^# %% |\Z)", re.M | re.S)
FILES = sorted(Path(__file__).with_name("blind").glob("*.txt"))
CELLS = [cell for file in FILES for cell in CELL.findall(file.read_text("utf-8"))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("number", "kind", "about", "cell"), CELLS, ids=[f"{n}-{kind}" for n, kind, *_ in CELLS]
)
def test_only_the_right_answers_pass(ctx, number, kind, about, cell):
    if number.startswith("11."):
        require("torch")
    verdict = kit.verdict_for(number, kit.checked_by(number, cell.strip()))
    print(f"{number} {kind}: {about}\n{verdict}")
    assert verdict.passed == (kind == "right")
    assert verdict.mistake != "not_checked"


def test_every_exercise_has_three_right_answers():
    counts = Counter(number for number, kind, *_ in CELLS if kind == "right")
    assert [number for number in files.of_course() if counts[number] < 3] == []
