"""A command that fails or is killed keeps the earlier file, and leaves no temporary one."""

import os
import signal
import stat
import subprocess
import sys
import time

import psutil
import pytest

from glcuda.cli import main

pytestmark = pytest.mark.linux


@pytest.fixture
def temp(tmp_path_factory, monkeypatch):
    """The temporary folder of the commands that a test starts."""
    monkeypatch.setenv("TMPDIR", str(folder := tmp_path_factory.mktemp("temp")))
    return folder


def fails_to_write_more_than(size, *words):
    script = (
        "import resource, sys; from glcuda.cli import main;"
        f"resource.setrlimit(resource.RLIMIT_FSIZE, ({size}, {size})); sys.exit(main())"
    )
    done = subprocess.run([sys.executable, "-Bc", script, *words], capture_output=True, text=True)
    assert done.returncode == 1 and "File too large" in done.stderr
    return done.stderr


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_a_failed_csv_keeps_the_earlier_one(old_copy, tmp_path):
    table = tmp_path / "class.csv"
    table.write_text("last week")
    message = fails_to_write_more_than(100, "progress", old_copy, "--csv", table)
    assert contents(tmp_path) == {"class.csv": b"last week"}
    assert str(table) in message


def test_a_csv_stays_private_and_goes_through_a_link_or_a_pipe(old_copy, tmp_path):
    table, link = tmp_path / "class.csv", tmp_path / "link.csv"
    table.touch(0o600)
    link.symlink_to(table)
    assert main(["progress", str(old_copy), "--csv", str(link)]) == 0
    assert link.is_symlink() and stat.S_IMODE(table.stat().st_mode) == 0o600
    reader, writer = os.pipe()
    with open(reader, "rb") as pipe:
        assert main(["progress", str(old_copy), "--csv", f"/dev/fd/{writer}"]) == 0
        os.close(writer)
        assert pipe.read() == table.read_bytes() != b""


def test_a_failed_recording_changes_nothing(write_notebook, tmp_path, temp):
    lesson = write_notebook("print('x' * 2_000_000)")
    (out := tmp_path / "out").mkdir()
    (out / lesson.name).write_text("my work")
    fails_to_write_more_than(1_000_000, "record", lesson, "--out", out)
    assert contents(out) == {lesson.name: b"my work"}
    assert list(temp.iterdir()) == []


@pytest.mark.parametrize("ending", ["SIGTERM", "SIGHUP", "SIGKILL"])
@pytest.mark.parametrize("command", ["site", "record"])
@pytest.mark.slow
def test_a_killed_command_leaves_no_temporary_file(command, ending, write_notebook, tmp_path, temp):
    # A stand-in for Sphinx and a cell, which both say that they have started and then wait.
    started = tmp_path / "started"
    waiting = f"import time\nopen({str(started)!r}, 'w').close()\ntime.sleep(120)"
    (tmp_path / "modules").mkdir()
    (tmp_path / "modules/sphinx.py").write_text(waiting)
    search_path = os.pathsep.join([str(tmp_path / "modules"), *sys.path])
    target = {"site": tmp_path / "site", "record": write_notebook(waiting)}[command]
    glcuda = [sys.executable, "-m", "glcuda"]
    with psutil.Popen(
        [*glcuda, command, target],
        env=os.environ | {"PYTHONPATH": search_path},
        preexec_fn=lambda: signal.signal(signal.SIGHUP, signal.SIG_DFL),  # nohup ignores it.
    ) as process:
        while not started.exists():
            assert process.poll() is None
            time.sleep(0.1)
        assert list(temp.iterdir())
        children = process.children(recursive=True)
        process.send_signal(getattr(signal, ending))
    survivors = [child for child in children if child.is_running()]
    for child in survivors:
        child.kill()
    if ending == "SIGKILL":  # No program can react to this one, so the next command cleans up.
        subprocess.run([*glcuda, "record", write_notebook("1")], check=True)
    else:
        assert survivors == []
    assert list(temp.iterdir()) == []
