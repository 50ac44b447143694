"""A copy that kernels can sample, for two kinds of mapped array that NVIDIA's driver gets wrong.

A whole cube map reads as zeros. If an array texture has several mip levels, a texture object over
one of them gives wrong texels for every layer but the first.
"""

from typing import Any

from OpenGL import GL

from glcuda.interop.prepared import made_by_cudart
from glcuda.interop.registration import ImageRegistration
from glcuda.interop.status import check
from glcuda.seam import cp, cudart


def gather(registration: ImageRegistration, level: int) -> Any:
    """Copy the level's layers or faces into an array of our own, kept for the next call."""
    count, height, width, _ = registration.shapes[level]
    layers = [
        check(cudart.cudaGraphicsSubResourceGetMappedArray(registration.handle, layer, level))
        for layer in range(count)
    ]
    if level not in registration.kept:
        is_cube = registration.target == GL.GL_TEXTURE_CUBE_MAP
        kind = cudart.cudaArrayCubemap if is_cube else cudart.cudaArrayLayered
        texel = check(cudart.cudaGetChannelDesc(layers[0]))
        made = cudart.cudaMalloc3DArray(texel, cudart.make_cudaExtent(width, height, count), kind)
        registration.kept[level] = made_by_cudart(made, cudart.cudaFreeArray)
    ours = registration.kept[level][0]
    copy = cudart.cudaMemcpy3DParms()
    copy.dstArray, copy.extent = ours, cudart.make_cudaExtent(width, height, 1)
    copy.kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
    for index, layer in enumerate(layers):
        copy.srcArray, copy.dstPos = layer, cudart.make_cudaPos(0, 0, index)
        check(cudart.cudaMemcpy3DAsync(copy, cp.cuda.get_current_stream().ptr))
    return ours
