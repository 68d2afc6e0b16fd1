"""What the user gives: a rough template, and for each image an outline and a few clicked points."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.connectivity import edges_pair_up, pieces
from engine.geometry.polygons import resample
from engine.geometry.subdivision import LoopSurface
from engine.geometry.triangles import cone_volumes

MAX_VERTICES = 400
MAX_OUTLINES = 200
_MAX_VALENCE = 64
_ON_SILHOUETTE = 0.01  # of the outline's extent


@dataclass(frozen=True, eq=False)
class Outline:
    """One image's silhouette, in its pixels."""

    name: str
    points: Array  # (n, 2), closed, either way round
    vertices: Array = field(default_factory=lambda: np.zeros(0, int))  # (k,) of the template
    clicks: Array = field(default_factory=lambda: np.zeros((0, 2)))  # (k, 2) where they are in the image
    on_silhouette: Array = field(default_factory=lambda: np.zeros(0, bool))  # (k,)
    rotation: Array | None = None  # a rough (3, 3): the picture's right, its down, the line of sight

    def clicked(self, vertices: Array, clicks: Array) -> "Outline":
        """With these points in place of earlier ones for the same vertices. One close to the outline is on it."""
        distances = np.linalg.norm(resample(self.points, 1000) - clicks[:, None], axis=2).min(1)
        on_silhouette = distances < _ON_SILHOUETTE * np.ptp(self.points, axis=0).max()
        kept = ~np.isin(self.vertices, vertices)
        return replace(
            self,
            vertices=np.concatenate([self.vertices[kept], vertices]),
            clicks=np.concatenate([self.clicks[kept], clicks]),
            on_silhouette=np.concatenate([self.on_silhouette[kept], on_silhouette]),
        )


@dataclass(frozen=True, eq=False)
class Project:
    """Checked on creation."""

    template: Array  # (p, 3) control vertices
    triangles: Array  # (m, 3)
    outlines: tuple[Outline, ...]

    def __post_init__(self) -> None:
        _check_template(self.template, self.triangles)
        if not 1 <= len(self.outlines) <= MAX_OUTLINES:
            raise InputError(f"There are {len(self.outlines)} outlines. Give between 1 and {MAX_OUTLINES}.")
        for outline in self.outlines:
            _check_outline(outline, len(self.template))

    def clicked(self, pairs: Sequence[Sequence[float]]) -> "Project":
        """With more clicks, each an image's index, a vertex of the template, and its x and y in that image."""
        table = np.reshape(pairs, (-1, 4))
        rows = (table[table[:, 0] == image] for image in range(len(self.outlines)))
        outlines = (
            outline.clicked(own[:, 1].astype(int), own[:, 2:])
            for outline, own in zip(self.outlines, rows, strict=True)
        )
        return replace(self, outlines=tuple(outlines))

    @cached_property
    def surface(self) -> LoopSurface:
        outwards = cone_volumes(self.template - self.template.mean(0), self.triangles).sum() > 0
        return LoopSurface.of(self.triangles if outwards else self.triangles[:, ::-1])


def _check_template(vertices: Array, triangles: Array) -> None:
    if len(vertices) > MAX_VERTICES:
        raise InputError(
            f"The template has {len(vertices):,} vertices, and the limit is {MAX_VERTICES}. It is only the cage "
            "of a smooth surface: decimate it to about 100."
        )
    valences = np.bincount(triangles.ravel(), minlength=len(vertices))
    if not (edges_pair_up(triangles) and pieces(triangles) == 1 and valences.min() >= 3):
        raise InputError(
            "The template is not one closed surface. Merge doubled vertices, delete loose ones, fill its holes "
            "and make its faces point the same way."
        )
    if valences.max() > _MAX_VALENCE:
        raise InputError(
            f"Over {_MAX_VALENCE} faces meet at vertex {valences.argmax()}. Remesh the template."
        )
    if np.linalg.matrix_rank(vertices - vertices[0]) < 3:
        raise InputError("The template is flat. Give it some thickness.")


def _check_outline(outline: Outline, vertex_count: int) -> None:
    points = outline.points
    if not (np.isfinite(points).all() and np.isfinite(outline.clicks).all()):
        raise InputError(f"{outline.name} has coordinates that are not finite. Correct them.")
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
        raise InputError(f"The outline of {outline.name} encloses nothing. Trace it again.")
    for vertex, click in zip(outline.vertices, outline.clicks, strict=True):
        if not 0 <= vertex < vertex_count:
            raise InputError(
                f"A point of {outline.name} names vertex {vertex}, and the template's are 0 to "
                f"{vertex_count - 1}. Choose the template that the points were clicked on."
            )
        if np.abs(click - points.mean(0)).max() > 2 * np.ptp(points, axis=0).max():
            raise InputError(
                f"The point ({click[0]:g}, {click[1]:g}) lies far from the outline of {outline.name}. "
                "Give it in that image's pixels."
            )
