"""One photo's share of the cost: pixels, outline, landmarks, and the priors on its expression and light."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.triangles import normalised
from engine.image.sampling import remap
from engine.render.camera import direction
from engine.render.mesh import Mesh
from engine.render.raster import rasterise
from engine.render.shading import to_display, to_linear
from engine.shape.morphable.landmark_fit import expression_deviation
from engine.shape.morphable.landmark_term import NOISE, LandmarkTerm
from engine.shape.morphable.model import FaceModel
from engine.shape.morphable.pose import POSE
from engine.shape.morphable.rendering import TO_PICTURE, unshadowed
from engine.shape.morphable.scene import Lighting, Shot
from engine.shape.morphable.terms.outline import outline_ties
from engine.shape.morphable.terms.photo import SIDE, Window
from engine.shape.morphable.terms.pixels import LIGHT, PixelError, patches_of, unknowns

_OUTLIER = 0.03  # sRGB: the scale of Cauchy's loss, past which a pixel's pull fades
_OUTLINE_DEVIATION, _OUTLINE_OUTLIER = 1.5, 1.0  # window pixels; deviations
_EXPLAINED = 0.025  # sRGB: the median error up to which the pixels count in full
_HIDDEN = 0.6  # centimetres behind the depth buffer
_LANDMARK_NOISE = (0.3, 0.6)  # centimetres. Landmarks err together, so a close fit does not show them exact
_TINT = 0.05  # the deviation of a light's channels from their mean
_SHINE = 0.1  # the deviation of the shine


@dataclass(frozen=True)
class Stage:
    steps: int
    blur: float  # window pixels
    stride: int  # every so many patches are used
    evidence: float  # how many independent pixels the face counts for; neighbours' errors are alike
    reach: float  # window pixels, of the search for the outline
    shape: bool = True  # whether pose and shape may change


class PhotoCost:
    """A photo and its landmarks, whose noise is judged by how well `shot` could fit them."""

    def __init__(self, model: FaceModel, photo: Array, landmarks: Array, shot: Shot) -> None:
        if not ((landmarks >= 0) & (landmarks < photo.shape[1::-1])).all(1).any():
            raise InputError("The landmarks lie outside the photo. Give them as (x, y) in its pixels.")
        self.model, self.window = model, Window.around(photo, model, shot)
        misses = LandmarkTerm(model, photo.shape, landmarks).linearised(shot)[0]
        noise = np.clip(1.25 * NOISE * np.sqrt(np.mean(misses**2)), *_LANDMARK_NOISE)
        self.landmarks = LandmarkTerm(model, photo.shape, landmarks, float(noise))
        self.bounds = self.window.points(np.array([(0, 0), np.subtract(photo.shape[1::-1], 1)]))
        self._images: dict[float, Array] = {}

    def image(self, blur: float) -> Array:
        if blur not in self._images:
            self._images[blur] = self.window.blurred(blur)
        return self._images[blur]

    def first_lighting(self, shot: Shot) -> Lighting:
        """The best of a grid of white lights, each with its strengths from linear least squares."""
        model, camera = self.model, self.window.camera(shot.camera)
        mesh = Mesh(model.vertices(shot.face), model.triangles, model.colours(shot.face))
        corners = patches_of(model).corners[::3, 0]
        normals = mesh.normals[corners] @ (camera.axes.T * TO_PICTURE)
        front = normals[:, 2] > min(0.3, np.median(normals[:, 2]))
        corners, normals = corners[front], normals[front]
        seen = remap(self.image(2.0), *camera.project(mesh.vertices[corners]).T[:2])[..., 0].mean(1)
        reflectance = mesh.colours[corners].mean(1)
        candidates = []
        for light in (direction(around, up) for around in range(-80, 81, 20) for up in range(-40, 61, 20)):
            basis = np.column_stack([reflectance, reflectance * np.maximum(normals @ light, 0)])
            strengths = np.maximum(np.linalg.lstsq(basis, to_linear(seen))[0], 0.02)
            error = np.abs(to_display(basis @ strengths) - seen).sum()
            candidates.append((error, Lighting(np.full(3, strengths[0]), np.full(3, strengths[1]), light)))
        return min(candidates, key=lambda candidate: candidate[0])[1]

    @cached_property
    def prior(self) -> Array:
        """The precision matrix over a shot's unknowns, less those of the identity and colour."""
        model = self.model
        first = POSE + len(model.identity_modes)
        expression = first + np.arange(len(model.expression_modes))
        prior = np.zeros((first + len(expression) + len(model.colour_modes) + LIGHT,) * 2)
        prior[expression, expression] = expression_deviation(model) ** -2
        prior[-LIGHT:-4, -LIGHT:-4] = np.kron(np.eye(2), np.eye(3) - 1 / 3) / _TINT**2
        prior[-1, -1] = _SHINE**-2
        return prior


class LocalCost:
    """The cost near a shot: what is visible, what is in shadow and which edges match are fixed there."""

    def __init__(self, view: PhotoCost, shot: Shot, stage: Stage) -> None:
        model, camera = view.model, view.window.camera(shot.camera)
        self._view, self._image = view, view.image(stage.blur)
        mesh = Mesh(model.vertices(shot.face), model.triangles, model.mean_colour)
        seen = rasterise(mesh.vertices, mesh.triangles, camera)
        patches = patches_of(model)
        corners = patches.corners[:: stage.stride]
        centres = mesh.vertices[corners].mean(1)
        points = camera.project(centres)
        columns, rows = np.clip(np.round(points[:, :2]), 0, SIDE - 1).astype(int).T
        facing = np.einsum("si,si->s", mesh.normals[corners].mean(1), normalised(camera.position - centres))
        # Near the silhouette the photo is mixed with the background.
        weights = np.clip(2 * facing - 0.4, 0, 1) * (points[:, 2] < seen.depth[rows, columns] + _HIDDEN)
        weights *= ((points[:, :2] >= view.bounds[0]) & (points[:, :2] <= view.bounds[1])).all(1)
        visible = np.flatnonzero(weights)
        self._patches = patches.chosen(visible * stage.stride)
        self._weights = weights[visible] * stage.evidence / len(corners)
        self._lit = unshadowed(mesh, camera, shot.lighting or view.first_lighting(shot))[
            corners[visible]
        ].mean(1)
        errors = np.abs(self._pixels(shot, mesh.vertices).residuals).mean(1)
        # What the model cannot draw (a beard, a second lamp) errs alike over whole regions, and counts less.
        self._weights /= max(np.median(errors) / _EXPLAINED, 1) ** 2 if len(errors) else 1
        self._ties = outline_ties(model, mesh, camera, seen, self._image, stage.reach, _OUTLINE_DEVIATION)

    def energy(self, shot: Shot) -> float:
        return self._evaluate(shot)[0]

    def expanded(self, shot: Shot) -> tuple[float, Array, Array]:
        """The cost, and half of its gradient and of its Gauss-Newton Hessian, by reweighted least squares."""
        energy, vertices, pixels, gaps, (misses, by_misses) = self._evaluate(shot)
        view, squares = self._view, np.mean(pixels.residuals**2, 1)
        roots = np.sqrt(self._weights / (_OUTLIER**2 + squares) / pixels.residuals.shape[1])[:, None]
        jacobian = pixels.jacobian()
        # Grey says nothing of a light's tint, so its three strengths move as one.
        if pixels.residuals.shape[1] == 1:
            for strengths in np.split(jacobian[..., -LIGHT:-4], 2, axis=-1):
                strengths[:] = strengths.mean(-1, keepdims=True)
        jacobian *= roots.astype(np.float32)[..., None]
        jacobian = jacobian.reshape(-1, len(view.prior))
        gradient = (
            view.prior @ unknowns(shot) + (roots * pixels.residuals).ravel().astype(np.float32) @ jacobian
        )
        hessian = view.prior + jacobian.T @ jacobian

        roots = (1 + (gaps / _OUTLINE_OUTLIER) ** 2) ** -0.5
        by_gaps = self._ties.jacobian(view.model, vertices, view.window.camera(shot.camera))
        jacobian = np.vstack([by_misses, roots[:, None] * by_gaps])
        geometry = slice(jacobian.shape[1])
        gradient[geometry] += np.r_[misses, roots * gaps] @ jacobian
        hessian[geometry, geometry] += jacobian.T @ jacobian
        return energy, gradient, hessian

    def _pixels(self, shot: Shot, vertices: Array) -> PixelError:
        window = self._view.window
        shot = replace(shot, camera=window.camera(shot.camera))
        return PixelError(self._patches, vertices, shot, self._lit, self._image, window.mixing)

    def _evaluate(self, shot: Shot) -> tuple[float, Array, PixelError, Array, tuple[Array, Array]]:
        view, values = self._view, unknowns(shot)
        vertices, camera = view.model.vertices(shot.face), view.window.camera(shot.camera)
        pixels = self._pixels(shot, vertices)
        gaps, landmarks = self._ties.residuals(vertices, camera), view.landmarks.linearised(shot)
        energy = (
            self._weights @ np.log1p(np.mean(pixels.residuals**2, 1) / _OUTLIER**2)
            + _OUTLINE_OUTLIER**2 * np.log1p((gaps / _OUTLINE_OUTLIER) ** 2).sum()
            + landmarks[0] @ landmarks[0]
            + values @ view.prior @ values
        )
        return float(energy), vertices, pixels, gaps, landmarks
