"""Lesson 06: the routes from a depth texture to CUDA, and views of a point cloud."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Circle

from glcuda.teach.drawing import arrow, box, canvas, label, legend
from glcuda.teach.output import show_figure
from glcuda.teach.scenes import CYLINDERS, SPHERES, Camera
from glcuda.teach.style import colours


def routes() -> None:
    """Draw the three routes by which depth reaches CUDA."""
    figure, axes = canvas(24, 8.2)
    shader = box(axes, 0, 6.2, 4.6, 1.6, "The scene's\nfragment shader", colours.opengl)
    depth = box(axes, 0, 1.6, 4.6, 1.6, "Depth texture", colours.wrong)
    target = box(axes, 11, 6.2, 4.2, 1.6, "R32F texture", colours.opengl)
    copy = box(axes, 11, 3.2, 4.2, 1.6, "R32F texture", colours.opengl)
    buffer = box(axes, 11, 0.2, 4.2, 1.6, "Buffer", colours.opengl)
    arrow(axes, shader.bottom, depth.top, "depth test")
    arrow(axes, shader.right, target.left, "1  second render target")
    arrow(axes, depth.right, copy.left)
    arrow(axes, depth.right, buffer.left)
    label(axes, 7.6, 3.9, "2  shader pass", size=9)
    label(axes, 7.6, 1.0, "3  pack buffer", size=9)
    for source, result in ((target, "CUDA array"), (copy, "CUDA array"), (buffer, "Pointer")):
        mapped = box(axes, 19.6, source.y, 4.2, 1.6, result, colours.cuda)
        arrow(axes, source.right, mapped.left, "register, map")
    meanings = {"OpenGL": colours.opengl, "cannot be registered": colours.wrong}
    legend(axes, meanings | {"CUDA": colours.cuda})
    show_figure(
        figure,
        "Depth reaches CUDA through an R32F texture, written by the scene's shader or by a later "
        "pass, or through a pack buffer.",
    )


def depth_curve(near: float, far: float) -> None:
    """Plot stored depth against distance, for clipping planes that are given in metres."""
    distance = np.geomspace(near, far, 300)
    *_, z, w = Camera(near=near, far=far).projection(1)[:, 2:] @ [-distance, np.ones(300)]
    stored = (z / w + 1) / 2
    assert np.allclose(stored, (1 / near - 1 / distance) / (1 / near - 1 / far), atol=1e-5)
    figure = Figure(figsize=(6.4, 3))
    axes = figure.add_subplot(xlabel="distance d (m)", ylabel="stored depth z", xlim=(0, far))
    axes.plot(distance, stored, label="what OpenGL stores")
    axes.plot([near, far], [0, 1], "--", color=colours.muted, label="if it were linear")
    half = float(np.interp(0.5, stored, distance))
    axes.plot(half, 0.5, "o", color=colours.wrong)
    axes.text(half + 0.6, 0.5, f"0.5 at {half:.2f} m", va="center")
    axes.legend(loc="lower right")
    show_figure(figure, "Stored depth rises quickly near the camera, and then slowly towards 1.")


def cloud(points: np.ndarray, rgba: np.ndarray, camera: Camera) -> None:
    """Draw a point cloud from a second viewpoint, and from above with the exact outlines.

    `points` has the shape (n, 3), and `rgba` has their uint8 colours. `camera` saw the points.
    """
    figure = Figure(figsize=(9.6, 3.9))
    side, top = figure.subplots(1, 2, width_ratios=(1.45, 1))
    other = camera.orbit(38, 18, 0.85)
    clip = np.c_[points, np.ones(len(points))] @ (other.projection(1.6) @ other.view()).T
    ahead = clip[:, 3] > other.near
    at = clip[ahead, :2] / clip[ahead, 3:] * (1.6, 1)
    _draw_points(side, at, -clip[ahead, 3], rgba[ahead], (-1.6, 1.6, -1, 1), 400)
    side.set(title="The cloud, from further right and higher up", xticks=[], yticks=[])
    side.spines[:].set_visible(False)
    _draw_top_view(top, points, rgba, "From above, with the true outlines")
    outlines = [(each.centre, each.radius) for each in SPHERES]
    for (x, _, z), radius in outlines + [(each.base, each.radius) for each in CYLINDERS[1:4]]:
        top.add_patch(Circle((x, z), radius, fill=False, color="white", lw=0.7))
    show_figure(figure, "The rebuilt points form the fronts of the spheres, with gaps behind them.")


def from_above(clouds: Mapping[str, tuple[np.ndarray, np.ndarray]]) -> None:
    """Draw point clouds from above, side by side. Each is (points, rgba), as for `cloud`."""
    figure = Figure(figsize=(9.6, 3.2 if len(clouds) > 1 else 4.2))
    for index, (title, (points, rgba)) in enumerate(clouds.items(), 1):
        _draw_top_view(figure.add_subplot(1, len(clouds), index), points, rgba, title)
    show_figure(figure, "Points seen from above. A very close near plane breaks them into slices.")


def _draw_top_view(axes: Axes, points: np.ndarray, rgba: np.ndarray, title: str) -> None:
    _draw_points(axes, points[:, [0, 2]], points[:, 1], rgba, (-3.4, 3.0, -2.6, 2.8), 260)
    axes.set(title=title, xlabel="x (m)", ylabel="z (m), towards the camera")
    axes.invert_yaxis()


def _draw_points(
    axes: Axes,
    at: np.ndarray,
    nearness: np.ndarray,
    rgba: np.ndarray,
    extent: tuple[float, float, float, float],
    columns: int,
) -> None:
    """Paint points into an image, the nearest last. A scatter plot would be too slow."""
    left, right, bottom, top = extent
    scale = columns / (right - left)
    image = np.full((round((top - bottom) * scale), columns, 3), 38, np.uint8)
    order = np.argsort(nearness)
    x, y = np.floor((at[order] - (left, bottom)) * scale).astype(int).T
    inside = (x >= 0) & (x < columns) & (y >= 0) & (y < len(image))
    image[y[inside], x[inside]] = rgba[order][inside, :3]
    axes.imshow(image, origin="lower", extent=extent)
