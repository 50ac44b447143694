"""Finds an exercise's file, its solution and its starter. It runs none of them."""

import ast
import json
import re
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from glcuda import paths

_FILE = re.compile(r"exercise_([A-Za-z0-9]+)(?:_([0-9]+))?")
_UNREADABLE = OSError, SyntaxError, ValueError, RecursionError


def notebook_folder() -> Path | None:
    """Where the notebook's kernel started, or None outside a notebook."""
    shell = "IPython" in sys.modules and sys.modules["IPython"].get_ipython()
    return Path(shell.starting_dir) if shell else None


def numbered(folder: Path, pattern: str = "") -> dict[str, Path]:
    """The exercises' files by number, in order: `exercise_03_1.py` is "03.1"."""
    found = [(_FILE.fullmatch(file.stem), file) for file in folder.glob(f"{pattern}exercise_*.py")]
    keyed = [(m[1], int(m[2] or 0), ".".join(filter(None, m.groups())), f) for m, f in found if m]
    return {number: file for _, _, number, file in sorted(keyed)}


def of_course() -> dict[str, Path]:
    return numbered(paths.LESSONS, "*/")


def within_reach() -> dict[str, Path]:
    """The course's exercises, and those beside the notebook."""
    return numbered(notebook_folder() or Path.cwd()) | of_course()


def literal(file: Path, name: str) -> Any:
    """The value that a file assigns to `name`, if that is plain data."""
    with suppress(*_UNREADABLE):
        for node in ast.parse(file.read_bytes()).body:
            if isinstance(node, ast.Assign) and ast.unparse(node.targets[0]) == name:
                return ast.literal_eval(node.value)
    return None


def solution_of(file: Path) -> Path | None:
    folder = paths.NOTEBOOKS if file.is_relative_to(paths.LESSONS) else file.parent
    stem = file.stem.removeprefix("exercise_")
    found = [*folder.glob(f"solutions/{stem}.py"), *folder.glob(f"solutions/{stem}_[!0-9]*.py")]
    return found[0] if found else None


@cache
def _starters(notebook: Path) -> dict[str, str]:
    cells = json.loads(notebook.read_bytes())["cells"]
    return {tag: "".join(c["source"]) for c in cells for tag in c["metadata"].get("tags", ())}


def starter_of(number: str, file: Path) -> str:
    """An instructor's file holds its starter, because learners edit the only notebook."""
    if not file.is_relative_to(paths.LESSONS):
        return str(literal(file, "starter") or "")
    notebooks = paths.NOTEBOOKS.glob(f"{number.partition('.')[0]}_*.ipynb")
    return next((_starters(each).get(f"exercise-{number}", "") for each in notebooks), "")


def answer_name(cell: str) -> str:
    """The variable that a cell gives to `check`, or else the last one that it defines."""
    with suppress(*_UNREADABLE, AttributeError, IndexError):
        last: Any = ast.parse(cell).body[-1]
        if isinstance(last, ast.Expr):
            return last.value.args[0].id  # type: ignore[attr-defined]
        return last.name if isinstance(last, ast.FunctionDef) else last.targets[0].id
    return ""


def _essence(cell: str) -> str:
    """A cell without its comments, docstrings, spacing and calls of `check`."""
    tree = ast.parse(cell)
    for node in ast.walk(tree):
        if isinstance(body := getattr(node, "body", None), list):
            body[:] = [each for each in body if not _says_nothing(each)]
        if isinstance(node, ast.Constant) and isinstance(node.value, str):
            node.value = "".join(re.sub("//.*", "", node.value).split())
    return ast.dump(tree)


def _says_nothing(node: ast.AST) -> bool:
    is_constant = isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
    return is_constant or ast.unparse(node).startswith("teach.exercise(")


def is_starter(cell: str, starter: str) -> bool:
    with suppress(*_UNREADABLE):
        return _essence(cell) == _essence(starter) != _essence("")
    return False
