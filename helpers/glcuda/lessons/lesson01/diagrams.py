"""Diagrams of lesson 01: where an upload reads from, row alignment, and the frame loop."""

from glcuda.teach.drawing import arrow, box, canvas, cells, label, legend
from glcuda.teach.output import show_figure
from glcuda.teach.style import colours


def last_argument() -> None:
    """Draw what an upload's last argument means, with and without an unpack buffer."""
    figure, axes = canvas(24, 7.6)
    for x, heading in ((2.4, "Unpack buffer"), (7.6, "Last argument"), (14.8, "OpenGL reads")):
        label(axes, x, 7.2, heading, weight="bold")
    rows = (
        ("none bound", "a NumPy array", "host memory\nat that address", colours.host),
        ("none bound", "a CUDA pointer", "host memory\nat that address", colours.wrong),
        ("the PBO", "offset 0", "the PBO, on the device,\nfrom its first byte", colours.opengl),
    )
    for index, (bound, argument, source, colour) in enumerate(rows):
        y = 4.8 - 2.3 * index
        box(axes, 0.2, y, 4.4, 1.7, bound, colours.opengl if bound == "the PBO" else None)
        given = box(axes, 5.2, y, 4.8, 1.7, argument)
        read = box(axes, 11.6, y, 6.4, 1.7, source, colour)
        arrow(axes, given.right, read.left)
        if colour == colours.wrong:
            label(axes, 18.5, y + 0.85, "not a host address:\nsegmentation fault", ha="left")
        else:
            arrow(axes, read.right, box(axes, 19.6, y, 4, 1.7, "Texture", colours.opengl).left)
    show_figure(
        figure,
        "With no unpack buffer, the last argument is a host address, and a CUDA pointer crashes. "
        "With the PBO bound, it is an offset into the PBO.",
    )


def row_alignment(width: int, rows: int) -> None:
    """Draw tightly packed RGB8 rows, and where OpenGL reads them with 4-byte alignment."""
    row_bytes, step = 3 * width, 0.7
    pitch = (row_bytes + 3) // 4 * 4
    total = pitch * (rows - 1) + row_bytes
    figure, axes = canvas(total * step, 7)
    palette = (colours.sky, colours.highlight, colours.accent)
    written = row_bytes * rows
    texts = ["RGB"[i % 3] if i < written else "" for i in range(total)]
    fills = [palette[i // row_bytes % 3] if i < written else None for i in range(total)]
    cells(axes, 0, 3, texts, fills, width=step, first_index=0)
    label(axes, 0, 6, f"What we wrote: rows {row_bytes} bytes apart", ha="left")
    label(axes, 0, 0.5, f"What OpenGL reads: rows {pitch} bytes apart", ha="left")
    for row in range(rows):
        name = f"row {row}"
        box(axes, row * row_bytes * step, 4.4, row_bytes * step, 1, name, palette[row % 3])
        box(axes, row * pitch * step, 1.1, row_bytes * step, 1, name, colours.opengl)
        if row < rows - 1 and pitch > row_bytes:
            x = (row * pitch + row_bytes) * step
            box(axes, x, 1.1, (pitch - row_bytes) * step, 1, "skipped", colours.wrong)
    show_figure(
        figure,
        f"Rows are written {row_bytes} bytes apart but read {pitch} apart, so each starts later.",
    )


def read_process_draw() -> None:
    """Draw a frame's route through two buffers, with and without the copy to a texture."""
    figure, axes = canvas(25, 7)
    for y, title in ((4.2, "With a copy"), (0.4, "With a buffer texture")):
        label(axes, 0, y + 2.2, title, ha="left", weight="bold")
        scene = box(axes, 0, y, 3.6, 1.5, "Framebuffer", colours.opengl)
        first = box(axes, 5.6, y, 3, 1.5, "Buffer 1", colours.opengl)
        second = box(axes, 11, y, 3, 1.5, "Buffer 2", colours.opengl)
        screen = box(axes, 21.6, y, 3.2, 1.5, "Screen", colours.opengl)
        arrow(axes, scene.right, first.left, "read")
        arrow(axes, first.right, second.left, "kernel", colours.cuda)
        if title == "With a copy":
            texture = box(axes, 16.4, y, 3, 1.5, "Texture", colours.opengl)
            arrow(axes, second.right, texture.left, "copy", colours.wrong)
            arrow(axes, texture.right, screen.left, "draw")
        else:
            arrow(axes, second.right, screen.left, "draw, fetching from the buffer")
    legend(axes, {"OpenGL objects, all in device memory": colours.opengl})
    show_figure(
        figure,
        "A frame goes from the framebuffer to a buffer, and through a kernel to a second buffer. "
        "It is then copied to a texture and drawn, or drawn directly from the second buffer.",
    )
