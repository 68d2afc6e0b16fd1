"""Gusts along +x, and the drag that they exert."""

import numpy as np

from engine.arrays import Array
from engine.deformable.elastic.body import Body
from engine.deformable.elastic.cloth import Cloth
from engine.deformable.elastic.world import State
from engine.geometry.triangles import vertex_normals

# Per metre: deceleration over speed squared.
_FACE_ON, _EDGE_ON, _BLUFF = 2.5, 0.45, 0.03


def blown(body: Body, state: State, wind: float, duration: float) -> Array:
    """The velocities after `duration` seconds of drag, which never carries a vertex past the air's own speed.

    Cloth feels still air too, and most of all face on.
    """
    if not wind and not isinstance(body, Cloth):
        return state.velocities
    relative = _air(state.positions, state.time, wind) - state.velocities
    travel = duration * np.sqrt(np.einsum("ij,ij->i", relative, relative))[:, None]
    if not isinstance(body, Cloth):
        return state.velocities + relative * (1 - 1 / (1 + _BLUFF * travel))
    normals = vertex_normals(state.positions, body.triangles)
    face_on = np.einsum("ij,ij->i", relative, normals)[:, None] * normals
    kept = face_on / (1 + _FACE_ON * travel) + (relative - face_on) / (1 + _EDGE_ON * travel)
    return state.velocities + relative - kept


def _air(positions: Array, time: float, wind: float) -> Array | float:
    """Eddies are a few waves of unrelated lengths that drift downwind."""
    if not wind:
        return 0.0
    x, y, z = positions.T.astype(np.float32)
    drift = x - 0.3 * wind * time
    along = 1 + 0.15 * np.sin(1.1 * drift + 1.3 * y)
    upward = 0.08 + 0.1 * np.sin(2.3 * drift + 2 * z)
    sideways = 0.7 * np.sin(10.3 * drift + 4.1 * y) + 0.45 * np.sin(17.7 * drift + 7.3 * y)
    return wind * np.column_stack([along, upward, sideways + 0.12 * np.sin(1.7 * drift)])
