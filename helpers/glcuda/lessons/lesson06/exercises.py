"""Exercises on depth: its scale, its packing with a stencil, and its three routes to CUDA."""

import ctypes
import re
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from OpenGL import GL

from glcuda import teach
from glcuda.gl.inspect import query
from glcuda.teach.exercises import Case, Definition, Explanation, Harness, Mistake, Wrong, poison
from glcuda.teach.exercises.origins import weights

# One triangle that covers the picture. Two with opposite slopes cross, so the depth test matters.
SLOPING_PLANE = """
#version 450 core
layout(location = 0) uniform float slope;
out vec3 paint;
out vec3 facing;
void main() {
    vec2 at = 4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0;
    gl_Position = vec4(at, slope * at.x + 0.1 * at.y, 1.0);
    paint = vec3(0.5 + slope, 0.5, 0.5 - slope);
    facing = normalize(vec3(slope, 0.1, 1.0));
}
"""


def stored_depth(case: Case) -> np.ndarray:
    depth = case.image("float32", channels=1)[..., 0]
    depth[0, 0], depth[-1, -1] = 0, 1
    return depth


def metres(case: Case, depth: np.ndarray) -> np.ndarray:
    inverse = 1 / case.near + depth.astype(float) * (1 / case.far - 1 / case.near)
    return 1 / inverse


def run_distances(kernel: Any, case: Case, harness: Harness) -> Any:
    depth = stored_depth(case)
    out = harness.output(depth.shape, "float32")
    harness.launch(
        kernel, (depth.size,), harness.input(depth), out, depth.size, case.near, case.far
    )
    return out


def packed_texels(case: Case) -> np.ndarray:
    """Pack depth from the photograph (high 24 bits) with tiles of three stencil values (low 8)."""
    y, x = np.mgrid[: case.height, : case.width]
    stencil = np.array([case.wanted, 0, case.wanted ^ 0x80], np.uint32)[(x // 19 + y // 13) % 3]
    return (case.image("float64", channels=1)[..., 0] * 0xFFFFFF).astype(np.uint32) << 8 | stencil


def of_object(case: Case, depth: np.ndarray | float, elsewhere: float = 1) -> np.ndarray:
    return np.where(packed_texels(case) % 256 == case.wanted, depth, elsewhere)


def unpacked_depth(case: Case) -> np.ndarray:
    return packed_texels(case) // 256 / 0xFFFFFF


def run_object_depth(kernel: Any, case: Case, harness: Harness) -> Any:
    out = harness.output((case.height, case.width), "float32")
    size = case.width, case.height
    harness.launch(kernel, size, harness.input(packed_texels(case)), out, *size, case.wanted)
    return out


def depth16(case: Case) -> np.ndarray:
    return (case.image("float64", channels=1)[..., 0] * 0xFFFF).astype(np.uint16)


def run_depth16(function: Any, case: Case, harness: Harness) -> Any:
    texture = harness.gl_texture(depth16(case), GL.GL_DEPTH_COMPONENT16)
    buffer = harness.gl_buffer(poison(4 * case.width * case.height, "uint8"))
    result = function(texture, buffer, case.width, case.height)
    return harness.returned(result, (case.height, case.width), "uint16")


def nearer_plane(case: Case) -> np.ndarray:
    y, x = np.mgrid[: case.height, : case.width] + 0.5
    z = -case.slope * abs(2 * x / case.width - 1) + 0.1 * (2 * y / case.height - 1)
    return (z + 1) / 2


def run_with_depth(shader: str, case: Case, harness: Harness) -> Any:
    program = teach.make_program(SLOPING_PLANE, shader)
    _require_outputs(program)
    size = case.height, case.width
    targets = [harness.gl_texture(poison((*size, n), "float32")) for n in (4, 4, 1)]
    depth = harness.gl_texture(np.ones(size, np.float32), GL.GL_DEPTH_COMPONENT24)
    # A shader sees only the order of the list, so the attachments' numbers make no difference.
    framebuffer = teach.make_framebuffer(*targets, depth=depth)
    GL.glEnable(GL.GL_DEPTH_TEST)
    for slope in (case.slope, -case.slope):
        GL.glProgramUniform1f(program, 0, slope)
        teach.draw_fullscreen(program, framebuffer)
    # The two planes differ only in signs.
    colour, normal = (teach.read_texture(each) for each in targets[:2])
    facing = np.array([case.slope, 0.1, 1, 0])
    right = (case.slope, 0, case.slope, 0.5), facing / np.linalg.norm(facing)
    for index, values in enumerate((colour - 0.5, normal)):
        if not np.allclose(abs(values), right[index], atol=1e-3):
            advice = (
                f"The output at location {index} must keep the value that the starter gives it."
            )
            raise Wrong("output_changed", advice)
    return teach.read_texture(targets[2])[..., 0]


def _require_outputs(program: int) -> None:
    """Ask the program, because a render target without an output gets undefined values."""
    outputs = program, GL.GL_PROGRAM_OUTPUT
    locations, value = set(), ctypes.c_int()
    for index in range(query(GL.glGetProgramInterfaceiv, *outputs, GL.GL_ACTIVE_RESOURCES)):
        GL.glGetProgramResourceiv(*outputs, index, 1, [GL.GL_LOCATION], 1, ctypes.c_int(), value)
        locations.add(value.value)
    if 2 not in locations and 3 in locations:
        raise Wrong(
            "attachment_as_location",
            "Location 3 has no render target. A location is an index into the list `outputs`, "
            "and not the number of an attachment.",
        )
    if missing := sorted({0, 1, 2} - locations):
        raise Wrong(
            "output_missing",
            f"The shader writes no output at location {missing[0]}. Each of the three entries in "
            "the list needs an `out` variable, and `main` must give it a value.",
        )


def full_size(case: Case) -> np.ndarray:
    return stored_depth(Case(2 * case.width, 2 * case.height))


def blocks(case: Case) -> np.ndarray:
    """The four depths that each pixel covers, along the first axis."""
    depth = full_size(case)
    return np.stack([depth[y::2, x::2] for y in (0, 1) for x in (0, 1)])


def smallest_of_four(case: Case) -> np.ndarray:
    """The smallest depth in the 2×2 block that starts at each texel."""
    return sliding_window_view(full_size(case), (2, 2)).min(axis=(2, 3))


def run_half_size(shader: str, case: Case, harness: Harness) -> Any:
    out = harness.gl_texture(poison((case.height, case.width), "float32"))
    GL.glBindTextureUnit(0, harness.gl_texture(full_size(case), GL.GL_DEPTH_COMPONENT24))
    teach.draw_fullscreen(shader, teach.make_framebuffer(out))
    got = teach.read_texture(out)[..., 0]
    if got.size > 100 and not got.any():
        said = "Every pixel is 0."
        if re.search(r"\b(\w+) *= *0\.?0?f?;[\s\S]*(min\(\1\b|, *\1\)|< *\1\b)", shader):
            said += " A minimum that starts at 0 stays 0."
        elif re.search(r"\)\.[gbyz]\b", shader):
            said += " The depth is a fetch's `.r`."
        raise Wrong("all_zeros", said)
    # Not a Mistake, because its last row and column fetch past the edge, which is undefined.
    shifted = smallest_of_four(case)[1::2, 1::2]
    if shifted.size > 100 and np.allclose(got[:-1, :-1], shifted, rtol=0, atol=1e-6):
        raise Wrong(
            "doubled_too_early",
            "Your blocks start at (2x + 1, 2y + 1). `gl_FragCoord.xy` is the centre of the pixel, "
            "so convert it to `ivec2` before you double it.",
        )
    return got


def explain_distances(case: Case, got: np.ndarray) -> Explanation:
    n, f, depth = case.near, case.far, stored_depth(case)
    said = f"Depth 0 gives {got[0, 0]:.4g} and must give {n:g}. "
    said += f"Depth 1 gives {got[-1, -1]:.4g} and must give {f:g}."
    if np.allclose(got / got[-1, -1], metres(case, (depth + 1) / 2) / f, 1e-3):
        return "depth_range", f"{said} A factor cannot repair this: `z` still runs from 0 to 1."
    z = (f + n - 2 * n * f / got.astype(float)) / (f - n)
    if (line := weights(z, [depth, np.ones_like(depth)], 1e-3)) is not None:
        said += f" It is as if `z` ran from {line[1]:g} to {line.sum():g}."
    return "wrong_range_of_z", f"{said} The formula needs `z` from -1 to 1."


def explain_object(case: Case, got: np.ndarray) -> Explanation:
    wanted, depth = packed_texels(case) % 256 == case.wanted, unpacked_depth(case)
    mine, others = got[wanted], got[~wanted]
    if others.size < 100:
        return None
    if (mine == 1).mean() > 0.9:
        advice = "The test of the stencil is wrong. The stencil is the lowest 8 bits."
        return "stencil_test", f"The wanted object's pixels got 1 instead of their depth. {advice}"
    if np.ptp(others) == 0 and others[0] != 1:
        return "wrong_background", f"The other objects' pixels are {others[0]:g}, and must be 1."
    if (others != 1).any():
        advice = "Compare all of the lowest 8 bits, and no others, with `wanted` for equality."
        return "stencil_test", f"Pixels of other objects got a depth too. {advice}"
    if np.allclose(mine, depth[wanted] - (depth[wanted] >= 0.5), atol=1e-5):
        return "signed_shift", "Depths from 0.5 up are negative. Keep the texel `unsigned`."
    ratio = np.median(mine / depth[wanted])
    if np.allclose(mine, ratio * depth[wanted], 1e-4):
        advice = "After a shift by 8 bits, 16777215 stands for 1."
        return "wrong_scale", f"The depths are {ratio:.6g} times the right ones. {advice}"
    return None


def explain_half_size(case: Case, got: np.ndarray) -> Explanation:
    depth, inner = full_size(case), got[1:-1, 1:-1]
    if inner.size < 1000:
        return None
    shares = {
        (dx, dy): np.isclose(
            inner, depth[2 + dy :: 2, 2 + dx :: 2][: len(inner), : inner.shape[1]], 0, 1e-6
        ).mean()
        for dy in range(-1, 3)
        for dx in range(-1, 3)
    }
    used = [offset for offset, share in shares.items() if share > 0.02]
    if sum(shares.values()) < 0.99:
        return None
    if used == [(0, 0), (1, 0), (0, 1), (1, 1)]:
        return (
            "not_smallest",
            "You read the right four texels, but do not always keep the smallest.",
        )
    return "wrong_texels", (
        f"Your values come from the texels at {', '.join(map(str, used))}, counted from (2x, 2y). "
        "The four are at (0, 0), (1, 0), (0, 1) and (1, 1)."
    )


EXERCISES = {
    "06.5": Definition(
        title="A formula from elsewhere",
        kernel="distances",
        cases=[
            Case(150, 101, near=0.5, far=30.0),
            Case(64, 48, near=2.0, far=9.0),
            Case(5, 3, near=0.25, far=4.0),
        ],
        run=run_distances,
        explain=explain_distances,
        expected=lambda case: metres(case, stored_depth(case)),
        tolerance=1e-3,  # This is 1 mm. The float32 error at the far plane is 0.2 mm.
        mistakes=[
            Mistake(
                "depth_range",
                "The formula is still given depth in 0..1, which is only half of the range "
                "that it expects. It gives `n` for `z = -1`.",
                lambda case: metres(case, (stored_depth(case) + 1) / 2),
            ),
            Mistake(
                "depth_taken_as_linear",
                "This runs evenly from near to far, but stored depth is linear in 1/distance.",
                lambda case: case.near + stored_depth(case) * (case.far - case.near),
            ),
            Mistake(
                "depth_reversed",
                "Near and far have changed places: stored depth 0 is the near plane.",
                lambda case: metres(case, 1 - stored_depth(case)),
            ),
        ],
        hints=[
            "Put `z = 1` into the formula, then `z = 0`. Which of them gives `n` or `f`?",
            "The formula gives `n` at `z = -1` and `f` at `z = 1`. What range does `depth` have?",
            "Convert 0..1 to -1..1 when you load `z`: multiply by 2, and subtract 1.",
        ],
    ),
    "06.4": Definition(
        title="One object's depth",
        kernel="object_depth",
        cases=[
            Case(150, 101, wanted=131),
            Case(50, 37, wanted=200),
            Case(64, 48, wanted=3),
            Case(1, 1, wanted=255),
        ],
        run=run_object_depth,
        explain=explain_object,
        expected=lambda case: of_object(case, unpacked_depth(case)),
        tolerance=1e-6,
        mistakes=[
            Mistake(
                "depth_in_low_bits",
                "You took the low 24 bits as depth. Depth is the high 24, above the stencil.",
                lambda case: of_object(case, packed_texels(case) % 2**24 / 0xFFFFFF),
            ),
            Mistake(
                "stencil_in_high_bits",
                "You took the top byte as the stencil. The stencil is the lowest byte.",
                lambda case: np.where(
                    packed_texels(case) >> 24 == case.wanted, unpacked_depth(case), 1
                ),
            ),
            Mistake(
                "integer_division",
                "The right pixels are chosen, but their depth is 0, as it is when one integer is "
                "divided by a larger one. Divide by a float.",
                lambda case: of_object(case, 0),
            ),
            Mistake("stencil_ignored", "This is the depth of every object.", unpacked_depth),
            Mistake(
                "background_unwritten",
                "The object is right, but the other pixels were never written. They need 1.",
                lambda case: of_object(case, unpacked_depth(case), np.nan),
            ),
        ],
        hints=[
            "Start with this thread's `x` and `y`, the guard, and the index `y * width + x`.",
            "`24_8` names the fields from the highest bits down: 24 of depth, then 8 of stencil.",
            "`texel & 0xFF` is the stencil. `texel >> 8` is an integer in which 16777215 means 1.",
        ],
    ),
    "06.3": Definition(
        title="Sixteen bits, unconverted",
        cases=[Case(151, 101), Case(64, 48), Case(5, 3), Case(1, 1)],
        run=run_depth16,
        on_device=True,
        expected=depth16,
        hints=[
            "This is route 3 with another pixel type. OpenGL calls `uint16` `GL_UNSIGNED_SHORT`.",
            "How many bytes is a row of 151 texels? Where does OpenGL start the next row?",
            "Call `GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 2)` before the download. Then register, "
            "map, copy, unmap and unregister.",
        ],
    ),
    "06.1": Definition(
        title="One more output",
        cases=[Case(150, 101, slope=0.2), Case(64, 48, slope=0.1), Case(5, 3, slope=0.15)],
        run=run_with_depth,
        expected=nearer_plane,
        tolerance=1e-4,
        mistakes=[
            Mistake(
                "depth_range",
                "This depth runs from -1 to 1. `gl_FragCoord.z` already runs from 0 to 1.",
                lambda case: 2 * nearer_plane(case) - 1,
            ),
            Mistake(
                "depth_range",
                "This depth runs from 0.5 to 1. `gl_FragCoord.z` already runs from 0 to 1.",
                lambda case: (nearer_plane(case) + 1) / 2,
            ),
            Mistake(
                "not_the_depth",
                "Every value is 1, so it is not the fragment's depth. That is `gl_FragCoord.z`.",
                lambda case: np.ones((case.height, case.width)),
            ),
        ],
        hints=[
            "Declare a third output, of type `float`. What is the texture's index in the list?",
            "The indices are 0, 1 and 2, so write `layout(location = 2) out float depth;`.",
            "Add `depth = gl_FragCoord.z;` to `main`.",
        ],
    ),
    "06.2": Definition(
        title="Depth at half the size",
        cases=[Case(151, 101), Case(64, 48), Case(5, 3), Case(1, 1)],
        run=run_half_size,
        explain=explain_half_size,
        expected=lambda case: blocks(case).min(axis=0),
        tolerance=1e-6,
        mistakes=[
            Mistake(
                "depth_not_read",
                "Every pixel is 1. Read the depth texture with `texelFetch`, and use its `.r`.",
                lambda case: np.ones((case.height, case.width)),
            ),
            Mistake(
                "farthest",
                "This is the farthest of the four. A nearer surface has a smaller depth.",
                lambda case: blocks(case).max(axis=0),
            ),
            Mistake(
                "averaged",
                "This is the average of the four, which can lie between two surfaces.",
                lambda case: blocks(case).mean(axis=0),
            ),
            Mistake(
                "one_texel",
                "This is only texel (2x, 2y). Fetch the other three too, and compare all four.",
                lambda case: blocks(case)[0],
            ),
            Mistake(
                "coordinates_not_doubled",
                "This is the lower left quarter of the depth. Pixel (x, y) starts at (2x, 2y).",
                lambda case: smallest_of_four(case)[: case.height, : case.width],
            ),
        ],
        hints=[
            "Start from the shader of route 2. Which texel is the lower left one of the four?",
            "That texel is `ivec2 corner = 2 * ivec2(gl_FragCoord.xy);`. Add `ivec2(1, 0)`, "
            "`ivec2(0, 1)` and `ivec2(1, 1)` to get the others.",
            "Read each with `texelFetch(depth, position, 0).r`. The nearest has the smallest "
            "depth, so use `min(min(a, b), min(c, d))`.",
        ],
    ),
}
