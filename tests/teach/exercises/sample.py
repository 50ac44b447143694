"""Exercises to test the framework on: one kernel and one sequence of calls."""

from dataclasses import replace

import numpy as np
from OpenGL import GL

from glcuda.teach.exercises import Case, Definition, Mistake, Wrong, poison

INVERT = r"""
extern "C" __global__ void invert(cudaTextureObject_t tex, float4* out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    float4 t = tex2D<float4>(tex, x + 0.5f, y + 0.5f);
    out[y * width + x] = make_float4(1 - t.x, 1 - t.y, 1 - t.z, 1 - t.w);
}
"""
UPLOAD = """
def upload(buffer, pixels):
    resource = glcuda.check(cudart.cudaGraphicsGLRegisterBuffer(buffer, 0))
    glcuda.check(cudart.cudaGraphicsMapResources(1, resource, 0))
    pointer, size = glcuda.check(cudart.cudaGraphicsResourceGetMappedPointer(resource))
    kind = cudart.cudaMemcpyKind.cudaMemcpyDeviceToDevice
    glcuda.check(cudart.cudaMemcpy(pointer, pixels.data.ptr, size, kind))
    glcuda.check(cudart.cudaGraphicsUnmapResources(1, resource, 0))
    glcuda.check(cudart.cudaGraphicsUnregisterResource(resource))
"""
UPLOAD_BY_GLCUDA = """
def upload(buffer, pixels):
    shared = glcuda.share_buffer(buffer)
    with shared.map() as view:
        view.array(pixels.shape, "uint8")[...] = pixels
    shared.close()
"""
SURFACE = r"""
extern "C" __global__ void store(const uchar4* in, cudaSurfaceObject_t out, int width, int height) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < width && y < height) surf2Dwrite(in[y * width + x], out, x * 4, y);
}
"""
THROUGH_A_SURFACE = """
def upload(resource, pixels):
    cudart.cudaDeviceSynchronize()
    cudart.cudaGraphicsMapResources(1, resource, 0)
    where = cudart.cudaResourceDesc()
    where.res.array.array = cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, 0)[1]
    surface = glcuda.check(cudart.cudaCreateSurfaceObject(where))
    height, width, _ = map(np.int32, pixels.shape)
    store((10, 10), (16, 16), (pixels, np.uint64(int(surface)), width, height))
    WAIT
    cudart.cudaDestroySurfaceObject(surface)
    cudart.cudaGraphicsUnmapResources(1, resource, 0)
    cudart.cudaDeviceSynchronize()
"""
CASES = [Case(150, 101), Case(64, 48), Case(1, 1)]


def run_invert(kernel, case, harness):
    tex = harness.texture(case.image("float32"), filter="nearest")
    out = harness.output((case.height, case.width, 4), "float32")
    harness.launch(kernel, (case.width, case.height), tex, out, case.width, case.height)
    return out


def run_upload(upload, case, harness):
    from glcuda import teach

    pixels = case.image()
    buffer = harness.gl_buffer(poison(pixels.shape, "uint8"))
    upload(buffer, harness.input(pixels))
    if harness.calls["cudaGraphicsMapResources"] > 1:
        raise Wrong("mapped_twice", "Once is enough.")
    return teach.read_buffer(buffer, np.uint8).reshape(pixels.shape)


def run_store(kernel, case, harness):
    from glcuda import teach

    pixels = case.image()
    texture = harness.gl_texture(poison(pixels.shape, "uint8"))
    size = (case.width, case.height)
    harness.launch(kernel, size, harness.input(pixels), harness.view(texture).surface(), *size)
    harness.unmap()
    return teach.read_texture(texture)


def run_surface(upload, case, harness):
    texture = harness.blank_texture(case)
    upload(harness.register(texture, GL.GL_TEXTURE_2D, 4), harness.input(case.image()))
    return harness.read(texture)


EXERCISES = {
    "99.1": Definition(
        title="Invert a texture",
        kernel="invert",
        cases=CASES,
        run=run_invert,
        expected=lambda case: 1 - case.image("float32"),
        tolerance=1e-6,
        mistakes=[Mistake("not_inverted", "A plain copy.", lambda case: case.image("float32"))],
        hints=["Is `x < width`?", "Subtract."],
    ),
    "99.2": Definition(
        title="Fill a buffer",
        cases=CASES,
        run=run_upload,
        expected=Case.image,
        hints=["Map it."],
        on_device=True,
    ),
    "99.3": Definition(
        title="Write a surface",
        kernel="store",
        cases=CASES,
        run=run_store,
        expected=Case.image,
        hints=["Bytes."],
    ),
}
EXERCISES["99.4"] = replace(EXERCISES["99.1"], time_limit=3)
EXERCISES["99.5"] = replace(EXERCISES["99.2"], run=run_surface)
