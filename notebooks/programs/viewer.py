"""A CUDA kernel paints a shared texture, and OpenGL draws it. viewer.cu is the same in C++.

    pip install numpy pillow glfw "pyopengl>=4" "cupy-cuda13x[ctk]" "cuda-bindings>=13.0.3,<14"
    python viewer.py
    python viewer.py --headless --frames 10 --out picture.png

A card older than Turing, or a driver before 580, needs "cupy-cuda12x[ctk]" and "cuda-bindings<13".
Without an NVIDIA GPU, write `glcuda run` in place of `python`. Lesson 12 explains each section.
"""

# --- Libraries ---
import argparse
import ctypes
import sys
from contextlib import closing, contextmanager, suppress

import cupy as cp
import glfw
import numpy as np
from cuda.bindings import runtime as cudart
from OpenGL import GL
from OpenGL.error import Error as OpenGLError
from OpenGL.GL.shaders import compileProgram, compileShader
from OpenGL.platform import PLATFORM
from PIL import Image

if sys.platform == "linux":
    from OpenGL import EGL
    from OpenGL.EGL.EXT.device_base import egl_get_devices
    from OpenGL.EGL.EXT.platform_base import eglGetPlatformDisplayEXT
    from OpenGL.EGL.EXT.platform_device import EGL_PLATFORM_DEVICE_EXT
    from OpenGL.EGL.NV.device_cuda import EGL_CUDA_DEVICE_NV


# --- Errors ---
def check(result):
    """Raise an error if a CUDA call failed. Otherwise return the call's other results."""
    status, *values = result
    if status != cudart.cudaError_t.cudaSuccess:
        raise RuntimeError(status.name)
    return values[0] if len(values) == 1 else values


def require_same_gpu():
    status, _, devices = cudart.cudaGLGetDevices(1, cudart.cudaGLDeviceList.cudaGLDeviceListAll)
    if status != cudart.cudaError_t.cudaSuccess or devices[0] != check(cudart.cudaGetDevice()):
        sys.exit(f"CUDA cannot share with OpenGL on {GL.glGetString(GL.GL_RENDERER).decode()}.")


# --- The kernel ---
KERNEL = r"""
extern "C" __global__ void rings(cudaSurfaceObject_t out, int width, int height, unsigned frame) {
    int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= width || y >= height) return;
    int dx = x - width / 3, dy = y - height / 3;
    int phase = ((dx * dx + dy * dy) / 32 - 8 * frame) % 256;  // unsigned, so never negative
    int light = abs(2 * phase - 255);  // from 255 down to 1, and up again
    uchar4 pixel = make_uchar4(light * x / width, light * y / height, 64 + light / 2, 255);
    surf2Dwrite(pixel, out, x * sizeof(uchar4), y);
}
"""
rings = cp.RawKernel(KERNEL, "rings")


def launch(surface, width, height, frame):
    grid = (width + 15) // 16, (height + 15) // 16
    rings(grid, (16, 16), (surface, np.int32(width), np.int32(height), np.uint32(frame)))


# --- A context with a window ---
@contextmanager
def window_context(width, height, visible=True):
    if not glfw.init():
        sys.exit("There is no display. Try --headless.")
    try:
        glfw.window_hint(glfw.CONTEXT_VERSION_MAJOR, 4)
        glfw.window_hint(glfw.CONTEXT_VERSION_MINOR, 5)
        glfw.window_hint(glfw.OPENGL_PROFILE, glfw.OPENGL_CORE_PROFILE)
        glfw.window_hint(glfw.VISIBLE, visible)
        window = glfw.create_window(width, height, "CUDA viewer", None, None)
        if not window:
            sys.exit("This display has no OpenGL 4.5.")
        glfw.make_context_current(window)
        glfw.swap_interval(1)  # one frame for each refresh of the screen
        yield window
    finally:
        glfw.terminate()  # destroys the window and its context


# --- A context without a window ---
def cuda_number(device):
    """CUDA's number for an EGL device, or -1."""
    # PyOpenGL's own wrapper of this function needs a display, and we have none yet.
    signature = ctypes.CFUNCTYPE(ctypes.c_uint, ctypes.c_void_p, ctypes.c_int, ctypes.c_void_p)
    query = signature(PLATFORM.getExtensionProcedure(b"eglQueryDeviceAttribEXT"))
    number = ctypes.c_ssize_t(-1)
    if not query(device, EGL_CUDA_DEVICE_NV, ctypes.byref(number)):
        EGL.eglGetError()  # CUDA does not know this device, so clear the error
    return number.value


def open_display():
    """Make a context on the GPU that CUDA uses, or else on the first device that works."""
    wanted = check(cudart.cudaGetDevice())
    attributes = (EGL.EGLint * 7)(
        *(EGL.EGL_CONTEXT_MAJOR_VERSION, 4, EGL.EGL_CONTEXT_MINOR_VERSION, 5),
        *(EGL.EGL_CONTEXT_OPENGL_PROFILE_MASK, EGL.EGL_CONTEXT_OPENGL_CORE_PROFILE_BIT),
        EGL.EGL_NONE,
    )
    for device in sorted(egl_get_devices(64), key=lambda each: cuda_number(each) != wanted):
        with suppress(OpenGLError):
            display = eglGetPlatformDisplayEXT(EGL_PLATFORM_DEVICE_EXT, device, None)
            EGL.eglInitialize(display, None, None)
            EGL.eglBindAPI(EGL.EGL_OPENGL_API)
            context = EGL.eglCreateContext(display, EGL.EGLConfig(), EGL.EGL_NO_CONTEXT, attributes)
            EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, context)
            return display
    sys.exit("No EGL device has OpenGL 4.5.")


@contextmanager
def headless_context():
    if sys.platform == "win32":  # Windows has no EGL, so use a hidden window
        with window_context(16, 16, visible=False):
            yield
        return
    display = open_display()
    try:
        yield
    finally:
        context = EGL.eglGetCurrentContext()
        EGL.eglMakeCurrent(display, EGL.EGL_NO_SURFACE, EGL.EGL_NO_SURFACE, EGL.EGL_NO_CONTEXT)
        EGL.eglDestroyContext(display, context)


# --- The shared texture ---
class SharedTexture:
    """An RGBA8 texture that is registered with CUDA. It has no storage until the first resize."""

    def __init__(self):
        self.name, self.resource, self.size = 0, None, (0, 0)

    def resize(self, width, height):
        if (width, height) == self.size:
            return
        self.close()
        self.name = int(GL.glGenTextures(1))
        GL.glBindTexture(GL.GL_TEXTURE_2D, self.name)
        GL.glTexStorage2D(GL.GL_TEXTURE_2D, 1, GL.GL_RGBA8, width, height)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MIN_FILTER, GL.GL_NEAREST)
        GL.glTexParameteri(GL.GL_TEXTURE_2D, GL.GL_TEXTURE_MAG_FILTER, GL.GL_NEAREST)
        flags = cudart.cudaGraphicsRegisterFlags.cudaGraphicsRegisterFlagsSurfaceLoadStore
        target = int(GL.GL_TEXTURE_2D)
        self.resource = check(cudart.cudaGraphicsGLRegisterImage(self.name, target, flags))
        self.size = width, height

    def close(self):
        if self.resource is not None:
            check(cudart.cudaGraphicsUnregisterResource(self.resource))
        GL.glDeleteTextures([self.name])  # OpenGL ignores the name 0
        self.name, self.resource, self.size = 0, None, (0, 0)


# --- Painting ---
@contextmanager
def mapped(resource):
    check(cudart.cudaGraphicsMapResources(1, resource, 0))
    try:
        yield check(cudart.cudaGraphicsSubResourceGetMappedArray(resource, 0, 0))
    finally:
        check(cudart.cudaGraphicsUnmapResources(1, resource, 0))


def paint(texture, frame):
    with mapped(texture.resource) as array:
        where = cudart.cudaResourceDesc()
        where.resType = cudart.cudaResourceType.cudaResourceTypeArray
        where.res.array.array = array
        surface = check(cudart.cudaCreateSurfaceObject(where))  # in each map: storage can move
        launch(np.uint64(int(surface)), *texture.size, frame)
        check(cudart.cudaStreamSynchronize(0))  # the kernel needs the surface until it is done
        check(cudart.cudaDestroySurfaceObject(surface))


# --- The quad ---
VERTEX = """#version 450 core
out vec2 uv;
void main() {
    uv = vec2(gl_VertexID % 2, gl_VertexID / 2);  // (0, 0), (1, 0), (0, 1), (1, 1)
    gl_Position = vec4(2.0 * uv - 1.0, 0.0, 1.0);
}
"""
FRAGMENT = """#version 450 core
layout(binding = 0) uniform sampler2D picture;
in vec2 uv;
out vec4 colour;
void main() { colour = texture(picture, uv); }
"""


def prepare_quad():
    GL.glBindVertexArray(GL.glGenVertexArrays(1))  # drawing needs one, even with no attributes
    vertex = compileShader(VERTEX, GL.GL_VERTEX_SHADER)
    fragment = compileShader(FRAGMENT, GL.GL_FRAGMENT_SHADER)
    GL.glUseProgram(compileProgram(vertex, fragment, validate=False))


def draw_quad(texture):
    GL.glViewport(0, 0, *texture.size)
    GL.glBindTexture(GL.GL_TEXTURE_2D, texture.name)
    GL.glDrawArrays(GL.GL_TRIANGLE_STRIP, 0, 4)


# --- The picture file ---
def bind_new_framebuffer(width, height):
    image = GL.glGenRenderbuffers(1)
    GL.glBindRenderbuffer(GL.GL_RENDERBUFFER, image)
    GL.glRenderbufferStorage(GL.GL_RENDERBUFFER, GL.GL_RGBA8, width, height)
    GL.glBindFramebuffer(GL.GL_FRAMEBUFFER, GL.glGenFramebuffers(1))
    slot = GL.GL_COLOR_ATTACHMENT0
    GL.glFramebufferRenderbuffer(GL.GL_FRAMEBUFFER, slot, GL.GL_RENDERBUFFER, image)


def save_picture(path, width, height):
    pixels = np.empty((height, width, 3), np.uint8)
    GL.glPixelStorei(GL.GL_PACK_ALIGNMENT, 1)  # no padding after a row
    GL.glReadPixels(0, 0, width, height, GL.GL_RGB, GL.GL_UNSIGNED_BYTE, pixels)
    Image.fromarray(pixels[::-1]).save(path)  # the file starts with the top row


# --- The frame loops ---
def run_headless(width, height, frames, out):
    with headless_context(), closing(SharedTexture()) as texture:
        require_same_gpu()
        prepare_quad()
        bind_new_framebuffer(width, height)
        texture.resize(width, height)
        for frame in range(frames):
            paint(texture, frame)
            draw_quad(texture)
        if out:
            save_picture(out, width, height)
    return frames


def run_in_window(width, height, frames):
    with window_context(width, height) as window, closing(SharedTexture()) as texture:
        require_same_gpu()
        prepare_quad()
        frame = 0
        while (frames == 0 or frame < frames) and not glfw.window_should_close(window):
            width, height = glfw.get_framebuffer_size(window)
            if width == 0 or height == 0:  # the window is minimised
                glfw.wait_events_timeout(0.1)
                continue
            texture.resize(width, height)
            paint(texture, frame)
            draw_quad(texture)
            glfw.swap_buffers(window)
            glfw.poll_events()
            frame += 1
    return frame


# --- The command line ---
def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--size", type=int, nargs=2, default=(640, 360), metavar=("W", "H"))
    parser.add_argument("--frames", type=int, default=0, metavar="N", help="stop after N frames")
    parser.add_argument("--headless", action="store_true", help="open no window; needs --frames")
    parser.add_argument("--out", metavar="FILE", help="save the last frame; needs --headless")
    options = parser.parse_args()
    if min(options.size) < 1 or options.frames < 0:
        parser.error("W, H and N must be positive")
    if (options.headless and not options.frames) or (options.out and not options.headless):
        parser.error("--headless needs --frames, and --out needs --headless")
    if options.out and not options.out.lower().endswith((".png", ".ppm")):
        parser.error("FILE must end in .png or .ppm")
    if options.headless:
        drawn = run_headless(*options.size, options.frames, options.out)
    else:
        drawn = run_in_window(*options.size, options.frames)
    print(f"Frames drawn: {drawn}")


if __name__ == "__main__":
    main()
