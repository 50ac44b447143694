DISTANCES = r"""
extern "C" __global__ void distances(const float* depth, float* metres, int count,
                                     float n, float f) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    // The formula is for depth as the projection gives it, from -1 at the near plane to 1 at the
    // far one. OpenGL converts that range to 0..1 before storing it, so convert it back.
    float z = 2.0f * depth[i] - 1.0f;
    metres[i] = 2.0f * n * f / (f + n - z * (f - n));
}
"""
