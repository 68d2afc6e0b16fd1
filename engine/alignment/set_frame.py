"""Frame a new photo as a set's photos are framed, whether or not those were aligned on their eyes."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from engine.alignment.eyes import align_by_eyes, find_eyes
from engine.alignment.warps import invert, similarity, transform_points
from engine.arrays import Array
from engine.formats.images import reduced_shape, resize
from engine.image.faults import filled
from engine.image.gate import as_photo, as_picture
from engine.pixels import to_float, to_grey
from engine.progress import tracked

_USUAL_EYES = np.array([(0.33, 0.42), (0.67, 0.42)])  # fractions of width and height
_SEARCHED, _COMPARED = 8, 400  # of the set's photos: for their eyes, and for the likest
_PIXELS = 40 * 40
_REFINED = 3  # of the starting places
_STEPS = (0.16, 0.08, 0.04, 0.02, 0.01)  # of the distance between the eyes
_MOST_MOVES = 6  # at each step
_REACH, _SURE = 0.2, 0.75  # further than this from all of the set's eyes, a place needs that correlation
# Of both eyes, as complex numbers: a shift either way, a change of size, and a turn.
_MOVES = np.array([[1, 1], [1j, 1j], [-0.5, 0.5], [-0.5j, 0.5j]])


@dataclass(frozen=True, eq=False)
class SetFrame:
    """`SetFrame(model.training_images).align(photo, eyes)` gives a photo that the model can take."""

    images: Array  # (n, h, w[, 3])

    @property
    def shape(self) -> tuple[int, ...]:
        return self.images.shape[1:3]

    @property
    def eyes(self) -> Array:
        """(2, 2): where the set's eyes usually lie."""
        return np.median(self._found_eyes, 0) if self._found_eyes else _USUAL_EYES * self.shape[::-1]

    @property
    def shows_eyes(self) -> bool:
        """Whether they were found in any of the photos that were searched."""
        return bool(self._found_eyes)

    def align(self, photo: Array, eyes: Array) -> Array:
        """The photo, whose (2, 2) `eyes` are given, at the set's size: float32, and NaN beyond its edges."""
        return framed(photo, eyes, self.place(photo, eyes), self.shape)

    def place(self, photo: Array, eyes: Array) -> Array:
        """(2, 2): where the photo's `eyes` must go for it to look most like some photo of the set.

        The search starts from the eyes of a few of them, and from the photo as it is framed.
        """
        grey, eyes = filled(to_grey(as_picture(photo, 1))), np.asarray(eyes, float)
        starts = [self.eyes, *self._found_eyes, _rescaled(eyes, grey.shape, self.shape)]
        starts = [_rescaled(start, self.shape, self._small_shape) for start in starts]
        # Reduced once, to the size that each start gives it, so that the search need not filter.
        searches = [_Search(self._small, *_reduced(grey, eyes, start), start) for start in starts]
        searches.sort(key=lambda search: -search.likeness(search.start[None])[0])
        likeness, best = max((search.refined() for search in searches[:_REFINED]), key=lambda found: found[0])
        best = _rescaled(best, self._small_shape, self.shape)
        # A photo that is like none of them can match by chance, as a dark wall does with dark hair.
        is_astray = self.shows_eyes and all(_apart(best, eyes) > _REACH for eyes in self._found_eyes)
        return self.eyes if is_astray and likeness < _SURE else best

    @cached_property
    def _found_eyes(self) -> list[Array]:
        photos = tracked("Finding the set's eyes", self._some(_SEARCHED), min(_SEARCHED, len(self.images)))
        return [eyes for photo in photos if (eyes := find_eyes(as_photo(photo, least_side=1))) is not None]

    @property
    def _small_shape(self) -> tuple[int, int]:
        return reduced_shape(self.shape, _PIXELS)

    @cached_property
    def _small(self) -> Array:
        return np.array(
            [to_grey(to_float(resize(photo, self._small_shape))) for photo in self._some(_COMPARED)]
        )

    def _some(self, most: int) -> list[Array]:
        return [self.images[index] for index in np.random.default_rng(0).permutation(len(self.images))[:most]]


def framed(image: Array, eyes: Array, target_eyes: Array, shape: tuple[int, ...]) -> Array:
    """As `align_by_eyes`, but NaN beyond the photo's edges, so that a model is not shown what nobody saw."""
    photo = as_picture(image, 1)
    aligned = align_by_eyes(photo, eyes, target_eyes, shape)
    aligned[~_is_inside(_sources(eyes, target_eyes, shape), photo.shape).reshape(shape[:2])] = np.nan
    return aligned


@dataclass(frozen=True, eq=False)
class _Search:
    known: Array  # (n, h, w): small copies of the set's photos
    photo: Array
    eyes: Array
    start: Array

    def likeness(self, targets: Array) -> Array:
        """For (k, 2, 2) places of the eyes: the best correlation with a known photo, where the two overlap."""
        from scipy.ndimage import map_coordinates

        points = np.array([_sources(self.eyes, target, self.known.shape[1:]) for target in targets])
        seen = _is_inside(points, self.photo.shape).astype(np.float32)
        values = map_coordinates(self.photo, [points[..., 1], points[..., 0]], order=1, mode="nearest")
        counts, known = np.maximum(seen.sum(1, keepdims=True), 1), self.known.reshape(len(self.known), -1).T
        values = seen * (values - (seen * values).sum(1, keepdims=True) / counts)
        spreads = np.maximum(seen @ known**2 - (seen @ known) ** 2 / counts, 0)
        norms = np.sqrt(spreads * np.square(values).sum(1, keepdims=True))
        best: Array = (values @ known / (norms + 1e-3)).max(1)
        return best

    def refined(self) -> tuple[float, Array]:
        """The likeness and the place, after moving while that helps, in ever smaller steps."""
        target, moves = self.start @ (1, 1j), np.vstack([np.zeros(2), _MOVES, -_MOVES])
        for step in _STEPS:
            for _ in range(_MOST_MOVES):
                tried = target + step * (target[1] - target[0]) * moves
                scores = self.likeness(np.stack([tried.real, tried.imag], -1))
                target = tried[scores.argmax()]
                if not scores.argmax():
                    break
        return float(scores.max()), np.column_stack([target.real, target.imag])


def _apart(eyes: Array, others: Array) -> float:
    """The greater of the two eyes' distances from the others, in units of the distance between those."""
    return float(np.linalg.norm(eyes - others, axis=1).max() / np.linalg.norm(others[1] - others[0]))


def _reduced(grey: Array, eyes: Array, target: Array) -> tuple[Array, Array]:
    scale = np.hypot(*similarity(eyes, target)[:, 0])
    small = resize(grey, reduced_shape(grey.shape, round(grey.size * scale**2)))
    return small, _rescaled(eyes, grey.shape, small.shape)


def _rescaled(points: Array, from_shape: tuple[int, ...], to_shape: tuple[int, ...]) -> Array:
    return (points + 0.5) * np.divide(to_shape[1::-1], from_shape[1::-1]) - 0.5


def _sources(eyes: Array, target: Array, shape: tuple[int, ...]) -> Array:
    """(h w, 2): the point of the photo that each pixel shows."""
    return transform_points(invert(similarity(eyes, target)), np.indices(shape[:2])[::-1].reshape(2, -1).T)


def _is_inside(points: Array, shape: tuple[int, ...]) -> Array:
    return np.asarray(((points > -1) & (points < shape[1::-1])).all(-1))
