"""The passes of a learner's folder. They outlast the notebooks' outputs."""

import json
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

#: Each line is {"format": 1, "passed": NUMBER}. Lines are only added, so kernels can share it.
FILE = ".glcuda-passes.jsonl"


def read(folder: Path) -> set[str]:
    file, found = folder / FILE, set()
    for line in file.read_bytes().splitlines() if file.is_file() else ():
        with suppress(ValueError, LookupError, TypeError, RecursionError):  # a line cut short
            if (entry := json.loads(line))["format"] == 1:
                found.add(str(entry["passed"]))
    return found


def add(folder: Path, numbers: Iterable[str]) -> None:
    if new := sorted(set(numbers) - read(folder)):
        with (folder / FILE).open("a", encoding="utf-8") as file:
            file.write("".join("\n" + json.dumps({"format": 1, "passed": n}) for n in new))
