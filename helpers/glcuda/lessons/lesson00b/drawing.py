"""Draws an answer with OpenGL, draws the reference with NumPy, and compares the two."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.teach.diagnosis.patterns import CHANNELS
from glcuda.teach.exercises import Case, Explanation, Harness, Wrong, poison

PLACE = """#version 450 core
layout(location = 0) in vec3 position;
layout(location = 1) in vec3 paint;
out vec3 shade;
void main() { gl_Position = vec4(position, 1.0); shade = paint; }"""
SHADE = "#version 450 core\nin vec3 shade;\nout vec4 c;\nvoid main() { c = vec4(shade, 1.0); }"
WHITE = "#version 450 core\nout vec4 c;\nvoid main() { c = vec4(1.0); }"
HALVES = """#version 450 core
layout(binding = 0) uniform sampler2D units[4];
in vec2 uv;
out vec4 c;
void main() { c = mix(texture(units[0], uv), texture(units[3], uv), step(0.5, uv.x)); }"""
UNIFORM_TYPES = {1: ("float", "1fv"), 2: ("vec2", "2fv"), 16: ("mat4", "Matrix4fv")}  # by size
# At the cases' sizes, no pixel's centre is near an edge of a shape. Drivers may differ there.
TRIANGLE = np.array([(-0.8, -0.6), (0.8, -0.6), (-0.4, 0.6)])
SQUARE = np.array([(-1, -1), (1, -1), (1, 1), (-1, -1), (1, 1), (-1, 1)])


def pixel_centres(case: Case) -> np.ndarray:
    y, x = np.mgrid[: case.height, : case.width] + 0.5
    return np.stack([x / case.width, y / case.height], axis=-1) * 2 - 1


def rasterise(case: Case, corners: np.ndarray, colours: Any = 1) -> np.ndarray:
    """Draw triangles on black, each over those before it. A corner is (x, y), from -1 to 1."""
    image = np.zeros((case.height, case.width, 3))
    points = np.dstack([pixel_centres(case), np.ones(image.shape[:2])])
    shades = np.broadcast_to(colours, (len(corners), 3)).reshape(-1, 3, 3)
    for triangle, shade in zip(corners.reshape(-1, 3, 2), shades, strict=True):
        weights = points @ np.linalg.inv(np.c_[triangle, np.ones(3)])
        inside = (weights > -1e-9).all(axis=2)
        image[inside] = weights[inside] @ shade
    return np.rint(image * 255).astype(np.uint8)


def flat(case: Case, colour: tuple[int, ...] = (0, 0, 0)) -> np.ndarray:
    return np.full((case.height, case.width, len(colour)), colour, np.uint8)


def shaded(fragment: str, case: Case, harness: Harness) -> np.ndarray:
    teach.draw_fullscreen(fragment, teach.make_framebuffer(target := harness.blank_texture(case)))
    if ((pixels := harness.read(target)) == poison(1, "uint8")).all():
        raise Wrong("nothing_written", "The variable that is declared with `out` gets no value.")
    return pixels


def drawn(case: Case, vertices: int, count: int, program: int = 0, framebuffer: int = 0) -> Any:
    program, pixels = program or teach.make_program(PLACE, SHADE), flat(case, (0, 0, 0, 0))
    framebuffer = framebuffer or teach.make_framebuffer(teach.make_texture(pixels))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    GL.glBindVertexArray(vertices)
    GL.glViewport(0, 0, case.width, case.height)
    GL.glClear(GL.GL_DEPTH_BUFFER_BIT)
    GL.glUseProgram(program)
    GL.glDrawArrays(GL.GL_TRIANGLES, 0, count)
    GL.glReadPixels(0, 0, case.width, case.height, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
    return pixels[..., :3]


def in_white(vertex: str, case: Case, points: np.ndarray, **uniforms: Any) -> np.ndarray:
    program = teach.make_program(vertex, WHITE)
    for name, value in uniforms.items():
        kind, suffix = UNIFORM_TYPES[np.size(value)]
        setter = getattr(GL, f"glProgramUniform{suffix}")
        by_rows = [True] if kind == "mat4" else []
        try:
            setter(program, GL.glGetUniformLocation(program, name), 1, *by_rows, np.ravel(value))
        except GL.GLError:
            raise Wrong("uniform_type", f"The uniform `{name}` must be a `{kind}`.") from None
    vertices = teach.make_vertex_array(teach.make_buffer(points.astype("f4")), points.shape[1])
    pixels = drawn(case, vertices, len(points), program)
    unused = [f"`{name}`" for name in uniforms if GL.glGetUniformLocation(program, name) < 0]
    if unused and not pixels.any():
        found = f"Nothing was drawn, and `gl_Position` uses no uniform named {' or '.join(unused)}."
        raise Wrong("nothing_drawn", f"{found} The check sets only a `uniform` of that exact name.")
    return pixels


def wrong_colour(case: Case, got: np.ndarray, colour: tuple[int, ...]) -> Explanation:
    said = [
        f"{name.title()} is {mine / 255:.3g} (byte {mine}), and must be byte {needed}."
        for name, mine, needed in zip(CHANNELS, got[0, 0].tolist(), colour, strict=True)
        if abs(mine - needed) > 1
    ]
    advice = "The order is red, green, blue, alpha. Each runs from 0 to 1, and more counts as 1."
    return ("wrong_colour", " ".join([*said, advice])) if said else None


def misplaced(case: Case, got: np.ndarray, expected: Any, advice: str = "") -> Explanation:
    mine, needed = (pixel_centres(case)[image.any(axis=2)].T for image in (got, expected(case)))
    said = [
        f"The visible shape's {name} runs from {a.min():.1f} to {a.max():.1f}, and should run "
        f"from {b.min():.1f} to {b.max():.1f}."
        for name, a, b in zip("xy", mine, needed, strict=True)
        if a.size and max(abs(a.min() - b.min()), abs(a.max() - b.max())) > 0.06
    ]
    return ("misplaced", " ".join([*said, advice]).strip()) if said else None
