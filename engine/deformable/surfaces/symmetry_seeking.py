"""The symmetry-seeking model of Terzopoulos, Witkin and Kass (1987): a tube round a spine, fitted to photos.

Each node of the tube lies at the end of a spoke from the spine. At the spine's ends the spokes fan out, which
closes the tube. The world is in the first photo's pixels, from its centre: x right, y up, z to the viewer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.deformable.contours import perimeter, resample
from engine.deformable.surfaces.grids import line_energies
from engine.deformable.surfaces.lathe import lathe_triangles, lathe_vertices
from engine.deformable.surfaces.symmetry_views import View
from engine.errors import InputError
from engine.geometry.triangles import normalised, vertex_normals
from engine.progress import report
from engine.render.mesh import Mesh
from engine.stopping import Stop

_SPINE, _CAP, _AROUND = 24, 12, 32
_RINGS = _SPINE + 2 * _CAP
_OWNER = np.clip(np.arange(_RINGS) - _CAP, 0, _SPINE - 1)  # each ring's node of the spine
_TILT = ((np.arange(_RINGS) - _CAP - _OWNER) / _CAP * np.pi / 2)[:, None, None]
_ANGLES = (np.arange(_AROUND) * 2 * np.pi / _AROUND)[:, None]
# The spokes in their node's frame: across the photo, in depth, and along the spine.
_FAN = np.dstack(
    np.broadcast_arrays(np.cos(_TILT) * np.cos(_ANGLES), np.cos(_TILT) * np.sin(_ANGLES), np.sin(_TILT))
)
_ALONG_SPINE = np.gradient(np.eye(_SPINE), axis=0)
_PRESSED = 0.4 + 0.6 * np.cos(_TILT[..., 0])  # less expansion at the poles, which would escape up a stalk
_GRAZING = 0.15  # how far from edge-on the occluding contour reaches, as a cosine
_TIME_STEP = 0.8  # in blur widths for a unit force
_PHASES = ((1, 1.0, 500), (0, 0.0, 40))  # the potential's level, the share of expansion, the most steps
_RETRIES = (1, 0.7, 0.5)  # shares of the expansion, tried in turn while the tube leaks out of a photo
_KEPT = 5  # every so many steps go into the history
_AT_REST = 0.02  # blur widths moved between two kept steps


class StopReason(Stop):
    BALANCED = "The forces are in balance.", True
    EASED = "The forces are in balance. It leaked at first, so the expansion was eased.", True
    RESTLESS = "It did not come to rest: is the spine along the middle?"
    ESCAPED = "It ran past the photo's edge: draw the spine inside the object."


@dataclass(frozen=True, eq=False)
class TubeFit:
    """The history of a fit, at every fifth step."""

    views: Sequence[View]
    spines: Array  # (frames, nodes, 3)
    tubes: Array  # (frames, rings, around, 3)
    energies: Array  # (frames,) the mean image potential along the occluding contours
    stop_reason: StopReason

    def mesh(self, frame: int = -1, fineness: int = 3) -> Mesh:
        """Watertight, coloured from the photos, with each cell of the tube cut `fineness` times each way."""
        from scipy.interpolate import CubicSpline

        rings, around = (_RINGS - 1) * fineness + 1, _AROUND * fineness
        grid = np.fft.irfft(np.fft.rfft(self.tubes[frame], axis=1), around, axis=1) * fineness
        vertices = lathe_vertices(CubicSpline(np.arange(_RINGS), grid)(np.arange(rings) / fineness))
        triangles = lathe_triangles(rings, around)
        normals = vertex_normals(vertices, triangles)
        # What no photo shows takes the colour of the point in front of it.
        facing = np.array([normals @ view.axes[2] for view in self.views])[..., None]
        weights = facing**4 * np.where(facing > 0, 1, 0.01) + 1e-9
        inside = vertices - 2.5 * self.views[0].potential.levels[0].blur * normals  # clear of the background
        colours = (weights * [view.colours(inside) for view in self.views]).sum(0) / weights.sum(0)
        return Mesh(vertices, triangles, colours, shine=0.03)

    def silhouettes(self, frame: int = -1) -> list[Array]:
        """The (h, w) bool mask of the tube in each view."""
        vertices, triangles = lathe_vertices(self.tubes[frame]), lathe_triangles(_RINGS, _AROUND)
        return [view.silhouette(vertices, triangles) for view in self.views]


def fit_tube(
    views: Sequence[View],
    spine: Array,
    *,
    expansion: float = 0.3,
    stiffness: float = 2.0,
    symmetry: float = 0.5,
) -> TubeFit:
    """Inflate a tube from `spine`, (n, 2) pixels inside the object in the first view, to its outline in all views.

    expansion: the outward force, which edges must hold. More passes over markings, or leaks (0 to 0.6).
    stiffness: the tube's resistance to bending along its length. More bridges gaps in the outline (0.1 to 50).
    symmetry: the pull towards round cross-sections. Less lets several views flatten them (0.05 to 5).
    """
    line = _first_spine(views, spine)
    if not (0 <= expansion < np.inf and 0 < stiffness < np.inf and 0 < symmetry < np.inf):
        raise InputError("Give an expansion of zero or more, and a stiffness and a symmetry above zero.")
    for share in _RETRIES:
        fit = _inflate(views, line, share * expansion, stiffness, symmetry)
        if all(view.contains(fit.tubes[-1]) for view in views):
            return (
                replace(fit, stop_reason=StopReason.EASED)
                if share < 1 and fit.stop_reason.is_settled
                else fit
            )
    return replace(fit, stop_reason=StopReason.ESCAPED)


def _inflate(
    views: Sequence[View], line: Array, expansion: float, stiffness: float, symmetry: float
) -> TubeFit:
    radii = np.full((_RINGS, _AROUND), 2 * views[0].potential.levels[0].blur)
    largest = max(views[0].image.shape) / 2
    tubes: list[Array] = []
    spines, energies, rests = [], [], []
    with one_blas_thread():
        tube_step, spine_step = _TubeStep(stiffness, symmetry), _SpineStep()
        spokes = _spokes(line)
        for level, share, steps in _PHASES:
            blur, at_rest = views[0].potential.levels[level].blur, False
            for step in range(steps + 1):
                tube = line[_OWNER, None] + radii[..., None] * spokes
                if step % _KEPT == 0:
                    report("Inflating the tube", len(tubes) * _KEPT / sum(phase[2] for phase in _PHASES))
                    contours = _occluding_contours(tube, views)
                    spines.append(line)
                    tubes.append(tube)
                    energies.append(_image_energy(tube, views, contours))
                    if at_rest := step > 0 and _travel(tubes[-2], tube) < _AT_REST * blur:
                        break
                forces = share * expansion * _PRESSED + _image_forces(tube, spokes, views, contours, level)
                radii = tube_step(radii + _TIME_STEP * blur * forces)
                moved = spine_step(line, radii, spokes)
                radii = np.clip(radii - np.einsum("rc,rac->ra", (moved - line)[_OWNER], spokes), 0.5, largest)
                line, spokes = moved, _spokes(moved)
            rests.append(at_rest)
    reason = StopReason.BALANCED if rests[0] else StopReason.RESTLESS
    return TubeFit(views, np.array(spines), np.array(tubes, np.float32), np.array(energies), reason)


def _first_spine(views: Sequence[View], spine: Array) -> Array:
    if not views or any(view.image.shape[:2] != views[0].image.shape[:2] for view in views):
        raise InputError("Give one or more photos of the same size, taken from the same distance.")
    spine = np.asarray(spine, float)
    if spine.ndim != 2 or spine.shape[1] != 2 or len(spine) < 2 or not np.isfinite(spine).all():
        raise InputError("Give the spine as two or more rows of finite x and y.")
    if perimeter(spine, closed=False) < 2:
        raise InputError("The spine is too short. Draw a line along the middle of the object.")
    drawn = views[0].lifted(resample(spine, _SPINE, closed=False))
    return np.asarray(_relaxation(_SPINE, 5) @ drawn)


def _spokes(spine: Array) -> Array:
    """(rings, around, 3) unit vectors."""
    x, y, z = normalised(_ALONG_SPINE @ spine).T
    flat = np.sqrt(x * x + y * y + 1e-30)
    frames = np.array([(y / flat, -x / flat, 0 * z), (z * x / flat, z * y / flat, -flat), (x, y, z)])
    return np.asarray(_FAN @ frames.transpose(2, 0, 1)[_OWNER])


def _occluding_contours(tube: Array, views: Sequence[View]) -> Array:
    """(views, rings, around): how much each node is seen edge-on. The weights of a ring average 1."""
    around = np.roll(tube, -1, axis=1) - np.roll(tube, 1, axis=1)
    around[[0, -1]] = 0
    normals = normalised(np.cross(around, np.gradient(tube, axis=0)))
    weights = np.exp(-((np.array([normals @ view.axes[2] for view in views]) / _GRAZING) ** 2))
    weights[weights < 0.05] = 0
    return np.asarray(weights / np.maximum(weights.mean((0, 2), keepdims=True), 0.05))


def _image_forces(tube: Array, spokes: Array, views: Sequence[View], contours: Array, level: int) -> Array:
    """The force -grad P(projection of the tube) along each spoke, felt on the occluding contours only."""
    forces = np.zeros(tube.shape[:2])
    for view, weights in zip(views, contours, strict=True):
        seen = weights > 0
        pull = view.potential.forces(view.project(tube[seen]), level) @ view.axes[:2]
        forces[seen] += weights[seen] * (pull * spokes[seen]).sum(1) / len(views)
    return forces


def _image_energy(tube: Array, views: Sequence[View], contours: Array) -> float:
    values = [view.potential.values(view.project(tube), 1) for view in views]
    return float(np.average(np.ravel(values), weights=contours.ravel()))


def _travel(before: Array, after: Array) -> float:
    """How far the ring that grew most has grown, which ignores nodes that slide along the surface."""
    normals = normalised(np.cross(np.gradient(after, axis=1), np.gradient(after, axis=0)))
    return float(np.abs(((after - before) * normals).sum(2)[1:-1].mean(1)).max())


def _relaxation(count: int, stiffness: float) -> Array:
    """An implicit step of a rod with free ends."""
    _, _, bending = line_energies(count, count - 1, closed=False)
    return np.linalg.inv(np.eye(count) + stiffness * bending.toarray())


class _TubeStep:
    """An implicit step of the radii under bending and symmetry forces, which are diagonal in the tube's modes."""

    def __init__(self, stiffness: float, symmetry: float) -> None:
        # The surface runs on smoothly over a pole, so the radii level off there.
        _, membrane, _ = line_energies(_RINGS, _RINGS - 1, closed=False)
        stretching, self._modes = np.linalg.eigh(membrane.toarray())
        waves = np.arange(_AROUND // 2 + 1)
        rounding = symmetry * (waves > 0) + 0.2 * waves**2 * np.maximum(waves - 2, 0)
        self._kept = 1 / (1 + stiffness * stretching[:, None] ** 2 + rounding)

    def __call__(self, radii: Array) -> Array:
        radii = np.fft.irfft(np.fft.rfft(self._modes.T @ radii) * self._kept)
        radii = self._modes @ radii
        radii[[0, -1]] = radii[[0, -1]].mean(1, keepdims=True)
        return radii


class _SpineStep:
    """The spine is drawn to the centres of its rings, as a stiff rod in a viscous medium."""

    def __init__(self) -> None:
        owned = np.equal.outer(np.arange(_SPINE), _OWNER)
        self._drag = _relaxation(_SPINE, 100) @ (owned / owned.sum(1, keepdims=True))
        self._straighten = _relaxation(_SPINE, 1)

    def __call__(self, spine: Array, radii: Array, spokes: Array) -> Array:
        offsets = 2 * np.einsum("ra,rac->rc", radii - radii.mean(1, keepdims=True), spokes) / _AROUND
        return np.asarray(self._straighten @ (spine + self._drag @ offsets))
