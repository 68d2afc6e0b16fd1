"""A template as an object made of parts, made of contours, made of straight tokens (Kokkinos and Yuille 2011)."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import cut_tree, linkage
from scipy.ndimage import gaussian_filter1d
from skimage.morphology import skeletonize

from engine.alignment.sketches.fields import fields_on
from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.polygons import resample, side_lengths
from engine.image.filters import gaussian

PARTS = 4
_SHORTEST, _LONGEST = 9, 36  # pixels of a contour
_TOKEN = 10  # pixels
_CREST = 0.22  # of the sharpest line
_NEIGHBOURS = [complex(x, y) for x in (-1, 0, 1) for y in (-1, 0, 1) if x or y]


@dataclass(frozen=True, eq=False)
class Hierarchy:
    tokens: Array  # (tokens, 2, 2): both ends, in the template's pixels; those of a contour follow each other
    contour_of: Array  # (tokens,)
    part_of: Array  # (contours,)
    is_ridge: Array  # (contours,); the others are edges

    @classmethod
    def of(cls, edges: Array, ridges: Array, figure: Array, weights: Array) -> "Hierarchy":
        """Trace the (h, w) maps on the figure, and group contours that lie and move together under `weights`."""
        near = gaussian(figure, 2.0) > 0.12
        crests = [gaussian(each, 0.8) - gaussian(each, 2.0) for each in (edges, ridges)]
        least = _CREST * max(np.percentile(crests[0], 99.5), 1e-6)
        lines = (crests[0] > least) & near, (crests[1] > 1.6 * least) & (figure > 0.5)
        traced = [_traced(skeletonize(each)) for each in lines]
        contours = [*traced[0], *traced[1]]
        if len(contours) < PARTS:
            raise InputError(
                "The pictures share no outline. Use pictures of one kind of object, each cropped about it."
            )
        chains = [
            resample(each, max(round(side_lengths(each, False).sum() / _TOKEN), 1) + 1, False)
            for each in contours
        ]
        centres = np.array([contour.mean(axis=0) for contour in contours])
        tracks = fields_on(figure.shape).moved(centres, weights).swapaxes(0, 1).reshape(len(centres), -1)
        return cls(
            np.concatenate([np.stack([chain[:-1], chain[1:]], axis=1) for chain in chains]),
            np.repeat(np.arange(len(chains)), [len(chain) - 1 for chain in chains]),
            cut_tree(linkage(tracks, "ward"), PARTS)[:, 0],
            np.arange(len(contours)) >= len(traced[0]),
        )

    @property
    def parents(self) -> Array:
        """The parent of each node but the first. The nodes are the object, its parts, their contours, and tokens."""
        return np.concatenate([np.zeros(PARTS, int), 1 + self.part_of, 1 + PARTS + self.contour_of])

    def nodes(self, tokens: Array) -> Array:
        """(..., nodes, 2): each node at the centre of its tokens, given as (..., tokens, 2, 2)."""
        owners = [np.zeros_like(self.contour_of), self.part_of[self.contour_of], self.contour_of]
        members = np.vstack([*(np.unique(each)[:, None] == each for each in owners), np.eye(len(owners[0]))])
        return np.asarray(members / members.sum(axis=1, keepdims=True) @ tokens.mean(axis=-2))


def _traced(skeleton: Array) -> list[Array]:
    """The lines of a skeleton as smooth (m, 2) paths, which go straight on at junctions; long ones are cut up."""
    pixels = [complex(x, y) for y, x in np.argwhere(skeleton)]
    left = set(pixels)
    contours = []
    for start in pixels:
        if start not in left:
            continue
        left.remove(start)
        path = _extended(_extended([start], left)[::-1], left)
        if len(path) >= _SHORTEST:
            points = gaussian_filter1d([(each.real, each.imag) for each in path], 1.0, axis=0, mode="nearest")
            cuts = np.linspace(0, len(path) - 1, -(-len(path) // _LONGEST) + 1).astype(int)
            contours += [points[first : last + 1] for first, last in pairwise(cuts)]
    return contours


def _extended(path: list[complex], left: set[complex]) -> list[complex]:
    while steps := [step for step in _NEIGHBOURS if path[-1] + step in left]:
        heading = path[-1] - path[-min(5, len(path))]
        path.append(path[-1] + steps[np.argmax([(heading / step).real * abs(step) for step in steps])])
        left.remove(path[-1])
    return path
