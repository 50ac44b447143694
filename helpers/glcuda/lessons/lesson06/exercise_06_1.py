"""One more output."""

import ctypes

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.gl.inspect import query
from glcuda.teach.exercises import Case, Explanation, Harness, Wrong
from glcuda.teach.exercises.origins import weights

cases = [Case(150, 101, slope=0.2), Case(64, 48, slope=0.1), Case(5, 3, slope=0.15)]
tolerance = 1e-4
hints = [
    "Declare a third output, of type `float`. What is the texture's index in the list?",
    "The indices are 0, 1 and 2, so write `layout(location = 2) out float depth;`.",
    "Add `depth = gl_FragCoord.z;` to `main`.",
]
SLOPING_PLANE = """#version 450 core
layout(location = 0) uniform float slope;
out vec3 paint, facing;
void main() {
    vec2 at = 4.0 * vec2(gl_VertexID & 1, gl_VertexID >> 1) - 1.0;
    gl_Position = vec4(at, slope * at.x + 0.1 * at.y, 1.0);
    paint = vec3(0.9, 0.5, 0.2), facing = vec3(0.48, -0.6, 0.64);
}"""


def expected(case: Case) -> np.ndarray:
    y, x = np.mgrid[: case.height, : case.width] + 0.5
    return (1 + case.slope * (2 * x / case.width - 1) + 0.1 * (2 * y / case.height - 1)) / 2


def run(shader: str, case: Case, harness: Harness) -> np.ndarray:
    program = teach.make_program(SLOPING_PLANE, shader)
    # Ask the program, because a render target without an output gets undefined values.
    outputs, missing, found = (program, GL.GL_PROGRAM_OUTPUT), {0, 1, 2, 3}, np.zeros(2, "int32")
    asked = [GL.GL_LOCATION, GL.GL_ARRAY_SIZE]
    for index in range(query(GL.glGetProgramInterfaceiv, *outputs, GL.GL_ACTIVE_RESOURCES)):
        GL.glGetProgramResourceiv(*outputs, index, 2, asked, 2, ctypes.c_int(), found)
        missing -= set(range(found[0], found.sum()))
    if missing == {2}:
        advice = "A location is an index into `outputs`, not the number of an attachment."
        raise Wrong("attachment_as_location", f"Location 3 has no render target. {advice}")
    if missing - {3}:
        advice = "Each entry of `outputs` needs an `out` variable, which `main` gives a value."
        raise Wrong("output_missing", f"Nothing is written at location {min(missing)}. {advice}")
    targets = [harness.blank_texture(case, "float32", channels) for channels in (4, 4, 1)]
    GL.glProgramUniform1f(program, 0, case.slope)
    teach.draw_fullscreen(program, teach.make_framebuffer(*targets))
    for index, right in enumerate([(0.9, 0.5, 0.2, 1), (0.48, -0.6, 0.64, 0)]):
        if not np.allclose(harness.read(targets[index]), right, atol=1e-3):
            raise Wrong("output_changed", f"Location {index} must keep the starter's value.")
    return harness.read(targets[2])[..., 0]


def explain(case: Case, got: np.ndarray) -> Explanation:
    if (line := weights(got, [expected(case), np.ones_like(got)])) is None:
        return None
    if line[0] == 0:
        return "not_the_depth", f"Every value is {line[1]:g}. The depth is `gl_FragCoord.z`."
    advice = "`gl_FragCoord.z` already runs from 0 to 1."
    return "depth_range", f"Your depth runs from {line[1]:g} to {line.sum():g}. {advice}"
