"""Depth at half the size."""

from itertools import product

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.teach.exercises import Case, Explanation, Harness, Mistake, Wrong

cases = [Case(151, 101), Case(64, 48), Case(5, 3), Case(1, 1)]
tolerance = 1e-6
hints = [
    "Start from the shader of route 2. Which texel is the lower left one of the four?",
    "That texel is `ivec2 corner = 2 * ivec2(gl_FragCoord.xy);`. Add `ivec2(1, 0)`, "
    "`ivec2(0, 1)` and `ivec2(1, 1)` to get the others.",
    "Read each with `texelFetch(depth, position, 0).r`. The nearest has the smallest depth, so "
    "use `min(min(a, b), min(c, d))`.",
]


def full_size(case: Case) -> np.ndarray:
    return Case(2 * case.width, 2 * case.height).image("float32", channels=1)[..., 0]


def expected(case: Case, choose: str = "min") -> np.ndarray:
    return getattr(np, choose)(full_size(case).reshape(case.height, 2, case.width, 2), (1, 3))


def run(shader: str, case: Case, harness: Harness) -> np.ndarray:
    out = harness.blank_texture(case, "float32", channels=1)
    GL.glBindTextureUnit(0, depth := harness.gl_texture(full_size(case), GL.GL_DEPTH_COMPONENT24))
    teach.draw_fullscreen(shader, framebuffer := teach.make_framebuffer(out))
    if np.ptp(got := harness.read(out)[..., 0]) > 0 or got.size == 1 or np.isnan(got).any():
        return got
    # If the shader reads another channel, its result changes when all four hold the depth.
    GL.glTextureParameteriv(depth, GL.GL_TEXTURE_SWIZZLE_RGBA, [GL.GL_RED] * 4)
    GL.glTextureParameteri(depth, GL.GL_TEXTURE_WRAP_S, GL.GL_CLAMP_TO_BORDER)  # or reads outside
    teach.draw_fullscreen(shader, framebuffer)
    said = f"Every pixel is {got[0, 0]:g}."
    if np.ptp(again := harness.read(out)[:, 1:]) > 0:
        raise Wrong("wrong_channel", f"{said} The depth is in a fetch's `.r`.")
    if got[0, 0] != 0 and not again.any():
        raise Wrong("outside", f"{said} `texture` takes coordinates from 0 to 1, not texels.")
    advice = " If a minimum starts at 0, it stays 0." if got[0, 0] == 0 else ""
    raise Wrong("constant", f"{said} It must depend on this pixel's texels of `depth`.{advice}")


def explain(case: Case, got: np.ndarray) -> Explanation:
    """Find the texels that the values come from. The edge is left out, where a fetch may miss."""
    depth, (y, x) = full_size(case), np.mgrid[1 : case.height - 1, 1 : case.width - 1]
    for step in (2, 1) if x.size > 1000 else ():
        equal = {
            (dx, dy): abs(got[y, x] - depth[step * y + dy, step * x + dx]) < tolerance
            for dy, dx in product(range(-1, 4), repeat=2)
        }
        if np.any(list(equal.values()), axis=0).mean() < 0.99:
            continue
        used = [offset for offset, where in equal.items() if where.mean() > 0.02]
        if step == 1:
            return "coordinates_not_doubled", "Your texels start at (x, y), and not at (2x, 2y)."
        if used == [(0, 0), (1, 0), (0, 1), (1, 1)]:
            advice = "The nearest surface has the smallest depth."
            return "not_smallest", f"You read the right texels, but keep a farther one. {advice}"
        said = f"Your values come from {', '.join(map(str, used))}, counted from texel (2x, 2y)."
        if used[0] == (1, 1) and used[-1] == (2, 2):
            return "doubled_too_early", f"{said} Convert `gl_FragCoord.xy` to `ivec2`, then double."
        return "wrong_texels", f"{said} Compare (0, 0), (1, 0), (0, 1) and (1, 1)."
    return None


AVERAGE = "This is the average of the four, which can lie between two surfaces."
mistakes = [Mistake("averaged", AVERAGE, lambda case: expected(case, "mean"))]
