"""One face of a cube."""

from functools import partial
from typing import Any

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(101, 101, face=3), Case(64, 64, face=0), Case(5, 5, face=5)]
on_device = True
hints = [
    "Register, map, get an array, copy, unmap, unregister. Which call chooses the face?",
    "Register with `GL.GL_TEXTURE_CUBE_MAP`, and pass the face as the `arrayIndex`.",
    "`cudaMemcpy2DFromArray` converts nothing, and counts bytes: a `float16` row has `size * 8`.",
]


def expected(case: Case, face: int | None = None) -> np.ndarray:
    return case.image("float16", seed=case.face if face is None else face)


def run(read_face: Any, case: Case, harness: Harness) -> Any:
    faces = np.stack([expected(case, face) for face in range(6)])
    cube = harness.gl_texture(faces, target=GL.GL_TEXTURE_CUBE_MAP)
    return harness.returned(read_face(cube, case.face, case.width), faces.shape[1:], "float16")


OTHER = "This is face {}. Use `face` as it is: it counts from 0, like a sub-resource's array index."
mistakes = [Mistake("wrong_face", OTHER.format(k), partial(expected, face=k)) for k in range(6)]
