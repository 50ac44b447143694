"""A grey, narrow picture."""

from typing import Any

from glcuda.teach.exercises import Case, Explanation, Harness, Mistake

cases = [Case(151, 101), Case(64, 48), Case(5, 3), Case(1, 1)]
on_device = True
hints = [
    "What fraction of the width does the picture fill? What else has that ratio?",
    "A CUDA array has 1, 2 or 4 channels. How many bytes does a texel have here?",
    "Use `GL_RGBA8`, copy `rgb` into the first three channels of a four-channel CuPy array, and "
    "send that with rows of `width * 4` bytes.",
]


def expected(case: Case) -> Any:
    return case.image(channels=3)


def run(to_texture: Any, case: Case, harness: Harness) -> Any:
    texture = to_texture(harness.input(expected(case)))
    return None if texture is None else harness.read(texture)[..., :3]


def explain(case: Case, got: Any) -> Explanation:
    for dtype in ("float64", "float32", "int64", "int32"):
        texels = expected(case)[0, 0].astype(dtype).view("uint8").reshape(-1, 4)[:3, :3]
        if got[0, :3].tolist() == texels.tolist():
            found = f"The texture holds the bytes of `{dtype}` values."
            return "wrong_bytes", f"{found} A copy converts nothing, so the data must be `uint8`."
    return None


FLIPPED = "The rows are in reverse order. `write_image` reverses them, and `write` does not."
mistakes = [Mistake("flipped_rows", FLIPPED, lambda case: expected(case)[::-1])]
