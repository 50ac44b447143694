"""The package's version. The build reads this file alone, so it imports nothing of glcuda's."""

import subprocess
from contextlib import suppress
from importlib import metadata
from pathlib import Path

RELEASE = "0.2.0"


def _version() -> str:
    """Such as 0.2.0+181.g1a2b3c4. pip upgrades only to another version, so each commit has one."""
    package = Path(__file__).resolve().parent
    if (package / "course").is_dir():  # It was installed from a wheel.
        return metadata.version("glcuda")
    # A download has no history, even if it lies inside another project's repository.
    git = ["git", f"--git-dir={package.parents[1] / '.git'}", "rev-list", "HEAD"]
    with suppress(OSError, subprocess.CalledProcessError):
        commits = subprocess.check_output(git, encoding="ascii", stderr=subprocess.DEVNULL).split()
        return f"{RELEASE}+{len(commits)}.g{commits[0][:7]}"
    return RELEASE


__version__ = _version()
