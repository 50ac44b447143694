"""Two textures."""

from functools import partial
from itertools import product
from typing import Any

import numpy as np

from glcuda.lessons.lesson00b.drawing import HALVES, shaded
from glcuda.teach.exercises import Case, Harness, Mistake

cases = [Case(150, 101), Case(6, 3)]
hints = [
    "`glBindTexture` uses the active unit, which is unit 0 at the start.",
    "Call `GL.glActiveTexture(GL.GL_TEXTURE3)` before you bind `right`.",
]
HELD = "Unit 0 holds {}, and unit 3 holds {}. A bind fills the unit that is active at that moment."
PAIRS = product(("`left`", "`right`", "nothing"), repeat=2)


def expected(case: Case, held: tuple[str, ...] = ("`left`", "`right`")) -> np.ndarray:
    images = {"`left`": case.image(), "`right`": case.image(seed=3), "nothing": 0 * case.image()}
    return np.hstack([np.hsplit(images[name], 2)[i] for i, name in enumerate(held)])[..., :3]


def run(bind_both: Any, case: Case, harness: Harness) -> np.ndarray:
    bind_both(harness.gl_texture(case.image()), harness.gl_texture(case.image(seed=3)))
    return shaded(HALVES, case, harness)[..., :3]


mistakes = [Mistake("wrong_unit", HELD.format(*p), partial(expected, held=p)) for p in PAIRS]
