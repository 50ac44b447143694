"""Lesson 11: three blocks on a floor, each with an id."""

from collections.abc import Sequence

import numpy as np
from OpenGL import GL

from glcuda.gl.names import Name, create
from glcuda.teach.objects import make_buffer, make_vertex_array
from glcuda.teach.programs import make_program
from glcuda.teach.scenes import Camera
from glcuda.teach.scenes.drawing import state_for_drawing

#: For each id: the lowest corner, the highest corner and the colour. The floor comes first.
BLOCKS = {
    10: ((-1.7, -0.1, -1.7), (1.7, 0.0, 1.7), (0.94, 0.91, 0.85)),
    20: ((-1.3, 0.0, 0.2), (-0.4, 0.9, 1.1), (0.90, 0.42, 0.35)),
    30: ((0.3, 0.0, 0.3), (1.3, 0.5, 1.2), (0.22, 0.60, 0.60)),
    40: ((-0.2, 0.0, -1.2), (0.5, 1.6, -0.5), (0.96, 0.72, 0.30)),
}
_VERTEX = """#version 450 core
layout(location = 0) uniform mat4 to_clip;
layout(location = 0) in vec3 position;
layout(location = 1) in vec4 paint_and_id;
flat out vec3 paint;
flat out int object;

void main() {
    paint = paint_and_id.rgb;
    object = int(paint_and_id.a);
    gl_Position = to_clip * vec4(position, 1);
}
"""
_TWO_TRIANGLES = (0, 0), (1, 0), (1, 1), (0, 0), (1, 1), (0, 1)
_BRIGHTNESS = (0.6, 0.75), (0.4, 1.0), (0.5, 0.85)  # of the two faces across each axis


def new_texture(target: int) -> Name:
    """Call glCreateTextures. The texture lives as long as the returned name is kept."""
    return create(GL.GL_TEXTURE, GL.glCreateTextures, target)


class Blocks:
    """The scene. Its fragment shader takes `flat in vec3 paint` and `flat in int object`."""

    def __init__(self, fragment: str) -> None:
        self._program = make_program(_VERTEX, fragment)
        rows = []
        for number, (low, high, colour) in BLOCKS.items():
            for axis, side in np.ndindex(3, 2):
                paint = np.multiply(colour, _BRIGHTNESS[axis][side])
                for corner in _TWO_TRIANGLES:
                    rows.append(
                        (*np.where(np.insert(corner, axis, side), high, low), *paint, number)
                    )
        self._count = len(rows)
        self._vertex_array = make_vertex_array(make_buffer(np.array(rows, np.float32)), 3, 4)

    def draw(self, framebuffer: int, width: int, height: int, camera: Camera) -> None:
        """Clear the colour, the integer ids in attachment 1 and the depth, and draw the blocks."""
        with state_for_drawing(framebuffer, width, height, self._vertex_array):
            GL.glClearBufferfv(GL.GL_COLOR, 0, np.array([0.1, 0.12, 0.2, 0], np.float32))
            GL.glClearBufferiv(GL.GL_COLOR, 1, np.zeros(4, np.int32))
            GL.glClearBufferfv(GL.GL_DEPTH, 0, np.ones(1, np.float32))
            GL.glEnable(GL.GL_DEPTH_TEST)
            GL.glDisable(GL.GL_CULL_FACE)
            GL.glUseProgram(self._program)
            GL.glUniformMatrix4fv(0, 1, True, camera.projection(width / height) @ camera.view())
            GL.glDrawArrays(GL.GL_TRIANGLES, 0, self._count)


def largest_gap(depths: np.ndarray, cameras: Sequence[Camera]) -> float:
    """Turn depths into points, and return the largest distance from one to the blocks, in metres.

    `depths` has the shape (cameras, height, width), top row first. The background is left out.
    """
    height, width = depths.shape[1:]
    y, x = np.indices((height, width)) + 0.5
    low, high, _ = np.array(list(BLOCKS.values())).swapaxes(0, 1)
    largest = 0.0
    for depth, camera in zip(depths, cameras, strict=True):
        clip = np.dstack([2 * x / width - 1, 1 - 2 * y / height, 2 * depth - 1, np.ones_like(x)])
        world = clip[depth < 1] @ np.linalg.inv(camera.projection(width / height) @ camera.view()).T
        points = (world[:, :3] / world[:, 3:])[:, np.newaxis]
        gaps = abs(np.maximum(low - points, points - high).max(axis=2))
        largest = max(largest, gaps.min(axis=1).max())
    return float(largest)
