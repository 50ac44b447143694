import glcuda


def play(sparks, image, frames, move, draw, blur, present):
    with sparks.map() as points:  # The first frame has no earlier hand-over to share.
        move(points)
    for _ in range(frames):
        draw()
        with glcuda.map_all(sparks, image) as (points, picture):
            blur(picture)
            move(points)  # OpenGL has finished with this frame's sparks, so prepare the next.
        present()
