"""Works out from a wrong result where in its input an answer has read."""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from glcuda.teach.arrays import as_layers

RUN = 10  # This many values in a row do not match by chance.


def misread(got: np.ndarray, expected: np.ndarray, sources: Sequence[np.ndarray]) -> str:
    """Compare the indices at which the two images were read from one of the sources."""
    for source in sources:
        right = _index(as_layers(expected)[0, ..., 0], source.ravel())
        yours = right and _index(as_layers(got)[0, ..., 0], source.ravel())
        if not right or not yours or yours == right:
            continue
        unit = "bytes" if source.itemsize == 1 else "values"
        steps = "From one pixel to the next", "From one row to the next"
        said = [
            f"{step}, it moves by {mine:,} {unit}, and should move by {needed:,}."
            for step, mine, needed in zip(steps, yours, right, strict=False)
            if mine != needed
        ]
        if not said:
            mine, needed = (_place(each[2], source) for each in (yours, right))
            said = [f"The first pixel comes from {mine}, and must come from {needed}."]
        shape = f"The input has the shape {source.shape}." * (source.ndim > 1)
        return " ".join(["Your code reads its input at the wrong place.", *said, shape]).strip()
    return ""


def _place(index: int, source: np.ndarray) -> str:
    if source.ndim == 1 or as_layers(source).shape[0] > 1:
        return f"index {index:,}"
    row, column = divmod(index // as_layers(source).shape[3], source.shape[1])
    return f"column {column} of row {row}"


def _index(image: np.ndarray, source: np.ndarray) -> tuple[int, int, int] | None:
    """Find (a, b, c) such that image[y, x] is source[a * x + b * y + c], where that exists."""
    height, width = image.shape
    if image.dtype != source.dtype or width < 3 * RUN:
        return None
    ys, xs = np.indices(image.shape)
    for y, x in ((height // 8, 2), (height // 2, width // 2), (max(height - 8, 0), 2)):
        runs = [_find(row[x : x + RUN], source) for row in image[y : y + 2]]
        if runs[0] and runs[-1]:
            (start, a), b = runs[0], runs[-1][0] - runs[0][0]
            index = a * (xs - x) + b * (ys - y) + start
            inside = (index >= 0) & (index < len(source))
            if inside.mean() > 0.1 and (source[index[inside]] == image[inside]).mean() > 0.95:
                return a, b, start - a * x - b * y
    return None


def _find(values: np.ndarray, source: np.ndarray) -> tuple[int, int] | None:
    """The start and the step at which `values` lie in `source`."""
    first, second = (np.flatnonzero(source == value)[:1500] for value in values[:2])
    starts, steps = first.repeat(len(second)), (second - first[:, None]).ravel()
    for count, value in enumerate(values[2:], 2):
        fits = source.take(starts + count * steps, mode="wrap") == value
        starts, steps = starts[fits], steps[fits]
    return (int(starts[0]), int(steps[0])) if len(starts) else None


def weights(got: np.ndarray, parts: Sequence[np.ndarray], error: float = 1e-4) -> np.ndarray | None:
    """The weights with which `parts` add up to `got`, if there are any."""
    table = np.stack([part.ravel() for part in parts], axis=1).astype(float)
    if len(table) < 4 * len(parts) or not np.isfinite(got).all():
        return None
    found = np.linalg.lstsq(table, got.ravel().astype(float), rcond=None)[0]
    return (
        found.round(5).round(4) + 0.0 if np.abs(table @ found - got.ravel()).max() < error else None
    )


def wrong_texels(got: np.ndarray, source: np.ndarray, factor: int) -> tuple[str, str] | None:
    """For the mean of `factor` × `factor` texels: say which texels the result is made of."""
    offsets = np.arange(-2, factor + 2)
    if min(got.shape[:2]) < 24:
        return None
    for steps in product({factor, 1, 2}, repeat=2):
        xs, ys = np.outer(steps, np.arange(2, 20))
        parts = [source[ys + dy][:, xs + dx] for dy in offsets for dx in offsets]
        if (found := weights(got[2:20, 2:20], parts)) is None:
            continue
        table = found.reshape(len(offsets), -1)
        equal = np.pad(np.full((factor, factor), table[2, 2]), 2)
        if not table.any() or (steps == (factor, factor) and np.allclose(table, equal, 0, 1e-3)):
            return None  # Only a factor is wrong, and the general diagnosis finds that.
        columns, rows = (
            ", ".join(
                f"{step}{name}{offset:+}".lstrip("1").removesuffix("+0")
                for offset in offsets[table.any(axis=axis)]
            )
            for axis, (name, step) in enumerate(zip("xy", steps, strict=True))
        )
        shares = ", ".join(f"{share:g}" for share in np.unique(table[table != 0]))
        return "wrong_texels", (
            f"Your pixel (x, y) is made of {np.count_nonzero(table)} texels, in columns {columns} "
            f"and rows {rows}, with the weights {shares}. It needs the {factor}×{factor} texels "
            f"from ({factor}x, {factor}y) on, each with the weight {1 / factor**2:g}."
        )
    return None


class Coordinate(NamedTuple):
    """A normalised texture coordinate, as a kernel may compute it."""

    variable: str
    size: str
    offset: float = 0.5
    form: str = "{}"

    def faults(self, right: "Coordinate") -> str:
        if self.form == "0":
            return "is 0 for every pixel, as when one integer is divided by a larger one"
        backwards = "runs in the wrong direction"
        said = (
            f"comes from `{self.variable}`, not from `{right.variable}`",
            f"is divided by `{self.size}`, not by `{right.size}`",
            f"misses the pixel's centre by {abs(self.offset - right.offset):g} px",
            "has 0.5 added after the division, which is half the image"
            if "+" in self.form
            else backwards,
        )
        return ", and ".join(text for text, a, b in zip(said, self, right, strict=True) if a != b)


def wrong_coordinates(
    got: np.ndarray, source: np.ndarray, sizes: dict[str, int], *right: Coordinate
) -> tuple[str, str] | None:
    """For one linear fetch at normalised coordinates: find the two formulas that were used."""
    ys, xs = np.random.default_rng(0).integers(got.shape[:2], size=(24, 2)).T
    sizes = sizes | {f"{name} - 1": max(size - 1, 1) for name, size in sizes.items()}
    forms = {"{}": (1, 0), "1 - {}": (-1, 1), "{} + 0.5": (1, 0.5), "0": (0, 0)}
    tried = [Coordinate(*each) for each in product("xy", sizes, (0.5, 0, 1, -0.5, 1.5), forms)]
    values = np.array(
        [
            forms[c.form][0] * ((xs if c.variable == "x" else ys) + c.offset) / sizes[c.size]
            + forms[c.form][1]
            for c in tried
        ]
    )
    height, width, _ = source.shape
    red = np.pad(source[..., 0], (0, 1), "edge")
    j, b = np.divmod((values * height - 0.5).clip(0, height - 1)[None], 1)
    i, a = np.divmod((values * width - 0.5).clip(0, width - 1)[:, None], 1)
    fetched = sum(
        (b if dy else 1 - b) * (a if dx else 1 - a) * red[j.astype(int) + dy, i.astype(int) + dx]
        for dy, dx in product((0, 1), repeat=2)
    )
    errors = np.abs(fetched - got[ys, xs, 0]).max(axis=2)
    found = [tried[index] for index in np.unravel_index(errors.argmin(), errors.shape)]
    if not errors.min() < 0.003 or found == list(right):
        return None
    pairs = list(zip(("first", "second"), found, right, strict=True))
    only_half = all(c._replace(offset=0.5) == r and abs(c.offset - 0.5) < 1 for _, c, r in pairs)
    said = [f"The fetch's {which} coordinate {c.faults(r)}." for which, c, r in pairs if c != r]
    return "half_texel_shift" if only_half else "wrong_coordinates", " ".join(said)
