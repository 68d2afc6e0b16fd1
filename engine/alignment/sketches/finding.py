"""Find a hierarchy in a cluttered picture: the exact best placement of its tree, at every scale."""

from dataclasses import dataclass

import numpy as np

from engine.alignment.sketches.hierarchy import Hierarchy
from engine.alignment.sketches.maps import CELL, NORMALS, band, sketch
from engine.alignment.springs import Springs, peak
from engine.arrays import Array
from engine.formats.images import resize
from engine.parallel import parallel_map
from engine.progress import tracked

_SHARES = np.geomspace(0.33, 1.15, 10)  # the frame's side over the picture's, by the roots of their areas
_SAMPLES = np.linspace(0.1, 0.9, 4)[:, None]  # along a token
_LEAST_VARIANCE = 0.1  # cells squared
_SCORE_PER_NAT = 0.04
_ENOUGH = 0.15  # a token's score stops here, so that a few bold lines cannot outvote a whole outline
_BLUR = 0.6
_BORDER = 6  # blank cells round the picture, into which a token may hang


@dataclass(frozen=True, eq=False)
class Placement:
    tokens: Array  # (tokens, 2, 2) in the picture's pixels
    score: float  # per token: its edge or ridge strength, less what the springs cost

    @property
    def box(self) -> Array:
        """Left, top, right and bottom."""
        return np.concatenate([self.tokens.min(axis=(0, 1)), self.tokens.max(axis=(0, 1))])


@dataclass(frozen=True, eq=False)
class Finding:
    parts: Placement
    rigid: Placement  # the baseline: the same tokens and scales, with nothing free to move


def springs_of(hierarchy: Hierarchy, examples: Array) -> Springs:
    """Each node is tied to its parent, as loosely as it varies in the (n, tokens, 2, 2) examples at one size."""
    nodes = hierarchy.nodes(examples) / CELL
    sizes = np.sqrt(nodes.var(axis=1).sum(axis=1))
    offsets = (nodes[:, 1:] - nodes[:, hierarchy.parents]) * (sizes.mean() / sizes)[:, None, None]
    edges = np.column_stack([hierarchy.parents, np.arange(1, nodes.shape[1])])
    return Springs(
        edges, offsets.mean(axis=0), _SCORE_PER_NAT / (2 * (offsets.var(axis=0) + _LEAST_VARIANCE))
    )


def find(picture: Array, hierarchy: Hierarchy, springs: Springs, frame: tuple[int, ...]) -> Finding:
    """The best place in a grey or RGB picture of an object learned in an (h, w) frame."""
    size = np.array(picture.shape[:2])

    def search(share: float) -> Finding:
        shape = np.maximum(np.rint(size * np.sqrt(np.prod(frame) / size.prod()) / share), 16).astype(int)
        maps = band(sketch(resize(picture, tuple(shape.tolist()))), _BLUR)
        maps = np.pad(np.moveaxis(maps, -1, 0), ((0, 0), (_BORDER, _BORDER), (_BORDER, _BORDER)))

        def in_picture(cells: Array, score: float) -> Placement:
            tokens = ((cells - _BORDER) * CELL + 0.5) * (size / shape)[::-1] - 0.5
            return Placement(tokens, score / len(tokens))

        scores = _token_scores(maps, hierarchy)
        return Finding(
            in_picture(*_flexible(scores, hierarchy, springs)), in_picture(*_rigid(scores, hierarchy))
        )

    levels = list(tracked("Searching the picture", parallel_map(search, _SHARES), len(_SHARES)))
    return Finding(
        max((level.parts for level in levels), key=lambda placement: placement.score),
        max((level.rigid for level in levels), key=lambda placement: placement.score),
    )


def _spans(hierarchy: Hierarchy) -> Array:
    """(tokens, 2, 2): the ends of each token about its centre, in cells."""
    return np.asarray(hierarchy.tokens - hierarchy.tokens.mean(axis=1, keepdims=True)) / CELL


def _token_scores(maps: Array, hierarchy: Hierarchy) -> Array:
    """(tokens, rows, columns): the mean along each token of the map of its kind and orientation."""
    scores = []
    for (start, end), is_ridge in zip(
        _spans(hierarchy), hierarchy.is_ridge[hierarchy.contour_of], strict=True
    ):
        normal = np.arctan2(*(end - start)[::-1]) + np.pi / 2
        tuning = np.maximum(np.cos(2 * (normal - NORMALS)), 0).astype(np.float32)
        plane = maps[-1] if is_ridge else np.einsum("c,cyx->yx", tuning, maps[:-1])
        scores.append(_shifted_sum([plane] * len(_SAMPLES), start + _SAMPLES * (end - start)) / len(_SAMPLES))
    return np.minimum(scores, _ENOUGH)


def _flexible(scores: Array, hierarchy: Hierarchy, springs: Springs) -> tuple[Array, float]:
    inner = len(springs.edges) + 1 - len(scores)
    totals = springs.totals(np.pad(scores, ((inner, 0), (0, 0), (0, 0))))
    centres = springs.place(totals, peak(totals[0]))[inner:]
    return centres[:, None] + _spans(hierarchy), float(totals[0].max())


def _rigid(scores: Array, hierarchy: Hierarchy) -> tuple[Array, float]:
    tokens = (hierarchy.tokens - hierarchy.tokens.mean(axis=(0, 1))) / CELL
    total = _shifted_sum(list(scores), tokens.mean(axis=1))
    return tokens + peak(total), float(total.max())


def _shifted_sum(planes: list[Array], offsets: Array) -> Array:
    """The sum of `plane(p + offset)` at every p, for (x, y) offsets rounded to cells; zero beyond a plane."""
    total = np.zeros_like(planes[0])
    for plane, offset in zip(planes, np.rint(offsets).astype(int), strict=True):
        into, out_of = (
            tuple(
                slice(max(step, 0), max(side + step, 0))
                for step, side in zip(steps, plane.shape, strict=True)
            )
            for steps in (-offset[::-1], offset[::-1])
        )
        total[into] += plane[out_of]
    return total
