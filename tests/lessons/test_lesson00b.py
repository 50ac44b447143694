import itertools

import numpy as np
import pytest

from glcuda.lessons.lesson00b import drawing
from lessons.kit import Answers, definition, edit, lesson_test, load, verdict_for

LESSON_SIZE = edit(
    "def ", "WIDTH, HEIGHT = 192, 128\ndef ", "24, width, height", "24, WIDTH, HEIGHT"
)
DEPTH_TEXTURE = """
def add_depth(width, height):
    GL.glBindTexture(GL.GL_TEXTURE_2D, name := GL.glGenTextures(1))
    GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_DEPTH_COMPONENT24, width, height)
    GL.glFramebufferTexture(GL.GL_FRAMEBUFFER, GL.GL_DEPTH_ATTACHMENT, name, 0)
    GL.glEnable(GL.GL_DEPTH_TEST)
"""
OTHER_STYLES = {
    "00b.4": """
def direct():
    vertices = GL.glGetIntegerv(GL.GL_VERTEX_ARRAY_BINDING)
    GL.glVertexArrayAttribFormat(vertices, 1, 3, GL.GL_FLOAT, False, 12)
    GL.glVertexArrayAttribBinding(vertices, 1, 0)
    GL.glEnableVertexArrayAttrib(vertices, 1)
    GL.glBindVertexArray(0)
""",
    "00b.6": edit(
        "texture(picture, vec2(uv.x, 1.0 - uv.y))",
        "texelFetch(picture, ivec2(vec2(uv.x, 1 - uv.y) * textureSize(picture, 0)), 0)",
    ),
    "00b.7": """
def with_levels():
    GL.glGenerateMipmap(GL.GL_TEXTURE_2D)
    texture = GL.glGetIntegerv(GL.GL_TEXTURE_BINDING_2D)
    GL.glTextureParameteri(texture, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST)
    GL.glBindTexture(GL.GL_TEXTURE_2D, 0)
""",
    "00b.9": """
def direct(width, height):
    framebuffer, names = GL.glGetIntegerv(GL.GL_FRAMEBUFFER_BINDING), np.zeros(1, np.uint32)
    GL.glCreateRenderbuffers(1, names)
    GL.glNamedRenderbufferStorage(names[0], GL.GL_DEPTH24_STENCIL8, width, height)
    slot = GL.GL_DEPTH_STENCIL_ATTACHMENT
    GL.glNamedFramebufferRenderbuffer(framebuffer, slot, GL.GL_RENDERBUFFER, names[0])
    GL.glEnable(GL.GL_DEPTH_TEST)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, 0)
""",
}

ANSWERS = {
    "00b.1": Answers(
        starter="wrong_colour",
        alternative=edit("vec4(1.0, 0.6, 0.2, 1.0)", "vec4(255, 153, 51, 255) / 255.0"),
        wrong=[
            (("wrong_colour", "from 0 to 1"), edit("1.0, 0.6, 0.2, 1.0", "255, 153, 51, 255")),
            ("integer_division", edit("0.6, 0.2", "153 / 255, 51 / 255")),
            (("wrong_colour", "Alpha is 0"), edit("0.2, 1.0", "0.2, 0.0")),
            (("wrong_colour", "Red is 0"), edit("1.0, 0.6, 0.2", "0.0, 0.0, 0.0")),
        ],
    ),
    "00b.2": Answers(
        starter=("compile_error", "does not compile"),
        alternative=edit("colour", "color"),
        wrong=[
            (("compile_error", "color"), edit("colour = ", "color = ")),
            (("compile_error", "needs four values in all"), edit("blue, 1.0", "blue")),
            ("not_swizzled", edit(".bgr", "")),
            (("nothing_written", "`out`"), edit("colour = ", "vec4 color = ")),
            (("wrong_colour", "Alpha is 0"), edit("blue, 1.0", "blue, 0.0")),
        ],
    ),
    "00b.3": Answers(
        starter=("misplaced", "0.1 to 0.9"),
        alternative=edit("2.0 * corner - 1.0, 0.0, 1.0", "corner - 0.5, 0.0, 0.5"),
        wrong=[
            ("not_doubled", edit("2.0 * corner - 1.0", "corner - 0.5")),
            ("flipped_rows", edit("2.0 * corner - 1.0", "(2.0 * corner - 1.0) * vec2(1, -1)")),
            (("flipped_rows", "mirrored"), edit("2.0 * corner - 1.0", "1.0 - 2.0 * corner")),
            ("nothing_drawn", edit("2.0 * corner - 1.0", "corner * 100.0")),
            (("misplaced", "-0.9 to -0.1"), edit("2.0 * corner - 1.0", "corner - 1.0")),
            ("misplaced", edit("2.0 * corner - 1.0", "2.0 * corner")),
            (("misplaced", "must stay 1"), edit("2.0 * corner - 1.0", "2.0 * (corner - 1.0)")),
        ],
    ),
    "00b.4": Answers(
        starter="not_described",
        alternative=edit("ctypes.c_void_p(12)", "12"),
        wrong=[
            ("vertex_stride", edit("24", "6")),
            ("vertex_stride", edit("24", "12")),
            ("vertex_offset", edit("(12)", "(3)")),
            ("vertex_stride", edit("24", "0")),
            ("not_described", edit("Pointer(1, 3", "Pointer(1, 4")),
            (
                "other_array",
                edit(
                    "GL.glVertexAttribPointer",
                    "GL.glBindVertexArray(GL.glGenVertexArrays(1)); GL.glVertexAttribPointer",
                ),
            ),
            ("not_enabled", edit("GL.glEnableVertexAttribArray(1)", "")),
        ],
    ),
    "00b.5": Answers(
        starter="not_scaled",
        alternative=edit("position * scale + shift", "fma(position, vec2(scale), shift)"),
        wrong=[
            ("shift_scaled", edit("position * scale + shift", "(position + shift) * scale")),
            ("not_scaled", edit("vec4(position * scale", "scale * vec4(position")),
            ("uniform_type", edit("float scale", "int scale")),
            ("uniform_type", edit("vec2 shift", "float shift")),
            ("not_scaled", edit("* scale", "* 1.0")),
            ("misplaced", edit("* scale", "* 0.5")),
            ("not_shifted", edit(" + shift", "")),
            ("nothing_drawn", edit("scale", "size")),
            (("nothing_drawn", "no uniform named `scale`"), edit("uniform float", "in float")),
        ],
    ),
    "00b.6": Answers(
        starter=("flipped_rows", "BGRA"),
        alternative=edit("1.0 - uv.y)).bgra", "-uv.y)).zyxw"),
        wrong=[
            ("flipped_rows", edit("1.0 - uv.y", "uv.y")),
            (("swapped_channels", "BGRA"), edit(".bgra", "")),
            (("swapped_channels", "ARGB"), edit(".bgra", ".abgr")),
            (("mirrored_columns", "only y"), edit("vec2(uv.x, 1.0 - uv.y)", "1.0 - uv")),
        ],
    ),
    "00b.7": Answers(
        starter="incomplete_texture",
        alternative=edit("MIN_FILTER, GL.GL_NEAREST", "MAX_LEVEL, 0"),
        wrong=[
            ("incomplete_texture", edit("MIN_FILTER", "MAG_FILTER")),
            ("blurred", edit("MAG_FILTER", "MIN_FILTER")),
        ],
    ),
    "00b.8": Answers(
        starter=("wrong_unit", "Unit 0 holds `right`, and unit 3 holds nothing"),
        alternative="""
def direct(left, right):
    GL.glBindTextureUnit(0, left)
    GL.glBindTextureUnit(3, right)
""",
        wrong=[
            (("exception", "takes a constant"), edit("GL.GL_TEXTURE3", "3")),
            (("wrong_unit", "3 holds nothing"), edit("GL_TEXTURE3", "GL_TEXTURE1")),
            (("wrong_unit", "3 holds `left`"), edit("(left, right)", "(right, left)")),
            (
                ("wrong_unit", "0 holds nothing"),
                edit("TEXTURE0", "TEXTURE1", "TEXTURE3", "TEXTURE2"),
            ),
            (("exception", "GLError"), edit("GL.GL_TEXTURE3", "3")),
        ],
    ),
    "00b.9": Answers(
        starter="not_attached",
        alternative=edit("GL_DEPTH_COMPONENT24", "GL_DEPTH_COMPONENT32F"),
        wrong=[
            ("depth_test_off", edit("glEnable", "glDisable")),
            ("depth_size", edit("24, width, height", "24, height, width")),
            ("depth_size", edit("GL.glRenderbufferStorage", "")),
            (("depth_size", "192×128"), LESSON_SIZE),
            ("depth_size", edit("24, width, height", "24, width, width")),
            ("not_attached", DEPTH_TEXTURE),
            ("incomplete", edit("GL_DEPTH_COMPONENT24", "GL_RGBA8")),
        ],
    ),
    "00b.10": Answers(
        starter="nothing_drawn",
        alternative=edit("view * vec4(position, 1.0)", "(view * vec4(position, 1.0))"),
        wrong=[
            ("matrix_order", edit("projection * view", "view * projection")),
            ("misplaced", edit("projection * view", "projection * inverse(view)")),
            ("no_view", edit("projection * view", "projection")),
            ("nothing_drawn", edit("projection * view", "view")),
            ("nothing_drawn", edit("position, 1.0", "position, 0.0")),
        ],
    ),
    "00b.11": Answers(
        starter="binding_changed",
        alternative="""
def restore(texture, pixels):
    before = GL.glGetIntegerv(GL.GL_TEXTURE_BINDING_2D)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture)
    size = pixels.shape[1::-1]
    GL.glTexSubImage2D(GL.GL_TEXTURE_2D, 0, 0, 0, *size, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
    GL.glBindTexture(GL.GL_TEXTURE_2D, before)
""",
        wrong=[
            (("exception", "does not fit"), edit("width, height, GL", "height, width, GL")),
            ("wrong_texture", edit("TextureSubImage2D(texture", "TexSubImage2D(GL.GL_TEXTURE_2D")),
            (("exception", "does not fit"), edit("width, height, GL", "144, 96, GL")),
            ("binding_changed", edit("    height,", "    GL.glBindTextureUnit(1, 0)\n    height,")),
            ("not_replaced", edit("GL.glTextureSubImage2D", "")),
        ],
    ),
}
test_answer = lesson_test(ANSWERS)


@pytest.mark.parametrize("number", OTHER_STYLES)
def test_another_style_passes(ctx, number):
    verdict = verdict_for(number, load(number, OTHER_STYLES[number]))
    assert verdict.passed, str(verdict)


@pytest.mark.parametrize("number", ANSWERS)
def test_no_pixel_centre_is_near_an_edge(number, monkeypatch):
    """Drivers round a vertex to 1/256 of a pixel, so a far larger move must change no picture."""
    exercise, centres = definition(number), drawing.pixel_centres

    def pictures(move):
        monkeypatch.setattr(
            drawing, "pixel_centres", lambda case: centres(case) + np.divide(move, case.height)
        )
        mistakes = [mistake.result(exercise.cases[0]) for mistake in exercise.mistakes]
        return [*map(exercise.expected, exercise.cases), *mistakes]

    for move in itertools.product((-1 / 32, 1 / 32), repeat=2):
        for index, (still, moved) in enumerate(zip(pictures((0, 0)), pictures(move), strict=True)):
            assert np.abs(still.astype(int) - moved).max() <= 1, f"picture {index}"
