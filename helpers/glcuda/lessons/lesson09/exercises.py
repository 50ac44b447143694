"""Exercises on a live application: the mouse, resizing, particles and the order of a frame."""

import ctypes
from itertools import groupby
from typing import Any

import numpy as np
from OpenGL import GL

import glcuda
from glcuda.seam import cp
from glcuda.teach.diagnosis.patterns import span
from glcuda.teach.exercises import Case, Definition, Explanation, Harness, Mistake, Wrong, poison
from glcuda.teach.objects import read_texture

FIELDS = "x", "y", "z", "vx", "vy", "vz"
BRIGHTER = 9  # The check's `move` adds this to each byte, instead of moving real sparks.


def framebuffer(case: Case) -> Case:
    return Case(round(case.width * case.scale), round(case.height * case.scale))


def cursors(case: Case) -> np.ndarray:
    """One cursor position per window unit, bottom row first. No position is on a pixel's edge."""
    y, x = np.mgrid[case.height - 1 : -1 : -1, : case.width]
    return np.array([x, y]) + 0.3 + 0.4 * ((x + y) % 2)


def under_cursors(case: Case) -> np.ndarray:
    x, y = (cursors(case) * case.scale).astype(int)
    return np.dstack([x, framebuffer(case).height - 1 - y])


def run_pixel_under(function: Any, case: Case, harness: Harness) -> Any:
    sizes = [(each.width, each.height) for each in (case, framebuffer(case))]
    found = np.array(
        [function(tuple(at), *sizes) for at in cursors(case).reshape(2, -1).T.tolist()]
    )
    if found.shape[1:] != (2,) or found.dtype.kind not in "iuf" or (found % 1).any():
        raise Wrong("not_a_pixel", "Return two whole numbers: the pixel's column and its row.")
    found = found.astype(int).reshape(case.height, case.width, 2)
    if (wrong := (found != under_cursors(case)).any(axis=2)).any():
        y, x = np.argwhere(wrong)[0]
        name, advice = why_not_the_pixel(case, found[..., 0], found[..., 1])
        raise Wrong(
            name,
            f"{advice} The cursor {tuple(cursors(case)[:, y, x].round(1).tolist())} is over pixel "
            f"{tuple(under_cursors(case)[y, x].tolist())}, "
            f"and you gave {tuple(found[y, x].tolist())}.",
        )
    return found


def why_not_the_pixel(case: Case, column: np.ndarray, row: np.ndarray) -> tuple[str | None, str]:
    (x, y), scale, top = cursors(case), case.scale, framebuffer(case).height - 1
    down, late = (y * scale).astype(int), "Multiply by the scale first, and round down afterwards."
    whole_scale = "Find the scale with `/`, because it need not be a whole number."
    unscaled = "The cursor is in the window's units, and this screen has more pixels than units."
    for got, value, name, advice in (
        (
            row,
            down,
            "cursor_not_flipped",
            "The cursor's y counts down, but OpenGL's rows count up.",
        ),
        (row, y, "cursor_not_flipped", "The cursor's y counts down, but OpenGL's rows count up."),
        (column, top - down, "axes_swapped", "Return the column first, and then the row."),
        (column, x if scale % 1 else -1, "cursor_not_scaled", whole_scale),
        (column, x, "cursor_not_scaled", unscaled),
        (
            column,
            x / scale,
            "scale_inverted",
            "The scale is the framebuffer's size over the window's.",
        ),
        (column, x // 1 * scale, "rounded_early", late),
        (
            column,
            np.rint(x * scale),
            "rounded_to_nearest",
            "Round down, not to the nearest number.",
        ),
        (column, x * 2, "fixed_scale", "The scale is not always 2. Compute it from the two sizes."),
        (
            row,
            top + 1 - down,
            "row_off_by_one",
            "The row is one too high. The top row is `height - 1`.",
        ),
        (
            row,
            top - y * scale,
            "row_off_by_one",
            "The row is one too low. Round y down before you flip.",
        ),
        (row, case.height - 1 - down, "window_height", "Flip with the framebuffer's height."),
        (
            row,
            (case.height - 1 - y) * scale,
            "flipped_early",
            "The `- 1` is one pixel, so subtract it after scaling.",
        ),
        (row, top - y // 1, "cursor_not_scaled", "Scale y too."),
    ):
        right = x * scale if got is column else top - down
        if (got == np.trunc(value)).all() and (got != np.trunc(right)).any():
            return name, advice
    return None, f"The {'row' if (column == (x * scale).astype(int)).all() else 'column'} is wrong."


def run_follow_window(function: Any, case: Case, harness: Harness) -> Any:
    sizes = [*case.before, (case.width, case.height)]
    visible = [size for size in sizes if 0 not in size]
    pictures: list[np.ndarray] = []

    def draw(shared: Any) -> None:
        if not hasattr(shared, "map"):
            advice = "It needs the result of `glcuda.share_texture`."
            raise Wrong("not_shared", f"`draw` got a `{type(shared).__name__}`. {advice}")
        if len(pictures) == len(visible):
            raise Wrong("frame_count", "Draw once for each size, except a size that contains 0.")
        width, height = visible[len(pictures)]
        if shared.shape[:2] != (height, width):
            raise Wrong(
                "wrong_size",
                f"The next frame to draw is {width} wide and {height} high, but `draw` got a "
                f"texture {shared.shape[1]} wide and {shared.shape[0]} high. Draw once for each "
                "size without a 0, and make a texture of shape (height, width) when it changes.",
            )
        if harness.log.most_registered > 1:
            advice = "Close the old texture before you share the new one."
            raise Wrong("old_texture_shared", f"Two textures were registered at once. {advice}")
        with shared.map() as view:
            view.write(cp.asarray(Case(width, height).image()))
        pictures.append(read_texture(shared.gl_id))

    def registrations() -> int:
        return harness.calls["cudaGraphicsGLRegisterImage"]

    function(sizes, draw)
    if len(pictures) < len(visible):
        raise Wrong("frame_count", f"You drew {len(pictures)} frames of {len(visible)}.")
    if registrations() > (needed := len(list(groupby(visible)))):
        advice = "Keep the texture for as long as its size is right."
        if registrations() == len(visible):
            advice = (
                "That is once in every frame. Remember the texture's size, and compare with it."
            )
        elif registrations() == sum(0 not in size for size, _ in groupby(sizes)):
            advice = "Keep the texture and its size while the window is minimised."
        said = f"You registered {registrations()} times, but need only {needed}."
        raise Wrong("shared_too_often", f"{said} {advice}")
    return pictures[-1]


def thrown(case: Case) -> np.ndarray:
    """Positions and velocities. About half of these sparks soon reach the floor."""
    rng = np.random.default_rng(case.count)
    return rng.uniform((-1, 0, -1, -1, -2, -1), (1, 0.6, 1, 1, 0, 1), (case.count, 6)).astype("f4")


def bounced(case: Case, rebound: float | None = -0.5, *, late: bool = False) -> np.ndarray:
    position, velocity = np.hsplit(thrown(case).astype(float), 2)
    for _ in range(case.steps):
        pulled = velocity - (0, 9.8 * case.dt, 0)
        position, velocity = position + (velocity if late else pulled) * case.dt, pulled
        if rebound is not None:
            velocity[position[:, 1] < 0, 1] *= rebound
            position[:, 1] = abs(position[:, 1])
    return np.hstack([position, velocity]).reshape(case.height, case.width)


def run_bounce(kernel: Any, case: Case, harness: Harness) -> Any:
    vertices = harness.input(thrown(case).reshape(case.height, case.width))
    for _ in range(case.steps):
        harness.launch(kernel, (case.count,), vertices, case.count, case.dt)
    return vertices


def film(case: Case, first: int) -> np.ndarray:
    """The frames side by side. The first frame shows the sparks after `first` moves."""
    moves = range(first, first + case.frames)
    return np.hstack([255 - (case.image() // 2 + BRIGHTER * count) for count in moves])


def run_play(function: Any, case: Case, harness: Harness) -> Any:
    shape = case.height, case.width, 4
    buffer, texture = (
        harness.gl_buffer(case.image() // 2),
        harness.gl_texture(poison(shape, "uint8")),
    )
    shared = harness.keep(glcuda.share_buffer(buffer)), harness.keep(glcuda.share_texture(texture))
    frames = []

    def require_unmapped(name: str) -> None:
        if harness.calls["cudaGraphicsMapResources"] > harness.calls["cudaGraphicsUnmapResources"]:
            raise Wrong("opengl_while_mapped", f"`{name}` is OpenGL's work. Unmap before it.")

    def move(view: Any) -> None:
        view.array(shape, "uint8")[...] += BRIGHTER

    def draw() -> None:
        require_unmapped("draw")
        GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, buffer)
        pixels = GL.GL_RGBA, GL.GL_UNSIGNED_BYTE, ctypes.c_void_p(0)
        GL.glTextureSubImage2D(texture, 0, 0, 0, case.width, case.height, *pixels)
        GL.glBindBuffer(GL.GL_PIXEL_UNPACK_BUFFER, 0)

    def present() -> None:
        require_unmapped("present")
        frames.append(read_texture(texture))

    function(*shared, case.frames, move, draw, lambda view: view.write(255 - view.read()), present)
    if len(frames) != case.frames:
        raise Wrong("frame_count", f"You presented {len(frames)} frames, not {case.frames}.")
    if (maps := harness.calls["cudaGraphicsMapResources"]) > case.frames + 1:
        raise Wrong(
            "too_many_maps",
            f"You mapped {maps} times. The limit is {case.frames + 1}. "
            "Each `.map()` counts, but one `map_all` maps both objects.",
        )
    return np.hstack(frames)


def explain_bounce(case: Case, got: np.ndarray) -> Explanation:
    before, mine, right = (each.reshape(-1, 6) for each in (thrown(case), got, bounced(case)))
    if (untouched := (mine == before).all(axis=1)).any():
        return "sparks_missed", (
            f"{untouched.sum()} of {case.count} sparks did not change, "
            f"within {span('spark', untouched)}. "
            "`count` is the number of sparks, and spark `i` starts at float `6 * i`."
        )
    wrong = ~np.isclose(mine, right, 0, 1e-5)
    hit = ~np.isclose(right, bounced(case, None).reshape(-1, 6)).all(axis=1)
    # A wrong move can also cause a bounce, so ask what is wrong for nearly all sparks in flight.
    share = wrong[~hit].mean(axis=0) if (~hit).any() else np.zeros(6)
    if share[[3, 5]].max() > 0.9 or share[4] > 0.9 > share[0]:
        among, start = ~hit, "Step 1 is wrong. In flight, only vy changes, by `-9.8 * dt`."
    elif share[:3].max() > 0.9:
        among, start = ~hit, "Step 2 is wrong. x, y and z each move by their velocity times `dt`."
    else:
        among, start = (
            True,
            "Only step 3, the bounce, is wrong. It applies if the new y is below 0.",
        )
    spark = np.argmin(np.where(wrong.any(axis=1) & among, wrong.sum(axis=1), 7))
    said = [
        f"Its {name} went from {old:.4g} to {new:.4g}, and must become {needed:.4g}."
        for name, old, new, needed, differs in zip(
            FIELDS, before[spark], mine[spark], right[spark], wrong[spark], strict=True
        )
        if differs
    ]
    return "wrong_step", " ".join([start, f"Take spark {spark}.", *said])


def explain_play(case: Case, got: np.ndarray) -> Explanation:
    for number, frame in enumerate(np.hsplit(got, case.frames), 1):
        for moves in range(2 * case.frames + 2):
            drawn = case.image() // 2 + np.uint8(BRIGHTER * moves)
            if np.array_equal(frame, drawn):
                advice = "Each frame needs one `blur`, after its `draw` and before its `present`."
                return "not_blurred", f"Frame {number} is shown without its blur. {advice}"
            if moves != number and np.array_equal(frame, 255 - drawn):
                said = f"Frame {number} shows the sparks after {moves} moves, not after {number}."
                return "wrong_moves", f"{said} One `move` must come before each `draw`."
        if np.ptp(frame) == 0:
            return "not_drawn", f"Frame {number} was presented before anything was drawn."
    return None


EXERCISES = {
    "09.4": Definition(
        title="The pixel under the mouse",
        cases=[Case(151, 101, scale=2), Case(64, 48, scale=1), Case(6, 4, scale=1.5)],
        run=run_pixel_under,
        expected=under_cursors,
        hints=[
            "A window has 100 × 100 units and 200 × 200 pixels. Which pixel is at (99.9, 0)?",
            "Multiply x by `framebuffer_size[0] / window_size[0]`, and then round down with `int`. "
            "Do the same for y, with the heights.",
            "A pixel `y` rows below the top is in row `framebuffer_size[1] - 1 - y`.",
        ],
    ),
    "09.3": Definition(
        title="Follow the window",
        cases=[
            Case(151, 101, before=[(64, 48), (64, 48), (0, 0), (64, 48), (48, 64), (48, 9)]),
            Case(5, 3, before=[(0, 0), (7, 3), (7, 0), (5, 3)]),
            Case(1, 1, before=[]),
        ],
        run=run_follow_window,
        expected=lambda case: case.image(),
        hints=[
            "Start with `shared = None`, so that the first size is a change like any other.",
            "A size is (width, height), but `shared.shape[:2]` is (height, width).",
            "Skip a size that contains 0. For a new size, close `shared` unless it is None, make a "
            "texture and share it. After the loop, close the last one.",
        ],
    ),
    "09.1": Definition(
        title="Sparks that bounce",
        kernel="bounce",
        cases=[
            Case(42, 43, count=301, dt=0.05, steps=1),
            Case(48, 32, count=256, dt=0.02, steps=3),
            Case(6, 1, count=1, dt=0.1, steps=3),
        ],
        run=run_bounce,
        explain=explain_bounce,
        expected=bounced,
        tolerance=1e-5,
        mistakes=[
            Mistake(
                "old_velocity",
                "The sparks move by the velocity that they had before gravity changed it.",
                lambda case: bounced(case, late=True),
            ),
            Mistake("no_floor", "The sparks fall through the floor.", lambda c: bounced(c, None)),
            Mistake(
                "no_rebound",
                "A spark that hits the floor still moves downwards. Change the sign of vy too.",
                lambda case: bounced(case, 0.5),
            ),
            Mistake(
                "no_loss",
                "The sparks bounce back at their full speed. Halve it.",
                lambda case: bounced(case, -1),
            ),
            Mistake(
                "not_stored",
                "The buffer has not changed. If you change a local copy, store it back.",
                lambda case: thrown(case).reshape(case.height, case.width),
            ),
        ],
        hints=[
            "One thread takes one spark. Find its number `i`, and return if `i >= count`.",
            "With `float* v = vertices + 6 * i;`, the spark's y is `v[1]` and its vy is `v[4]`.",
            "First `v[4] -= 9.8f * dt`. Then `v[k] += v[k + 3] * dt` for k = 0, 1 and 2. Then, if "
            "`v[1] < 0`, multiply `v[1]` by -1 and `v[4]` by -0.5.",
        ],
    ),
    "09.2": Definition(
        title="Halve the hand-overs",
        cases=[Case(75, 101, frames=3), Case(5, 3, frames=6), Case(64, 48, frames=1)],
        run=run_play,
        explain=explain_play,
        expected=lambda case: film(case, 1),
        mistakes=[
            Mistake(
                "one_frame_late",
                "Each frame shows the sparks of the frame before. Move them once before the loop.",
                lambda case: film(case, 0),
            ),
        ],
        hints=[
            "Write down the steps of two frames. Which two CUDA steps could follow each other?",
            "`present` does not use the sparks, so the next frame's `move` may come before it.",
            "Map and move once before the loop. In the loop, draw, then blur and move inside "
            "`with glcuda.map_all(sparks, image) as (points, picture):`, and then present.",
        ],
    ),
}
