STROKE = r"""
extern "C" __global__ void brush(float* walls, int width, int height, float x0, float y0,
                                 float x1, float y1, float radius, float value) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float px = x + 0.5f - x0, py = y + 0.5f - y0;  // from the start to the cell's centre
    float dx = x1 - x0, dy = y1 - y0, squared = dx * dx + dy * dy;
    // A click has no length, and must not divide by zero.
    float t = squared > 0 ? (px * dx + py * dy) / squared : 0;
    t = fminf(fmaxf(t, 0), 1);
    if (hypotf(px - t * dx, py - t * dy) <= radius) walls[y * width + x] = value;
}
"""
