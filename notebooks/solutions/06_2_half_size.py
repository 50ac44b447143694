HALF_SIZE = """
#version 450 core
layout(binding = 0) uniform sampler2D depth;
out float nearest;

void main() {
    // Convert to integers before doubling, because gl_FragCoord.xy is x + 0.5 and y + 0.5.
    ivec2 corner = 2 * ivec2(gl_FragCoord.xy);
    float a = texelFetch(depth, corner, 0).r;
    float b = texelFetch(depth, corner + ivec2(1, 0), 0).r;
    float c = texelFetch(depth, corner + ivec2(0, 1), 0).r;
    float d = texelFetch(depth, corner + ivec2(1, 1), 0).r;
    // The smallest depth is the nearest. An average could lie between two surfaces.
    nearest = min(min(a, b), min(c, d));
}
"""
