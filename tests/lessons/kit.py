"""Turns a lesson's table of answers into tests. See docs/contributing.md."""

import ast
import itertools
import json
import linecache
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from unittest import mock

import pytest

from glcuda import context, paths
from glcuda.teach.exercises import files, judge
from glcuda.teach.exercises.definition import load as load_definition

PRELUDE = """
import numpy as np
import glcuda
from glcuda import cp, cudart, teach
from OpenGL import GL
"""
_cell_numbers = itertools.count()


@dataclass
class Answers:
    """`starter` is the starter's mistake, and `wrong` pairs other mistakes with answers.

    A mistake is a name, None where no name fits, or (name, words that the verdict must contain).
    """

    starter: object
    alternative: object
    wrong: list


class edit:
    """The worked solution with some text replaced: `edit(old, new, old, new, ...)`."""

    def __init__(self, *texts):
        self.pairs = list(zip(texts[::2], texts[1::2], strict=True))

    def apply(self, source):
        for old, new in self.pairs:
            assert old in source, f"the solution has no {old!r}"
            source = source.replace(old, new)
        return source


def run_cell(source, namespace):
    """Execute source as a notebook would, so that its functions travel by value."""
    file = f"/cell-{next(_cell_numbers)}.py"
    linecache.cache[file] = (len(source), None, source.splitlines(keepends=True), file)
    namespace["__name__"] = "__main__"
    exec(compile(source, file, "exec"), namespace)
    return namespace


def last_defined(source, namespace=None):
    """The value of the last top-level function or assignment in some Python source."""
    last = ast.parse(source).body[-1]
    name = last.name if isinstance(last, ast.FunctionDef) else last.targets[0].id
    return run_cell(source, namespace or {})[name]


def definition(number):
    return load_definition(files.of_course()[number])


def verdict_for(number, answer):
    with mock.patch.object(judge, "_judge_on", partial(_was_rebuilt, judge._judge_on)):
        return judge.judge(number, definition(number), answer)


def _was_rebuilt(judge_on, *arguments):
    """An answer that the simulator's process cannot rebuild would reach the GPU untried."""
    verdict = judge_on(*arguments)
    assert "before your answer ran" not in str(verdict), str(verdict)
    return verdict


def solution_of(number):
    return files.solution_of(files.of_course()[number]).read_text(encoding="utf-8")


def is_plain(node):
    """Whether a statement is an import, a function, or an assignment that needs no context."""
    if not isinstance(node, ast.Assign):
        return isinstance(node, ast.Import | ast.ImportFrom | ast.FunctionDef | ast.ClassDef)
    calls = {ast.unparse(each.func) for each in ast.walk(node) if isinstance(each, ast.Call)}
    return calls <= {"cp.RawKernel"}


def checked_by(number, cell):
    """What a cell passes to check(), if it stands in the starter's place in its lesson."""
    (notebook,) = paths.NOTEBOOKS.glob(f"{number.partition('.')[0]}_*.ipynb")
    namespace = {"ctx": context()}  # Constants such as `device` depend on its back end.
    for above in json.loads(notebook.read_bytes())["cells"]:
        if f"exercise-{number}" in above["metadata"].get("tags", ()):
            break
        if above["cell_type"] == "code":
            for node in filter(is_plain, ast.parse("".join(above["source"])).body):
                with suppress(NameError):  # It needs a variable that was left out.
                    run_cell(ast.unparse(node), namespace)
    last = ast.parse(cell).body[-1]
    assert ast.unparse(last.value.func) == f"teach.exercise('{number}').check"
    run_cell("\n".join(cell.splitlines()[: last.lineno - 1]), namespace)
    return eval(ast.unparse(last.value.args[0]), namespace)


def starter(number):
    return checked_by(number, files.starter_of(number, files.of_course()[number]))


def load(number, answer):
    solution = solution_of(number)
    if isinstance(answer, edit):
        return last_defined(answer.apply(solution))
    if isinstance(answer, str) and "\ndef " in f"\n{answer}":
        return last_defined(answer, run_cell(solution, run_cell(PRELUDE, {})))
    return answer


def lesson_test(table):
    """One test with a case for each starter, solution, alternative and wrong answer."""
    checks = {}
    for number, answers in table.items():
        checks[f"{number}-starter"] = (number, None, answers.starter)
        checks[f"{number}-solution"] = (number, edit(), "passes")
        checks[f"{number}-alternative"] = (number, answers.alternative, "passes")
        for index, (mistake, answer) in enumerate(answers.wrong, 1):
            checks[f"{number}-wrong{index}"] = (number, answer, mistake)

    @pytest.mark.parametrize(("number", "answer", "wanted"), checks.values(), ids=list(checks))
    def test(ctx, number, answer, wanted):
        verdict = verdict_for(number, starter(number) if answer is None else load(number, answer))
        if wanted == "not_checked" and ctx.backend == "gpu":  # The GPU then judges it.
            assert verdict.mistake != wanted, str(verdict)
            return
        assert verdict.passed == (wanted == "passes"), str(verdict)
        if wanted != "passes":
            mistake, words = wanted if isinstance(wanted, tuple) else (wanted, "")
            if mistake is None:
                assert "no known mistake" in verdict.finding.lower(), str(verdict)
            # A typing error in the answer would give these too.
            assert words or mistake not in ("exception", "compile_error"), "Say which error."
            assert verdict.mistake == mistake and words in str(verdict), str(verdict)

    return test
