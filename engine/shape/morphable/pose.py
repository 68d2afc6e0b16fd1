"""Small changes of a head's pose and of the lens, and how they move its picture.

A step has `POSE` entries: a rotation vector about the head's centre in the camera's axes (3, radians), a shift
to the right and down (2, centimetres), the logarithm of the distance, and the logarithm of distance and focal
length together. The last changes only the perspective, which keeps it apart from the size.
"""

from dataclasses import replace

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.render.camera import Camera

POSE = 7
HEAD_CENTRE = np.array([0.0, -2.0, -5.0])  # centimetres from between the eyes


def moved(camera: Camera, step: Array) -> Camera:
    axes = Rotation.from_rotvec(step[:3]).as_matrix() @ camera.axes
    right, down, depth = camera.axes @ (HEAD_CENTRE - camera.position)
    centre = np.array([right + step[3], down + step[4], depth * np.exp(step[5] + step[6])])
    focal = float(camera.focal * np.exp(step[6]))
    return Camera(HEAD_CENTRE - centre @ axes, axes, focal, camera.centre, camera.size)


def turned(camera: Camera, yaw: float, pitch: float) -> Camera:
    """The head turned on its neck by `yaw` degrees towards the picture's right, and `pitch` degrees up."""
    turn = Rotation.from_euler("YX", [yaw, -pitch], degrees=True).as_matrix()
    return replace(
        camera, position=HEAD_CENTRE + (camera.position - HEAD_CENTRE) @ turn, axes=camera.axes @ turn
    )


def projection(camera: Camera, points: Array) -> tuple[Array, Array, Array]:
    """Of (n, 3) points: (n, 2) pixels, and their derivatives by a step (n, 2, POSE) and by the point (n, 2, 3)."""
    seen = (points - camera.position) @ camera.axes.T
    centre = camera.axes @ (HEAD_CENTRE - camera.position)
    zoom = camera.focal / seen[:, 2:]
    pixels = seen[:, :2] * zoom
    by_seen = np.zeros((len(points), 2, 3))
    by_seen[:, 0, 0] = by_seen[:, 1, 1] = zoom[:, 0]
    by_seen[:, :, 2] = -pixels / seen[:, 2:]
    arm = (seen - centre)[:, None]
    by_step = np.empty((len(points), 2, POSE))
    for axis, (first, second) in enumerate(((1, 2), (2, 0), (0, 1))):
        by_step[..., axis] = arm[..., first] * by_seen[..., second] - arm[..., second] * by_seen[..., first]
    by_step[..., 3:5] = by_seen[..., :2]
    by_step[..., 5] = by_seen[..., 2] * centre[2]
    by_step[..., 6] = by_step[..., 5] + pixels
    return pixels + camera.centre, by_step, (by_seen.reshape(-1, 3) @ camera.axes).reshape(-1, 2, 3)
