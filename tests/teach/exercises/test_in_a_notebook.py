"""What a learner sees and keeps, with the manual's own example of an instructor's exercise."""

import re
import sys
import threading

import pytest
from IPython.core.interactiveshell import InteractiveShell
from IPython.utils.capture import capture_output

from glcuda import paths, system, teach
from glcuda.cli import main
from glcuda.teach.exercises import api, files, passes
from lessons.kit import solution_of
from teach.exercises.sample import INVERT

PAGE = (paths.DOCS / "writing-exercises.md").read_text(encoding="utf-8")
EXAMPLE = re.search(r"(?s)```python\n(.*?)```", PAGE)[1]


def cell(source, number="blur.1", name="INVERT"):
    return f'{name} = r"""{source}"""\nteach.exercise("{number}").check({name})'


@pytest.fixture
def shown(ctx, monkeypatch, tmp_path):
    """Runs a cell in IPython, beside the example's file, and returns the outputs."""
    (tmp_path / "exercise_blur_1.py").write_text(EXAMPLE, "utf-8")
    (tmp_path / "mine.ipynb").write_text('{"cells": []}')
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(api, "_exercises", {})
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path / ".ipython"))
    monkeypatch.setitem(sys.modules, "__main__", sys.modules["__main__"])  # IPython replaces it.
    shell = InteractiveShell.instance(user_ns={"teach": teach})

    def run(source):
        with capture_output() as captured:
            run.result = shell.run_cell(source, store_history=True)
        run.printed = captured.stdout
        assert run.result.success or isinstance(run.result.error_in_exec, run.expects), run.printed
        return [output.data for output in captured.outputs if output.data]

    run.expects = KeyboardInterrupt, ValueError
    yield run
    InteractiveShell.clear_instance()


def text(outputs):
    (card,) = outputs
    return card["text/plain"]


def test_an_instructors_exercise_checks_and_counts(shown, tmp_path, capsys):
    def listed():
        capsys.readouterr()
        assert main(["progress", str(tmp_path)]) == 0
        return capsys.readouterr().out.partition("from your instructor\n")[2].split("\n")[0].split()

    starter = files.literal(tmp_path / "exercise_blur_1.py", "starter")
    assert "This is the starter" in text(shown(f"# A note.\n{starter.replace('Write', 'Store')}"))
    assert "plain copy" in text(shown(cell(INVERT.replace("1 - t", "t"))))
    assert listed() == ["not", "started", "blur.1"]
    shown("import os; os.chdir(os.sep)")
    for _ in range(2):
        assert text(shown(cell(INVERT))).startswith("Exercise blur.1: passed")
    shown(cell("wrong again"))
    assert listed() == ["passed", "blur.1"]
    assert (tmp_path / passes.FILE).read_text().count("blur.1") == 1


def test_a_pass_that_cannot_be_stored_says_so(shown, tmp_path):
    (tmp_path / passes.FILE).mkdir()
    assert "passed\nThis pass is kept only in this cell" in text(shown(cell(INVERT)))


def test_hints_come_one_at_a_time_and_the_solution_if_there_is_one(shown, tmp_path):
    first, second, third = (shown("teach.exercise('blur.1').hint()")[0] for _ in range(3))
    assert "tex2D" not in first["text/html"] and "tex2D&lt;float4&gt;" in second["text/html"]
    assert third == second and "solution" not in third["text/plain"]
    assert not shown("teach.exercise('blur.1').solution()") and "has no worked" in shown.printed
    (tmp_path / "solutions").mkdir()
    (tmp_path / "solutions/blur_1.py").write_text(f'# <b>\nINVERT = r"""{INVERT}"""\n')
    (card,) = shown("teach.exercise('blur.1').solution()")
    assert INVERT in card["text/plain"] and "<b>" not in card["text/html"]
    assert '">return</span>' in card["text/html"]


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        ("tolerance =", "tolerence =", "sets `tolerence`"),
        ("def run(", "def go(", "does not define run"),
        ("cases = [", "cases = [] and [", "has no cases"),
    ],
)
def test_a_faulty_file_is_refused_as_soon_as_it_is_saved(shown, tmp_path, old, new, words):
    assert "passed" in text(shown(cell(INVERT)))
    (tmp_path / "exercise_blur_1.py").write_text(EXAMPLE.replace(old, new), "utf-8")
    shown(cell(INVERT))
    assert words in str(shown.result.error_in_exec)


def test_a_file_saved_on_windows_is_the_same(shown, tmp_path):
    (tmp_path / "exercise_blur_1.py").write_text(EXAMPLE, "utf-8-sig", newline="\r\n")
    assert "passed" in text(shown(cell(INVERT)))
    assert len(files.literal(tmp_path / "exercise_blur_1.py", "hints")) == 2


@pytest.mark.parametrize("answer", ["right", "wrong", "renamed", "starter"])
def test_an_answer_under_another_number_is_told_which_fits(shown, tmp_path, answer):
    source, name = solution_of("04.3"), "MINE" if answer == "renamed" else "TURN"
    source = source.replace("TURN", name).replace(
        "v = 1 -", "v =" if answer == "wrong" else "v = 1 -"
    )
    source += f'teach.exercise("04.3").check({name})'
    if answer == "starter":
        source = files.starter_of("04.3", files.of_course()["04.3"])
    assert text(shown(source.replace("04.3", "04.1"))) == (
        "Exercise 04.1: not solved yet\nThis is an answer to exercise 04.3, not to 04.1. "
        'Check it with `teach.exercise("04.3")`.'
    )
    assert not passes.read(tmp_path)


def test_the_learners_text_stays_text(shown):
    source = "def f(*_):\n print('<script>')\n raise ValueError('<i>')\n"
    (card,) = shown(source + "teach.exercise('04.2').check(f)")
    assert "&lt;script&gt;" in card["text/html"] and "ValueError: &lt;i&gt;" in card["text/html"]
    assert "<script>" not in card["text/html"] and "<i>" not in card["text/html"]


@pytest.mark.linux
def test_stop_names_the_kernel_and_its_line(shown):
    shown(cell(INVERT))  # The child process has started.
    threading.Timer(5, system.interrupt_main_thread).start()
    shown(cell(INVERT.replace("float4 t =", "while (*(volatile int*)out != 7) {}\nfloat4 t =")))
    assert "'invert' was stopped" in str(shown.result.error_in_exec)
    assert "while (*(volatile" in shown.printed and len(shown.printed.splitlines()) < 30
    assert "passed" in text(shown(cell(INVERT)))
