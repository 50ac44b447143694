"""`Camera.steered`, judged by where a point of the scene appears in the picture."""

import numpy as np
import pytest

from glcuda.teach.scenes import Camera

START = Camera(yaw=130, pitch=30)


def move(right, down, buttons=(1,)):
    distances = {"movement_x": right, "movement_y": down}
    return {"event_type": "pointer_move", "buttons": buttons, **distances}


def wheel(down):
    return {"event_type": "wheel", "dy": down}


def place_of(point, camera):
    """(right, down) from the picture's centre."""
    x, y, _, w = camera.projection(1) @ camera.view() @ (*point, 1)
    return np.array([x, -y]) / w


@pytest.mark.parametrize("drag", [(20, 0), (-20, 0), (0, 20), (0, -20), (20, -20)])
def test_the_near_side_of_the_scene_follows_a_drag(drag):
    near_side = (START.eye + np.array(START.target)) / 2
    moved = place_of(near_side, START.steered([move(*drag)])) - place_of(near_side, START)
    assert moved @ drag > 0.95 * np.linalg.norm(moved) * np.linalg.norm(drag)


def test_the_wheel_comes_closer_when_turned_up():
    closer = START.steered([wheel(-100)])
    assert closer.distance < START.distance
    assert (closer.yaw, closer.pitch) == (START.yaw, START.pitch)
    assert closer.steered([wheel(100)]).distance == pytest.approx(START.distance)


def test_every_event_counts():
    assert START.steered(move(5, 5) for _ in range(4)) == START.steered([move(20, 20)])


def test_only_the_left_button_and_the_wheel_steer():
    others = [{"event_type": kind} for kind in ("pointer_down", "key_down", "resize", "close")]
    assert START.steered([move(9, 9, ()), move(9, 9, (2,)), *others]) == START


@pytest.mark.parametrize(("amount", "pitch", "distance"), [(5000, 85, 7), (-5000, 0, 4)])
def test_the_camera_stays_within_its_limits(amount, pitch, distance):
    camera = START.steered([move(0, amount), wheel(amount)])
    assert (camera.pitch, camera.distance) == (pitch, distance)
