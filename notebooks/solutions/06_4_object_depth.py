OBJECT_DEPTH = r"""
extern "C" __global__ void object_depth(const unsigned int* packed, float* out,
                                        int width, int height, int wanted) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    unsigned int texel = packed[y * width + x];
    int stencil = texel & 0xFF;
    // The largest 24-bit integer stands for 1. A float divisor avoids integer division.
    float depth = (texel >> 8) / 16777215.0f;
    out[y * width + x] = stencil == wanted ? depth : 1.0f;
}
"""
