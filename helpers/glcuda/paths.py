"""Where the course's files are, in a checkout and in an installed wheel."""

from pathlib import Path

_PACKAGE = Path(__file__).resolve().parent

# A wheel carries the course in glcuda/course/. In a checkout it lies beside helpers/.
COURSE = _PACKAGE / "course" if (_PACKAGE / "course").is_dir() else _PACKAGE.parents[1]
NOTEBOOKS = COURSE / "notebooks"
DATA = COURSE / "data"
DOCS = COURSE / "docs"
CHANGELOG = COURSE / "CHANGELOG.md"


def lessons() -> list[Path]:
    return sorted(NOTEBOOKS.glob("[0-9][0-9]*_*.ipynb"))


def number_of(lesson: Path) -> str:
    """Such as "03", or "00a" for a primer."""
    return lesson.name.partition("_")[0]
