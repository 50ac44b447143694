import json

import pytest

from glcuda import ImageView
from glcuda.cli import bench
from glcuda.gl.depth_copy import DepthCopy

ARGUMENTS = ["--sizes", "51x30", "--frames", "5"]


@pytest.fixture(autouse=True)
def one_round(monkeypatch):
    monkeypatch.setattr("glcuda.cli.bench.measure._ROUNDS", 1)


def test_table_and_json(ctx, capsys, tmp_path):
    path = tmp_path / "times.json"
    assert bench.main([*ARGUMENTS, "--json", str(path)]) == 0
    printed, report = capsys.readouterr().out, json.loads(path.read_text("utf-8"))
    assert (report["format"], report["backend"]) == (1, ctx.backend)
    assert len(report["results"]) >= 25
    for result in report["results"]:
        assert result["pixels_right"] and result["microseconds"] > 0
        assert result["route"] in printed
    assert ("tell nothing of a GPU" in printed) == (ctx.backend == "cpu")


def test_a_group_is_left_out_at_a_size_that_is_too_large_for_it(capsys, monkeypatch):
    monkeypatch.setattr("glcuda.cli.bench.sustained._LARGEST", 1)
    assert bench.main(["--sizes", "4x4", "--frames", "1"]) == 0
    printed = capsys.readouterr().out
    assert "Python's time" in printed and "Sustained frames" not in printed


def test_a_route_that_moves_nothing_is_caught(capsys, monkeypatch):
    monkeypatch.setattr(ImageView, "_move", lambda *_: None)
    monkeypatch.setattr(DepthCopy, "run", lambda *_: None)
    # Another size, because new memory can still hold the right pixels of the test above.
    assert bench.main(["--sizes", "43x21", "--frames", "5"]) == 1
    wrong = [line for line in capsys.readouterr().out.splitlines() if "WRONG PIXELS" in line]
    names = {line.removesuffix("WRONG PIXELS").strip() for line in wrong}
    assert {"write, glcuda", "read, glcuda", "read_depth", "write_image"} <= names
    assert {"two maps, delay 0", "one map, delay 1", "map_all, delay 8"} <= names
    assert "read, driver copy" not in names


@pytest.mark.parametrize(
    "arguments",
    [["--sizes", "big"], ["--sizes", "0x4"], ["--sizes", "99999x99999"], ["--json", "/no/such/x"]],
)
def test_bad_arguments_are_refused_before_any_work(arguments, capsys):
    with pytest.raises(SystemExit):
        bench.main(arguments)
    assert "is not a" in capsys.readouterr().err
