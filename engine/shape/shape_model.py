"""The point distribution model of Cootes, Taylor, Cooper and Graham (1992): shape = mean + modes . scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from engine.alignment.warps import similarity, transform_points
from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.procrustes import as_complex, as_pairs, procrustes
from engine.multilinear.pca import by_axis_peak, pca

LIMIT = 3.0  # a plausible shape has every score within this many standard deviations
_PLACED_NOISE = 1e-3  # of a point that the user has placed, in radii
_POSE_ROUNDS = 3


@dataclass(frozen=True, eq=False)
class ShapeModel:
    """In the model's own frame the mean is centred on zero and its points are at an RMS distance of 1."""

    mean: Array  # (k, 2)
    modes: Array  # (m, k, 2), orthonormal, and orthogonal to the mean's shifts, scaling and rotation
    deviations: Array  # (m,) along each mode, largest first
    aligned: Array  # (n, k, 2) the training shapes

    @classmethod
    def fit(cls, shapes: Array | Sequence[Array], variance: float = 0.98) -> "ShapeModel":
        """Align (n, k, 2) shapes and keep the fewest modes that hold this share of their `variance`."""
        if not 0 < variance <= 1:
            raise InputError(f"Cannot keep {variance} of the variance. Give a share above 0 and up to 1.")
        mean, aligned = procrustes(shapes)
        rows = (aligned - mean).reshape(len(aligned), -1)
        found = pca(rows, floor=1e-14, exact=True, signs=by_axis_peak)
        energy = np.cumsum(found.singular_values**2)
        count = int(np.searchsorted(energy, variance * energy[-1])) + 1 if len(energy) else 0
        deviations = found.singular_values[:count] / np.sqrt(max(len(aligned) - 1, 1))
        return cls(mean, found.axes()[:count].reshape(count, *mean.shape), deviations, aligned)

    @property
    def shares(self) -> Array:
        """(m,) each mode's share of the training shapes' variance."""
        return self.deviations**2 * (len(self.aligned) - 1) / ((self.aligned - self.mean) ** 2).sum()

    def instance(self, scores: Array | Sequence[float]) -> Array:
        """The (k, 2) shape with these scores, in standard deviations, on the first modes."""
        count = len(scores)
        if count > len(self.modes):
            raise InputError(f"The model has {len(self.modes)} modes. Give no more scores than that.")
        return self.mean + np.tensordot(scores * self.deviations[:count], self.modes[:count], 1)

    def scores(self, points: Array) -> Array:
        """(m,) in standard deviations, of (k, 2) points of any position, size and rotation."""
        form, mean = as_complex(checked_points(points, len(self.mean))), as_complex(self.mean)
        form -= form.mean()
        aligned = as_pairs(form * np.vdot(mean, mean) / np.vdot(mean, form))
        return np.tensordot(self.modes, aligned - self.mean) / self.deviations

    def sample(self, seed: int = 0) -> Array:
        """A random plausible shape."""
        return self.instance(np.random.default_rng(seed).standard_normal(len(self.modes)).clip(-LIMIT, LIMIT))

    def closest(
        self, points: Array, weights: Array | None = None, modes: int | None = None, noise: float = 0.0
    ) -> Array:
        """The plausible shape nearest to (k, 2) points, in their own frame.

        `weights` say how much each point counts: (k,), or (k, 2, 2) to tell directions apart. Only the first
        `modes` are used. `noise` is the error of a point of weight 1, in radii: above zero, the result is
        the most probable shape, which follows unreliable points less far from the mean.
        """
        points = checked_points(points, len(self.mean))
        weights = np.ones(len(points)) if weights is None else np.asarray(weights, np.float64)
        if weights.ndim == 1:
            weights = weights[:, None, None] * np.eye(2)
        if weights.shape != (len(points), 2, 2) or not np.isfinite(weights).all():
            raise InputError(f"Give one finite weight for each of the {len(points)} landmarks.")
        trusted = weights.trace(axis1=1, axis2=2) > 0
        pose = complex(*similarity(self.mean[trusted], points[trusted])[:, 0])
        mean = as_complex(self.mean)
        variations = as_complex(self.modes[:modes]) * self.deviations[:modes, None]
        shifts = np.ones_like(mean) * [[1], [1j]]
        scores = np.zeros(len(variations))
        # Gauss-Newton on points = pose * (mean + variations . scores) + shift, linear in each but not in both.
        for _ in range(_POSE_ROUNDS):
            shape = mean + scores @ variations
            basis = np.vstack([shape, 1j * shape, shifts, pose * variations])
            prior = np.r_[np.zeros(4), np.full(len(scores), (max(noise, 1e-6) * abs(pose)) ** 2)]
            solved = _regress(basis, points + as_pairs(pose * (scores @ variations)), weights, prior)
            pose, scores = complex(*solved[:2]), solved[4:].clip(-LIMIT, LIMIT)
        shape = mean + scores @ variations
        basis = np.vstack([shape, 1j * shape, shifts])
        return as_pairs(_regress(basis, points, weights, np.zeros(4)) @ basis)

    def given(self, indices: Sequence[int] | Array, positions: Array) -> Array:
        """The most probable shape with some landmarks at (j, 2) `positions`, all in the model's own frame."""
        chosen = np.asarray(indices, np.intp)
        offsets = (np.reshape(positions, (-1, 2)) - self.mean[chosen]).ravel()
        basis = (self.modes[:, chosen] * self.deviations[:, None, None]).reshape(
            len(self.modes), len(offsets)
        )
        covariance = basis.T @ basis + _PLACED_NOISE**2 * np.eye(len(offsets))
        return self.instance(basis @ np.linalg.solve(covariance, offsets))

    def in_box(self, box: Sequence[float] | Array) -> Array:
        """The mean shape, centred in (left, top, right, bottom), with the same width plus height."""
        corners = np.asarray(box, np.float64).reshape(2, 2)
        size = np.ptp(corners, axis=0).sum()
        if not 0 < size < np.inf:
            raise InputError("The box is empty. Draw it around the object.")
        middle = (self.mean.min(axis=0) + self.mean.max(axis=0)) / 2
        return (self.mean - middle) * size / np.ptp(self.mean, axis=0).sum() + corners.mean(axis=0)

    def placed(self, groups: Sequence[Sequence[int]], positions: Array) -> Array:
        """The mean shape, moved, scaled and turned to bring the centre of each group of landmarks to its place."""
        centres = np.array([self.mean[list(group)].mean(axis=0) for group in groups])
        return transform_points(similarity(centres, positions), self.mean)

    def arrays(self) -> dict[str, Array]:
        """For saving, under names that start with "shape_"."""
        return {f"shape_{name}": array for name, array in vars(self).items()}

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "ShapeModel":
        parts = [arrays.get(f"shape_{name}", np.empty(0)) for name in cls.__dataclass_fields__]
        mean, modes, deviations, aligned = parts
        if not (
            all(part.dtype.kind == "f" and np.isfinite(part).all() for part in parts)
            and mean.shape[1:] == (2,)
            and modes.shape[1:] == aligned.shape[1:] == mean.shape
            and deviations.shape == modes.shape[:1]
            and len(mean) >= 2
            and 0.5 < np.square(mean).sum(axis=1).mean() < 2
            and np.allclose(np.square(modes).sum(axis=(1, 2)), 1, atol=0.01)
            and np.allclose(mean.mean(axis=0), 0, atol=0.01)
            and ((deviations > 1e-12) & (deviations < 1e4)).all()
            and (not len(modes) or (aligned != mean).any())
        ):
            raise InputError("The shape model in this file is incomplete. Save the model again.")
        return cls(*(part.astype(np.float64, order="C") for part in parts))


def checked_points(points: Array, count: int) -> Array:
    """A new (count, 2) float64 array of finite points that are not all in one place."""
    points = np.array(points, np.float64)
    if points.shape != (count, 2):
        raise InputError(
            f"The model has {count} landmarks, but the points are an array of size {points.shape}. "
            f"Give {count} rows of x and y."
        )
    if not 0 < np.ptp(points, axis=0).sum() < np.inf:
        raise InputError("The points are missing or all in one place. Spread them over the object.")
    return points


def _regress(basis: Array, points: Array, weights: Array, prior: Array) -> Array:
    """Real coefficients of the complex (j, k) `basis` that fit the points, by weighted ridge regression."""
    rows = as_pairs(basis)
    weighted = (rows[..., :1] * weights[:, 0] + rows[..., 1:] * weights[:, 1]).reshape(len(rows), -1)
    normal = weighted @ rows.reshape(len(rows), -1).T + np.diag(prior)
    return np.linalg.solve(normal, weighted @ points.ravel())
