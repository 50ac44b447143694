"""The classes that define an exercise, and the reading of an exercise's file."""

import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from functools import cache
from pathlib import Path
from types import ModuleType, SimpleNamespace
from typing import Any

import numpy as np
from numpy.typing import DTypeLike

MODULE_PREFIX = "glcuda_"


class Case(SimpleNamespace):
    """One input of a check: a size, and any other parameters as attributes.

    The learner sees all of these, or in their place the parameter `label`.
    """

    def __init__(self, width: int = 1, height: int = 1, **parameters: Any) -> None:
        super().__init__(width=width, height=height, **parameters)

    def __str__(self) -> str:
        parameters = [f"{name}={value}" for name, value in vars(self).items()][2:]
        return getattr(self, "label", "") or ", ".join([f"{self.width}×{self.height}", *parameters])

    def image(self, dtype: DTypeLike = "uint8", channels: int = 4, seed: int = 0) -> np.ndarray:
        """A photograph of shape (height, width, channels); floats lie in 0..1.

        Seeded noise makes neighbours differ. Each `seed` gives another picture.
        """
        from glcuda import teach

        photo = np.roll(teach.photo(), 61 * seed, axis=1)
        rows = np.linspace(0, photo.shape[0] - 1, self.height).astype(int)
        columns = np.linspace(0, photo.shape[1] - 1, self.width).astype(int)
        pixels = photo[rows][:, columns, :channels] * (0.92 / 255) + 0.01
        pixels += np.random.default_rng([seed, self.width, self.height]).random(pixels.shape) * 0.06
        if np.issubdtype(dtype, np.integer):
            pixels *= 255
        return np.ascontiguousarray(pixels, dtype)


@dataclass(frozen=True)
class Mistake:
    """A wrong result that is typical of one exercise: `result(case)` is what it gives."""

    name: str
    advice: str
    result: Callable[[Case], Any]


#: The name of a mistake and the advice for it, or None if the evidence shows none.
Explanation = tuple[str | None, str] | None


class Wrong(Exception):
    """`Wrong(name, advice)`: raised by an exercise's `run` for a fault not visible in pixels."""


@dataclass(frozen=True, kw_only=True)
class Definition:
    """`run(answer, case, harness)` must give what `expected(case)` gives, for every case."""

    title: str
    cases: Sequence[Case]
    run: Callable[..., Any]
    expected: Callable[[Case], Any]
    hints: Sequence[str]
    kernel: str | None = None  # The kernel's name, where the answer is CUDA C.
    tolerance: float = 0.0
    mistakes: Sequence[Mistake] = ()
    #: `explain(case, got)` is tried after `mistakes`, and before the general diagnosis.
    explain: Callable[[Case, np.ndarray], Explanation] | None = None
    #: The name of a mistake and the advice for it, by words that an error's message contains.
    errors: Mapping[str, tuple[str, str]] = field(default_factory=dict)
    on_device: bool = False  # Whether the pixels must not pass through host memory.
    layer: str = "layer"  # What one image of a stack is called.
    time_limit: float = 20.0
    starter: str = ""  # The starter's cell, for an exercise that is not the course's.
    file: Path | None = None

    def __post_init__(self) -> None:
        if not self.cases:
            raise ValueError(f"The exercise {self.title!r} has no cases, so any answer would pass.")


def load(file: Path) -> Definition:
    """The file's docstring is the title, and its variables are the fields of a Definition."""
    return _load(file, file.read_bytes())


@cache
def _load(file: Path, source: bytes) -> Definition:
    module = sys.modules[MODULE_PREFIX + file.stem] = ModuleType(MODULE_PREFIX + file.stem)
    module.__file__ = str(file)
    exec(compile(source, file, "exec"), names := vars(module))
    known = [each.name for each in fields(Definition)]
    for name, value in names.items():  # A misspelt field must not go unnoticed.
        is_data = isinstance(value, str | int | float | list | tuple | dict)
        if is_data and name.islower() and name[0] != "_" and name not in known:
            raise ValueError(f"{file.name} sets `{name}`, which is none of {', '.join(known)}.")
    if missing := {"cases", "run", "expected", "hints"} - names.keys():
        raise ValueError(f"{file.name} does not define {', '.join(sorted(missing))}.")
    given = {name: names[name] for name in known if name in names}
    given.update(title=(module.__doc__ or file.stem).partition("\n")[0].strip(" ."), file=file)
    return Definition(**given)
