"""Read, process, draw."""

from functools import partial
from typing import Any

import numpy as np
from OpenGL import GL

from glcuda import cp, teach
from glcuda.lessons.lesson01.frames import frames, presented, require_unbound
from glcuda.teach.exercises import Case, Harness, Mistake, Wrong

cases = [Case(151, 101, frames=3), Case(5, 3, frames=5), Case(1, 1, frames=1)]
on_device = True
layer = "frame"
hints = [
    "Which steps use OpenGL, and which uses CUDA? The buffer is mapped only for CUDA.",
    "To read, bind `framebuffer` to `GL_READ_FRAMEBUFFER` and `pbo` to `GL_PIXEL_PACK_BUFFER`. "
    "Call `glReadPixels` as the lesson's `read` does, with your size. Then bind 0 to both.",
    "Put the loop inside `with glcuda.share_buffer(pbo) as shared:`. After each read, call "
    "`effect(view.array((height, width, 4), 'uint8'))` inside `with shared.map() as view:`. Call "
    "`present()` after that block.",
]
mistakes = [Mistake("not_processed", "No frame changed. Call `effect` before `present()`.", frames)]
OWN_MEMORY = "`effect` needs the buffer's own memory as a CuPy array, not a copy, during the map."
NOT_READ = "Read all of `framebuffer` into `pbo` as RGBA bytes, between `draw_scene()` and the map."


def expected(case: Case) -> np.ndarray:
    return 255 - frames(case)


def run(post_process: Any, case: Case, harness: Harness) -> np.ndarray:
    size, screen, record = (case.width, case.height), harness.blank_texture(case), harness.record
    corner = GL.GL_TEXTURE_2D, 0, 0, 0, 0
    onto_screen = *corner, screen, *corner, *size, 1
    pictures = map(harness.gl_texture, frames(case))
    scenes = [partial(GL.glCopyImageSubData, picture, *onto_screen) for picture in pictures]

    def effect(pixels: Any) -> None:
        in_buffer = isinstance(pixels, cp.ndarray) and pixels.data.ptr in record.pointers
        if not (in_buffer and record.mapped):
            raise Wrong("not_the_buffer", OWN_MEMORY)
        if (pixels.shape, pixels.dtype) != ((case.height, case.width, 4), np.uint8):
            found = f"`effect` got a `{pixels.dtype}` array of shape {pixels.shape}."
            raise Wrong("wrong_shape", f"{found} It needs `uint8`, and (height, width, 4).")
        if not np.array_equal(pixels.get(), teach.read_texture(screen)):
            for call in record.of_answer("glReadPixels")[-1:]:
                area = tuple(call.arguments.get(each) for each in ("x", "y", "width", "height"))
                if area != (0, 0, *size):
                    found = f"`glReadPixels` got {area} as x, y, width and height."
                    raise Wrong("wrong_copy", f"{found} The whole frame is {(0, 0, *size)}.")
            raise Wrong("frame_not_read", f"`effect` did not get the current frame. {NOT_READ}")
        pixels[...] = 255 - pixels

    def loop(pbo: int, present: Any) -> None:
        post_process(teach.make_framebuffer(screen), pbo, *size, scenes, effect, present)
        require_unbound()

    return presented(loop, case, harness)
