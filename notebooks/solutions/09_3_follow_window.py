import glcuda
from glcuda import teach


def follow_window(sizes, draw):
    shared = None
    try:
        for width, height in sizes:
            if width == 0 or height == 0:
                continue  # Minimised. Keep the texture: the window often returns at its old size.
            if shared is None or shared.shape[:2] != (height, width):
                if shared is not None:
                    shared.close()
                shared = glcuda.share_texture(teach.make_texture((height, width)))
            draw(shared)
    finally:
        if shared is not None:
            shared.close()
