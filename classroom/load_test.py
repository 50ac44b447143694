"""Run a class of learners through the lessons at once, all compiling into one cache."""

import argparse
import ast
import hashlib
import os
import re
import subprocess
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path

import nbformat
import psutil

from glcuda import backend, paths
from glcuda.cli.execute import LessonFailed, build_font_cache, execute
from glcuda.cli.record import code_cells, find_lesson, lacking_packages
from glcuda.teach.exercises import files

MIB = 2**20
SHA1_HEX_DIGITS = 40
PROGRESS_SECONDS = 10


def solution_of(number: str) -> str:
    file = files.solution_of(files.of_course()[number])
    assert file, f"exercise {number} has no solution"
    return file.read_text(encoding="utf-8")


def solve_first_exercise(notebook: nbformat.NotebookNode) -> None:
    """A starter is not run, but an answer is: in a second process, with contexts of its own."""
    for cell in code_cells(notebook):
        for tag in cell.metadata.get("tags", ()):
            if tag.startswith("exercise-"):
                solution = solution_of(tag.removeprefix("exercise-"))
                check = ast.unparse(ast.parse(cell.source).body[-1])
                cell.source += f"\n{solution}\nassert {check}.passed"
                return


def check_faulty_answers(notebook: nbformat.NotebookNode) -> None:
    """After every tenth cell, check an answer that writes to an illegal address."""
    solution = solution_of("04.1")
    (source,) = re.findall(r'(?s)"""(\s*extern.*?)"""', solution)
    source = source.replace("{", "{ *(volatile int*)16 = 1;", 1)
    verdict = f'glcuda.teach.exercise("04.1").check({source!r})'
    check = f'import glcuda\nassert {verdict}.mistake == "out_of_bounds"'
    for index in reversed(range(2, len(notebook.cells), 10)):
        notebook.cells.insert(index, nbformat.v4.new_code_cell(check))


class Learner:
    def __init__(self, lesson: Path, everyone_done: threading.Barrier, faulty: bool) -> None:
        self.lesson, self._everyone_done = lesson, everyone_done
        self.failure: str | None = None
        self.peak_bytes = 0
        self._notebook = nbformat.read(lesson, as_version=4)
        solve_first_exercise(self._notebook)
        if faulty:
            check_faulty_answers(self._notebook)
        self._ask_pid = nbformat.v4.new_code_cell("__import__('os').getpid()")
        self._end = nbformat.v4.new_code_cell("pass")
        self._notebook.cells = [self._ask_pid, *self._notebook.cells, self._end]
        self.cells_left = len(code_cells(self._notebook))

    def run(self) -> None:
        try:
            execute(self._notebook, self._stay_until_all_are_done)
        except (LessonFailed, RuntimeError) as failure:  # The second: a kernel did not start.
            self.failure, self.cells_left = str(failure), 0
            print(f"{self.lesson.stem} FAILED: {failure}", flush=True)
            self._everyone_done.abort()

    def _stay_until_all_are_done(self, cell: nbformat.NotebookNode, **_: object) -> None:
        self.cells_left -= 1
        # In a classroom nobody's kernel exits to make room for the others.
        if cell is self._end:
            with suppress(threading.BrokenBarrierError):
                self._everyone_done.wait()

    def measure(self) -> None:
        with suppress(IndexError, psutil.Error):  # Not started yet, or a child has just ended.
            kernel = psutil.Process(int(self._ask_pid.outputs[0].data["text/plain"]))
            resident = sum(p.memory_info().rss for p in [kernel, *kernel.children(recursive=True)])
            self.peak_bytes = max(self.peak_bytes, resident)


def memory_in_use() -> tuple[float, float]:
    """MiB of the whole machine and of its GPUs. A container cannot see the GPU's by process."""
    gpu = 0
    if backend.choice().name == "gpu":
        query = ["nvidia-smi", "--query-gpu=memory.used", "--format=csv,noheader,nounits"]
        gpu = sum(map(int, subprocess.check_output(query).split()))
    host = psutil.virtual_memory()
    return (host.total - host.available) / MIB, gpu


def growth(samples: list[tuple[float, float]], count: int) -> str:
    host, gpu = ((max(series) - series[0]) / count for series in zip(*samples, strict=True))
    return f"{host:.0f} MiB of host memory, {gpu:.0f} MiB of GPU memory"


def progress(learners: list[Learner]) -> str:
    busy = [
        f"{paths.number_of(each.lesson)}:{each.cells_left}" for each in learners if each.cells_left
    ]
    return f"{len(learners) - len(busy)} finished; cells left by lesson: {' '.join(busy) or 'none'}"


def is_whole(entry: Path) -> bool:
    """Whether a cache entry is a complete product, and not a left-over of building one."""
    if entry.suffix == ".cubin":  # CuPy puts a checksum before the code.
        stored, code = entry.read_bytes()[:SHA1_HEX_DIGITS], entry.read_bytes()[SHA1_HEX_DIGITS:]
        return stored.decode(errors="replace") == hashlib.sha1(code).hexdigest()
    return False


def run_class(lessons: list[Path], count: int, faulty: int, cache: Path) -> bool:
    os.environ["CUPY_CACHE_DIR"] = f"{cache}/cupy"  # the simulator stores nothing
    build_font_cache()
    barrier = threading.Barrier(count)
    learners = [Learner(lessons[n % len(lessons)], barrier, n < faulty) for n in range(count)]
    samples, start = [memory_in_use()], time.perf_counter()
    next_report = PROGRESS_SECONDS
    with ThreadPoolExecutor(count) as pool:
        running = [pool.submit(learner.run) for learner in learners]
        while wait(running, timeout=0.25).not_done:
            samples.append(memory_in_use())
            for learner in learners:
                learner.measure()
            if (seconds := time.perf_counter() - start) > next_report:
                next_report = int(seconds) + PROGRESS_SECONDS
                print(f"{seconds:4.0f} s  {progress(learners)}")
                print(f"        so far per learner: {growth(samples, count)}", flush=True)
    for each in running:
        each.result()

    for learner in learners:
        outcome = "ok" if learner.failure is None else "FAILED"
        print(f"{learner.lesson.stem:32} {learner.peak_bytes / MIB:5.0f} MiB resident  {outcome}")
    failures = sum(learner.failure is not None for learner in learners)
    seconds = time.perf_counter() - start
    print(f"{count} learners on the {backend.choice().device}: {failures} failed, {seconds:.0f} s")
    print(f"Peak growth per learner: {growth(samples, count)}")
    entries = list(cache.glob("*/*"))
    damaged = [entry.name for entry in entries if not is_whole(entry)]
    print(f"Cache: {len(entries)} entries, {len(damaged)} damaged", *damaged)
    return not failures and not damaged


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add(
        "lessons", nargs="*", type=find_lesson, metavar="NN", help="assigned in turn (default: all)"
    )
    add("--learners", type=int, default=16, metavar="N")
    add("--faulty", type=int, default=0, metavar="N", help="so many check out-of-bounds answers")
    add("--cache", type=Path, metavar="DIR", help="keep the cache there (default: start empty)")
    options = parser.parse_args()
    if options.learners < 1:
        parser.error("--learners must be at least 1")
    lessons = options.lessons or [each for each in paths.lessons() if not lacking_packages(each)]
    with tempfile.TemporaryDirectory() as empty:
        cache = (options.cache or Path(empty)).resolve()
        return 0 if run_class(lessons, options.learners, options.faulty, cache) else 1


if __name__ == "__main__":
    sys.exit(main())
