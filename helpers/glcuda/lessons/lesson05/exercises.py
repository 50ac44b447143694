"""Exercises on textures that hold several images: levels, layers and faces."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import check, teach
from glcuda.gl.inspect import query
from glcuda.gl.state import tight_host_pixels
from glcuda.seam import cudart
from glcuda.teach.exercises import Case, Definition, Explanation, Harness, Mistake, Wrong
from glcuda.teach.exercises.origins import weights

ARRAY = GL.GL_TEXTURE_2D_ARRAY
COPY_PICTURE = """
#version 450 core
layout(binding = 0) uniform sampler2D picture;
out vec4 colour;
void main() { colour = texelFetch(picture, ivec2(gl_FragCoord.xy), 0); }
"""


def stack(case: Case, layers: int, dtype: str) -> np.ndarray:
    return np.stack([case.image(dtype, seed=layer) for layer in range(layers)])


def level_pixels(case: Case) -> np.ndarray:
    return stack(Case(case.width >> case.level, case.height >> case.level), case.layers, "uint8")


def run_layers_at(function: Any, case: Case, harness: Harness) -> Any:
    pixels = level_pixels(case)
    layers, height, width = pixels.shape[:3]
    size = width, height, layers
    box = 0, 0, 0, *size
    texture = teach.make_texture((case.layers, case.height, case.width, 4), target=ARRAY, levels=3)
    with tight_host_pixels():
        GL.glTextureSubImage3D(texture, case.level, *box, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, pixels)
    harness.objects.callback(GL.glDeleteTextures, [texture])
    resource = harness.register(texture, ARRAY)
    check(cudart.cudaGraphicsMapResources(1, resource, 0))
    try:
        array = function(resource, case.level)
        _require_layers(array, size, case.level)
        out = harness.output(pixels.shape, "uint8")
        copy = cudart.cudaMemcpy3DParms()
        copy.srcArray, copy.extent = array, cudart.make_cudaExtent(*size)
        copy.dstPtr = cudart.make_cudaPitchedPtr(out.data.ptr, 4 * size[0], *size[:2])
        copy.kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
        check(cudart.cudaMemcpy3D(copy))
        return out
    finally:
        cudart.cudaGraphicsUnmapResources(1, resource, 0)


def _require_layers(array: Any, size: tuple[int, ...], level: int) -> None:
    if isinstance(array, cudart.cudaMipmappedArray_t):
        raise Wrong("all_levels", "This is the mipmapped array. Ask it for one of its levels.")
    if not isinstance(array, cudart.cudaArray_t):
        said = f"You returned a `{type(array).__name__}`, not a `cudaArray_t`."
        if isinstance(array, tuple):
            said += " A `cudart` call gives its status first, and `check` removes it."
        raise Wrong("no_result", said)
    _, extent, _ = check(cudart.cudaArrayGetInfo(array))
    if not extent.depth:
        raise Wrong(
            "only_one_layer",
            "This is a plain 2D array. A sub-resource is one layer, whatever its two indices are.",
        )
    if (extent.width, extent.height) != size[:2]:
        raise Wrong(
            "wrong_level",
            f"All the layers are there, but they are {extent.width}×{extent.height}. "
            f"Level {level} is {size[0]}×{size[1]}.",
        )


def film_at(case: Case, time: float) -> np.ndarray:
    shares = np.maximum(1 - abs(np.arange(case.layers) - time), 0)
    return np.tensordot(shares, stack(case, case.layers, "float32"), 1)


def run_crossfade(kernel: Any, case: Case, harness: Harness) -> Any:
    tex = harness.texture(stack(case, case.layers, "float32"), ARRAY)
    out = harness.output((case.height, case.width, 4), "float32")
    size = case.width, case.height
    harness.launch(kernel, size, tex, out, *size, case.layers, case.time)
    return out


def run_read_face(function: Any, case: Case, harness: Harness) -> Any:
    cube = harness.gl_texture(stack(case, 6, "float16"), target=GL.GL_TEXTURE_CUBE_MAP)
    result = function(cube, case.face, case.width)
    return harness.returned(result, (case.height, case.width, 4), "float16")


def run_draw_layers(function: Any, case: Case, harness: Harness) -> Any:
    texture = teach.make_texture((case.layers, case.height, case.width, 4), target=ARRAY, levels=3)
    pictures = [harness.gl_texture(pixels) for pixels in level_pixels(case)]
    program, drawn = teach.fullscreen_program(COPY_PICTURE), set()

    def draw(framebuffer: int, layer: int) -> None:
        _require_attached(framebuffer, case.level, layer)
        GL.glBindTextureUnit(0, pictures[layer])
        teach.draw_fullscreen(program, framebuffer)
        drawn.add(layer)

    function(texture, case.level, case.layers, draw)
    if missing := sorted(set(range(case.layers)) - drawn):
        raise Wrong("layers_not_drawn", f"`draw` was never called for these layers: {missing}.")
    return teach.read_texture(texture, case.level)


def _require_attached(framebuffer: int, level: int, layer: int) -> None:
    ask = GL.glGetNamedFramebufferAttachmentParameteriv, framebuffer, GL.GL_COLOR_ATTACHMENT0
    got_level = query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LEVEL)
    got_layer = query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_TEXTURE_LAYER)
    if (got_level, got_layer) == (level, layer):
        return
    found = (
        f"The picture for layer {layer} of level {level} would go to layer {got_layer} of level "
        f"{got_level}."
    )
    if query(*ask, GL.GL_FRAMEBUFFER_ATTACHMENT_LAYERED):
        advice = "The whole texture is attached. Attach one layer before each call of `draw`."
        raise Wrong("whole_texture_attached", f"{found} {advice}")
    if (got_layer, got_level) == (level, layer):
        raise Wrong("level_and_layer_swapped", f"{found} OpenGL takes the level, then the layer.")
    raise Wrong("wrong_image_attached", f"{found} Check the level and the layer that you attach.")


def explain_crossfade(case: Case, got: np.ndarray) -> Explanation:
    wrong = (abs(got - film_at(case, case.time)) > 1e-5).any(axis=(0, 1))
    layers = list(stack(case, case.layers, "float32")[..., wrong])
    found, right = (weights(image[..., wrong], layers) for image in (got, film_at(case, case.time)))
    what = (
        "result" if wrong.all() else " and ".join(f"`.{'xyzw'[c]}`" for c in np.flatnonzero(wrong))
    )
    if found is None or right is None or not found.any():
        return None
    mine, needed = (
        " + ".join(f"{share:g} × layer {layer}" for layer, share in enumerate(shares) if share)
        for shares in (found, right)
    )
    return (
        "wrong_weights",
        f"At time {case.time}, your {what} is {mine.replace('+ -', '- ')}. It must be {needed}.",
    )


EXERCISES = {
    "05.2": Definition(
        title="Every layer of a level",
        cases=[
            Case(150, 101, layers=3, level=1),
            Case(64, 48, layers=8, level=0),
            Case(21, 13, layers=5, level=2),
        ],
        run=run_layers_at,
        expected=level_pixels,
        hints=[
            "The two numbers in the sub-resource call are the layer and then the level. Would "
            "putting them in the right order be enough?",
            "No sub-resource holds more than one layer. Which call gives the whole texture?",
            "Pass the result of `cudaGraphicsResourceGetMappedMipmappedArray`, with the level, to "
            "`cudaGetMipmappedArrayLevel`.",
        ],
    ),
    "05.1": Definition(
        title="Between two layers",
        kernel="crossfade",
        cases=[
            Case(150, 101, layers=5, time=2.25),
            Case(50, 37, layers=8, time=5.625),
            Case(64, 48, layers=3, time=2.0),
            Case(1, 1, layers=1, time=0.0),
        ],
        run=run_crossfade,
        explain=explain_crossfade,
        expected=lambda case: film_at(case, case.time),
        tolerance=1e-5,
        mistakes=[
            Mistake(
                "layers_not_blended",
                "This is one layer alone. The layer argument is an `int`, and filtering never "
                "mixes layers: fetch two, and mix them yourself.",
                lambda case: film_at(case, int(case.time)),
            ),
            Mistake(
                "weights_swapped",
                "The two layers are right, but their weights are swapped. At time 2.1, layer 2 "
                "needs the weight 0.9.",
                lambda case: film_at(case, int(case.time) + 1 - case.time % 1),
            ),
            Mistake(
                "half_layer_shift",
                "The time is too large by 0.5. Only x and y have their centres at +0.5.",
                lambda case: film_at(case, case.time + 0.5),
            ),
        ],
        hints=[
            "`tex2DLayered` takes a whole layer number. Which two layers does time 2.25 need?",
            "`(int)time` is the earlier layer. `t = time - (int)time` is the later one's weight.",
            "After the guard, fetch `a` and `b` from the two layers with `tex2DLayered<float4>`, "
            "at `x + 0.5f, y + 0.5f`. `float4` has no arithmetic, so compute "
            "`a.x + t * (b.x - a.x)`, and the same for `y`, `z` and `w`.",
        ],
    ),
    "05.3": Definition(
        title="One face of a cube",
        cases=[Case(101, 101, face=3), Case(64, 64, face=0), Case(5, 5, face=5)],
        run=run_read_face,
        on_device=True,
        expected=lambda case: case.image("float16", seed=case.face),
        mistakes=[
            Mistake(
                "only_face_0",
                "This is face 0. The face goes in the sub-resource call, as its array index.",
                lambda case: case.image("float16", seed=0),
            ),
            Mistake(
                "wrong_face",
                "This is the face before the right one. `face` already counts from 0.",
                lambda case: case.image("float16", seed=(case.face - 1) % 6),
            ),
        ],
        hints=[
            "Register, map, get an array, copy, unmap, unregister. Which call chooses the face?",
            "Register with `GL.GL_TEXTURE_CUBE_MAP`, and pass the face as the `arrayIndex`.",
            "`cudaMemcpy2DFromArray` converts nothing and counts its width in bytes: the result "
            "is `float16`, and a row is `size * 8` bytes.",
        ],
    ),
    "05.4": Definition(
        title="Draw into every layer",
        cases=[
            Case(150, 101, layers=3, level=1),
            Case(64, 48, layers=8, level=0),
            Case(21, 13, layers=1, level=2),
        ],
        run=run_draw_layers,
        expected=level_pixels,
        hints=[
            "A draw call fills one layer. Which one is it while the whole texture is attached?",
            "Loop over `range(layers)`. Attach the layer, and then call `draw` for it.",
            "Attach it with `GL.glNamedFramebufferTextureLayer(framebuffer, "
            "GL.GL_COLOR_ATTACHMENT0, texture, level, layer)`.",
        ],
    ),
}
