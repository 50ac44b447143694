def pixel_under(cursor, window_size, framebuffer_size):
    # Scale before rounding down. Otherwise some pixels of a high-resolution screen are skipped.
    x = int(cursor[0] * framebuffer_size[0] / window_size[0])
    y = int(cursor[1] * framebuffer_size[1] / window_size[1])
    # The cursor's y counts from the top, and the top row is height - 1.
    return x, framebuffer_size[1] - 1 - y
