"""Describe an attribute."""

from functools import partial
from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.gl.inspect import query
from glcuda.lessons.lesson00b.drawing import TRIANGLE, drawn, rasterise
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(160, 80), Case(80, 40)]
tolerance = 1
hints = [
    "You need `GL.glVertexAttribPointer` and `GL.glEnableVertexAttribArray`.",
    "A float has 4 bytes. How many bytes are in a vertex? How many come before red?",
    "The arguments are `1, 3, GL.GL_FLOAT, False, 24, ctypes.c_void_p(12)`. Then enable it.",
]
expected = partial(rasterise, corners=TRIANGLE, colours=np.eye(3))


def run(describe_colour: Any, case: Case, harness: Harness) -> Any:
    buffer = harness.gl_buffer(np.c_[TRIANGLE, np.zeros(3), np.eye(3)].astype("float32"))
    GL.glBindVertexArray(vertices := teach.make_vertex_array(buffer, 3))
    GL.glBindBuffer(GL.GL_ARRAY_BUFFER, buffer)
    GL.glVertexAttribPointer(0, 3, GL.GL_FLOAT, False, 24, None)
    describe_colour()
    # Look before drawing, because a wrong description can make the GPU read outside the buffer.
    GL.glBindVertexArray(vertices)
    ask, ask_slot = partial(query, GL.glGetVertexAttribiv, 1), partial(query, GL.glGetIntegeri_v)
    slot = ask(GL.GL_VERTEX_ATTRIB_BINDING)
    offset = ask_slot(GL.GL_VERTEX_BINDING_OFFSET, slot) + ask(GL.GL_VERTEX_ATTRIB_RELATIVE_OFFSET)
    size, kind = ask(GL.GL_VERTEX_ATTRIB_ARRAY_SIZE), ask(GL.GL_VERTEX_ATTRIB_ARRAY_TYPE)
    if size != 3 and harness.record.of_answer("glGenVertexArrays", "glCreateVertexArrays"):
        raise Wrong("other_array", "You made a new vertex array. Use the one that is bound.")
    if (size, kind) != (3, GL.GL_FLOAT):
        raise Wrong("not_described", "Describe attribute 1 as 3 values of type `GL_FLOAT`.")
    if (stride := ask_slot(GL.GL_VERTEX_BINDING_STRIDE, slot)) != 24:
        raise Wrong("vertex_stride", f"The stride is {stride} bytes, but a vertex has 6 × 4.")
    if offset != 12:
        raise Wrong("vertex_offset", f"The offset is {offset} bytes, but red comes after 3 × 4.")
    if not ask(GL.GL_VERTEX_ATTRIB_ARRAY_ENABLED):
        raise Wrong("not_enabled", "Attribute 1 is described, but it is not enabled.")
    return drawn(case, vertices, 3)
