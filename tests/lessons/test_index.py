"""The notebooks, the lessons' folders and the manual's tables agree with the index."""

import re
from importlib.util import find_spec

import nbformat
import pytest

from glcuda import paths
from glcuda.lessons import INDEX
from glcuda.topics import Topic

HOME = paths.COURSE / "helpers/glcuda/lessons"
TABLES = paths.COURSE / "README.md", paths.DOCS / "instructors.md"
every_entry = pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry.number)


def notebook_of(entry):
    found = list(paths.NOTEBOOKS.glob(f"{entry.number}_*.ipynb"))
    assert len(found) == 1, f"Add one notebook, notebooks/{entry.number}_topic.ipynb."
    return found[0]


def test_everything_that_belongs_to_a_lesson_is_in_the_index():
    found = {path: path.name.partition("_")[0] for path in paths.NOTEBOOKS.glob("*.ipynb")}
    for folder, pattern, shape in [
        (paths.NOTEBOOKS / "solutions", "*.py", r"[^_]+"),
        (HOME, "lesson*/", r"(?<=lesson)\w+"),
        (paths.COURSE / "tests/lessons", "test_lesson*.py", r"(?<=lesson)[^_.]+"),
    ]:
        for path in folder.glob(pattern):
            # Git leaves a folder behind if it holds nothing but Python's cache.
            if path.is_file() or any(each.is_file() for each in path.iterdir()):
                found[path] = re.search(shape, path.name)[0]
    numbers = [entry.number for entry in INDEX]
    left = "\n".join(str(path) for path, number in found.items() if number not in numbers)
    assert not left, f"Add the lesson to INDEX in {HOME / '__init__.py'}, or remove:\n{left}"
    assert numbers == sorted(set(numbers)), "Keep INDEX in the order of the numbers."


def test_the_commands_and_the_tests_find_every_lesson():
    assert paths.lessons() == [notebook_of(entry) for entry in INDEX]


@every_entry
def test_a_lesson_has_its_folder_and_needs_only_earlier_lessons(entry):
    folder = find_spec(f"glcuda.lessons.lesson{entry.number}")
    assert folder and folder.origin, f"Add {HOME}/lesson{entry.number}/__init__.py, empty."
    assert set(entry.needs) <= {earlier.number for earlier in INDEX[: INDEX.index(entry)]}


@every_entry
def test_a_lesson_opens_with_the_title_of_the_index_and_its_minutes(entry):
    opening = nbformat.read(notebook_of(entry), as_version=4).cells[0].source
    heading = f"# {entry.number} {entry.title}"
    assert opening.startswith(heading), f"Start the lesson's first cell with: {heading}"
    assert paths.minutes_of(notebook_of(entry)), (
        "Write in the first cell: **Time:** about 40 minutes, and 20 more for the exercises."
    )


@every_entry
def test_the_readme_and_the_instructors_page_list_the_lesson(entry):
    link = f"[{entry.number} {entry.title}]({{}}notebooks/{notebook_of(entry).name})"
    cells = link.format("../"), ", ".join(entry.needs)
    rows = f"| {link.format('')} | ", "|" + "".join(f" {c} |" if c else " |" for c in cells)
    missing = "\n".join(
        f"In the table of lessons in {page.name}, add a row that starts:\n{row}"
        for page, row in zip(TABLES, rows, strict=True)
        if f"\n{row}" not in page.read_text(encoding="utf-8")
    )
    assert not missing, missing


@pytest.mark.parametrize("page", TABLES, ids=lambda page: page.name)
def test_a_table_lists_nothing_but_the_index(page):
    listed = re.findall(r"^\| \[(\w+) .*notebooks/", page.read_text(encoding="utf-8"), re.MULTILINE)
    numbers = [entry.number for entry in INDEX]
    for number in listed:
        assert number in numbers, f"Remove lesson {number} from the table in {page.name}."
    assert listed == numbers, (
        f"Give the table in {page.name} one row for each entry of INDEX, in the same order."
    )


def test_every_topic_leads_to_a_lesson():
    assert {f"{topic.lesson:02d}" for topic in Topic} <= {entry.number for entry in INDEX}
