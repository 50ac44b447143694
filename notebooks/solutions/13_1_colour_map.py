COLOUR_MAP = r"""
extern "C" __global__ void colour_map(const float* values, const unsigned char* table,
                                      unsigned char* rgb, int width, int height,
                                      float low, float high) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    float place = 256 * (values[y * width + x] - low) / (high - low);
    // Without the clamp, a value outside the limits would read outside the table.
    int k = (int)fminf(fmaxf(floorf(place), 0), 255);
    int i = (height - 1 - y) * width + x;
    for (int c = 0; c < 3; ++c) rgb[3 * i + c] = table[3 * k + c];
}
"""
