"""The `glcuda` command.

A subcommand's module is imported only when it is asked for, so that `doctor` still starts when
Jupyter, CuPy or OpenGL is broken.
"""

import argparse
import io
import signal
import sys
from collections.abc import Sequence
from contextlib import ExitStack
from importlib import import_module

import glcuda
from glcuda import system

# name: (module with a main(argv), summary)
COMMANDS = {
    "lab": ("glcuda.cli.lab", "copy the lessons to your own folder and open JupyterLab there"),
    "copy": ("glcuda.cli.copy", "copy the lessons to your own folder"),
    "run": ("glcuda.cli.run", "run a CuPy script unchanged, on the GPU or on the simulator"),
    "progress": ("glcuda.cli.progress", "list the exercises that a learner or a class has passed"),
    "doctor": ("glcuda.cli.doctor", "check this machine, and print the fix for each fault"),
    "add-missing": ("glcuda.cli.add_missing", "install what a hosted notebook lacks"),
    "bench": ("glcuda.cli.bench", "time every route between CUDA and OpenGL"),
    "record": ("glcuda.cli.record", "run lessons and store their outputs (for authors)"),
    "site": ("glcuda.cli.site", "build the course as a static web site"),
}
NEED_NO_CUDA = "copy", "progress", "site"
WRITE_FILES = "lab", "copy", "progress", "record", "site"


def exit_on_signals() -> ExitStack:
    """Let `kill`, or closing the terminal, run the `finally` blocks that remove temporary files."""
    undo = ExitStack()
    for name in ("SIGTERM", "SIGHUP"):
        if (number := getattr(signal, name, None)) and signal.getsignal(number) == signal.SIG_DFL:
            signal.signal(number, lambda received, _: sys.exit(128 + received))
            undo.callback(signal.signal, number, signal.SIG_DFL)
    return undo


def main(argv: Sequence[str] | None = None) -> int:
    words = list(sys.argv[1:] if argv is None else argv)
    parser = argparse.ArgumentParser(
        prog="glcuda",
        description="A course on CUDA-OpenGL interop in Python.",
        epilog="`glcuda COMMAND --help` lists a command's options.",
    )
    parser.add_argument("--version", action="version", version=f"glcuda {glcuda.__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (_, summary) in COMMANDS.items():
        commands.add_parser(name, help=summary)
    command = parser.parse_args(words[:1] or ["--help"]).command
    if system.MACOS and command not in NEED_NO_CUDA:
        parser.exit(1, f"{system.MACOS_FAULT}\n{system.MACOS_FIX}\n")
    if isinstance(sys.stdout, io.TextIOWrapper) and system.WINDOWS:
        sys.stdout.reconfigure(encoding="utf-8")  # A pipe or a file would get an old code page.
    try:
        with exit_on_signals() if command in WRITE_FILES else ExitStack():
            status = import_module(COMMANDS[command][0]).main(words[1:])
        return status or 0
    except OSError as error:
        print(f"glcuda {command}: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return 130
