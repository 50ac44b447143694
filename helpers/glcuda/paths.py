"""Where the course's files are, in a checkout and in an installed wheel."""

import json
import re
from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the course in glcuda/course/. In a checkout it lies beside helpers/.
COURSE = _PACKAGE / "course" if (_PACKAGE / "course").is_dir() else _PACKAGE.parents[1]
LESSONS = _PACKAGE / "lessons"
NOTEBOOKS = COURSE / "notebooks"
DATA = COURSE / "data"
DOCS = COURSE / "docs"
CHANGELOG = COURSE / "CHANGELOG.md"


def lessons() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]*_*.ipynb"))


def minutes_of(lesson: Path) -> list[int]:
    """For the text, and for the exercises if there are any, as the lesson's first cell says."""
    opening = "".join(json.loads(lesson.read_bytes())["cells"][0]["source"])
    line = opening.partition("**Time:**")[2].partition("\n")[0]
    return [int(count) for count in re.findall(r"(\d+) (?:minutes|more)", line)]


def number_of(lesson: Path) -> str:
    """Such as "03", or "00a" for a primer."""
    return lesson.name.partition("_")[0]
