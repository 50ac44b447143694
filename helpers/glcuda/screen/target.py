"""The framebuffer that OpenGL draws a screen's picture into."""

import numpy as np
from OpenGL import GL

from glcuda.gl.names import create
from glcuda.gl.state import tight_host_pixels
from glcuda.interop.context import context
from glcuda.interop.share import share_texture
from glcuda.screen.frames import ON_GPU, Frame, Size


class Target:
    """Its objects are released some time after Python lets go of it, in their own context."""

    def __init__(self, size: Size) -> None:
        context()
        self.framebuffer = create(GL.GL_FRAMEBUFFER, GL.glCreateFramebuffers)
        self.resize(size)

    def resize(self, size: Size) -> None:
        self._size, framebuffer = size, self.framebuffer
        colour = create(GL.GL_TEXTURE, GL.glCreateTextures, GL.GL_TEXTURE_2D)
        depth = create(GL.GL_TEXTURE, GL.glCreateTextures, GL.GL_TEXTURE_2D)
        GL.glTextureStorage2D(colour, 1, GL.GL_RGBA8, *size)
        GL.glTextureStorage2D(depth, 1, GL.GL_DEPTH24_STENCIL8, *size)
        GL.glNamedFramebufferTexture(framebuffer, GL.GL_COLOR_ATTACHMENT0, colour, 0)
        GL.glNamedFramebufferTexture(framebuffer, GL.GL_DEPTH_STENCIL_ATTACHMENT, depth, 0)
        GL.glClearNamedFramebufferfv(framebuffer, GL.GL_COLOR, 0, (0, 0, 0, 1))
        GL.glClearNamedFramebufferfi(framebuffer, GL.GL_DEPTH_STENCIL, 0, 1, 0)
        GL.glViewport(0, 0, *size)  # A context with no window starts with an empty viewport.
        self._shared, self._textures = share_texture(colour, GL.GL_TEXTURE_2D), (colour, depth)

    def capture(self) -> Frame:
        if ON_GPU:
            with self._shared.map() as view:
                opaque, values = view.read_image(channels="RGB"), view.read()
            return Frame(values[::-1], self._size, opaque=opaque)
        values, how = np.empty(self._shared.shape, np.uint8), (GL.GL_RGBA, GL.GL_UNSIGNED_BYTE)
        with tight_host_pixels():
            GL.glGetTextureImage(self._textures[0], 0, *how, values.nbytes, values)
        return Frame(values[::-1], self._size, opaque=values[::-1, :, :3])
