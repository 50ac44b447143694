import hashlib
import json
import signal
import subprocess
import sys
import time

import nbformat
import psutil
import pytest

import glcuda.backend
from glcuda.cli import main
from glcuda.cli.record import code_hash, is_current_gpu_recording


def test_recording_is_stamped_tidy_and_made_by_this_python(write_notebook, tmp_path, monkeypatch):
    decoy = tmp_path / "kernels/python3/kernel.json"
    decoy.parent.mkdir(parents=True)
    decoy.write_text('{"argv": ["false"], "display_name": "decoy", "language": "python"}')
    monkeypatch.setenv("JUPYTER_PATH", str(tmp_path))
    path = write_notebook(
        "import sys\nprint(sys.prefix, flush=True)\nprint('b')\ndisplay(1)\nprint('c')",
        "import ipywidgets\nipywidgets.IntSlider()",
    )
    before = path.read_bytes()
    assert main(["record", str(path), "--out", str(tmp_path / "out")]) == 0
    assert path.read_bytes() == before
    notebook = nbformat.read(tmp_path / "out" / path.name, as_version=4)
    texts = [output.get("text") for output in notebook.cells[0].outputs]
    assert texts == [f"{sys.prefix}\nb\n", None, "c\n"]
    assert [cell.metadata for cell in notebook.cells] == [{}, {}]
    assert "widgets" not in notebook.metadata
    choice = glcuda.backend.choice()
    digest = hashlib.sha256(json.dumps([cell.source for cell in notebook.cells]).encode())
    stamp = {"backend": choice.name, "device": choice.device, "code_sha256": digest.hexdigest()}
    assert notebook.metadata.glcuda == stamp


def test_a_failing_lesson_is_named_with_its_cell_and_left_alone(write_notebook, capsys, tmp_path):
    raises = write_notebook("x = 1", "x / 0", name="raises.ipynb")
    dies = write_notebook("import os\nos._exit(1)", name="dies.ipynb")
    edited = write_notebook(f"open({str(tmp_path / 'edited.ipynb')!r}, 'a').write('\\n')")
    edited = edited.rename(tmp_path / "edited.ipynb")
    garbage = tmp_path / "garbage.ipynb"
    garbage.write_text("<<<<<<< HEAD")
    before = {path: path.read_text("utf-8").strip() for path in (raises, dies, edited, garbage)}
    assert main(["record", *map(str, before)]) == 1
    assert {path: path.read_text("utf-8").strip() for path in before} == before
    report = capsys.readouterr().out
    assert "raises.ipynb: FAILED, nothing written: code cell 2" in report and "x / 0" in report
    assert "dies.ipynb: FAILED, nothing written: code cell 1" in report and "os._exit" in report
    assert "edited while it ran" in report
    assert "not a notebook" in report


def test_the_simulator_keeps_a_gpu_recording_of_the_same_code(write_notebook, monkeypatch, capsys):
    monkeypatch.setenv("GLCUDA_BACKEND", "cpu")
    same, changed = write_notebook("1", name="same.ipynb"), write_notebook("2")
    for path in (same, changed):
        notebook = nbformat.read(path, as_version=4)
        digest = code_hash(nbformat.read(same, as_version=4))
        notebook.metadata.glcuda = {"backend": "gpu", "device": "a GPU", "code_sha256": digest}
        assert is_current_gpu_recording(notebook) == (path == same)
        nbformat.write(notebook, path)

    def backend(path):
        return nbformat.read(path, as_version=4).metadata.glcuda.backend

    assert main(["record", str(same), str(changed)]) == 0
    assert "kept the GPU's recording" in capsys.readouterr().out
    assert (backend(same), backend(changed)) == ("gpu", "cpu")
    assert main(["record", str(same), "--force"]) == 0
    assert backend(same) == "cpu"
    assert not is_current_gpu_recording(nbformat.read(same, as_version=4))


@pytest.mark.slow
def test_out_replaces_earlier_recordings_and_keeps_edited_files(write_notebook, tmp_path, capsys):
    target = tmp_path / "out/90_scratch.ipynb"

    def record(source, *words):
        assert main(["record", str(write_notebook(source)), f"--out={target.parent}", *words]) == 0
        assert nbformat.read(target, as_version=4).cells[0].source == source
        return sorted(file.read_bytes() for file in target.parent.glob("*.kept*"))

    assert record("1") == record("2") == []
    with_notes = nbformat.read(target, as_version=4)
    with_notes.cells.append(nbformat.v4.new_markdown_cell("My notes"))
    edits = [nbformat.writes(with_notes).encode(), write_notebook("answer").read_bytes(), b"[1"]
    for count, edit in enumerate(edits, start=1):
        target.write_bytes(edit)
        assert record("2", "--force") == sorted(edits[:count])
    assert str(target.with_name("90_scratch.kept3.ipynb")) in capsys.readouterr().out


@pytest.mark.linux
def test_ctrl_c_ends_the_kernel_and_writes_nothing(write_notebook, tmp_path):
    pid = tmp_path / "pid"
    slow = f"import os, time\nos.symlink(str(os.getpid()), {str(pid)!r})\ntime.sleep(60)"
    lessons = write_notebook(slow, name="a.ipynb"), write_notebook("1", name="b.ipynb")
    before = [lesson.read_bytes() for lesson in lessons]
    with subprocess.Popen(
        [sys.executable, "-m", "glcuda", "record", "--jobs=1", *lessons],
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        # A shell's background jobs ignore SIGINT, and so do their children.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while not pid.is_symlink() and process.poll() is None:
            time.sleep(0.1)
        process.send_signal(signal.SIGINT)
        report = process.communicate(timeout=20)[0]
    assert process.returncode == 130
    assert "a.ipynb: FAILED, nothing written: interrupted" in report and "Traceback" not in report
    assert not psutil.pid_exists(int(pid.readlink().name))
    assert [lesson.read_bytes() for lesson in lessons] == before
    assert sorted(tmp_path.iterdir()) == [*lessons, pid]


def test_an_unknown_lesson_is_refused(capsys):
    with pytest.raises(SystemExit):
        main(["record", "77"])
    assert "'77' is neither a notebook nor a lesson" in capsys.readouterr().err
