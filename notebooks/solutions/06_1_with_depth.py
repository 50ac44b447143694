WITH_DEPTH = """
#version 450 core
in vec3 paint;
in vec3 facing;
layout(location = 0) out vec4 colour;
layout(location = 1) out vec4 normal;
// The location is the index in the list of outputs. It is not the number of the attachment.
layout(location = 2) out float depth;

void main() {
    colour = vec4(paint, 1.0);
    normal = vec4(facing, 0.0);
    depth = gl_FragCoord.z;
}
"""
