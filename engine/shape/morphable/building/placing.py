"""Find the face on a mesh that has no landmarks, and bring a model into the common frame."""

from dataclasses import replace

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation
from trimesh.registration import procrustes
from trimesh.transformations import transform_points

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.gauss_newton import damped_step
from engine.geometry.triangles import normalised, vertex_normals
from engine.progress import tracked
from engine.shape.morphable.building.carry import colours_at, face_at, onto_builtin, warped
from engine.shape.morphable.builtin import builtin_model
from engine.shape.morphable.model import FaceModel, eye_centre

_NOSE_TIP = 30
_RADII = (5.0, 6.3, 8.0, 10.0, 12.5, 15.5)  # of the mesh in centimetres: from a bare mask to a bust
_DIRECTIONS, _ROLLS, _STARTS = 120, 12, 24
_NOISE, _STIFFNESS = 0.15, 8.0  # gaps well over this many centimetres count less; the weight of the prior
_WORST_GAP = 0.28  # centimetres between the built-in face and anything that is taken for a face


def similarity_between(from_points: Array, to_points: Array) -> Array:
    """The (4, 4) rotation, scaling and shift that lays (n, 3) points over others."""
    return procrustes(from_points, to_points, reflection=False, return_cost=False)


def landmarks_from(vertices: Array, known: dict[int, Array]) -> Array:
    """All 68 vertices, given the positions of some iBUG points, by warping the built-in head onto those."""
    head = builtin_model()
    points = head.mean[head.landmarks]
    return np.asarray(
        KDTree(vertices).query(warped(points, points[list(known)], np.array([*known.values()])))[1]
    )


def find_landmarks(vertices: Array, triangles: Array) -> Array:
    """The 68 vertices nearest to the built-in head's, once its face is laid on a mesh of any pose and unit.

    Every outermost point is tried as the nose's tip, at several rolls and sizes. The best starts are refined
    by iterated closest planes (Chen and Medioni 1992), at last with the identity free, and the closest wins.
    """
    head = builtin_model()
    tip = head.mean[head.landmarks[_NOSE_TIP]]
    central = head.face & (np.abs(head.mean[:, 0]) < 5.5) & (head.mean[:, 1] < 3.5)
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(central))[:600]
    probes, modes = head.mean[chosen] - tip, head.identity_modes[:, chosen]
    surface, normals = _scattered(vertices, triangles, 30_000)
    tree = KDTree(surface)

    def refined(matrix: Array, count: int, steps: int, flexible: bool) -> tuple[float, Array, Array]:
        """The mean gap in centimetres, the placement, and the identity if the face is `flexible`."""
        identity, used = np.zeros(len(modes)), modes[:, :count] * flexible
        for _ in range(steps):
            points, scale = probes[:count] + np.tensordot(identity, used, 1), np.linalg.norm(matrix[:3, 0])
            distances, nearest = tree.query(transform_points(points, matrix))
            gaps, turn = distances / scale, matrix[:3, :3] / scale
            normal = normals[nearest] @ turn
            offsets = ((surface[nearest] - matrix[:3, 3]) @ turn / scale - points) * normal
            weights = 1 / np.hypot(gaps, _NOISE)
            slopes = np.c_[
                np.cross(points, normal), normal, (points * normal).sum(1), (used * normal).sum(2).T
            ]
            slopes *= weights[:, None]
            gradient = _STIFFNESS * np.r_[np.zeros(7), identity] - slopes.T @ (weights * offsets.sum(1))
            step = damped_step(slopes.T @ slopes, gradient, _STIFFNESS)
            move = np.eye(4)
            move[:3] = np.c_[np.exp(step[6]) * Rotation.from_rotvec(step[:3]).as_matrix(), step[3:6]]
            matrix, identity = matrix @ move, identity + step[7:]
        return float(gaps.mean()), matrix, identity

    starts = tracked("Looking for the face", _starts(surface[:1500], surface, probes[:32]), _STARTS)
    fits = sorted((refined(start, 120, 15, False) for start in starts), key=lambda fit: fit[0])
    gap, matrix, identity = min((refined(fit[1], 600, 20, True) for fit in fits[:4]), key=lambda fit: fit[0])
    points = head.vertices(replace(head.average, identity=identity))[head.landmarks] - tip
    if not gap < _WORST_GAP:
        raise InputError(
            "No face was found on this shape. Add a text or JSON file that lists the vertices of the 68 iBUG "
            "landmarks, counted from 0."
        )
    return np.asarray(KDTree(vertices).query(transform_points(points, matrix))[1])


def _scattered(vertices: Array, triangles: Array, count: int) -> tuple[Array, Array]:
    """Points and their normals, spread evenly over the surface whatever the density of its vertices."""
    random, corners = np.random.default_rng(0), vertices[triangles].astype(float)
    normals = np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(normals, axis=1)
    if not areas.sum() > 0:
        raise InputError("The triangles of this shape have no area. Export it again, as a surface.")
    chosen = random.choice(len(areas), count, p=areas / areas.sum())
    return np.einsum("nk,nkc->nc", random.dirichlet(np.ones(3), count), corners[chosen]), normals[
        chosen
    ] / areas[chosen, None]


def _starts(sparse: Array, surface: Array, probes: Array) -> Array:
    """(starts, 4, 4) placements of `probes`, which have the nose's tip at their origin."""
    height = np.linspace(-1, 1, _DIRECTIONS + 2)[1:-1]
    around = np.sqrt(1 - height**2) * np.exp(1j * np.pi * (3 - np.sqrt(5)) * np.arange(_DIRECTIONS))
    forward = np.column_stack([around.real, height, around.imag])
    side = normalised(np.cross([0, 1, 0], forward))
    roll = np.linspace(0, 2 * np.pi, _ROLLS, endpoint=False)[:, None, None]
    right = np.cos(roll) * side + np.sin(roll) * np.cross(forward, side)
    turns = np.stack(np.broadcast_arrays(right, np.cross(forward, right), forward), -1)
    scales = np.sqrt(surface.var(0).sum()) / np.array(_RADII)
    matrices = np.tile(np.eye(4), (len(scales), _ROLLS, _DIRECTIONS, 1, 1))
    matrices[..., :3, :3] = np.multiply.outer(scales, turns)
    matrices[..., :3, 3] = surface[(forward @ surface.T).argmax(1)]
    matrices = matrices.reshape(len(scales), -1, 4, 4)
    placed = probes @ matrices[..., :3, :3].swapaxes(-1, -2) + matrices[..., None, :3, 3]
    # Small placements always lie nearer, so each size keeps its own best.
    best = np.argsort(KDTree(sparse).query(placed)[0].mean(-1), axis=1)[:, : _STARTS // len(scales)]
    return matrices[np.arange(len(scales))[:, None], best].reshape(-1, 4, 4)


def upright(vertices: Array, landmarks: Array) -> Array:
    """The (4, 4) similarity that gives a face the built-in head's pose and size."""
    head = builtin_model()
    return similarity_between(vertices[landmarks], head.mean[head.landmarks])


def assembled(
    name: str,
    shape: tuple[Array, Array],
    colour: tuple[Array, Array] | None,
    expression_modes: Array,
    triangles: Array,
    landmarks: Array,
) -> FaceModel:
    """A model from the (mean, modes) of an upright shape in centimetres, and of its colours if it has any."""
    mean = (shape[0] - eye_centre(shape[0], landmarks)).astype(np.float32)
    on_builtin = onto_builtin(mean, landmarks)
    face = face_at(on_builtin)
    if vertex_normals(mean, triangles)[face, 2].sum() < 0:
        triangles = triangles[:, ::-1]
    mean_colour, colour_modes = colour or colours_at(on_builtin)
    return FaceModel(
        name=name,
        mean=mean,
        identity_modes=np.ascontiguousarray(shape[1], np.float32),
        expression_modes=np.ascontiguousarray(expression_modes, np.float32),
        expression_names=tuple(f"expression {number + 1}" for number in range(len(expression_modes))),
        expression_range=(-3, 3),
        mean_colour=np.ascontiguousarray(mean_colour, np.float32),
        colour_modes=np.ascontiguousarray(colour_modes, np.float32),
        triangles=np.ascontiguousarray(triangles, np.int32),
        landmarks=landmarks,
        face=face,
    )
