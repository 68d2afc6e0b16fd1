"""Synthetic plesiosaurs: a rough template, and outlines of varied individuals whose true surfaces are known."""

from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.deformable.contours import contours_of, signed_area
from engine.geometry.subdivision import LoopSurface
from engine.records.outline_project import Outline, Project
from engine.render.camera import Camera, direction
from engine.render.raster import rasterise
from engine.shape.outlines.model import OutlineModel, orthographic

SIDE = 400  # of each image
# Rings from tail to snout: place along the spine, then half height and half width, true and in the template.
_RINGS = np.array(
    [
        (-4.3, 0.20, 0.09, 0.20, 0.20),
        (-3.2, 0.36, 0.30, 0.36, 0.36),
        (-2.1, 0.72, 0.78, 0.60, 0.60),
        (-1.2, 1.05, 1.15, 0.75, 0.75),
        (-0.2, 1.25, 1.40, 0.75, 0.75),
        (0.7, 1.10, 1.25, 0.75, 0.75),
        (1.6, 0.70, 0.78, 0.60, 0.60),
        (2.5, 0.38, 0.38, 0.40, 0.40),
        (3.6, 0.28, 0.27, 0.36, 0.36),
        (4.6, 0.21, 0.21, 0.36, 0.36),
        (5.1, 0.50, 0.46, 0.38, 0.38),
        (5.8, 0.22, 0.26, 0.34, 0.34),
    ]
)
_ENDS = (-5.4, 6.3)
_AROUND = 6
_FLIPPERS = ((2, 0), (2, 3), (5, 0), (5, 3))  # the faces they grow from, by ring and place round it
_SNOUT, _TAIL = len(_RINGS) * _AROUND + 1, len(_RINGS) * _AROUND
_CLICKED = np.array([_TAIL, _SNOUT, *(_SNOUT + 9 * np.arange(1, 5))])  # and each flipper's tip


@dataclass(frozen=True, eq=False)
class Herd:
    project: Project
    truth: Array  # (images, samples, 3): each true surface as x and y in its image, and depth

    def errors(self, model: OutlineModel, step: int = -1) -> Array:
        """For each image, the mean distance between the fitted and the true surface, over the animal's length.

        An orthographic camera does not see how far away it is, so the centroids are put at one depth.
        """
        errors = []
        for image, true in enumerate(self.truth):
            fitted = model.in_image(image, step)
            fitted[:, 2] += true[:, 2].mean() - fitted[:, 2].mean()
            distance = KDTree(true).query(fitted)[0].mean() + KDTree(fitted).query(true)[0].mean()
            errors.append(distance / 2 / np.linalg.norm(true[_SNOUT] - true[_TAIL]))
        return np.array(errors)


@cache
def plesiosaurs(count: int = 16, seed: int = 0) -> Herd:
    """They differ in girth, in the bend of neck and tail and in their stroke, none of which is linear.

    Clicks are a pixel or two out, hidden points are not clicked, and the rough rotations are some 15 degrees out.
    """
    random, triangles = np.random.default_rng(seed), _triangles()
    surface = LoopSurface.of(triangles)
    outlines, truth = [], []
    for index in range(count):
        girth, arch, sway, stroke = random.uniform(-1, 1, 4)
        controls = _cage(
            _RINGS[:, 1:3], 1 + 0.18 * girth, 0.6 + 0.45 * arch, 0.4 * sway, 0.35 * stroke - 0.25, 1
        )
        azimuth = random.uniform(-50, 50) + 180 * (index % 2)
        elevation = (25, 10, 60, -25, 40, -10, 75, -45)[index % 8] + random.uniform(-8, 8)
        axes = Camera.looking_at(np.zeros(3), direction(azimuth, elevation), 1, (SIDE, SIDE)).axes
        axes = Rotation.from_rotvec([0, 0, random.uniform(-0.3, 0.3)]).as_matrix() @ axes
        points = surface.position @ controls @ axes.T
        points -= (points.min(0) + points.max(0)) / 2
        points = points * random.uniform(0.38, 0.46) * SIDE / np.abs(points[:, :2]).max() + (
            SIDE / 2,
            SIDE / 2,
            0,
        )
        rough = Rotation.from_rotvec(random.normal(0, 0.15, 3)).as_matrix() @ axes
        outlines.append(_traced(f"Plesiosaur {index + 1}", points, surface, rough, random))
        truth.append(points)
    template = _cage(_RINGS[:, 3:], 1, 0, 0, 0, 0.7)
    return Herd(Project(template, triangles, tuple(outlines)), np.array(truth))


def _traced(
    name: str, points: Array, surface: LoopSurface, rough: Array, random: np.random.Generator
) -> Outline:
    seen = rasterise(points, surface.triangles, orthographic((SIDE, SIDE)))
    outline = max(contours_of(seen.covered), key=signed_area).astype(float)
    tips = points[_CLICKED]
    on_silhouette = np.linalg.norm(outline - tips[:, None, :2], axis=2).min(1) < 2.5
    x, y = tips[:, :2].round().astype(int).T
    visible = on_silhouette | (tips[:, 2] < seen.interpolate(points[:, 2])[y, x] + 8)
    clicks = tips[:, :2] + random.normal(0, 1, (len(tips), 2))
    return Outline(name, outline, _CLICKED[visible], clicks[visible], on_silhouette[visible], rough)


def _cage(radii: Array, girth: float, arch: float, sway: float, stroke: float, reach: float) -> Array:
    """(controls, 3), facing +x with y up. Angles are in radians; `reach` scales the flippers."""
    along = np.concatenate([_ENDS[:1], _RINGS[:, 0], _ENDS[1:]])
    pitch = arch * np.interp(along, [-5.4, -2, 0.7, 2.5, 3.8, 5.1], [0.4, 0.1, 0, 1, 1.2, -0.2])
    yaw = sway * np.interp(along, [-5.4, -1.5, 1, 5], [-1.2, 0, 0, 1.4])
    frames = Rotation.from_euler("zy", np.column_stack([pitch, yaw])).as_matrix()
    strides = (frames[1:, :, 0] + frames[:-1, :, 0]) / 2 * np.diff(along)[:, None]
    spine = np.concatenate([np.zeros((1, 3)), strides.cumsum(0)])
    spine -= spine[5]
    angles = (np.arange(_AROUND) - 0.5) * 2 * np.pi / _AROUND
    radii = radii * girth ** (radii / radii.max())
    sections = (
        np.stack([0 * angles, np.sin(angles), np.cos(angles)], -1) * np.pad(radii, ((0, 0), (1, 0)))[:, None]
    )
    rings = (spine[1:-1, None] + sections @ frames[1:-1].mT).reshape(-1, 3)
    parts = [rings, spine[[0, -1]]]
    for ring, place in _FLIPPERS:
        side, length = (1 if place == 0 else -1), reach * (3.0 if ring > 3 else 2.4)
        outwards = np.array([0, np.sin(stroke), side * np.cos(stroke)])
        root, upwards = rings[_face(ring, place)].mean(0), np.cross(outwards, [1, 0, 0])
        corners = np.outer([-1, -1, 1, 1], [1, 0, 0]), np.outer([-1, 1, 1, -1], upwards)
        for out, back, width, thickness in ((0.2, 0.04, 0.3, 0.16), (0.58, 0.2, 0.62 * reach, 0.1)):
            parts.append(
                root + length * (out * outwards - (back, 0, 0)) + width * corners[0] + thickness * corners[1]
            )
        parts.append((root + length * (1.1 * outwards - (0.6, 0, 0)))[None])
    return np.concatenate(parts)


def _face(ring: int, place: int) -> list[int]:
    first, second = ring * _AROUND + place, ring * _AROUND + (place + 1) % _AROUND
    return [first, second, second + _AROUND, first + _AROUND]


def _triangles() -> Array:
    def split(quad: list[int], mirrored: bool) -> list[list[int]]:
        a, b, c, d = np.roll(quad, int(mirrored)).tolist()
        return [[a, b, c], [a, c, d]]

    def fan(loop: list[int], tip: int) -> list[list[int]]:
        return [[loop[at - 1], loop[at], tip] for at in range(len(loop))]

    triangles = fan([*range(_AROUND)][::-1], _TAIL) + fan([*range(_TAIL - _AROUND, _TAIL)], _SNOUT)
    for ring, place in np.ndindex(len(_RINGS) - 1, _AROUND):
        if (ring, place) not in _FLIPPERS:
            triangles += split(_face(ring, place), 2 <= place <= 4)
    for number, (ring, place) in enumerate(_FLIPPERS):
        first = _SNOUT + 1 + 9 * number
        loops = [_face(ring, place), [*range(first, first + 4)], [*range(first + 4, first + 8)]]
        for inner, outer in pairwise(loops):
            for at in range(4):
                triangles += split([inner[at - 1], inner[at], outer[at], outer[at - 1]], place > 0)
        triangles += fan(loops[-1], first + 8)
    return np.array(triangles)[:, ::-1].copy()
