"""Sample a height map in a buffer."""

from typing import Any

import numpy as np

from glcuda import cp, cudart
from glcuda.teach.exercises import Case, Harness, Wrong, poison
from glcuda.teach.exercises.filtering import FILTER_ERROR, blend

cases = [Case(45, 31, pitch=256), Case(64, 48, pitch=256), Case(5, 3, pitch=512)]
tolerance = FILTER_ERROR
hints = [
    "The steps are those of `mapped_buffer` and `texture_object`. The channel description, the "
    "read mode, the address mode and the unit of coordinates all differ.",
    "One float channel is `check(cudart.cudaCreateChannelDesc(32, 0, 0, 0, kind))`, where `kind` "
    "is `cudart.cudaChannelFormatKind.cudaChannelFormatKindFloat`. Floats need the read mode "
    "`cudaReadModeElementType`.",
    "Set `addressMode` to `[cudart.cudaTextureAddressMode.cudaAddressModeWrap] * 3`, and "
    "`normalizedCoords` to 1. After `draw`, synchronise, destroy the texture object, unmap and "
    "unregister.",
]
COLUMNS, ROWS = 120, 90  # of what `draw` samples
DRAW = r"""
extern "C" __global__ void draw(cudaTextureObject_t tex, float* out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float u = (x + 0.37f) / width, v = (y + 0.37f) / height;
    out[y * width + x] = tex2D<float>(tex, 2 * u - 0.5f, 2 * v - 0.5f);
}
"""


def expected(case: Case) -> np.ndarray:
    u, v = (2 * (np.arange(count) + 0.37) / count - 0.5 for count in (COLUMNS, ROWS))
    return blend(case.image("float32", channels=1), u, v, "wrap")


def run(sample_heights: Any, case: Case, harness: Harness) -> Any:
    rows = poison((case.height, case.pitch // 4, 1), "float32")
    rows[:, : case.width] = case.image("float32", channels=1)
    out, record, drawn = harness.output((ROWS, COLUMNS, 1), "float32"), harness.record, []

    def draw(tex: Any) -> None:
        drawn.append(handle := np.uint64(int(getattr(tex, "ptr", tex))))
        is_recorded = record.of_answer("cudaCreateTextureObject")  # CuPy's own objects are not.
        if is_recorded and ("TextureObject", int(handle)) not in record.objects:
            advice = "Give it the result of `cudaCreateTextureObject`, before you destroy that."
            raise Wrong("not_a_texture", f"`draw` got no existing texture object. {advice}")
        if not record.mapped:
            raise Wrong("released_early", "You unmapped `buffer` before `draw`, which reads it.")
        harness.launch(cp.RawKernel(DRAW, "draw"), (COLUMNS, ROWS), handle, out, COLUMNS, ROWS)

    try:
        sample_heights(harness.gl_buffer(rows), case.width, case.height, case.pitch, draw)
    finally:  # CUDA accepts most wrong descriptions, and does not say why it refuses the others.
        for call in record:
            if call.name == "cudaCreateTextureObject":
                where, how = call.arguments["pResDesc"], call.arguments["pTexDesc"]
                require_description(where, how, case, harness)
    if not drawn:
        raise Wrong("not_drawn", "Your function never called `draw`.")
    return out


def require_description(where: Any, how: Any, case: Case, harness: Harness) -> None:
    if not isinstance(where, cudart.cudaResourceDesc) or not isinstance(
        how, cudart.cudaTextureDesc
    ):
        return
    memory, texel = where.res.pitch2D, where.res.pitch2D.desc
    address = (
        "the mapped pointer" if memory.devPtr in harness.record.pointers else "another address"
    )
    for field, got, right in (
        ("`resType`", where.resType.name, "cudaResourceTypePitch2D"),
        ("`devPtr`", address, "the mapped pointer"),
        ("The bits of the four channels", (texel.x, texel.y, texel.z, texel.w), (32, 0, 0, 0)),
        ("The kind of channel", texel.f.name, "cudaChannelFormatKindFloat"),
        ("`width`, in texels and without the padding,", memory.width, case.width),
        ("`height`", memory.height, case.height),
        ("`pitchInBytes`", memory.pitchInBytes, case.pitch),
        ("`filterMode`", how.filterMode.name, "cudaFilterModeLinear"),
        ("`addressMode[0]`, for x,", how.addressMode[0].name, "cudaAddressModeWrap"),
        ("`addressMode[1]`, for y,", how.addressMode[1].name, "cudaAddressModeWrap"),
        ("`normalizedCoords`", int(bool(how.normalizedCoords)), 1),
    ):
        if got != right:
            raise Wrong("wrong_description", f"{field} must be {right} here. You gave {got}.")
