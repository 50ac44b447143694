"""A camera that circles a point, and the two matrices that it is made of.

Matrices are float32 and act on columns: `projection @ view @ (x, y, z, 1)`. NumPy stores them row
by row, so give them to `glUniformMatrix4fv` with `transpose=True`.
"""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike


def look_at(eye: ArrayLike, target: ArrayLike, up: ArrayLike = (0, 1, 0)) -> np.ndarray:
    """Return the view matrix, which puts `eye` at the origin, looking along negative z.

    Parameters
    ----------
    eye, target : array_like
        The camera's position and the point that it looks at, each as (x, y, z).
    up : array_like
        The direction that is up in the picture.

    Returns
    -------
    numpy.ndarray
        float32 of shape (4, 4). Pass it to `glUniformMatrix4fv` with `transpose=True`.

    Raises
    ------
    ValueError
        If `eye` equals `target`, or the line between them is parallel to `up`.
    """
    back = np.subtract(eye, target, dtype=float)
    right = np.cross(np.asarray(up, float), back)
    if not right.any():
        raise ValueError("the line from eye to target must have a length, and not lie along up")
    axes = np.array([right, np.cross(back, right), back])
    axes /= np.linalg.norm(axes, axis=1, keepdims=True)
    matrix = np.eye(4, dtype=np.float32)
    matrix[:3, :3], matrix[:3, 3] = axes, -axes @ np.asarray(eye, float)
    return matrix


def perspective(fov_y: float, aspect: float, near: float, far: float) -> np.ndarray:
    """Return OpenGL's usual perspective projection, which maps near and far to z = -1 and 1.

    Parameters
    ----------
    fov_y : float
        The vertical field of view, in degrees.
    aspect : float
        Width divided by height.
    near, far : float
        The distances to the clipping planes.

    Returns
    -------
    numpy.ndarray
        float32 of shape (4, 4). Pass it to `glUniformMatrix4fv` with `transpose=True`.

    Raises
    ------
    ValueError
        Unless 0 < near < far.
    """
    if not 0 < near < far:
        raise ValueError(f"a projection needs 0 < near < far; got near={near}, far={far}")
    focal = 1 / np.tan(np.radians(fov_y) / 2)
    return np.array(
        [
            [focal / aspect, 0, 0, 0],
            [0, focal, 0, 0],
            [0, 0, (far + near) / (near - far), 2 * far * near / (near - far)],
            [0, 0, -1, 0],
        ],
        np.float32,
    )


@dataclass(frozen=True)
class Camera:
    """A camera that looks at a point. It is immutable: `orbit` returns a new one.

    Parameters
    ----------
    yaw : float
        Its angle around the y axis, in degrees from +z towards +x.
    pitch : float
        Its angle above the target, in degrees.
    distance : float
        Its distance from the target, in metres.
    target : tuple of float
        The point (x, y, z) that it looks at.
    fov_y : float
        The vertical field of view, in degrees.
    near, far : float
        The distances to the clipping planes, in metres.

    Attributes
    ----------
    eye : numpy.ndarray
        Its position. Each parameter is an attribute as well.
    """

    yaw: float = 0
    pitch: float = 12
    distance: float = 5.6
    target: tuple[float, float, float] = (0, 0.62, 0)
    fov_y: float = 36
    near: float = 0.5
    far: float = 30

    @property
    def eye(self) -> np.ndarray:
        """The camera's position (x, y, z), as float32."""
        yaw, pitch = np.radians([self.yaw, self.pitch])
        away = np.sin(yaw) * np.cos(pitch), np.sin(pitch), np.cos(yaw) * np.cos(pitch)
        return (self.target + self.distance * np.array(away)).astype(np.float32)

    def view(self) -> np.ndarray:
        """Return the matrix from world coordinates to the camera's coordinates.

        Returns
        -------
        numpy.ndarray
            float32 of shape (4, 4), as from `look_at`.

        Raises
        ------
        ValueError
            If the camera is at its target, or exactly above or below it.
        """
        return look_at(self.eye, self.target)

    def projection(self, aspect: float) -> np.ndarray:
        """Return the matrix from the camera's coordinates to clip coordinates.

        Parameters
        ----------
        aspect : float
            The picture's width divided by its height.

        Returns
        -------
        numpy.ndarray
            float32 of shape (4, 4), as from `perspective`.

        Raises
        ------
        ValueError
            Unless 0 < near < far.
        """
        return perspective(self.fov_y, aspect, self.near, self.far)

    def orbit(self, yaw: float, pitch: float = 0, zoom: float = 1) -> Self:
        """Return a camera that has moved around the same target.

        Parameters
        ----------
        yaw, pitch : float
            Degrees to add. The new pitch is clamped to 0..85.
        zoom : float
            The distance is divided by this, and clamped to 4..7 m to stay outside the scene's
            objects.

        Returns
        -------
        Camera
            A new camera. This one does not change.
        """
        return replace(
            self,
            yaw=self.yaw + yaw,
            pitch=min(max(self.pitch + pitch, 0), 85),
            distance=min(max(self.distance / zoom, 4), 7),
        )

    def steered(self, events: Iterable[Mapping[str, Any]]) -> Self:
        """Return the camera after a screen's events: a drag orbits, and the wheel zooms.

        Parameters
        ----------
        events : iterable of dict
            What `Screen.events` returns. Other kinds of event change nothing.

        Returns
        -------
        Camera
            A new camera, within the limits of `orbit`.
        """
        camera = self
        for event in events:
            if event["event_type"] == "pointer_move" and 1 in event["buttons"]:
                camera = camera.orbit(-0.4 * event["movement_x"], 0.4 * event["movement_y"])
            elif event["event_type"] == "wheel":
                camera = camera.orbit(0, zoom=2 ** (-event["dy"] / 1000))
        return camera
