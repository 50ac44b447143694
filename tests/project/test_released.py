"""Every released name, signature and flag still works, and is documented.

released.txt lists them. Add to it when you make something public, and never change a line.
What only the lessons import is not listed, because test_last_release.py covers it.
"""

import ast
import inspect
import os
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
from OpenGL import GL

import glcuda
from glcuda import cli, paths, teach

LINES = Path(__file__).with_name("released.txt").read_text(encoding="utf-8").splitlines()
COMMANDS = [line.split()[1:] for line in LINES if line.startswith("$ ")]
NAMES = [line for line in LINES if not line.startswith("$ ")]


@pytest.fixture(scope="module")
def objects():
    """What the first word of a line stands for."""
    ctx = glcuda.context()
    for line in NAMES:
        if line.startswith("import "):
            import_module(line.removeprefix("import "))
    with (
        glcuda.share_texture(teach.make_texture((1, 1))) as image,
        glcuda.share_buffer(teach.make_buffer(4)) as buffer,
        glcuda.share_depth(teach.make_texture((1, 1), GL.GL_DEPTH_COMPONENT16)) as depth,
        glcuda.map_all(image, buffer, depth) as (image_view, buffer_view, depth_view),
    ):
        pass
    trace = glcuda.trace("__global__ void k(int* a) { *a = 1; }", (1,), (1,), (np.int32([0]),))
    return locals() | {
        "glcuda": glcuda,
        "error": glcuda.InteropError("what", rule="rule", fix="fix", lesson=3),
        "diagnosis": glcuda.diagnose(np.zeros(1), np.zeros(1)),
        "footprint": trace["a"],
        "thread": trace.thread(0),
        "exercise": teach.exercise("01.1"),
        "verdict": teach.exercise("01.1").check(None),
        "outcome": teach.run_isolated(int),
        "screen": glcuda.Screen(1, 1, visible=False),
        "camera": teach.scenes.Camera(),
        "room": teach.scenes.Room(),
        "still_life": teach.scenes.StillLife(),
    }


def released(objects):
    for line in NAMES:
        if not line.startswith("import "):
            name, bracket, parameters = line.partition("(")
            signature = bracket and inspect.signature(eval(f"lambda {parameters[:-1]}: 0"))
            yield name, eval(name, objects), signature


def accepts_the_same_calls(now, then):
    def described(parameter):
        return parameter.name, parameter.kind, parameter.default

    def positional(signature):
        return [described(p) for p in signature.parameters.values() if p.kind < p.KEYWORD_ONLY]

    for name, parameter in then.parameters.items():
        new = now.parameters.get(name)
        if new is None or parameter.default not in (parameter.empty, new.default):
            return False
    added = [p for name, p in now.parameters.items() if name not in then.parameters]
    return [each[:2] for each in positional(now)[: len(positional(then))]] == [
        each[:2] for each in positional(then)
    ] and all(p.default is not p.empty for p in added)


def test_names_and_signatures(objects):
    changed = [
        name
        for name, value, then in released(objects)
        if then and not accepts_the_same_calls(inspect.signature(value), then)
    ]
    assert changed == []
    assert objects["error"].lesson == 3 and str(objects["error"]).endswith("See lesson 03.")


@pytest.mark.parametrize(
    ("now", "compatible"),
    [
        (lambda a, b=1, *, c=2, d=3: 0, True),
        (lambda a, b=1, *, c=2, d: 0, False),
        (lambda a, b=2, *, c=2: 0, False),
        (lambda a, *, b=1, c=2: 0, False),
        (lambda x, b=1, *, c=2: 0, False),
        (lambda a, b=1: 0, False),
    ],
)
def test_a_changed_signature_is_noticed(now, compatible):
    then = inspect.signature(lambda a, b=1, *, c=2: 0)
    assert accepts_the_same_calls(inspect.signature(now), then) == compatible


def test_everything_that_is_exported_is_pinned():
    exported = {
        f"{module.__name__}.{name}" for module in (glcuda, teach) for name in module.__all__
    }
    assert {"glcuda.context", "glcuda.teach.show"} <= exported
    assert exported <= {line.partition("(")[0] for line in NAMES}


@pytest.mark.parametrize("words", COMMANDS, ids=lambda words: words[0])
def test_flags(words, capsys):
    with pytest.raises(SystemExit, match="0"):
        cli.main([words[0], "--help"])
    assert set(words) <= set(capsys.readouterr().out.replace("[", " ").replace("]", " ").split())


def test_docstrings_give_parameters_returns_and_raises(objects):
    lacking = []
    for name, value, _ in released(objects):
        if not callable(value):
            continue
        text = inspect.getdoc(value) or ""
        wanted = ["\n"] if not text else []
        if inspect.isroutine(value):
            signature = inspect.signature(value)
            source = ast.parse(inspect.cleandoc("\n" + inspect.getsource(value)))
            wanted += ["Parameters\n---", *signature.parameters] if signature.parameters else []
            wanted += ["Returns\n---"] if signature.return_annotation is not None else []
            if any(isinstance(node, ast.Raise) for node in ast.walk(source)):
                wanted.append("Raises\n---")
        lacking += [f"{name}: {word.split()[:1]}" for word in wanted if word not in text]
    assert lacking == []


@pytest.mark.skipif("WINEPREFIX" in os.environ, reason="mypy needs a library that Wine 8 lacks")
def test_mypy_knows_the_lazy_names_and_no_others(tmp_path):
    pytest.importorskip("mypy")
    # The stubs alone, because mypy takes long over the whole package.
    (tmp_path / "glcuda/teach").mkdir(parents=True)
    (tmp_path / "glcuda/teach/scenes.py").touch()
    for stub in ("glcuda/__init__.pyi", "glcuda/teach/__init__.pyi"):
        (tmp_path / stub).write_bytes((paths.COURSE / "helpers" / stub).read_bytes())
    (tmp_path / "use.py").write_text("from glcuda import teach\nteach.show\nteach.nonsense\n")
    options = "--ignore-missing-imports", "--no-site-packages", "--follow-imports=silent"
    done = subprocess.run(
        [sys.executable, "-m", "mypy", *options, "use.py"], cwd=tmp_path, capture_output=True
    )
    assert b'has no attribute "nonsense"' in done.stdout and b"Found 1 error" in done.stdout
