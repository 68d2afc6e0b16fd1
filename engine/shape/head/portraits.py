"""Photographs of the built-in head with their true landmarks, on which the built-in face finders train."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np
from scipy.spatial.transform import Rotation

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import report, tracked
from engine.records.annotated import AnnotatedSet
from engine.records.schemes import IBUG68
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from engine.render.shading import MeshView, to_display
from engine.render.shadows import lit_fraction
from engine.shape.head.model import head_model
from engine.shape.head.person import random_person
from engine.shape.head.template import sculpt_template

SIDE = 200
_PEOPLE, _SHOTS = 40, 3
_FACE_CENTRE, _CAMERA_DISTANCE = np.array([0.0, -2.0, 5.0]), 110.0  # centimetres


class PortraitSetup(NamedTuple):
    actions: Mapping[str, float]
    angles: Array  # yaw, pitch and roll in degrees
    extent: float  # the picture's height in centimetres
    shift: Array  # pixels
    lamp: Array  # azimuth and elevation from the camera
    strength: float
    backdrop: Array  # (h, w, 3) radiance


def head_portraits() -> AnnotatedSet:
    """Each person's shots in turn, the frontal one first. They are in no files, so they have no names."""

    def session(seed: int) -> list[tuple[Array, Array]]:
        return [photograph(seed, _random_setup(seed, number)) for number in range(_SHOTS)]

    def build() -> dict[str, Array]:
        report("Sculpting the head", 0.0)
        head_model()
        sessions = tracked("Photographing synthetic people", parallel_map(session, range(_PEOPLE)), _PEOPLE)
        images, shapes = zip(*(shot for shots in sessions for shot in shots), strict=True)
        return {"images": np.stack(images), "shapes": np.stack(shapes)}

    arrays = cached_arrays("portraits", build)
    subjects = np.arange(_PEOPLE).repeat(_SHOTS)
    return AnnotatedSet(
        tuple(arrays["images"]), np.array(arrays["shapes"]), ("",) * len(subjects), subjects, IBUG68
    )


def _random_setup(seed: int, number: int) -> PortraitSetup:
    random = np.random.default_rng([seed, number])
    uniform = random.uniform
    expressions = (
        {"smile": uniform(0, 0.3), "frown": uniform(0, 0.4)},
        {"smile": uniform(0.4, 1), "jaw drop": uniform(0, 0.35)},
        {"jaw drop": uniform(0, 0.8), "pucker": uniform(0, 0.4)}
        | dict.fromkeys(("brow raise", "eyes wide"), uniform(0, 0.9)),
    )
    side = (-1) ** (number + seed // 2) if number else 0
    return PortraitSetup(
        actions=expressions[random.integers(3) if number else seed % 3 // 2],
        angles=np.array([side * uniform(4, 30) if side else uniform(-4, 4), uniform(-7, 7), uniform(-9, 9)]),
        extent=uniform(28, 33),
        shift=uniform(-8, 8, 2),
        lamp=np.array([uniform(-35, 35), uniform(5, 35)]),
        strength=uniform(0.7, 0.95),
        backdrop=random_backdrop(random),
    )


def random_backdrop(random: np.random.Generator) -> Array:
    """A tinted wall, with patches of light and shade that are out of focus."""
    along = np.linspace(0, 1, SIDE)
    waves = np.cos(random.uniform(1, 9, (2, 3, 1)) * along + random.uniform(0, 6, (2, 3, 1)))
    colour = random.uniform(0.04, 0.4) * random.uniform(0.8, 1.2, 3) * (0.9, 1, 1.12)
    return (np.exp(0.35 * waves[0].T @ waves[1])[..., None] * colour).astype(np.float32)


def photograph(seed: int, setup: PortraitSetup) -> tuple[Array, Array]:
    """The (SIDE, SIDE, 3) uint8 picture of the person with this seed, and its (68, 2) landmarks."""
    mesh = head_model().mesh(random_person(seed), setup.actions)
    yaw, pitch, roll = setup.angles
    camera = Camera.looking_at(
        _FACE_CENTRE, _CAMERA_DISTANCE * direction(-yaw, pitch), setup.extent, (SIDE, SIDE)
    )
    rolled = Rotation.from_euler("z", roll, degrees=True).as_matrix() @ camera.axes
    camera = replace(camera, axes=rolled, centre=tuple(camera.centre + setup.shift))
    seen = MeshView(mesh, camera)
    lamp = direction(setup.lamp[0] - yaw, setup.lamp[1])
    lit = lit_fraction(mesh, lamp, mesh.vertices, mesh.normals, 200)
    empty = (~seen.visibility.covered).astype(np.float32)
    behind = (empty[::2, ::2] + empty[1::2, ::2] + empty[::2, 1::2] + empty[1::2, 1::2]) / 4
    radiance = (
        seen.ambient(0.17) + setup.strength * seen.direct(lamp, lit) + behind[..., None] * setup.backdrop
    )
    return to_bytes(to_display(radiance)), _landmarks(mesh, camera)


def _landmarks(mesh: Mesh, camera: Camera) -> Array:
    """A jaw point that has turned out of sight slides round the face to the outline, as an annotator's does."""
    marks = mesh.vertices[head_model().landmarks]
    points = camera.project(marks)[:, :2].astype(float)
    skin = mesh.vertices[_skin()]
    seen = camera.project(skin)[:, :2]
    across = camera.axes[:2, 0] / np.linalg.norm(camera.axes[:2, 0])  # the head's x axis in the picture
    for index in (*range(7), *range(10, 17)):
        x, y, z = marks[index]
        ahead = seen[(np.abs(skin[:, 1] - y) < 0.25) & (skin[:, 2] >= z) & (skin[:, 0] * x > 0)]
        outwards = np.sign(x) * across
        points[index] += outwards * ((ahead - points[index]) @ outwards).max(initial=0)
    return points


@cache
def _skin() -> Array:
    """The vertices of the head without its ears and hair."""
    template = sculpt_template()
    return np.flatnonzero(template.part("skin")[template.source])
