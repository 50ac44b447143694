"""The work of `./course` and `course.cmd`: make the environment in .env, and run a command in it.

This runs before anything is installed, on Python 3.9 or later.
"""

import hashlib
import os
import runpy
import shutil
import subprocess
import sys
import tempfile
from importlib.util import find_spec
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).resolve().parents[1]
ENV = ROOT / ".env"
# By path, because the package itself cannot be imported yet.
system, driver = (
    SimpleNamespace(**runpy.run_path(str(ROOT / f"helpers/glcuda/{name}.py")))
    for name in ("system", "driver")
)
PYTHON = str(ENV / ("Scripts/python.exe" if system.WINDOWS else "bin/python"))


def say(text: str) -> None:
    print(f"course: {text}", file=sys.stderr, flush=True)


def run(*command: object) -> None:
    if status := subprocess.call([str(word) for word in command], cwd=ROOT, stdout=sys.stderr):
        sys.exit(status)


def extras(with_conda: bool) -> list[str]:
    gpu = driver.first_gpu()
    # WSL2 lists a GPU, but has no CUDA-OpenGL interop.
    if isinstance(gpu, str) or not gpu.cuda_versions or system.is_wsl():
        # A cluster's login node has no GPU, but its other nodes use the same environment.
        return ["gpu", "nvcomp", "test"] if with_conda else ["test"]
    names = ["gpu", "nvcomp"] if gpu.capability >= (7, 0) else ["gpu"]  # nvCOMP starts at Volta.
    return [*(driver.extra(name, gpu.cuda_versions[0]) for name in names), "test"]


def create_environment() -> None:
    tools = [*map(shutil.which, ("micromamba", "mamba", "conda"))]
    conda = next(filter(None, [*tools, os.getenv("MAMBA_EXE"), os.getenv("CONDA_EXE")]), None)
    if conda and not system.WINDOWS:  # On Windows, OpenGL comes with the graphics driver.
        say(f"making {ENV} with {conda}. This takes a few minutes, once.")
        # The file's pip section is for CUDA 13, so the packages are chosen afterwards.
        without_pip = (ROOT / "environment.yml").read_bytes().partition(b"  - pip:")[0]
        with tempfile.TemporaryDirectory() as folder:
            file = Path(folder, "environment.yml")
            file.write_bytes(without_pip)
            run(conda, "env", "create", "--yes", "--prefix", ENV, "--file", file)
    elif sys.version_info >= (3, 11) and find_spec("ensurepip"):
        say(f"making {ENV} with pip. OpenGL must come from the system: see docs/install.md.")
        if sys.version_info >= (3, 15):
            say("some packages may have no wheel for this Python yet. If pip fails, use 3.14.")
        run(sys.executable, "-m", "venv", ENV)
    else:
        sys.exit(
            "course: this needs micromamba, mamba, conda, or Python 3.11+ with venv. "
            "See docs/install.md."
        )


def remove_environment() -> None:
    if (ENV / "conda-meta").is_dir() or (ENV / "pyvenv.cfg").is_file():
        if ENV.resolve() == Path(sys.prefix).resolve():
            sys.exit(f"course: {ENV} must be replaced. Deactivate it, then try again.")
        say(f"{ENV} is unfinished, moved or out of date; replacing it.")
        ENV.unlink() if ENV.is_symlink() else shutil.rmtree(ENV)
    elif ENV.exists() and not (ENV.is_dir() and not any(ENV.iterdir())):
        sys.exit(f"course: {ENV} is in the way, and is not a Python environment. Move it.")


def prepare() -> None:
    """A stamp is written only after its step has finished, so an interrupted step is done again."""
    base, packages = ENV / "base.stamp", ENV / "packages.stamp"
    wanted = {
        # With the path, because an environment does not survive being moved.
        base: (ROOT / "environment.yml").read_bytes() + os.fsencode(ROOT),
        packages: hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).digest(),
    }
    current = [
        stamp for stamp, text in wanted.items() if stamp.is_file() and stamp.read_bytes() == text
    ]
    if base not in current:
        remove_environment()
        create_environment()
    elif packages in current:
        return
    # CUDA 12's packages and CUDA 13's cannot be mixed, so an environment keeps its first choice.
    choice = ENV / "extras.txt"
    if not choice.exists():
        choice.write_text(",".join(extras((ENV / "conda-meta").is_dir())), "utf-8")
    base.unlink(missing_ok=True)
    run(PYTHON, "-m", "pip", "install", "--editable", f".[{choice.read_text('utf-8')}]")
    for stamp in (packages, base):
        stamp.write_bytes(wanted[stamp])


def main(words: list[str]) -> int:
    if system.MACOS:
        sys.exit(f"{system.MACOS_FAULT}\n{system.MACOS_FIX}")
    with open(__file__, "rb") as lock:
        if sys.platform == "linux":  # A second call waits for the first one's install.
            import fcntl

            fcntl.flock(lock, fcntl.LOCK_EX)
        prepare()
    os.environ["PATH"] = os.pathsep.join([os.path.dirname(PYTHON), os.environ["PATH"]])
    if words[:1] == ["test"]:
        os.chdir(ROOT)
        system.become([PYTHON, "-m", "pytest", "-n", "auto", "--dist", "worksteal", *words[1:]])
    return system.become([PYTHON, "-Pm", "glcuda", *words])


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except OSError as error:
        sys.exit(f"course: {error}")
    except KeyboardInterrupt:
        sys.exit(130)
