"""The learned model and every step on the way to it, in the template's units and the images' pixels."""

from dataclasses import dataclass, fields

import numpy as np

from engine.arrays import Array
from engine.geometry.polygons import mask_of
from engine.image.contact_sheet import contact_sheet
from engine.metrics import dice
from engine.multilinear.pca import by_axis_peak, pca
from engine.records.outline_project import Project
from engine.render.backdrop import Backdrop
from engine.render.camera import Camera
from engine.render.raster import rasterise
from engine.results import Shown

_SCORING_SIDE = 256
_FAR = 1000  # image sides from which the rasteriser's pinhole camera is as good as orthographic


@dataclass(frozen=True, eq=False, repr=False)
class OutlineModel(Shown):
    """Each array has the step as its first axis, and every method takes one: by default the last.

    A point X of an individual is seen at the pixel (scale * rotation @ X)[:2] + shift.
    """

    project: Project
    basis: Array  # (steps, 1 + modes, controls, 3): the mean, then the modes, zero until they are added
    weights: Array  # (steps, images, 1 + modes), the first of them 1
    rotations: Array  # (steps, images, 3, 3) rows: the picture's right, its down, the line of sight
    scales: Array  # (steps, images)
    shifts: Array  # (steps, images, 2)
    generators: Array  # (steps, images, samples): the surface samples behind the outlines
    energies: Array  # (steps,) per image
    stages: Array  # (steps,): -1 while the template is rigid, then the number of modes

    @property
    def rigid_step(self) -> int:
        """The last step at which only the cameras have moved: the baseline."""
        return int(np.flatnonzero(self.stages < 0)[-1])

    def arrays(self) -> dict[str, Array]:
        """The keywords that make the model again, with its project."""
        return {field.name: getattr(self, field.name) for field in fields(self)[1:]}

    def controls(self, image: int, step: int = -1) -> Array:
        return np.tensordot(self.weights[step, image], self.basis[step], 1)

    def vertices(self, image: int, step: int = -1) -> Array:
        """That individual's smooth surface, whose triangles are `project.surface.triangles`."""
        return np.asarray(self.project.surface.position @ self.controls(image, step))

    def in_image(self, image: int, step: int = -1) -> Array:
        """`vertices` as x and y in the image and depth, all in pixels."""
        return self._seen(self.vertices(image, step), image, step)

    def contour(self, image: int, step: int = -1) -> Array:
        """The contour generator, (samples, 2) in the image."""
        points = self.project.surface.position[self.generators[step, image]] @ self.controls(image, step)
        return self._seen(points, image, step)[:, :2]

    def _seen(self, points: Array, image: int, step: int) -> Array:
        turned = points @ self.rotations[step, image].T
        return self.scales[step, image] * turned + np.append(self.shifts[step, image], 0)

    def principal_modes(self, step: int = -1) -> tuple[Array, Array]:
        """The individuals' mean controls, and their (modes, controls, 3) principal standard deviations."""
        shapes = np.tensordot(self.weights[step], self.basis[step], 1)
        mean = shapes.mean(0)
        rows = (shapes - mean).reshape(len(shapes), -1) / np.sqrt(len(shapes))
        found = pca(rows, max(self.stages[step], 0), exact=True, signs=by_axis_peak)
        return mean, found.scaled_axes().reshape(-1, *mean.shape)

    def overlap(self, image: int, step: int = -1) -> float:
        """Intersection over union of the surface's silhouette and the given one."""
        points, outline = self.in_image(image, step), self.project.outlines[image].points
        both = np.concatenate([points[:, :2], outline])
        corner, zoom = both.min(0), (_SCORING_SIDE - 1) / np.ptp(both, axis=0).max()
        shape = (_SCORING_SIDE, _SCORING_SIDE)
        points = (points - np.append(corner, points[:, 2].mean())) * zoom
        seen = rasterise(points, self.project.surface.triangles, orthographic(shape)).covered
        score = dice(seen, mask_of([(outline - corner) * zoom], shape))
        return score / (2 - score)

    def overlaps(self, step: int = -1) -> Array:
        return np.array([self.overlap(image, step) for image in range(len(self.project.outlines))])

    def summary(self) -> dict[str, object]:
        return {
            "outlines": len(self.project.outlines),
            "modes": max(int(self.stages[-1]), 0),
            "controls": len(self.project.template),
            "energy": self.energies[-1],
        }

    def picture(self) -> Array:
        """The first outlines in orange, each with its fitted surface's contour in cyan."""
        tiles = []
        for image, outline in enumerate(self.project.outlines[:6]):
            found, given = (np.vstack([loop, loop[0]]) for loop in (self.contour(image), outline.points))
            tiles.append(Backdrop.blank(given).drawn([found], [given]))
        return contact_sheet(tiles[start : start + 3] for start in range(0, len(tiles), 3))


def orthographic(shape: tuple[int, int]) -> Camera:
    """Sees the point (x, y, depth) at the pixel (x, y) of an (h, w) picture."""
    distance = _FAR * max(shape)
    return Camera(np.array([0.0, 0, -distance]), np.eye(3), distance, (0, 0), shape)
