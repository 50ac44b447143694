"""From what OpenGL has drawn to JPEG bytes on the host, as a live picture needs it."""

import io
from collections.abc import Callable
from contextlib import ExitStack
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np
import simplejpeg
from OpenGL import GL
from PIL import Image

import glcuda
from glcuda.cli.bench.parts import Route
from glcuda.screen import jpeg
from glcuda.screen.frames import LONGEST_SIDE
from glcuda.screen.target import Target
from glcuda.seam import cp
from glcuda.teach.objects import make_framebuffer, make_texture
from glcuda.teach.pictures import photo

_MOST_ERROR = 8  # levels on average, to allow for what JPEG loses


def frame_to_jpeg(height: int, width: int, cleanup: ExitStack) -> list[Route]:
    if max(width, height) > LONGEST_SIDE:
        return []
    # A small frame is a part of the photograph. All of it would have more detail than JPEG keeps.
    scaled = Image.fromarray(photo("coffee")).resize((max(width, 256), max(height, 256)))
    pixels = np.array(scaled.crop((0, 0, width, height)))
    target, plain = Target((width, height)), make_framebuffer(make_texture(pixels))
    whole, how = (0, 0, width, height), (GL.GL_COLOR_BUFFER_BIT, GL.GL_NEAREST)
    GL.glBlitNamedFramebuffer(plain, target.framebuffer, *whole, *whole, *how)
    downloaded, on_device = np.empty_like(pixels), cp.asarray(pixels[::-1, :, :3].copy())
    unseen = cleanup.enter_context(glcuda.Screen(width, height, visible=False))

    def download() -> np.ndarray:
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, plain)
        GL.glReadPixels(*whole, GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, downloaded)
        GL.glBindFramebuffer(GL.GL_READ_FRAMEBUFFER, 0)
        return np.ascontiguousarray(downloaded[::-1])

    def host() -> bytes:
        return simplejpeg.encode_jpeg(download(), jpeg.QUALITY, "RGBA", "420", fastdct=True)

    def decodes(run: Callable[[], Any]) -> bool:
        picture = np.asarray(Image.open(io.BytesIO(run())), float)
        return bool(np.abs(picture - pixels[::-1, :, :3]).mean() < _MOST_ERROR)

    def keeps(run: Callable[[], object]) -> bool:
        run()
        return np.array_equal(unseen.snapshot(), pixels[::-1])

    routes = [
        Route("glcuda", lambda: jpeg.encode(target.capture()), decodes),
        Route("host", host, decodes),
    ]
    if find_spec("jupyter_rfb"):
        theirs = import_module("jupyter_rfb._utils").array2compressed
        routes.append(Route("jupyter_rfb", lambda: theirs(download(), jpeg.QUALITY)[1], decodes))
    return [*routes, Route("show, frame dropped", lambda: unseen.show(on_device), keeps)]
