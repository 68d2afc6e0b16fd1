"""Deformable superquadrics fitted to points (Terzopoulos and Metaxas 1991).

Each point pulls on the surface with a spring. The Jacobian L of the surface turns these forces f into
generalised forces, and the massless equations of motion, D q' + K q = L^T f, are stepped implicitly.
"""

from dataclasses import dataclass, replace
from itertools import product

import numpy as np
from scipy import sparse
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.deformable.surfaces.lathe import lathe_indices, lathe_triangles, lathe_vertices
from engine.deformable.surfaces.superquadric_shape import SIZES, SQUARENESS, TURN, Superquadric, locate
from engine.errors import InputError
from engine.geometry.sparse_factors import SparseFactors
from engine.progress import tracked
from engine.stopping import Stop

FEWEST_POINTS = 30
_RINGS, _AROUND = 41, 64
_TRIAL_POINTS, _GLOBAL_POINTS, _LOCAL_POINTS = 200, 2000, 20_000
_TRIAL_STEPS, _MOST_STEPS, _LOCAL_STEPS = 12, 60, 14
_NUDGE = 1e-6
# Bounds of the generalised coordinates, for points at a root mean square distance of 1 from their mean.
_LOW = np.array([-np.inf] * 6 + [0.01] * 3 + [0.1] * 2 + [-0.9] * 2 + [-3] * 2)
_HIGH = np.array([np.inf] * 6 + [5] * 3 + [2] * 2 + [0.9] * 2 + [3] * 2)

_POLAR, _AZIMUTH = np.meshgrid(
    np.linspace(0, np.pi, _RINGS), np.arange(_AROUND) * 2 * np.pi / _AROUND, indexing="ij"
)
_RAYS = lathe_vertices(
    np.dstack([np.sin(_POLAR) * np.cos(_AZIMUTH), np.sin(_POLAR) * np.sin(_AZIMUTH), -np.cos(_POLAR)])
)


class StopReason(Stop):
    BALANCED = "The forces are in balance.", True
    STEP_LIMIT = "The global shape was still moving at the step limit."


@dataclass(frozen=True, eq=False)
class SuperquadricFit:
    """Every step of a fit, in the points' own units. Displacements are zero up to `global_steps`."""

    shapes: list[Superquadric]
    displacements: Array  # (steps + 1, vertices), as shares of each vertex's ray
    distances: Array  # (steps + 1,) root mean square from the points to the surface, to first order
    energies: Array  # (steps + 1, 2): the springs' and the membrane's, free of units
    global_steps: int
    stop_reason: StopReason

    @property
    def shape(self) -> Superquadric:
        return self.shapes[-1]

    @property
    def triangles(self) -> Array:
        return lathe_triangles(_RINGS, _AROUND)

    def vertices(self, step: int = -1) -> Array:
        return self.shapes[step].surface(_RAYS, self.displacements[step])


def fit_superquadric(points: Array, stiffness: float | None = 0.01) -> SuperquadricFit:
    """Fit pose, sizes, squareness, taper and bend to (n, 3) points, and then local displacements.

    stiffness: the membrane's; 0.001 follows fine detail and 1 allows hardly any. None fits the global shape only.
    """
    return fit_global_shape(points).with_skin(stiffness)


@dataclass(frozen=True, eq=False)
class GlobalFit:
    """The first part of `fit_superquadric`, which serves any stiffness. It works at unit size about zero."""

    points: Array
    middle: Array
    scale: float
    path: list[Array]  # the shape's coordinates at each step
    energies: Array
    settled: bool

    def with_skin(self, stiffness: float | None) -> SuperquadricFit:
        if stiffness is not None and not 0 < stiffness < np.inf:
            raise InputError("Give a stiffness above zero, or None for no local displacements.")
        path, scale, energies = self.path, self.scale, self.energies
        displacements = np.zeros((len(path), len(_RAYS)))
        if stiffness is not None:
            with one_blas_thread():
                local, local_energies = _fit_locally(path[-1], self.points, stiffness)
            displacements, energies = np.vstack([displacements, local]), np.vstack([energies, local_energies])
        shapes = [
            replace(
                shape,
                sizes=shape.sizes * scale,
                bend=shape.bend * scale,
                centre=shape.centre * scale + self.middle,
            )
            for shape in map(Superquadric.from_coordinates, path)
        ]
        shapes += shapes[-1:] * (len(energies) - len(path))
        reason = StopReason.BALANCED if self.settled else StopReason.STEP_LIMIT
        distances = scale * np.sqrt(2 * energies[:, 0])
        return SuperquadricFit(shapes, displacements, distances, energies, len(path) - 1, reason)


def fit_global_shape(points: Array) -> GlobalFit:
    points = usable_points(points)
    points = points[np.random.default_rng(0).permutation(len(points))[:_LOCAL_POINTS]]
    middle, scale = points.mean(0), float(np.sqrt(points.var(0).sum()))
    points = (points - middle) / scale
    with one_blas_thread():
        path, settled = _fit_globally(points[:_GLOBAL_POINTS])
        energies = np.array([(_energy(each, points), 0) for each in path])
    return GlobalFit(points, middle, scale, path, energies, settled)


def usable_points(points: Array) -> Array:
    """The finite rows as float64, if they can determine a solid."""
    points = np.asarray(points, float)
    if points.ndim != 2 or points.shape[1] != 3:
        raise InputError(f"A superquadric needs points as rows of x, y and z, not of shape {points.shape}.")
    points = points[np.isfinite(points).all(1)]
    if len(points) < FEWEST_POINTS:
        raise InputError(f"There are {len(points)} points. A superquadric needs at least {FEWEST_POINTS}.")
    spreads = np.linalg.eigvalsh(np.cov(points.T))
    if spreads[0] <= 1e-10 * spreads[2]:
        raise InputError("The points lie in one plane. Give points from all round a solid object.")
    return points


def _gaps(coordinates: Array, points: Array) -> Array:
    _, beyond, lengths = locate(coordinates, points)
    return np.asarray(beyond * lengths)


def _energy(coordinates: Array, points: Array) -> float:
    return float(np.mean(_gaps(coordinates[None], points) ** 2) / 2)


def _fit_globally(points: Array) -> tuple[list[Array], bool]:
    """The dynamics cannot swap a shape's axes, so each start runs briefly on a few points and the best goes on."""
    starts = _starts(points)
    trials = [
        _move(start, points[:_TRIAL_POINTS], 1.0, _TRIAL_STEPS)[0]
        for start in tracked("Fitting the superquadric", starts, len(starts))
    ]
    best = min(trials, key=lambda path: _energy(path[-1], points))
    rest, settled = _move(best[-1], points, 1000.0, _MOST_STEPS)
    return best + rest[1:], settled


def _starts(points: Array) -> list[Array]:
    """Ellipsoids about each principal axis in turn, square to the other two and diagonal to them."""
    axes = np.linalg.eigh(np.cov(points.T))[1]
    axes *= np.where(((points @ axes) ** 3).sum(0) < 0, -1, 1)
    axes[:, 0] *= np.linalg.det(axes)
    starts = []
    for shift, angle in product(range(3), (0, np.pi / 4)):
        turn = Rotation.from_matrix(np.roll(axes, shift, axis=1)) * Rotation.from_rotvec([0, 0, angle])
        start = np.zeros(len(_LOW))
        start[TURN], start[SQUARENESS] = turn.as_rotvec(), 1
        start[SIZES] = np.sqrt(3) * (points @ turn.as_matrix()).std(0)
        starts.append(np.clip(start, _LOW, _HIGH))
    return starts


def _move(start: Array, points: Array, time_step: float, steps: int) -> tuple[list[Array], bool]:
    """Implicit Euler steps with unit damping, which lengthen while the energy falls. Says if it came to rest."""
    path, identity = [start], np.eye(len(start))
    for _ in range(steps):
        gaps = _gaps(np.vstack([path[-1], path[-1] + _NUDGE * identity]), points)
        jacobian, energy = (gaps[0] - gaps[1:]) / _NUDGE, np.mean(gaps[0] ** 2) / 2
        forces = jacobian @ gaps[0] / len(points)
        held = np.where(forces > 0, path[-1] >= _HIGH, path[-1] <= _LOW)
        jacobian[held], forces[held] = 0, 0
        springs = jacobian @ jacobian.T / len(points)
        while True:
            moved = np.clip(path[-1] + np.linalg.solve(identity / time_step + springs, forces), _LOW, _HIGH)
            if (gain := energy - _energy(moved, points)) > 0:
                break
            time_step /= 5
            if time_step < 1e-4:
                return path, True
        path.append(moved)
        if gain < 1e-4 * energy + 1e-14 and time_step > 100:
            return path, True
        time_step = min(time_step * 3, 1e8)
    return path, False


def _fit_locally(coordinates: Array, points: Array, stiffness: float) -> tuple[Array, Array]:
    """Displacements along the rays, under a membrane, with the global shape at rest; and their energies."""
    rays, beyond, lengths = locate(coordinates[None], points)
    weights = lengths[0] / np.sqrt(len(points))
    jacobian, gaps = sparse.diags(weights) @ _basis(rays[:, 0]), weights * beyond[0]
    membrane = stiffness * np.sum(weights**2) * _membrane()
    system, forces = jacobian.T @ jacobian + membrane, jacobian.T @ gaps
    damping = 3 * np.sum(weights**2) / len(_RAYS)
    step = SparseFactors(system + damping * sparse.identity(len(_RAYS))).solve
    path = [step(forces)]
    while len(path) < _LOCAL_STEPS - 1:
        path.append(step(forces + damping * path[-1]))
    path.append(SparseFactors(system).solve(forces))  # a step of infinite length, to equilibrium
    energies = [(np.sum((gaps - jacobian @ each) ** 2) / 2, each @ (membrane @ each) / 2) for each in path]
    return np.maximum(path, -0.95), np.array(energies)


def _basis(rays: Array) -> sparse.csr_matrix:
    """The bilinear shape functions of the nodes at (3, n) rays."""
    x, y, z = rays
    ring, up = np.divmod(np.minimum(np.arctan2(np.hypot(x, y), -z) / np.pi, 1 - 1e-12) * (_RINGS - 1), 1)
    spoke, onward = np.divmod(np.arctan2(y, x) / (2 * np.pi) * _AROUND, 1)
    indices, corners = lathe_indices(_RINGS, _AROUND), list(product((0, 1), repeat=2))
    nodes = [
        indices[ring.astype(int) + row, (spoke.astype(int) + column) % _AROUND] for row, column in corners
    ]
    shares = [(up if row else 1 - up) * (onward if column else 1 - onward) for row, column in corners]
    places = np.tile(np.arange(len(x)), 4), np.concatenate(nodes)
    return sparse.csr_matrix((np.concatenate(shares), places), (len(x), len(_RAYS)))


def _membrane() -> sparse.csr_matrix:
    """K, such that d K d is the mean of |grad d|^2 + d^2 over the sphere of rays."""
    indices, identity = lathe_indices(_RINGS, _AROUND), sparse.identity(len(_RAYS), format="csr")
    rise, turn = np.pi / (_RINGS - 1), 2 * np.pi / _AROUND
    along = identity[indices[1:].ravel()] - identity[indices[:-1].ravel()]
    around = identity[np.roll(indices[1:-1], 1, axis=1).ravel()] - identity[indices[1:-1].ravel()]
    matrix = along.T @ sparse.diags(np.sin(_POLAR[:-1] + rise / 2).ravel() * turn / rise) @ along
    matrix += around.T @ sparse.diags(rise / turn / np.sin(_POLAR[1:-1]).ravel()) @ around
    matrix += sparse.diags(lathe_vertices(np.sin(_POLAR)) * rise * turn)
    return matrix / (4 * np.pi)
