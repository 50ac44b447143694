"""The last frame."""

from numbers import Integral
from typing import Any

from glcuda.teach.exercises import Case, Harness, Wrong

WORDS = {"f": "frame", "s": "seen"}
TOO_MANY = "More than `most` were unconfirmed. Send only if there is room, and count every send."
cases = [
    Case(events=events, most=most, label=f"events={events}, most={most}")
    for letters, most in [("fffffss", 2), ("ffsfsffss", 1), ("fsfffffsffssssf", 3), ("fffff", 2)]
    for events in [[WORDS[letter] for letter in letters]]
]
hints = [
    "Keep one more variable: the number of the frame that waits, or `None`.",
    "A new frame replaces the one that waits. After either kind of event, a frame may be sent.",
    "At the end of the loop's body: if `waiting is not None and unconfirmed < most`, send it, "
    "count it as unconfirmed, and set `waiting` to `None`.",
]


def expected(case: Case) -> list[int]:
    sent: list[int] = []
    for end in range(1, len(case.events) + 1):
        made, seen = (case.events[:end].count(word) for word in WORDS.values())
        if made - 1 not in sent and len(sent) - seen < case.most:
            sent.append(made - 1)
    return sent


def run(frames_to_send: Any, case: Case, harness: Harness) -> list[int] | None:
    if (got := frames_to_send(list(case.events), case.most)) is None:
        return None
    got = list(got) if hasattr(got, "__iter__") else got
    if not isinstance(got, list) or not all(isinstance(n, Integral) for n in got):
        raise Wrong("not_numbers", f"Return a list of frame numbers. Yours is {got!r}.")
    if (got := [int(n) for n in got]) == (right := expected(case)):
        return got
    room, last = case.most + case.events.count("seen"), case.events.count("frame") - 1
    too_many = len(got) > room or got == expected(Case(events=case.events, most=case.most + 1))
    for is_wrong, name, advice in [
        (got == [n + 1 for n in right], "counted_from_one", "The first frame has the number 0."),
        (got[:1] == [1], "frame_zero", "Frame 0 is missing. In an `if`, 0 is false like `None`."),
        (last + 1 in got, "not_made", f"No frame {last + 1} is made. Note a number, then count."),
        (len(set(got)) < len(got), "sent_twice", "A frame that has been sent no longer waits."),
        (too_many, "over_the_limit", TOO_MANY),
        (got[: case.most] != right[: case.most], "held_back", "Send at once if there is room."),
        (got == right[: len(got)], "last_frame_lost", "A confirmation makes room for a frame."),
        (len(got) == len(right) and got < right, "old_frame", "Only the newest frame may wait."),
        (last in right and last not in got, "last_frame_lost", "The newest frame must wait."),
        (True, None, "No known mistake gives your list."),
    ]:
        if is_wrong:
            raise Wrong(name, f"You send {got}, and the answer is {right}. {advice}")
    return got
