"""What keeps the course working on Windows, macOS and hosted notebooks."""

import ast
import os
import shutil
import subprocess
import sys
from importlib.metadata import PathDistribution

import pytest

import glcuda
from glcuda import driver, machine, paths, system
from glcuda.cli import add_missing
from support import run_program

AS_MACOS = """
import sys
from glcuda import system
system.MACOS, sys.modules["cuda"] = True, None
"""


def test_every_text_file_is_opened_with_an_encoding():
    faults = []
    for file in (paths.COURSE / "helpers").rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_bytes())):
            if isinstance(node, ast.Call):
                name, text = ast.unparse(node.func).rpartition(".")[2], ast.unparse(node)
                opens = name in ("open", "fdopen") and not text.startswith(("Image.", "av."))
                reads = name in ("read_text", "write_text") or "text=True" in text or opens
                if reads and not any(word in text for word in ("'utf-8", "'rb'", "'wb'")):
                    faults.append(f"{file.name}:{node.lineno}")
    assert not faults


def test_macos_gets_the_message_from_every_name_that_needs_cuda():
    source = """
import glcuda
from glcuda import teach
for name in glcuda.__all__:
    try:
        getattr(glcuda, name)
    except glcuda.InteropError as error:
        assert system.MACOS_FAULT in str(error) and system.MACOS_FIX in str(error)
        print(name)
try:
    teach.start()
except glcuda.InteropError as error:
    print(error.what)
"""
    lines = run_program(AS_MACOS + source).stdout.splitlines()
    assert {"context", "cp", "share_texture", system.MACOS_FAULT} <= set(lines)


@pytest.mark.parametrize(("command", "works"), [("lab", False), ("doctor", False), ("copy", True)])
def test_macos_gets_the_message_from_commands_that_need_cuda(command, works, tmp_path):
    source = AS_MACOS + "from glcuda.cli import main; sys.exit(main(sys.argv[1:]))"
    done = subprocess.run([sys.executable, "-c", source, command, tmp_path], capture_output=True)
    message = [] if works else [system.MACOS_FAULT, system.MACOS_FIX]
    assert (done.returncode == 0, done.stderr.decode().splitlines()) == (works, message)


@pytest.mark.linux
def test_nvidias_egl_library_is_announced_where_its_file_is_missing(tmp_path):
    source = """
import os, pathlib
pathlib.Path.glob = lambda *_: []
import glcuda
print(os.environ["__EGL_VENDOR_LIBRARY_DIRS"])
"""
    ours = os.path.join(os.path.dirname(glcuda.__file__), "gl", "egl_vendor.d")
    source = "import os; os.environ.pop('__EGL_VENDOR_LIBRARY_DIRS')" + source
    if isinstance(driver.first_gpu(), str):
        assert ours not in run_program(source).stdout
    import _ctypes  # Any shared library will do.

    shutil.copy(_ctypes.__file__, tmp_path / "libEGL_nvidia.so.0")
    folders = f"{tmp_path}:{sys.base_prefix}/lib"
    assert run_program(source, LD_LIBRARY_PATH=folders).stdout.strip().endswith(f":{ours}")


@pytest.mark.skipif(not system.WINDOWS, reason="only Windows has the hidden window")
def test_the_hidden_window_and_the_programs_own_glfw_do_not_disturb_each_other():
    source = """
import glcuda, glfw
first = glcuda.context()
window = glfw.create_window(32, 32, "mine", None, None)
print(glfw.get_window_attrib(window, glfw.VISIBLE))
glfw.terminate()
from glcuda import teach
with glcuda.context(), glcuda.share_texture(teach.make_texture((2, 3))).map() as view:
    print(view.read().shape[2], first.closed or glcuda.context() is not first)
"""
    assert run_program(source).stdout.split() == ["1", "4", "True"]


def test_a_suggested_command_is_quoted_for_windows_terminals(monkeypatch):
    monkeypatch.setattr(system, "WINDOWS", True)
    words = ["copy", "--newer", r"C:\plain", r"C:\O'Brien", r"C:\R&D", r"C:\my course"]
    quoted = r'''copy --newer C:\plain "C:\O'Brien" "C:\R&D" "C:\my course"'''
    assert system.command_line(words) == quoted


def test_only_what_the_host_requires_is_pinned(tmp_path, monkeypatch):
    packages = {
        "host 1": ["NumPy>=2", "absent", "PyYAML (>=5.1.*)", "pyopengl; extra == 'plots'"],
        "numpy 2.0.2": [],
        "PyOpenGL 3.1.10": [],
        "PyYAML 6.0": [],
        "glcuda 0.1": ["pyopengl>=4"],
        "numpy 1.0": [],  # A copy that Python does not import.
    }
    for title, needs in packages.items():
        name, version = title.split()
        lines = [f"Name: {name}", f"Version: {version}", *(f"Requires-Dist: {n}" for n in needs)]
        (tmp_path / title).mkdir()
        (tmp_path / title / "METADATA").write_text("\n".join(lines))
    found = [PathDistribution(tmp_path / title) for title in packages]
    monkeypatch.setattr(add_missing, "distributions", lambda: found)
    assert add_missing.pins() == ["numpy===2.0.2", "pyyaml===6.0"]


@pytest.mark.parametrize(
    ("present", "capability", "major", "cupy"),
    [
        ({"cupy-cuda12x": 12}, (7, 5), 12, []),
        ({"cuda-bindings": 12}, (7, 5), 12, ["cupy-cuda12x"]),
        ({}, (6, 0), 12, ["cupy-cuda12x"]),
        ({}, (7, 5), 13, ["cupy-cuda13x"]),
        ({}, None, 13, []),
    ],
)
def test_a_host_keeps_its_own_cuda(monkeypatch, present, capability, major, cupy):
    gpu = driver.Gpu("card", capability, (13, 0)) if capability else "none"
    monkeypatch.setattr(driver, "first_gpu", lambda: gpu)
    monkeypatch.setattr(machine, "cuda_of_packages", lambda: present)
    monkeypatch.setattr(add_missing, "find_spec", lambda _: "cupy-cuda12x" in present)
    wanted = add_missing.wanted()
    assert f"cuda-bindings=={major}.*" in wanted and "glfw" in wanted
    assert ("nvidia-cuda-nvrtc-cu12==12.*" in wanted) == (major == 12)
    assert [name for name in wanted if name.startswith(("cupy", "jupyterlab"))] == cupy
