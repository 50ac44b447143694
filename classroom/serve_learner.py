"""Bring a learner's lessons up to date, and run their JupyterLab. `start-learner` calls this."""

import os
import subprocess
import sys
import textwrap
from contextlib import ExitStack
from pathlib import Path

from jupyterhub import singleuser

from glcuda.cli import lab
from glcuda.cli.files import scratch_folder

LESSONS = Path.home() / "glcuda-lessons"
FAILURE_PAGE = """\
# Your lessons could not be copied or updated

{reason}

Your own files are in the folder `home`, in the list on the left. You can save only there.

If your disk is full, delete files that you do not need. They do not go to the trash.
Otherwise show this page to your instructor. To try again, choose *File > Hub Control Panel*, stop
your server, and start it.
"""


def folder_to_open(scratch: Path) -> Path:
    """Return the lessons or, if copying fails, a temporary folder with a page that says why."""
    command = [sys.executable, "-Pm", "glcuda", "copy", str(LESSONS)]
    copy = subprocess.run(command, stderr=subprocess.PIPE, text=True, errors="replace")
    if copy.returncode == 0:
        return LESSONS
    reason = copy.stderr or f"glcuda copy ended with status {copy.returncode}.\n"
    print(reason, file=sys.stderr)
    folder = scratch / "notice"
    folder.mkdir()
    (folder / "home").symlink_to(Path.home())
    page = FAILURE_PAGE.format(reason=textwrap.indent(reason, "    "))
    (folder / "START.md").write_text(page, encoding="utf-8")
    return folder


def main() -> None:
    with ExitStack() as at_exit:
        scratch = at_exit.enter_context(scratch_folder())
        # The server must start even if nothing can be written in the home folder.
        os.environ["JUPYTER_RUNTIME_DIR"] = str(scratch)
        folder = folder_to_open(scratch)
        os.environ["JUPYTERHUB_ROOT_DIR"] = str(folder)
        options = lab.prepare(folder)
        if folder != LESSONS:
            options = [option for option in options if "default_url" not in option]
            options += [f"--{app}App.default_url=/lab/tree/START.md" for app in ("Server", "Lab")]
            options += lab.prepare_for_a_full_disk(scratch)
            folder.chmod(0o500)  # Work that was saved here would be deleted at the end.
            at_exit.callback(folder.chmod, 0o700)
        # Any local user can listen to a kernel's TCP ports, but not to sockets in a private folder.
        sys.argv[1:1] = [*options, "--KernelManager.transport=ipc"]
        singleuser.main()


if __name__ == "__main__":
    main()
