"""Images with landmarks in correspondence."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array


@dataclass(frozen=True)
class Scheme:
    """What each landmark is. Left and right are the picture's."""

    name: str
    paths: tuple[tuple[int, ...], ...] = ()  # landmarks joined by lines; a closed path repeats its first
    # A face's landmarks whose means are the centres of its eyes and mouth; empty for other things.
    left_eye: tuple[int, ...] = ()
    right_eye: tuple[int, ...] = ()
    mouth: tuple[int, ...] = ()
    mirror: tuple[int, ...] = ()  # each landmark's partner in a mirrored picture, where known

    @property
    def is_face(self) -> bool:
        return bool(self.left_eye)


@dataclass(frozen=True, eq=False)
class AnnotatedSet:
    images: Sequence[Array]  # uint8, grey or RGB; sizes may differ
    shapes: Array  # (n, landmarks, 2)
    names: tuple[str, ...]
    subjects: Array  # (n,) equal for pictures of one person, so that a test can leave people out
    scheme: Scheme
    notes: tuple[str, ...] = ()
    original_sizes: Array | None = None  # (n, 2) each file's height and width, where images were reduced

    def original_shapes(self) -> Array:
        """The landmarks in the pixels of the files as they were given."""
        if self.original_sizes is None:
            return self.shapes
        triples = zip(self.shapes, self.images, self.original_sizes, strict=True)
        return np.stack([rescaled(shape, image.shape, size) for shape, image, size in triples])


def rescaled(points: Array, from_size: Sequence[int], to_size: Sequence[int]) -> Array:
    """(n, 2) points of an image of (h, w) `from_size`, once it is resized to `to_size`."""
    return (points + 0.5) * np.divide(to_size[1::-1], from_size[1::-1]) - 0.5
