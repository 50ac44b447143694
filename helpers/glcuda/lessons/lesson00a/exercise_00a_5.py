"""Write the launch."""

from typing import Any

import numpy as np

from glcuda.lessons.lesson00a.launches import grey
from glcuda.seam import cp
from glcuda.teach.exercises import Case, Harness, Mistake, Wrong

cases = [Case(150, 101, factor=0.5), Case(64, 48, factor=0.25), Case(1, 1, factor=2.0)]
hints = [
    "`height, width = image.shape`. A block covers 32 columns and 8 rows.",
    "The grid is `((width + 31) // 32, (height + 7) // 8)`.",
    "The arguments are `(image, np.int32(width), np.int32(height), np.float32(factor))`.",
]
SCALE = r"""
extern "C" __global__ void scale(float* image, int width, int height, float factor) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) image[y * width + x] *= factor;
}
"""
mistakes = [Mistake("unchanged", "`image` is unchanged. Pass it, and not a copy of it.", grey)]
TYPES = [[x, y, np.float32] for x in (np.int32, int) for y in (np.int32, int)]


def expected(case: Case) -> np.ndarray:
    return grey(case) * np.float32(case.factor)


def run(launch_scale: Any, case: Case, harness: Harness) -> Any:
    image, width, height, launches = harness.input(grey(case)), case.width, case.height, []
    needed = -(-width // 32), -(-height // 8)

    def scale(grid: Any, block: Any, args: Any, **options: Any) -> None:
        if block not in ((32, 8), (32, 8, 1)):
            raise Wrong("wrong_block", f"The block must be `(32, 8)`, and yours is `{block}`.")
        if not isinstance(grid, tuple) or np.array(grid).dtype.kind not in "iu":
            raise Wrong("not_a_grid", f"A grid is a tuple of integers, and yours is `{grid}`.")
        if (*grid, 1, 1)[:3] != (*needed, 1):
            found = f"Your grid is `{tuple(map(int, grid))}`, and this image needs `{needed}`."
            if grid[:2] == (width // 32, height // 8) != needed:
                raise Wrong("grid_rounded_down", f"{found} Round up, to cover every pixel.")
            if grid[:2] in (needed[::-1], (-(-height // 32), -(-width // 8))):
                raise Wrong("swapped_axes", f"{found} A grid has x first, and a shape has y first.")
            raise Wrong("wrong_grid", f"{found} It must be the smallest one that covers the image.")
        if [type(each) for each in args[1:]] not in TYPES:
            raise Wrong("argument_types", "After `image`, pass two `np.int32` and an `np.float32`.")
        if tuple(args[1:3]) != (width, height):
            raise Wrong("wrong_sizes", "After `image`, pass the width and then the height.")
        launches.append(grid)
        cp.RawKernel(SCALE, "scale")(grid, block, args, **options)

    launch_scale(scale, image, case.factor)
    if len(launches) != 1:
        raise Wrong("launch_count", f"You launched `scale` {len(launches)} times. Launch it once.")
    return image
