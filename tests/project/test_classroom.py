import re
import runpy
import subprocess
import sys

import pytest

from glcuda import backend, paths

SCRIPT = paths.COURSE / "classroom/load_test.py"


def load_test(*words):
    done = subprocess.run([sys.executable, SCRIPT, *words], capture_output=True, text=True)
    return done.returncode, done.stdout


@pytest.mark.slow
def test_learners_share_a_cache_whose_damage_would_be_seen(write_notebook, tmp_path):
    lesson = write_notebook("from glcuda.cli import probes\nprobes.round_trip()", "1", "2")
    words = "--learners", "2", "--faulty", "1", "--cache", tmp_path / "cache"
    status, report = load_test(lesson, *words)
    assert status == 0, report
    assert len(re.findall(r" [1-9]\d+ MiB resident  ok", report)) == 2
    entries = list(tmp_path.glob("cache/*/*"))
    assert bool(entries) == (backend.choice().name == "gpu")  # only CuPy stores kernels
    assert f"{len(entries)} entries, 0 damaged" in report
    is_whole = runpy.run_path(str(SCRIPT))["is_whole"]
    for entry in entries:
        entry.write_bytes(entry.read_bytes()[:-1])
        assert not is_whole(entry)


def test_one_failing_learner_fails_the_run_without_holding_up_the_rest(write_notebook):
    good, bad = write_notebook("1", name="good.ipynb"), write_notebook("1 / 0")
    status, report = load_test(good, bad, "--learners", "2")
    assert status == 1
    assert "1 failed" in report and "ZeroDivisionError" in report
