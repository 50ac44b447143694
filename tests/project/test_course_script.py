"""./course, with stand-ins for the installers that log how they were called."""

import shutil
import subprocess
import sys

import pytest

from glcuda import paths

pytestmark = pytest.mark.linux

PYTHON = """#!/bin/bash
[[ $1 == -c || $1 == */launch.py ]] && exec "$REAL_PYTHON" "$@"
(IFS='|'; echo "python|$*") >>"$LOG"
if [[ $2 == venv ]]; then mkdir -p "$3/bin"; touch "$3/pyvenv.cfg"; cp "$0" "$3/bin/python"; fi
[[ $2 != "$FAIL" ]]
"""
CONDA = """#!/bin/bash
echo "${0##*/}|$1|$2" >>"$LOG"
if [[ $1 == env ]]; then prefix=$5; cp "$7" "$LOG.yml"; else prefix=$4; fi
mkdir -p "$prefix/conda-meta" "$prefix/bin"; cp "${0%/*}/stand-in" "$prefix/bin/python"
[[ $2 != "$FAIL" ]]
"""
# The launcher then makes its venv with the stand-in, and sees the GPU that the test names.
SITE = """
import os, platform, sys
sys.executable = os.environ["STAND_IN"]
platform.release = lambda: "6.1.0"
"""
FIRST_GPU = "\nimport os\nfirst_gpu = lambda: eval(os.environ['GPU'])\n"
INSTALL = "python|-m|pip|install|--editable|"
TOOLS = "bash cp dirname mkdir readlink rm touch"


class Checkout:
    def __init__(self, folder):
        self.root, self.bin, self.log = folder / "my course", folder / "bin", folder / "log"
        (self.root / "helpers/glcuda").mkdir(parents=True)
        self.bin.mkdir()
        helpers = "helpers/launch.py", "helpers/glcuda/system.py", "helpers/glcuda/driver.py"
        for name in ("course", "environment.yml", "pyproject.toml", *helpers):
            shutil.copy(paths.COURSE / name, self.root / name)
        with (self.root / helpers[-1]).open("a") as file:
            file.write(FIRST_GPU)
        (self.bin / "sitecustomize.py").write_text(SITE)
        for tool in TOOLS.split():
            (self.bin / tool).symlink_to(shutil.which(tool))
        self.install("python3", PYTHON)
        self.install("stand-in", PYTHON)

    def install(self, name, script):
        (self.bin / name).write_text(script)
        (self.bin / name).chmod(0o755)

    def run(self, *words, fail="nothing", gpu="'none'"):
        self.log.write_text("")
        variables = {"PATH": self.bin, "LOG": self.log, "FAIL": fail, "GPU": gpu}
        variables |= {"REAL_PYTHON": sys.executable, "STAND_IN": self.bin / "stand-in"}
        variables["PYTHONPATH"] = self.bin
        done = subprocess.run([self.root / "course", *words], env=variables, capture_output=True)
        return done.returncode, self.log.read_text("utf-8").splitlines()


@pytest.fixture
def checkout(tmp_path):
    return Checkout(tmp_path)


@pytest.mark.parametrize("tool", ["micromamba", "mamba", "conda"])
def test_the_environment_is_made_once_and_words_are_passed_on(checkout, tool):
    checkout.install(tool, CONDA)
    status, calls = checkout.run("lab", "my lessons")
    assert (status, calls[0]) == (0, f"{tool}|env|create")
    assert calls[1:] == [f"{INSTALL}.[gpu,nvcomp,test]", "python|-Pm|glcuda|lab|my lessons"]
    for_conda = checkout.log.with_suffix(".yml").read_text("utf-8")
    assert "mesa-llvmpipe" in for_conda and "- pip:" not in for_conda
    status, (call,) = checkout.run("test", "-k", "03 or 04", fail="pytest")
    assert status == 1 and call.startswith("python|-m|pytest|") and call.endswith("|-k|03 or 04")


@pytest.mark.parametrize(
    ("gpu", "extras"),
    [
        ("'none'", "test"),
        ("Gpu('T4', (7, 5), (13, 0))", "gpu,nvcomp,test"),
        ("Gpu('RTX 4090', (8, 9), (12, 8))", "gpu-cuda12,nvcomp-cuda12,test"),
        ("Gpu('V100', (7, 0), (13, 0))", "gpu-cuda12,nvcomp-cuda12,test"),
        ("Gpu('GTX 1080', (6, 1), (13, 0))", "gpu-cuda12,test"),
        ("Gpu('GTX 780', (3, 5), (11, 4))", "test"),
    ],
)
def test_the_extras_suit_the_card_and_the_driver_and_are_kept(checkout, gpu, extras):
    assert f"{INSTALL}.[{extras}]" in checkout.run("doctor", gpu=gpu)[1]
    (checkout.root / "pyproject.toml").write_text("changed")
    assert f"{INSTALL}.[{extras}]" in checkout.run("doctor")[1]


def test_the_test_command_never_runs_the_tests_that_fault_on_a_gpu(checkout):
    checkout.run("doctor")
    status, (only,) = checkout.run("test", fail="pytest", gpu="Gpu('T4', (7, 5), (13, 0))")
    assert status == 1 and "|auto|" in only and "--alone" not in only


def test_conda_alone_is_enough(checkout):
    (checkout.bin / "python3").unlink()
    assert checkout.run("doctor") == (1, [])
    checkout.install("micromamba", CONDA)
    assert checkout.run("doctor")[1][:2] == ["micromamba|create|--yes", "micromamba|env|create"]
    assert checkout.run("doctor") == (0, ["python|-Pm|glcuda|doctor"])


@pytest.mark.parametrize("step", ["create", "pip"])
def test_an_interrupted_install_is_started_afresh(checkout, step):
    checkout.install("conda", CONDA)
    status, calls = checkout.run("doctor", fail=step)
    assert status != 0 and "python|-Pm|glcuda|doctor" not in calls
    (checkout.root / ".env/half-written").touch()
    status, calls = checkout.run("doctor")
    assert (status, calls[0]) == (0, "conda|env|create")
    assert not (checkout.root / ".env/half-written").exists()


def test_new_dependencies_are_added_and_a_moved_environment_is_replaced(checkout):
    checkout.run("doctor")
    (checkout.root / "pyproject.toml").write_text("changed")
    assert [call.split("|")[2] for call in checkout.run("doctor")[1]] == ["pip", "glcuda"]
    checkout.root = checkout.root.rename(checkout.root.with_name("moved"))
    assert any("|venv|" in call for call in checkout.run("doctor")[1])


@pytest.mark.parametrize("name", [".env", ".env/notes"])
def test_something_else_called_env_is_left_alone(checkout, name):
    (checkout.root / name).parent.mkdir(exist_ok=True)
    (checkout.root / name).write_text("mine")
    assert checkout.run("doctor") == (1, [])
    assert (checkout.root / name).read_text("utf-8") == "mine"
