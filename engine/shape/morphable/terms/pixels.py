"""The pixel error at the centres of triangles, and its derivatives (Blanz and Vetter 2003).

A shot's unknowns are, in order: pose, identity, expression, colour, ambient light (3),
directed light (3), the light's direction (3) and shine. Those before colour are its geometry.
"""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import normalised
from engine.image.sampling import remap
from engine.render.shading import to_display
from engine.shape.morphable.building.remembered import remembered
from engine.shape.morphable.model import Face, FaceModel
from engine.shape.morphable.pose import POSE, moved, projection
from engine.shape.morphable.rendering import GLOSS, STUDIO, TO_PICTURE, halfway, phong
from engine.shape.morphable.scene import Lighting, Shot

LIGHT = 10  # unknowns
_PATCHES = 2400


@dataclass(frozen=True, eq=False)
class Patches:
    """Triangles spread over the face, with the model's modes at each; the modes are on the last axis."""

    corners: Array  # (s, 3) vertices
    shape_modes: Array  # (s, 9, k + e) of the centre and of the two edges from the first corner
    mean_colour: Array  # (s, 3)
    colour_modes: Array  # (s, 3, c)

    def chosen(self, indices: Array) -> "Patches":
        return Patches(*(values[indices] for values in vars(self).values()))


def shape_modes(model: FaceModel, vertices: Array) -> Array:
    """(..., 3, k + e) the modes of identity and expression at (...) vertices."""
    modes = np.concatenate([model.identity_modes[:, vertices], model.expression_modes[:, vertices]])
    return np.moveaxis(modes, 0, -1)


@remembered
def patches_of(model: FaceModel) -> Patches:
    """Each triangle is picked in proportion to its area."""
    triangles = model.triangles[model.face[model.triangles].all(1)]
    _, first, second = _centre_and_edges(model.mean[triangles]).swapaxes(0, 1)
    areas = np.cumsum(np.linalg.norm(np.cross(first, second), axis=1), dtype=float)
    corners = triangles[np.searchsorted(areas, (np.arange(_PATCHES) + 0.5) / _PATCHES * areas[-1])]
    return Patches(
        corners,
        _centre_and_edges(shape_modes(model, corners)).reshape(_PATCHES, 9, -1),
        model.mean_colour[corners].mean(1),
        np.ascontiguousarray(np.moveaxis(model.colour_modes[:, corners].mean(2), 0, -1)),
    )


def _centre_and_edges(corners: Array) -> Array:
    first, second, third = corners.swapaxes(0, 1)
    return np.stack([(first + second + third) / 3, second - first, third - first], 1)


def unknowns(shot: Shot) -> Array:
    """The shot as a vector. The pose is measured from its own camera, and so is zero."""
    face, light = shot.face, shot.lighting or STUDIO
    geometry = np.zeros(POSE), face.identity, face.expression
    return np.hstack([*geometry, face.colour, light.ambient, light.directed, light.direction, light.shine])


def stepped(shot: Shot, step: Array) -> Shot:
    face = shot.face
    sizes = POSE, len(face.identity), len(face.expression), len(face.colour), 3, 3, 3
    pose, identity, expression, colour, ambient, directed, direction, shine = np.split(
        unknowns(shot) + step, np.cumsum(sizes)
    )
    lighting = Lighting(ambient, directed, normalised(direction), float(shine[0]))
    return Shot(Face(identity, expression, colour), moved(shot.camera, pose), lighting)


class PixelError:
    """`residuals`, (s, channels): the rendered patches minus the photo under them, in sRGB.

    `image` is from `Window.blurred`, and the shot's camera is in its pixels. The shadows, `lit`, are held fixed.
    """

    def __init__(
        self, patches: Patches, vertices: Array, shot: Shot, lit: Array, image: Array, mixing: Array
    ) -> None:
        self._patches, self._camera, self._lit, self._mixing = patches, shot.camera, lit, mixing
        self._light = shot.lighting or STUDIO
        self._centres, *self._edges = _centre_and_edges(vertices[patches.corners]).swapaxes(0, 1)
        crossed = np.cross(*self._edges)
        self._areas = np.linalg.norm(crossed, axis=1, keepdims=True) + 1e-12
        self._to_light_axes = shot.camera.axes.T * TO_PICTURE
        self._normals = crossed / self._areas @ self._to_light_axes
        self._colours = patches.mean_colour + patches.colour_modes @ shot.face.colour.astype(np.float32)
        self._radiance = phong(self._colours, self._normals, lit, self._light)
        self._photo = remap(image, *shot.camera.project(self._centres).T[:2])
        self.residuals = to_display(self._radiance) @ mixing.T - self._photo[..., 0]

    def jacobian(self) -> Array:
        """(s, channels, unknowns) float32."""
        light, normals, lit = self._light, self._normals, self._lit[:, None]
        half = halfway(light.direction)
        facing, mirroring = (np.maximum(normals @ vector, 0)[:, None] for vector in (light.direction, half))
        diffuse, highlight = lit * facing, lit * mirroring**GLOSS
        # Radiance depends on the normal and the light's direction through two cosines.
        by_facing = (self._colours * light.directed * lit * (facing > 0))[..., None]
        by_mirroring = (light.directed * light.shine * GLOSS * lit * mirroring ** (GLOSS - 1))[..., None]
        by_normal = by_facing * _across(light.direction, normals)[:, None]
        by_normal += by_mirroring * _across(half, normals)[:, None]
        by_direction = by_facing * normals[:, None]
        by_direction += by_mirroring * _across(normals, half)[:, None] / (2 * half[2])

        by_light = np.zeros((len(normals), 3, LIGHT), np.float32)
        channels = np.arange(3)
        by_light[:, channels, channels] = self._colours
        by_light[:, channels, 3 + channels] = self._colours * diffuse + light.shine * highlight
        by_light[..., 6:9] = _across(by_direction, light.direction)
        by_light[..., 9] = highlight * light.directed

        response = _display_slope(self._radiance)[..., None]
        irradiance = (light.ambient + diffuse * light.directed)[..., None]
        by_colour = self._patches.colour_modes * (response * irradiance).astype(np.float32)
        appearance = by_colour, by_light * response
        if len(self._mixing) == 1:
            appearance = self._mixing @ appearance[0], self._mixing @ appearance[1]
        return np.concatenate(
            [*self._by_geometry(self._mixing @ (by_normal * response)), *appearance], -1, dtype=np.float32
        )

    def _by_geometry(self, by_normal: Array) -> tuple[Array, Array]:
        """Shape and pose slide each patch over the photo, and tilt it against the light."""
        by_pose, by_point = (-self._photo[..., 1:] @ s for s in projection(self._camera, self._centres)[1:])
        by_pose[..., :3] += np.cross(self._normals[:, None], by_normal) * TO_PICTURE
        by_crossed = by_normal @ self._to_light_axes.T / self._areas[..., None]
        first, second = (edge[:, None] for edge in self._edges)
        by_patch = [by_point, np.cross(second, by_crossed), np.cross(by_crossed, first)]
        return by_pose, np.concatenate(by_patch, -1, dtype=np.float32) @ self._patches.shape_modes


def _across(vectors: Array, units: Array) -> Array:
    """The part of each vector that is perpendicular to a unit vector."""
    return vectors - np.einsum("...i,...i", vectors, units)[..., None] * units


def _display_slope(radiance: Array) -> Array:
    """The derivative of `to_display`."""
    slope = np.minimum(1.055 / 2.4 * np.maximum(radiance, 1e-6) ** (1 / 2.4 - 1), 12.92)
    return (slope * ((radiance >= 0) & (radiance < 1))).astype(np.float32)
