BOUNCE = r"""
extern "C" __global__ void bounce(float* vertices, int count, float dt) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= count) return;
    float* position = vertices + 6 * i;  // Each spark has six floats.
    float* velocity = position + 3;
    velocity[1] -= 9.8f * dt;
    for (int axis = 0; axis < 3; ++axis) position[axis] += velocity[axis] * dt;
    if (position[1] < 0) {
        position[1] = -position[1];
        velocity[1] *= -0.5f;
    }
}
"""
