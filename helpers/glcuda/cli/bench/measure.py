"""Time the routes side by side, after checking each one's pixels."""

import statistics
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial

from OpenGL import GL

import glcuda
from glcuda.cli.bench import routes, screen_routes, sustained, tensor_routes
from glcuda.cli.bench.parts import Route
from glcuda.interop.status import check
from glcuda.seam import cp, cudart
from glcuda.teach.objects import make_texture
from glcuda.teach.reporting import time_once, wait_for_both_apis

GROUPS: dict[str, Callable[..., list[Route]]] = {
    "RGBA8 texture": partial(routes.texture, internal=GL.GL_RGBA8),
    "RGBA32F texture": partial(routes.texture, internal=GL.GL_RGBA32F),
    "Buffer": routes.buffer,
    "24-bit depth": routes.depth,
    "CHW float32 and RGBA8": tensor_routes.picture,
    "Sustained frames": sustained.frames,
    "Frame to JPEG": screen_routes.frame_to_jpeg,
    "Python's time": tensor_routes.python_time,
}
_ROUNDS = 5
_RUNS_A_ROUND = 40
_SECONDS_A_ROUND = 0.015


@dataclass(frozen=True)
class Result:
    group: str
    route: str
    width: int
    height: int
    microseconds: float
    runs: int
    pixels_right: bool


def measure(width: int, height: int) -> Iterator[Result]:
    for group, set_up in GROUPS.items():
        with ExitStack() as cleanup:
            yield from _measure_group(group, set_up(height, width, cleanup=cleanup), width, height)
        cp.get_default_memory_pool().free_all_blocks()


def _measure_group(group: str, found: list[Route], width: int, height: int) -> list[Result]:
    right = [route.proves(route.run) for route in found]  # also compiles and warms up
    times: list[list[float]] = [[] for _ in found]
    # Routes take turns, so that a drifting clock or a busy spell affects them all alike.
    # The processor's speed drifts most, so its own time needs more turns.
    for _ in range(_ROUNDS if all(route.waits for route in found) else 10 * _ROUNDS):
        for route, taken in zip(found, times, strict=True):
            deadline = time.perf_counter() + _SECONDS_A_ROUND
            for _ in range(_RUNS_A_ROUND):
                seconds = time_once(route.run) if route.waits else _time_calls(route.run)
                taken.append(seconds / route.frames)
                if time.perf_counter() > deadline:
                    break
    return [
        Result(group, route.name, width, height, statistics.median(taken) * 1e6, len(taken), ok)
        for route, taken, ok in zip(found, times, right, strict=True)
    ]


def _time_calls(run: Callable[[], object]) -> float:
    wait_for_both_apis()
    started = time.perf_counter()
    run()
    taken = time.perf_counter() - started
    wait_for_both_apis()
    return taken


def memory_growth(frames: int) -> int:
    """Bytes of device memory lost over a steady loop of map, read, write and unmap."""
    with glcuda.share_texture(make_texture((256, 256))) as image:
        out = cp.empty(image.shape, image.dtype)

        def free_after(count: int) -> int:
            for _ in range(count):
                with image.map() as view:
                    view.write(view.read(out=out))
            wait_for_both_apis()
            return check(cudart.cudaMemGetInfo())[0]

        return free_after(10) - free_after(frames)
