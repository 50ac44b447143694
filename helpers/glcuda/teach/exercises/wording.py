"""Plain words for those errors whose own message does not lead a learner to the cause."""

import re

#: The advice applies if a message contains every part of its key, between the `|` marks.
COMPILER = {
    "no operator|matches these operands": "CUDA's vectors have no arithmetic, and do not turn into "
    "single numbers. Use `.x`, `.y`, `.z` and `.w` one by one, and `make_float4` or the like.",
    "overloaded function|atomic": "An atomic function takes the counter's address first, as in "
    "`&counts[i]`, and then a value of the counter's type.",
    "no instance|tex": "A fetch needs the texel's type, as in `tex2D<float4>(...)`, and then the "
    "object and each coordinate.",
    "expected a": "Look in the line before it too. In C, `//` starts a comment.",
    "syntax error": "Look for a missing `;` or bracket, here and in the line before.",
    "texelFetch": "`texelFetch` takes the sampler, a position of integers (`ivec2`, or `int` for a "
    "buffer) and, except for a buffer, a level or a sample.",
    **dict.fromkeys(
        ("too few components", "too little data", "not enough data", "cast not allowed"),
        "A `vec4` needs four values in all, so add one to a `vec3`, and two to a `vec2`.",
    ),
}
_STATUS = (
    "A `cudart` call returns its status first, and `check` removes it. `...GetMappedPointer` then "
    "still gives two values: the pointer and the size."
)
PYTHON = {
    "NameError: name 'gl": "OpenGL's names need `GL.` before them.",
    "NameError: name 'GL_": "OpenGL's names need `GL.` before them.",
    "NameError: name 'cuda": "CUDA's names need `cudart.` before them.",
    "No array-type handler|ndarray": "OpenGL cannot read a CuPy array.",
    "No array-type handler": "Give an offset into a buffer as `ctypes.c_void_p(offset)`.",
    "Argument 'resources'": "CUDA takes one resource, or `ctypes.addressof` a C array of handles. "
    "It takes no list, no tuple from `cudart`, and no C array itself.",
    "an integer is required": f"A call got a tuple or another object for a number. {_STATUS}",
    "TypeError|'tuple'": f"A tuple stands where one value is needed. {_STATUS}",
    "'float' object cannot be interpreted": "`/` always gives a float, and `//` an integer.",
    "step must be greater than zero": "A tensor cannot be reversed with `[::-1]`. Use `.flip`.",
}
AFTER_CUDA = {"values to unpack": _STATUS, "cannot unpack": _STATUS}
_ERROR_LINE = re.compile(r"(?:\.cu\(|\b0[:(])(\d+)\)?[^\n]*?error[^:\n]*: *(.*(?:\n +operand.*)?)")


def advice(table: dict[str, str], message: str) -> str:
    return next(
        (text for key, text in table.items() if all(map(message.count, key.split("|")))), ""
    )


def compile_error(source: str, log: str) -> str:
    """The log's first error, with the line that it is about."""
    lines, first = source.splitlines(), _ERROR_LINE.search(log)
    if not (first and 0 < int(first[1]) <= len(lines)):
        return advice(COMPILER, log)
    where = f"line {first[1]}, `{lines[int(first[1]) - 1].strip()}`"
    said = " ".join(first[2].replace("`", "'").split()).rstrip(".")
    return f"The first error is in {where}: {said}. {advice(COMPILER, first[2])}".strip()
