"""Portraits and a video of the built-in head, with their true landmarks."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.schemes import IBUG68
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import report, tracked
from engine.records.annotated import AnnotatedSet
from engine.records.clip import Clip
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from engine.render.shading import MeshView, to_display
from engine.render.shadows import lit_fraction
from engine.shape.head.model import head_model
from engine.shape.head.person import random_person
from engine.shape.head.template import sculpt_template

_PEOPLE, _SHOTS, _SIDE = 40, 3, 200
_SPEAKER, _FRAMES = 1005, 64  # the speaker is none of the people in the set
COVERED_FRAMES = range(38, 44)  # of the clip: a card passes before the face
_FACE_CENTRE, _CAMERA_DISTANCE = np.array([0.0, -2.0, 5.0]), 110.0  # centimetres


class _Shot(NamedTuple):
    actions: Mapping[str, float]
    angles: Array  # yaw, pitch and roll in degrees
    extent: float  # the picture's height in centimetres
    shift: Array  # pixels
    lamp: Array  # azimuth and elevation from the camera
    strength: float
    backdrop: Array  # (h, w, 3) radiance


def portraits_set() -> AnnotatedSet:
    """40 people x 3 shots, 200 x 200 RGB, with the 68 iBUG landmarks. Each person's first shot is frontal."""

    def session(seed: int) -> list[tuple[Array, Array]]:
        return [_photograph(seed, _random_shot(seed, number)) for number in range(_SHOTS)]

    def build() -> dict[str, Array]:
        report("Sculpting the head", 0.0)
        head_model()
        sessions = tracked("Photographing synthetic people", parallel_map(session, range(_PEOPLE)), _PEOPLE)
        images, shapes = zip(*(shot for shots in sessions for shot in shots), strict=True)
        return {"images": np.stack(images), "shapes": np.stack(shapes)}

    arrays = cached_arrays("portraits", build)
    names = tuple(
        f"person{seed + 1:02}-{number + 1}.png" for seed in range(_PEOPLE) for number in range(_SHOTS)
    )
    subjects = np.arange(_PEOPLE).repeat(_SHOTS)
    return AnnotatedSet(tuple(arrays["images"]), np.array(arrays["shapes"]), names, subjects, IBUG68)


def talking_clip() -> tuple[Clip, Array]:
    """A looping clip of a stranger who turns, smiles and speaks, and the true (64, 68, 2) landmarks."""

    def build() -> dict[str, Array]:
        report("Sculpting the head", 0.0)
        head_model()
        frames = tracked("Filming a synthetic person", parallel_map(_film, range(_FRAMES)), _FRAMES)
        images, shapes = zip(*frames, strict=True)
        return {"frames": np.stack(images), "shapes": np.stack(shapes)}

    arrays = cached_arrays("talking", build)
    return Clip(arrays["frames"], frame_rate=15.0), np.array(arrays["shapes"])


def _random_shot(seed: int, number: int) -> _Shot:
    random = np.random.default_rng([seed, number])
    uniform = random.uniform
    expressions = (
        {"smile": uniform(0, 0.3), "frown": uniform(0, 0.4)},
        {"smile": uniform(0.4, 1), "jaw drop": uniform(0, 0.35)},
        {"jaw drop": uniform(0, 0.8), "pucker": uniform(0, 0.4)}
        | dict.fromkeys(("brow raise", "eyes wide"), uniform(0, 0.9)),
    )
    side = (-1) ** (number + seed // 2) if number else 0
    return _Shot(
        actions=expressions[random.integers(3) if number else seed % 3 // 2],
        angles=np.array([side * uniform(4, 30) if side else uniform(-4, 4), uniform(-7, 7), uniform(-9, 9)]),
        extent=uniform(28, 33),
        shift=uniform(-8, 8, 2),
        lamp=np.array([uniform(-35, 35), uniform(5, 35)]),
        strength=uniform(0.7, 0.95),
        backdrop=_backdrop(random),
    )


def _film(frame: int) -> tuple[Array, Array]:
    phase = 2 * np.pi * frame / _FRAMES
    smile = max(0.0, -np.cos(phase + 0.9)) ** 2
    actions = {
        "smile": 0.9 * smile,
        "jaw drop": 0.55 * (1 - 0.7 * smile) * np.sin(3.5 * phase) ** 2,
        "brow raise": 0.6 * max(0.0, np.sin(2 * phase)) ** 2,
    }
    angles = np.array([22 * np.sin(phase), 4 * np.sin(2 * phase), 6 * np.sin(phase) * np.cos(phase)])
    shift = np.array([9 * np.sin(phase), 3 * np.sin(3 * phase)])
    backdrop = _backdrop(np.random.default_rng(_SPEAKER))
    shot = _Shot(actions, angles, 30.5 + np.cos(phase), shift, np.array([-15, 20]), 0.85, backdrop)
    image, shape = _photograph(_SPEAKER, shot)
    if frame in COVERED_FRAMES:
        image = _behind_card(image, (frame - COVERED_FRAMES.start) / (len(COVERED_FRAMES) - 1))
    return image, shape


def _behind_card(image: Array, progress: float) -> Array:
    y, x = np.mgrid[:_SIDE, :_SIDE] - _SIDE / 2
    x -= 70 * (progress - 0.5) - 6
    across, down = 0.99 * x + 0.14 * y, 0.99 * y - 0.14 * x
    cover = np.clip(np.minimum(68 - np.abs(across), down + 58), 0, 1)[..., None]
    label = (np.abs(across) < 44) & (np.abs(down + 8) < 18)
    card = np.where(label[..., None], (0.9, 0.88, 0.82), (0.16, 0.3, 0.48)) * (1 - across / 500)[..., None]
    return to_bytes(cover * card + (1 - cover) * image / 255)


def _backdrop(random: np.random.Generator) -> Array:
    """A tinted wall, with patches of light and shade that are out of focus."""
    along = np.linspace(0, 1, _SIDE)
    waves = np.cos(random.uniform(1, 9, (2, 3, 1)) * along + random.uniform(0, 6, (2, 3, 1)))
    colour = random.uniform(0.04, 0.4) * random.uniform(0.8, 1.2, 3) * (0.9, 1, 1.12)
    return (np.exp(0.35 * waves[0].T @ waves[1])[..., None] * colour).astype(np.float32)


def _photograph(seed: int, shot: _Shot) -> tuple[Array, Array]:
    mesh = head_model().mesh(random_person(seed), shot.actions)
    yaw, pitch, roll = shot.angles
    camera = Camera.looking_at(
        _FACE_CENTRE, _CAMERA_DISTANCE * direction(-yaw, pitch), shot.extent, (_SIDE, _SIDE)
    )
    cosine, sine = np.cos(np.radians(roll)), np.sin(np.radians(roll))
    rolled = np.array([[cosine, -sine, 0], [sine, cosine, 0], [0, 0, 1]]) @ camera.axes
    camera = replace(camera, axes=rolled, centre=tuple(camera.centre + shot.shift))
    seen = MeshView(mesh, camera)
    lamp = direction(shot.lamp[0] - yaw, shot.lamp[1])
    lit = lit_fraction(mesh, lamp, mesh.vertices, mesh.normals, 200)
    empty = (~seen.visibility.covered).astype(np.float32)
    behind = (empty[::2, ::2] + empty[1::2, ::2] + empty[::2, 1::2] + empty[1::2, 1::2]) / 4
    radiance = seen.ambient(0.17) + shot.strength * seen.direct(lamp, lit) + behind[..., None] * shot.backdrop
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
