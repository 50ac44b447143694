"""Every lesson with minutes for exercises has some, and every exercise has all of its pieces."""

from importlib import import_module
from importlib.util import find_spec

import nbformat
import pytest

from glcuda import paths
from glcuda.lessons import INDEX
from glcuda.teach.exercises import files
from lessons.kit import definition, edit, solution_of


@pytest.mark.parametrize("entry", INDEX, ids=lambda entry: entry.number)
def test_lesson_has_whole_exercises(entry):
    lesson = entry.number
    defined = {
        number: file
        for number, file in files.of_course().items()
        if number.startswith(f"{lesson}.")
    }
    (notebook,) = paths.NOTEBOOKS.glob(f"{lesson}_*.ipynb")
    assert bool(defined) == (len(paths.minutes_of(notebook)) == 2), "Give the exercises' minutes."
    starters = {
        tag.removeprefix("exercise-"): cell
        for cell in nbformat.read(notebook, as_version=4).cells
        for tag in cell.metadata.get("tags", ())
        if tag.startswith("exercise-")
    }
    counting = [f"{lesson}.{index}" for index in range(1, len(defined) + 1)]
    assert list(starters) == list(defined) == counting, "Tag the starters exercise-NN.1, .2, ..."
    solutions = {*(paths.NOTEBOOKS / "solutions").glob(f"{lesson}_*.py")}
    assert solutions == set(map(files.solution_of, defined.values()))
    if not defined:
        return
    tests = f"lessons.test_lesson{lesson}"
    assert find_spec(tests), f"Add tests/lessons/test_lesson{lesson}.py: see docs/contributing.md."
    module = import_module(tests)
    assert hasattr(module, "test_answer"), "Add the line `test_answer = lesson_test(ANSWERS)`."
    answers = module.ANSWERS
    assert answers.keys() == defined.keys()

    for number, file in defined.items():
        assert len(files.literal(file, "hints")) >= 2, f"Give {number} at least two literal hints."
        assert len(definition(number).cases) >= 2, f"Give {number} at least two cases."
        alternative, solution = answers[number].alternative, solution_of(number)
        assert files.answer_name(solution) == files.answer_name(starters[number].source) != ""
        if isinstance(alternative, edit):
            alternative = alternative.apply(solution)
        assert alternative and alternative != solution, f"Solve {number} in a second way."
        assert any(name for name, _ in answers[number].wrong), f"Name a wrong answer to {number}."
        assert starters[number].outputs, f"Record the lesson: ./course record {lesson}"
        recorded = starters[number].outputs[-1]["data"]["text/plain"]
        assert recorded.startswith(f"Exercise {number}: not solved yet\nThis is the starter")
