"""A first scaled orthographic camera for an image."""

from functools import cache

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.shape.outlines.target import Target

_ANGLES = np.linspace(0, 2 * np.pi, 16, endpoint=False)
_DIRECTIONS = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


@cache
def _all_rotations() -> Array:
    return np.asarray(Rotation.from_quat(np.random.default_rng(0).normal(size=(3000, 4))).as_matrix())


def first_camera(points: Array, target: Target, rotation: Array | None) -> tuple[Array, float, Array]:
    """The rotation, scale and (2,) shift that best match the clicks and the outline's reach in each direction.

    points: (controls, 3), the surface at the template's vertices. With no rough `rotation`, all are tried.
    """
    rotations = _all_rotations() if rotation is None else rotation[None]
    flat = points @ rotations[:, :2].transpose(0, 2, 1)
    model = np.column_stack(
        [(flat @ _DIRECTIONS.T).max(1), flat[:, target.vertices].reshape(len(rotations), -1)]
    )
    wanted = np.concatenate([(target.points @ _DIRECTIONS.T).max(0), target.clicks.ravel()])
    shifting = np.concatenate([_DIRECTIONS, np.tile(np.eye(2), (len(target.clicks), 1))])
    design = np.dstack([model, np.broadcast_to(shifting, (*model.shape, 2))])
    solutions = np.linalg.solve(design.mT @ design, design.mT @ wanted[:, None])
    best = (((design @ solutions)[..., 0] - wanted) ** 2).sum(1).argmin()
    scale, *shift = solutions[best, :, 0]
    return rotations[best], max(float(scale), 0.2), np.array(shift)
