"""Add a depth buffer."""

from functools import partial
from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.gl.inspect import query
from glcuda.lessons.lesson00b.drawing import SQUARE, drawn, rasterise
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [Case(160, 80), Case(80, 40)]
hints = [
    "Three steps are missing: allocate the renderbuffer, attach it, and enable the test.",
    "Call `glRenderbufferStorage` and `glFramebufferRenderbuffer` as the lesson does. Then call "
    "`GL.glEnable(GL.GL_DEPTH_TEST)`.",
]
# The near red square comes first, and then the far blue one.
CORNERS, COLOURS = np.r_[SQUARE / 2 - 0.25, SQUARE / 2 + 0.25], np.eye(3)[[0] * 6 + [2] * 6]
expected = partial(rasterise, corners=CORNERS[::-1], colours=COLOURS[::-1])


def run(add_depth: Any, case: Case, harness: Harness) -> Any:
    framebuffer = teach.make_framebuffer(teach.make_texture((case.height, case.width)))
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, framebuffer)
    add_depth(case.width, case.height)
    slot = GL.glGetNamedFramebufferAttachmentParameteriv, framebuffer, GL.GL_DEPTH_ATTACHMENT
    if query(*slot, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_TYPE) != GL.GL_RENDERBUFFER:
        raise Wrong("not_attached", "The given framebuffer has no depth renderbuffer attached.")
    name = query(*slot, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME)
    ask = partial(query, GL.glGetNamedRenderbufferParameteriv, name)
    if (size := Case(ask(GL.GL_RENDERBUFFER_WIDTH), ask(GL.GL_RENDERBUFFER_HEIGHT))) != case:
        raise Wrong("depth_size", f"The renderbuffer is {size}. Allocate `width` × `height`.")
    if not ask(GL.GL_RENDERBUFFER_DEPTH_SIZE):
        raise Wrong("incomplete", "The format must hold depths, as `GL_DEPTH_COMPONENT24` does.")
    if not GL.glIsEnabled(GL.GL_DEPTH_TEST):
        raise Wrong("depth_test_off", "The buffer is attached, but the depth test is not enabled.")
    buffer = harness.gl_buffer(np.c_[CORNERS, [-0.5] * 6 + [0.5] * 6, COLOURS].astype("float32"))
    return drawn(case, teach.make_vertex_array(buffer, 3, 3), 12, framebuffer=framebuffer)
