"""`glcuda lab`: copy the lessons to a learner's own folder, and open JupyterLab there."""

import argparse
import errno
import os
import sys
import sysconfig
import tempfile
from pathlib import Path

from jupyter_core.paths import jupyter_config_dir, jupyter_runtime_dir
from jupyterlab.labapp import LabApp

from glcuda import system
from glcuda.cli import start_page
from glcuda.cli.copy import copy_course
from glcuda.cli.files import nearest_existing, scratch_folder, try_writing
from glcuda.cli.progress import DEFAULT_FOLDER

# Makes Markdown open rendered. It changes only a default, so the user's own settings still win.
JUPYTER_CONFIG = Path(__file__).with_name("jupyter")
IN_MEMORY = Path("/dev/shm")
FULL_DISK = """\
glcuda lab: there is no space left for {}.
JupyterLab starts, but your lessons may be missing or old, and saving may fail.
Delete files that you do not need, in its file list or its terminal. They do not go to the trash.
Then run this command again."""


def split_folder(words: list[str]) -> tuple[Path, list[str]]:
    """Separate DIR from JupyterLab's options. The 8888 in `--port 8888` is not a DIR."""
    switches = LabApp.flags
    is_value = False
    for index, word in enumerate(words):
        if not word.startswith("-") and not is_value:
            return Path(word).expanduser(), words[:index] + words[index + 1 :]
        is_value = word.startswith("-") and "=" not in word and word.lstrip("-") not in switches
    return Path(DEFAULT_FOLDER).expanduser(), words


def setting_name(option: str) -> str:
    """Such as "default_url" for `--LabApp.default_url=/lab`."""
    return option.partition("=")[0].rpartition(".")[2]


def prepare(folder: Path) -> list[str]:
    """Set this process's environment for a JupyterLab server, and return the server's options."""
    # This environment comes first, ahead of any "python3" kernel installed for the user.
    searched: dict[str, list[object]] = {
        "PATH": [Path(sys.executable).parent, sysconfig.get_path("scripts"), os.getenv("PATH")],
        "JUPYTER_PATH": [Path(sys.prefix, "share/jupyter"), os.getenv("JUPYTER_PATH")],
        "JUPYTER_CONFIG_PATH": [os.getenv("JUPYTER_CONFIG_PATH"), JUPYTER_CONFIG],
    }
    for name, folders in searched.items():
        os.environ[name] = os.pathsep.join(str(each) for each in folders if each)
    # Otherwise a terminal may get a login shell, which resets PATH and so loses `glcuda`.
    shell = "powershell" if system.WINDOWS else os.getenv("SHELL") or "sh"
    terminal = {"shell_command": [shell]}
    pages = start_page.location(folder), folder / start_page.NAME  # `copy` may have failed.
    url = next((f"/lab/tree/{page.name}" for page in pages if os.path.exists(page)), "/lab")
    return [
        f"--ServerApp.root_dir={folder.resolve()}",
        f"--ServerApp.terminado_settings={terminal}",
        f"--ServerApp.default_url={url}",
        f"--LabApp.default_url={url}",
    ]


def prepare_for_a_full_disk(scratch: Path) -> list[str]:
    """Move Jupyter's own files from the home folder to `scratch`, and return further options."""
    # The user's configuration is still read, because it may hold a password.
    searched = os.getenv("JUPYTER_CONFIG_PATH"), jupyter_config_dir()
    os.environ["JUPYTER_CONFIG_PATH"] = os.pathsep.join(filter(None, searched))
    jupyter = "JUPYTER_CONFIG_DIR", "JUPYTER_DATA_DIR", "JUPYTER_RUNTIME_DIR", "IPYTHONDIR"
    os.environ.update(dict.fromkeys([*jupyter, "TMPDIR"], str(scratch)))
    tempfile.tempdir = str(scratch)  # Or a read-only folder's checkpoints go where all users' do.
    return [
        f"--LabApp.workspaces_dir={scratch / 'workspaces'}",
        "--FileContentsManager.delete_to_trash=False",  # The trash is on the same disk.
        "--FileContentsManager.always_delete_dir=True",
    ]


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="glcuda lab",
        description=__doc__,
        epilog="Other options, such as --port 8890 or --no-browser, go to JupyterLab.",
        allow_abbrev=False,
    )
    parser.add_argument("folder", nargs="?", metavar="DIR", help=f"default: {DEFAULT_FOLDER}")
    parser.parse_known_args(argv)  # Only for --help.
    folder, options = split_folder(argv)
    if system.is_root():  # Containers and rented GPU machines often have no other account.
        options.append("--allow-root")
    # JupyterLab refuses a setting that is given twice, so the user's own replaces ours.
    named = {setting_name(option) for option in options}

    def enter(root: Path, *further: str) -> list[str]:
        ours = [each for each in (*prepare(root), *further) if setting_name(each) not in named]
        os.chdir(root)
        return [*ours, *options]

    try:
        copy_course(folder)
        try_writing(nearest_existing(Path(jupyter_runtime_dir())))
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        print(FULL_DISK.format(error.filename or jupyter_runtime_dir()), file=sys.stderr)
    else:
        system.become([sys.executable, "-Pm", "jupyterlab", *enter(folder)])
    # The temporary folder is often on the same disk. This process stays, to remove its files.
    with scratch_folder(IN_MEMORY if os.access(IN_MEMORY, os.W_OK) else None) as scratch:
        LabApp.launch_instance(enter(nearest_existing(folder), *prepare_for_a_full_disk(scratch)))
    return 0
