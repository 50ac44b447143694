"""Registration fails in a thread pool."""

import time
from threading import current_thread
from typing import Any

import numpy as np

import glcuda
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake, Wrong, poison

cases = [Case(151, 101, tiles=3), Case(5, 3, tiles=5), Case(1, 1, tiles=1)]
layer = "tile"
hints = [
    "The lines are the same as before. What is different about where they run?",
    "An OpenGL context is current on one thread. Which lines of `load` need it?",
    "`pool.map(decode, range(len(buffers)))` gives the tiles in order. Loop over them in "
    "`load_tiles`, and make the CUDA calls in that loop.",
]


def expected(case: Case) -> np.ndarray:
    return np.stack([case.image(seed=index) for index in range(case.tiles)])


def run(load_tiles: Any, case: Case, harness: Harness) -> Any:
    tiles, caller = expected(case), current_thread()

    def decode(index: int) -> np.ndarray:
        if current_thread() is caller:
            advice = "Give the pool the function and the index, so that the pool makes the call."
            raise Wrong("pool_removed", f"`decode` ran on the calling thread. {advice}")
        time.sleep(0.2 * (index == 0))  # So the tiles do not finish in their order.
        return tiles[index]

    buffers = [harness.gl_buffer(poison(tile.shape, "uint8")) for tile in tiles]
    harness.watch(glcuda, "context")
    try:
        load_tiles(buffers, decode)
    except glcuda.InteropError as error:  # Its own advice is to make a context on the worker.
        if not any("context" in text for text in [error.fix, *harness.calls]):
            raise
        found = "A worker cannot use the buffers' OpenGL context, and a new one lacks the buffers."
        raise Wrong("wrong_thread", f"{found} Register, map and unmap outside the pool.") from None
    return np.reshape([glcuda.teach.read_buffer(name) for name in buffers], tiles.shape)


def explain(case: Case, got: np.ndarray) -> Explanation:
    if sorted(map(bytes, got)) != sorted(map(bytes, expected(case))):
        return None
    return "tiles_exchanged", "Tiles finish in any order. Tile `i` belongs in `buffers[i]`."


EMPTY = "No tile was copied into its buffer. `array[...] = x` copies, and `array = x` does not."
mistakes = [Mistake("nothing_written", EMPTY, lambda case: poison(expected(case).shape, "uint8"))]
