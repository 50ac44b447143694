"""`glcuda bench`: time every route between CUDA and OpenGL, and check the pixels of each."""

import argparse
import json
import re
import sys
from dataclasses import asdict
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING

from glcuda.cli import files

if TYPE_CHECKING:
    from glcuda.cli.bench.measure import Result

JSON_FORMAT = 1
_GPU_SIZES = [(256, 256), (1024, 1024), (1920, 1080), (3840, 2160), (7680, 4320)]
_LARGEST = 7680 * 4320


def main(argv: list[str]) -> int:
    options = _parser().parse_args(argv)
    # Imported only now, so that --help needs neither CUDA nor OpenGL.
    import glcuda
    from glcuda import backend

    print(backend.banner())
    from OpenGL.error import GLError

    from glcuda.cli.bench.measure import measure, memory_growth

    ctx = glcuda.context()
    on_gpu = ctx.backend == "gpu"
    results: list[Result] = []
    for width, height in options.sizes or (_GPU_SIZES if on_gpu else _GPU_SIZES[:1]):
        try:
            results.extend(measure(width, height))
        except (MemoryError, GLError, glcuda.InteropError) as error:
            print(f"Stopped at {width}x{height}: {error}", file=sys.stderr)
            complete = False
            break
    else:
        complete = True
    frames = options.frames or (10_000 if on_gpu else 100)
    growth = memory_growth(frames)
    print(table(results))
    print(f"\nDevice memory grew by {growth} bytes over {frames} frames.")
    if not on_gpu:
        print("These are the simulator's times. They tell nothing of a GPU.")
    if options.json:
        report = {
            "format": JSON_FORMAT,
            "backend": ctx.backend,
            "device": ctx.device,
            "results": [asdict(result) for result in results],
            "memory": {"frames": frames, "growth_bytes": growth},
        }
        files.write(options.json, json.dumps(report, indent=1).encode() + b"\n")
    return 0 if complete and all(result.pixels_right for result in results) else 1


def table(results: list["Result"]) -> str:
    sizes = list(dict.fromkeys((result.width, result.height) for result in results))
    rows: dict[tuple[str, str], list[str]] = {}
    for result in results:
        cell = f"{result.microseconds:,.0f}" if result.pixels_right else "WRONG PIXELS"
        rows.setdefault((result.group, result.route), []).append(cell)

    def line(label: str, cells: list[str]) -> str:
        return f"{label:<24}" + "".join(f"{cell:>13}" for cell in cells)

    lines = ["", line("Median microseconds", [f"{width}x{height}" for width, height in sizes])]
    for group, keys in groupby(rows, key=lambda key: key[0]):
        lines += [group, *(line(f"  {key[1]}", rows[key]) for key in keys)]
    return "\n".join(lines)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="glcuda bench", description=__doc__)
    parser.add_argument(
        "--sizes",
        nargs="+",
        type=_size,
        metavar="WxH",
        help="default: 256x256 up to 7680x4320 on a GPU, and 256x256 on the simulator",
    )
    parser.add_argument(
        "--frames", type=_count, help="frames of the memory check (default: 10000 on a GPU)"
    )
    parser.add_argument("--json", type=_output, metavar="FILE", help="also write the results here")
    return parser


def _size(text: str) -> tuple[int, int]:
    match = re.fullmatch(r"([1-9]\d*)[xX×]([1-9]\d*)", text)
    if not match or int(match[1]) * int(match[2]) > _LARGEST:
        raise argparse.ArgumentTypeError(
            f"{text!r} is not a size such as 1920x1080, with no more pixels than 7680x4320"
        )
    return int(match[1]), int(match[2])


def _count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a positive whole number")
    return int(text)


def _output(text: str) -> Path:
    path = Path(text)
    if path.is_dir() or not path.parent.is_dir():
        raise argparse.ArgumentTypeError(f"{text!r} is not a file in an existing folder")
    return path
