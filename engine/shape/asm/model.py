"""Active Shape Models (Cootes, Taylor, Cooper and Graham 1992), searched from coarse to fine."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.formats.containers.saved import pack, unpack
from engine.geometry.procrustes import as_complex, as_pairs, radius
from engine.progress import tracked
from engine.records.schemes import scheme_for
from engine.shape.asm.profiles import (
    COMPONENTS,
    FEATURES,
    LEVELS,
    SAMPLES_PER_RADIUS,
    ProfileModel,
    Pyramid,
    neighbours_along,
    offsets,
    unit_normals,
)
from engine.shape.search import Search, checked_examples, checked_image, start_points
from engine.shape.shape_model import ShapeModel
from engine.stopping import Convergence

_KIND = "active shape model"
_REACH = (3, 2)  # samples tried to each side, along the normal and along the outline
_STEPS_PER_LEVEL = 6
_SETTLED = 0.15  # the mean move, in samples, that ends a level
_TEMPERATURE = 0.4  # a candidate this much farther, in distance per feature, is e times less likely
_LEAST_VARIANCE = 0.3  # of a landmark's place, in squared samples
_NOISE = 2.0  # neighbouring profiles overlap and err together, so their errors count this many times over


@dataclass(frozen=True, eq=False)
class ProfileSearch(Search):
    """Step i adjusts `history[i]` to the texture, giving `targets[i]`, and fits the shape: `history[i + 1]`."""

    targets: Array  # (steps, k, 2)
    normals: Array  # (steps, k, 2): step i looked from history[i] - normals[i] to history[i] + normals[i]


@dataclass(frozen=True, eq=False)
class ActiveShapeModel:
    shape_model: ShapeModel
    profile_model: ProfileModel
    neighbours: Array  # (k, 2) the landmarks whose chord is the outline's direction at each

    @classmethod
    def fit(
        cls,
        images: Sequence[Array] | Array,
        shapes: Array | Sequence[Array],
        *,
        paths: Sequence[Sequence[int]] | None = None,
        mirror: Sequence[int] = (),
        variance: float = 0.98,
    ) -> "ActiveShapeModel":
        """Learn from grey or RGB images of any sizes and their (n, k, 2) landmarks.

        `paths` list the landmarks along each outline, a closed one repeating its first; by default they come
        from the scheme that the shapes follow. `mirror` gives each landmark's partner in a mirrored picture,
        and doubles the examples. The shape model keeps this share of the `variance`.
        """
        marked = checked_examples(images, shapes)
        if paths is None:
            paths = scheme_for(marked).paths
        examples = [(checked_image(image), shape) for image, shape in zip(images, marked, strict=True)]
        if len(mirror):
            examples += _mirrored(examples, list(mirror))
        with one_blas_thread():
            shape_model = ShapeModel.fit([shape for _, shape in examples], variance)
            neighbours = neighbours_along(paths, shape_model.mean)
            profiles = (
                _true_profiles(image, shape, neighbours)
                for image, shape in tracked("Learning profiles", examples, len(examples))
            )
            return cls(shape_model, ProfileModel.fit(profiles), neighbours)

    def search(self, image: Array, start: Array | Sequence[float]) -> ProfileSearch:
        """Find the landmarks from (k, 2) points, or from the mean shape in a box (left, top, right, bottom)."""
        points = start_points(self.shape_model, start)
        pyramid = Pyramid.around(checked_image(image), points)
        history, levels, energies, targets, normals = [points], [LEVELS - 1], [], [], []
        for level in reversed(range(LEVELS)):
            for _ in range(_STEPS_PER_LEVEL):
                steps = _steps(points, self.neighbours, level)
                distances = self._distances(pyramid, level, points, steps, _REACH)
                target, weights = _adjust_to_texture(points, steps, distances)
                noise = _NOISE * 2**level / SAMPLES_PER_RADIUS
                points = self.shape_model.closest(target, weights, noise=noise)
                settled = np.linalg.norm(points - history[-1], axis=1).mean() < _SETTLED * abs(steps[0])
                energies.append(distances[:, distances.shape[1] // 2].mean())
                history.append(points)
                levels.append(level)
                targets.append(target)
                normals.append(as_pairs(steps * _REACH[0]))
                if settled:
                    break
        energies.append(
            self._distances(pyramid, 0, points, _steps(points, self.neighbours, 0), (0, 0)).mean()
        )
        reason = Convergence.of(settled)
        return ProfileSearch(
            np.array(history),
            np.array(energies),
            np.array(levels),
            reason,
            np.array(targets),
            np.array(normals),
        )

    def to_bytes(self, details: dict[str, Any] | None = None) -> bytes:
        """The model, without its training images, and any JSON `details` of the caller's."""
        arrays = self.shape_model.arrays() | vars(self.profile_model) | {"neighbours": self.neighbours}
        return pack(_KIND, arrays, details or {})

    @classmethod
    def from_bytes(cls, data: bytes) -> tuple["ActiveShapeModel", dict[str, Any]]:
        arrays, details = unpack(data, _KIND)
        shape_model = ShapeModel.from_arrays(arrays)
        count = len(shape_model.mean)
        sizes = {
            "means": (LEVELS, count, FEATURES),
            "components": (LEVELS, count, FEATURES, COMPONENTS),
            "residuals": (LEVELS, count),
            "neighbours": (count, 2),
        }
        if not (
            all(key in arrays and arrays[key].shape == size for key, size in sizes.items())
            and all(arrays[key].dtype.kind in "fi" and np.isfinite(arrays[key]).all() for key in sizes)
            and (arrays["residuals"] > 0).all()
            and np.isin(arrays["neighbours"], range(count)).all()
        ):
            raise InputError("The profiles in this file are incomplete. Train and save the model again.")
        profile_model = ProfileModel(arrays["means"], arrays["components"], arrays["residuals"])
        return cls(shape_model, profile_model, arrays["neighbours"].astype(np.intp)), details

    def save(self, path: str | Path) -> None:
        Path(path).write_bytes(self.to_bytes())

    @classmethod
    def load(cls, path: str | Path) -> "ActiveShapeModel":
        return cls.from_bytes(Path(path).read_bytes())[0]

    def _distances(
        self, pyramid: Pyramid, level: int, points: Array, steps: Array, reach: tuple[int, int]
    ) -> Array:
        return self.profile_model.distances(level, pyramid.profiles(level, as_complex(points), steps, reach))


def _adjust_to_texture(points: Array, steps: Array, distances: Array) -> tuple[Array, Array]:
    """Each landmark's best place (k, 2), and how sure it is of it: (k, 2, 2) inverse covariances.

    The place is the mean of the candidates by likelihood, so a point on a plain edge is free to slide along it.
    """
    likelihood = np.exp((distances.min(axis=1, keepdims=True) - distances) / _TEMPERATURE)
    likelihood /= likelihood.sum(axis=1, keepdims=True)
    moves = offsets(_REACH).ravel()
    best = likelihood @ moves
    spread = as_pairs((moves - best[:, None]) * (steps / abs(steps))[:, None])
    covariance = (spread * likelihood[..., None]).swapaxes(1, 2) @ spread + _LEAST_VARIANCE * np.eye(2)
    return points + as_pairs(best * steps), np.linalg.inv(covariance)


def _steps(points: Array, neighbours: Array, level: int) -> Array:
    """(k,) complex: from one sample of each profile to the next."""
    return unit_normals(points, neighbours) * radius(points) * 2**level / SAMPLES_PER_RADIUS


def _true_profiles(image: Array, shape: Array, neighbours: Array) -> Array:
    pyramid = Pyramid.around(image, shape)
    return np.array(
        [
            pyramid.profiles(level, as_complex(shape), _steps(shape, neighbours, level))
            for level in range(LEVELS)
        ]
    )


def _mirrored(examples: list[tuple[Array, Array]], partners: list[int]) -> list[tuple[Array, Array]]:
    if sorted(partners) != list(range(len(examples[0][1]))):
        raise InputError("The mirror must name every landmark once. Give each one's partner, or itself.")
    return [
        (image[:, ::-1], shape[partners] * (-1, 1) + (image.shape[1] - 1, 0)) for image, shape in examples
    ]
