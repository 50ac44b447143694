"""Follow the window."""

from itertools import accumulate, groupby
from typing import Any

import glcuda
from glcuda.teach.exercises import Case, Harness, Wrong

cases = [
    Case(*sizes[-1], sizes=sizes, label=f"sizes={sizes}")
    for sizes in (
        [(64, 48), (64, 48), (0, 0), (64, 48), (48, 64), (48, 9), (151, 101)],
        [(0, 0), (7, 3), (7, 0), (5, 3), (0, 3), (5, 3)],
        [(1, 1)],
    )
]
expected = Case.image
hints = [
    "Start with `shared = None`, so that the first size is a change like any other.",
    "A size is (width, height), but `shared.shape[:2]` is (height, width).",
    "Skip a size that contains 0. For a new size, close `shared` unless it is None, make a "
    "texture and share it. After the loop, close the last one.",
]


def run(follow_window: Any, case: Case, harness: Harness) -> Any:
    visible, pictures = [size for size in case.sizes if 0 not in size], list[Any]()
    rule = "Draw once for each size without a 0, with a texture of shape (height, width)."

    def draw(shared: Any) -> None:
        if not isinstance(shared, glcuda.SharedImage):
            raise Wrong("not_shared", "`draw` needs the result of `glcuda.share_texture`.")
        if len(pictures) == len(visible):
            raise Wrong("frame_count", f"You drew more than {len(visible)} frames. {rule}")
        if (found := shared.shape[1::-1]) != (size := visible[len(pictures)]):
            if pictures and size == visible[len(pictures) - 1] and found in visible:
                raise Wrong("frame_skipped", "Call `draw` also when the size has not changed.")
            raise Wrong("wrong_size", f"`draw` got the size {found}, and needs {size}. {rule}")
        if shared.dtype != "uint8" or shared.shape[2] != 4:
            raise Wrong("wrong_format", "`draw` needs a texture of the format `GL_RGBA8`.")
        with shared.map() as view:
            view.write(harness.input(Case(*size).image()))
        pictures.append(harness.read(shared.gl_id))

    follow_window(list(case.sizes), draw)
    if len(pictures) < len(visible):
        raise Wrong("frame_count", f"You drew {len(pictures)} frames of {len(visible)}. {rule}")
    calls = harness.record.of_answer("cudaGraphicsGLRegister", "cudaGraphicsUnregister")
    changes = [-1 if "Unregister" in call.name else 1 for call in calls]
    if max(accumulate(changes)) > 1:
        raise Wrong("old_texture_shared", "Close the old texture before you share the new one.")
    if (count := changes.count(1)) > (needed := len(list(groupby(visible)))):
        advice = "Keep the texture while its size is right, also while the window is minimised."
        raise Wrong("shared_too_often", f"You registered {count} times, not {needed}. {advice}")
    return pictures[-1]
