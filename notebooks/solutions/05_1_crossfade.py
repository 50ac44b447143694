CROSSFADE = r"""
extern "C" __global__ void crossfade(cudaTextureObject_t tex, float4* out, int width, int height,
                                     int layers, float time) {
    int x = blockIdx.x * blockDim.x + threadIdx.x;
    int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;

    // The hardware filters within a layer, never between layers, so we fetch two and mix them.
    int first = (int)time;
    int second = min(first + 1, layers - 1);  // there is no layer after the last one
    float t = time - first;
    float4 a = tex2DLayered<float4>(tex, x + 0.5f, y + 0.5f, first);
    float4 b = tex2DLayered<float4>(tex, x + 0.5f, y + 0.5f, second);
    out[y * width + x] = make_float4(a.x + t * (b.x - a.x), a.y + t * (b.y - a.y),
                                     a.z + t * (b.z - a.z), a.w + t * (b.w - a.w));
}
"""
