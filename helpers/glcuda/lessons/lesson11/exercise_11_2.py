"""The nearest sample."""

from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import teach
from glcuda.lessons.lesson11.scene import new_texture
from glcuda.teach.exercises import Case, Explanation, Harness, Wrong

cases = [Case(151, 101), Case(5, 3)]
hints = [
    "First find the number of the nearest sample. Then fetch the id of that sample only.",
    "Loop over the samples with `for (int i = 1; i < 4; ++i)`. The depth of sample `i` is "
    "`texelFetch(depths, pixel, i).r`.",
    "If that depth is less than `texelFetch(depths, pixel, nearest).r`, set `nearest = i`.",
]
FILL_SAMPLES = """#version 450 core
layout(binding = 0) uniform isampler2DArray ids;
layout(binding = 1) uniform sampler2DArray depths;
layout(location = 0) out int id;
layout(location = 1) out float depth;
void main() {
    id = texelFetch(ids, ivec3(gl_FragCoord.xy, gl_SampleID), 0).r;
    depth = texelFetch(depths, ivec3(gl_FragCoord.xy, gl_SampleID), 0).r;
}
"""


def samples(case: Case) -> tuple[np.ndarray, np.ndarray]:
    """Ids and depths, of shape (4, height, width). A pixel's depths all differ."""
    rng = np.random.default_rng(11)
    ids = np.stack([case.image(seed=seed)[..., 0] // 32 * 12 for seed in range(4)])
    depths = (rng.random(ids.shape).argsort(axis=0) + 1) / 4 * rng.uniform(0.2, 1, ids[0].shape)
    return ids.astype(np.int32), depths.astype(np.float32)


def expected(case: Case) -> np.ndarray:
    ids, depths = samples(case)
    return depths.argmin(axis=0).choose(ids)


def run(shader: Any, case: Case, harness: Harness) -> np.ndarray:
    if not isinstance(shader, str):
        raise Wrong("wrong_kind", "`check` needs the text of the fragment shader.")
    images = [new_texture(GL.GL_TEXTURE_2D_MULTISAMPLE) for _ in range(2)]
    for unit, kind in enumerate((GL.GL_R32I, GL.GL_R32F)):
        GL.glTextureStorage2DMultisample(images[unit], 4, kind, case.width, case.height, True)
        layers = harness.gl_texture(samples(case)[unit], kind, GL.GL_TEXTURE_2D_ARRAY)
        GL.glBindTextureUnit(unit, layers)
    teach.draw_fullscreen(FILL_SAMPLES, teach.make_framebuffer(*images))
    GL.glBindTextures(0, 2, images)
    out = harness.blank_texture(case, "int32", channels=1)
    teach.draw_fullscreen(shader, teach.make_framebuffer(out))
    return harness.read(out)[..., 0]


def explain(case: Case, got: np.ndarray) -> Explanation:
    ids, depths = samples(case)
    nearest, farthest = depths.argmin(axis=0), depths.argmax(axis=0)
    last_nearer = 3 - (depths <= depths[0])[::-1].argmax(axis=0)
    if (got == nearest).all():
        return "sample_number", "This is the number of the nearest sample. Fetch that sample's id."
    if (got == farthest.choose(ids)).all():
        return "farthest_sample", "You take the farthest sample. The nearest has the least depth."
    if (got == last_nearer.choose(ids)).all():
        return "best_not_updated", "You compare each depth with sample 0's, not the least so far."
    if (got == ids.mean(axis=0)).all():
        return "ids_averaged", "This is the average of the ids. Take the id of one sample."
    if (got == ids.min(axis=0)).all() or (got == ids.max(axis=0)).all():
        return "ids_compared", "You compare the ids. Compare the values of `depths`."
    for sample in range(4):
        if (got == ids[sample]).all():
            return "one_sample", f"Every pixel has the id of sample {sample}, whatever the depths."
        if (got == nearest.choose(ids))[nearest != sample].all():
            return "sample_missed", f"Sample {sample} is not chosen when it is the nearest."
    return None
