"""How far a model's 68 landmarks fall from a photo's, with derivatives. The jaw line follows the silhouette."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.records.schemes import IBUG68
from engine.render.camera import Camera
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.pose import HEAD_CENTRE, POSE, projection
from engine.shape.morphable.scene import Shot

NOISE = 0.2  # of a landmark, in centimetres on the face, so that the photo's size does not matter
FEWEST = 5
_JAW = np.arange(17)
_JAW_NOISE = (1.3, 2.5)  # times NOISE, across the outline and along it, where nothing marks the place
_TURNS = np.radians(np.arange(0, 80, 5))
_BAND = 0.3  # centimetres above and below a jaw landmark in which it slides
_NEAREST = 80.0  # centimetres; a photo that would need less has probably been cropped
_FOCAL_DEVIATION = 0.5  # of its logarithm


class _Marks:
    """The model at its landmarks, and along the line on the cheek that each jaw landmark slides on."""

    def __init__(self, model: FaceModel) -> None:
        lines = np.array([_sliding_line(model, vertex) for vertex in model.landmarks[_JAW]])
        vertices, rows = np.unique(np.r_[model.landmarks, lines.ravel()], return_inverse=True)
        self._fixed, self._lines = rows[:68], rows[68:].reshape(lines.shape)
        self._identities = len(model.identity_modes)
        self.mean = model.mean[vertices].astype(float)
        modes = np.concatenate([model.identity_modes[:, vertices], model.expression_modes[:, vertices]])
        self.modes = np.ascontiguousarray(modes.transpose(1, 2, 0), float)

    def placed(self, face: Face, camera: Camera) -> tuple[Array, Array]:
        """The (68, 3) landmarks and their rows of `modes`. The far jaw's are the outermost of their lines."""
        weights = np.zeros(self.modes.shape[2])
        weights[: len(face.identity)] = face.identity
        weights[self._identities :][: len(face.expression)] = face.expression
        points = self.mean + (self.modes.reshape(3 * len(self.mean), -1) @ weights).reshape(-1, 3)
        rays = points[self._lines] - camera.position
        ahead = HEAD_CENTRE - camera.position
        bearings = np.arctan2(
            rays[..., 2] * ahead[0] - rays[..., 0] * ahead[2],
            rays[..., 0] * ahead[0] + rays[..., 2] * ahead[2],
        )
        rows = self._fixed.copy()
        sides = np.sign(_JAW - 8)
        far = np.flatnonzero(sides * camera.position[0] < abs(points[rows[_JAW], 0]))
        rows[far] = self._lines[far, (bearings * sides[:, None]).argmax(axis=1)[far]]
        return points[rows], rows


_marks = lru_cache(maxsize=4)(_Marks)


def _sliding_line(model: FaceModel, vertex: int) -> Array:
    """The vertex, then those level with it and before it that form the outline as the head turns away."""
    x, y, z = model.mean[vertex]
    level = np.flatnonzero(model.face & (abs(model.mean[:, 1] - y) < _BAND))
    on_cheek = (model.mean[level, 2] >= z) & (model.mean[level, 0] * np.sign(x) > max(abs(x) / 2, 1))
    band = np.r_[vertex, level[on_cheek]]
    outwards = np.array([np.sign(x) * np.cos(_TURNS), np.sin(_TURNS)])
    return np.r_[vertex, band[(model.mean[band, ::2] @ outwards).argmax(axis=0)]]


def projected_landmarks(model: FaceModel, shot: Shot) -> Array:
    """(68, 2) pixels, where an annotator would put them."""
    return projection(shot.camera, _marks(model).placed(shot.face, shot.camera)[0])[0]


def sides_swapped(model: FaceModel, points: Array) -> bool:
    """Whether (68, 2) landmarks are numbered as in a mirror, which no view from the front can give."""
    known = np.isfinite(points).all(axis=1)
    front = model.mean[model.landmarks[known], :2] * (1, -1)
    return bool(np.linalg.det((front - front.mean(axis=0)).T @ points[known]) < 0)


class LandmarkTerm:
    """One photo's share of a cost, as residuals in standard deviations.

    `points` is (68, 2), NaN where unknown; swapped sides are put right. `noise` is their error in centimetres.
    """

    def __init__(
        self, model: FaceModel, image_shape: Sequence[int], points: Array, noise: float = NOISE
    ) -> None:
        points = _checked(points)
        if sides_swapped(model, points):
            points = points[list(IBUG68.mirror)]
        self._marks, self._size = _marks(model), (int(image_shape[0]), int(image_shape[1]))
        self._known = np.flatnonzero(np.isfinite(points).all(axis=1))
        self._points = points[self._known]
        front, seen = model.mean[model.landmarks[self._known], :2] @ (1, -1j), self._points @ (1, 1j)
        self._scale = float(seen.std() / front.std())  # pixels to a centimetre
        self._roll = float(np.angle(np.vdot(front - front.mean(), seen)))
        self._anchor = model.mean[model.landmarks[self._known]].mean(axis=0, dtype=float)
        self._focal = max(float(np.hypot(*self._size)), _NEAREST * self._scale)
        self._weights = _weights(points)[self._known] / (noise * self._scale)

    def facing_camera(self) -> Camera:
        """A start: the mean face from the front, with the landmarks' place, size and roll."""
        centre = ((self._size[1] - 1) / 2, (self._size[0] - 1) / 2)
        cosine, sine = np.cos(self._roll), np.sin(self._roll)
        axes = np.array([[cosine, sine, 0], [sine, -cosine, 0], [0, 0, -1]])
        seen = np.r_[self._points.mean(axis=0) - centre, self._focal] / self._scale
        return Camera(self._anchor - seen @ axes, axes, self._focal, centre, self._size)

    def linearised(self, shot: Shot) -> tuple[Array, Array]:
        """The (r,) residuals, model less photo, and their (r, POSE + identity + expression modes) Jacobian.

        The last residual is the prior on the focal length. The priors on the face are the caller's.
        """
        points, rows = self._marks.placed(shot.face, shot.camera)
        pixels, by_step, by_point = projection(shot.camera, points[self._known])
        jacobian = np.zeros((pixels.size + 1, POSE + self._marks.modes.shape[2]))
        by_landmark = jacobian[:-1].reshape(len(pixels), 2, -1)
        by_landmark[..., :POSE] = self._weights @ by_step
        by_landmark[..., POSE:] = self._weights @ by_point @ self._marks.modes[rows[self._known]]
        jacobian[-1, POSE - 1] = 1 / _FOCAL_DEVIATION
        misses = self._weights @ (pixels - self._points)[..., None]
        return np.append(misses, np.log(shot.camera.focal / self._focal) / _FOCAL_DEVIATION), jacobian


def _weights(points: Array) -> Array:
    """(68, 2, 2), which take a miss to multiples of the noise."""
    weights = np.tile(np.eye(2), (68, 1, 1))
    chords = np.gradient(points[_JAW], axis=0)
    lengths = np.hypot(*chords.T)
    clear = _JAW[lengths > 0]
    along = chords[clear] / lengths[clear, None]
    weights[clear] = np.stack([along[:, ::-1] * (1, -1), along], axis=1) / np.array(_JAW_NOISE)[:, None]
    return weights


def _checked(points: Array) -> Array:
    points = np.asarray(points, float)
    if points.shape != (68, 2):
        raise InputError(f"The landmarks have size {points.shape}. Give 68 (x, y) points, NaN where unknown.")
    known = np.isfinite(points).all(axis=1)
    if known.sum() < FEWEST:
        raise InputError(f"Only {known.sum()} landmarks are known. Give at least {FEWEST}.")
    length, breadth = np.linalg.svd(points[known] - points[known].mean(axis=0), compute_uv=False)
    if breadth <= 0.02 * length:
        raise InputError("The landmarks lie on one line. Place them on the eyes, the nose and the mouth.")
    return np.where(known[:, None], points, np.nan)
