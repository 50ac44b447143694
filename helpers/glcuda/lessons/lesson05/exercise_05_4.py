"""Draw into every layer."""

from typing import Any

from OpenGL import GL

from glcuda import teach
from glcuda.gl.inspect import query
from glcuda.lessons.lesson05.stacks import ARRAY, LEVEL_CASES, stack
from glcuda.teach.exercises import Case, Harness, Wrong

cases = LEVEL_CASES
hints = [
    "A draw call fills one layer. Which one is it while the whole texture is attached?",
    "Loop over `range(layers)`. Attach the layer, and then call `draw` for it.",
    "Attach it with `GL.glNamedFramebufferTextureLayer`, which ends with `texture, level, layer`.",
]
expected = stack
COPY = """#version 450 core
layout(binding = 0) uniform sampler2D picture;
out vec4 colour;
void main() { colour = texelFetch(picture, ivec2(gl_FragCoord.xy), 0); }"""


def run(draw_layers: Any, case: Case, harness: Harness) -> Any:
    texture = teach.make_texture((case.layers, case.height, case.width), target=ARRAY, levels=3)
    pictures, drawn = [harness.gl_texture(pixels) for pixels in stack(case)], set()

    def draw(framebuffer: int, layer: int) -> None:
        ask = GL.glGetNamedFramebufferAttachmentParameteriv, framebuffer, GL.GL_COLOR_ATTACHMENT0
        if query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_OBJECT_NAME) == texture:
            level = query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL)
            at = query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER)
            if (level, at) != (case.level, layer):
                found = f"For layer {layer}, attachment 0 holds layer {at} of level {level}."
                advice = f"Before each `draw`, attach that layer of level {case.level} there."
                if (at, level) == (case.level, layer):
                    advice = "OpenGL takes the level first, and then the layer."
                raise Wrong("wrong_image_attached", f"{found} {advice}")
        GL.glBindTextureUnit(0, pictures[layer])
        teach.draw_fullscreen(COPY, framebuffer)
        drawn.add(layer)

    draw_layers(texture, case.level, case.layers, draw)
    if missing := sorted(set(range(case.layers)) - drawn):
        raise Wrong("layers_not_drawn", f"`draw` was never called for these layers: {missing}.")
    return teach.read_texture(texture, case.level)
