"""Synthetic radiographs of a hand, with the outline of each long bone. Lengths are in millimetres.

Points are complex numbers x + iy, with y down and the origin in the wrist.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.image.filters import gaussian
from engine.parallel import parallel_map
from engine.pixels import to_bytes
from engine.progress import tracked
from engine.records.annotated import AnnotatedSet, Scheme

_HANDS, _SIZE, _PIXELS_PER_MM = 40, (320, 296), 1.38
_JOINT_SPACE = 1.7

# From thumb to little finger: where the metacarpal starts, its angle from upright, the angle that the finger
# adds when closed and spread, and each bone's length and its half-width at the base.
_DIGITS = (
    (-22 - 17j, -38, (8, -8), ((44, 7.2), (30, 7.0), (22, 6.2))),
    (-12 - 26j, -10, (2, -10), ((66, 7.0), (39, 7.4), (22, 6.0), (16, 4.8))),
    (1 - 27j, 0, (0, 1), ((63, 6.2), (44, 7.4), (27, 6.3), (17, 5.1))),
    (12 - 26j, 9, (-2, 9), ((56, 5.2), (41, 6.8), (25, 5.9), (17, 4.8))),
    (21.5 - 22j, 19, (-3, 16), ((52, 5.6), (32, 6.4), (18, 5.0), (15, 4.1))),
)
# Centre, radii and tilt in degrees: the scaphoid, lunate, triquetrum and pisiform, then the distal row.
_CARPALS = (
    (-11 - 3j, 10.5, 6, 42), (4 + 2j, 7.5, 6.2, 10), (16 - 4j, 8, 5.2, -45), (19.5 - 3j, 4.4, 5, 0),
    (-19.5 - 13j, 7, 5.6, -35), (-10.5 - 19j, 5.4, 6, 0), (0.5 - 15j, 6, 11, 0), (13 - 16j, 6.8, 9, 25),
)  # fmt: skip
# Half-widths along a bone, as shares of that at its base, and the share of its length that is the round end.
_STATIONS = np.linspace(0, 1, 9)
_METACARPAL = ((1, 0.88, 0.66, 0.56, 0.54, 0.58, 0.72, 1.04, 1.08), 0.12)
_PHALANX = ((1, 0.94, 0.7, 0.6, 0.56, 0.54, 0.58, 0.76, 0.8), 0.09)
_FINGERTIP = ((1, 0.98, 0.74, 0.52, 0.45, 0.47, 0.6, 0.72, 0.7), 0.2)
_FOREARM = ((0.5, 0.5, 0.5, 0.52, 0.56, 0.64, 0.8, 1, 1), 0.06)
_POINTS_PER_BONE = 8


class _Bone(NamedTuple):
    base: complex
    heading: complex  # a unit vector
    length: float
    width: float
    form: tuple[tuple[float, ...], float]
    socket: float  # how deeply the base is hollowed

    @property
    def tip(self) -> complex:
        return self.base + self.length * self.heading

    def half_width(self, along: Array) -> Array:
        widths, cap = self.form
        smooth = np.mean([np.interp(along + step, _STATIONS, widths) for step in (-0.04, 0, 0.04)], axis=0)
        return self.width * smooth * np.sqrt(np.clip(1 - (np.maximum(along - 1 + cap, 0) / cap) ** 2, 0, 1))

    def landmarks(self) -> Array:
        """Up one side by the base, waist and head to the tip, down the other, and into the socket."""
        along = np.array([1 / self.length, 0.45, 1 - self.form[1]])
        side = self.length * along + 1j * self.half_width(along)
        return self.base + self.heading * np.array([*side.conj(), self.length, *side[::-1], self.socket])


def radiographs_set() -> AnnotatedSet:
    """40 hands, 320 x 272 grey, with 8 landmarks round each of the 19 metacarpals and phalanges."""

    def build() -> dict[str, Array]:
        hands = tracked("Making radiographs", parallel_map(_radiograph, range(_HANDS)), _HANDS)
        images, shapes = zip(*hands, strict=True)
        return {"images": np.stack(images), "shapes": np.stack(shapes)}

    arrays = cached_arrays("radiographs", build)
    shapes = np.array(arrays["shapes"])
    starts = range(0, shapes.shape[1], _POINTS_PER_BONE)
    scheme = Scheme("Hand bones", tuple((*range(first, first + _POINTS_PER_BONE), first) for first in starts))
    names = tuple(f"hand{number + 1:02}.png" for number in range(_HANDS))
    return AnnotatedSet(tuple(arrays["images"]), shapes, names, np.arange(_HANDS), scheme)


def _turn(degrees: float) -> complex:
    return complex(np.exp(1j * np.radians(degrees)))


def _skeleton(random: np.random.Generator) -> list[list[_Bone]]:
    """The bones of each digit. A few causes act on the whole hand, so its shapes have a few strong modes."""
    spread, thumb, bend = random.uniform(0, 1), random.uniform(-10, 10), random.uniform(-3.5, 3.5)
    fingers, stoutness = random.uniform(0.93, 1.06), random.uniform(0.88, 1.08)
    digits = []
    for number, (base, angle, (closed, opened), sizes) in enumerate(_DIGITS):
        heading = -1j * _turn(angle + (thumb if number == 0 else 0.15 * angle * (spread - 0.5)))
        bones = []
        for place, (length, width) in enumerate(sizes):
            form = _METACARPAL if place == 0 else _FINGERTIP if place == len(sizes) - 1 else _PHALANX
            stretch = (fingers if place else 1) * random.normal(1, 0.012)
            bones.append(
                _Bone(base, heading, length * stretch, width * stoutness, form, (0.5, 1.6, 0.8, 0.6)[place])
            )
            joint = closed + spread * (opened - closed) + random.normal(0, 1.3) if place == 0 else 0
            heading *= _turn(joint + bend + random.normal(0, 0.7) - (number == 0) * place * 7)
            base = bones[-1].tip + heading * (_JOINT_SPACE - (1.3 if place == 0 else 0.5))
        digits.append(bones)
    return digits


def _radiograph(seed: int) -> tuple[Array, Array]:
    random = np.random.default_rng([seed, 1895])
    digits = _skeleton(random)
    pose = _PIXELS_PER_MM * random.uniform(0.92, 1.03) * _turn(random.uniform(-4, 4))
    wrist = complex(156 + random.uniform(-5, 5), 276 + random.uniform(-4, 4))
    y, x = np.indices(_SIZE, np.float32)
    grid = ((x + 1j * y - wrist) / pose).astype(np.complex64)

    forearm = [
        _Bone(-6 + 75j, -1j, 66, 15, _FOREARM, 0),
        _Bone(18 + 75j, -1j, 66, 8, (tuple(np.maximum(_FOREARM[0], 0.68)), 0.09), 0),
    ]
    long_bones = [bone for bones in digits for bone in bones]
    solid, spongy = np.zeros((2, *_SIZE), np.float32)
    for bone in long_bones + forearm:
        corners = np.array([bone.base, bone.tip]) * pose + wrist
        window = _window(corners, 1.2 * bone.width * abs(pose) + 2)
        cortex, marrow = _long_bone(bone, grid[window])
        solid[window] += cortex
        spongy[window] += marrow
    for centre, across, down, tilt in _CARPALS:
        window = _window(np.array([centre * pose + wrist]), 20)
        local = (grid[window] - centre) / _turn(tilt)
        radius = (np.abs(local.real / across) ** 2.5 + np.abs(local.imag / down) ** 2.5) ** 0.4
        radius *= 1 + 0.06 * np.cos(3 * np.angle(local) + tilt + across)
        depth = (1 - radius) * min(across, down)
        cover = np.clip(1.4 * depth + 0.5, 0, 1)
        solid[window] += 0.3 * cover * np.exp(-np.abs(depth))
        spongy[window] += cover * (0.36 + 0.035 * depth)

    noise = random.standard_normal((2, *_SIZE), np.float32)
    trabeculae = 1 + 0.36 * gaussian(noise[0], 0.8)
    absorbed = _flesh(digits, grid) + random.uniform(0.85, 1.15) * (solid + spongy * trabeculae)
    film = gaussian(1 - np.exp(-random.uniform(0.8, 1.2) * absorbed), 0.5) ** 1.25
    image = random.uniform(0.02, 0.07) + 1.08 * film + random.uniform(0.006, 0.018) * noise[1]
    points = np.concatenate([bone.landmarks() for bone in long_bones]) * pose + wrist
    return to_bytes(image), np.column_stack([points.real, points.imag])


def _window(points: Array, margin: float) -> tuple[slice, ...]:
    return tuple(
        slice(max(0, int(axis.min() - margin)), int(axis.max() + margin) + 1)
        for axis in (points.imag, points.real)
    )


def _long_bone(bone: _Bone, grid: Array) -> tuple[Array, Array]:
    """What a tube absorbs in its wall and in its filling. The wall is thick at the waist and thin at the ends."""
    local = (grid - bone.base) / bone.heading
    along, across = local.real / bone.length, np.abs(local.imag)
    outer = bone.half_width(along)
    above_base = local.real - bone.socket * (1 - (across / bone.width) ** 2)
    to_end = np.minimum(above_base, bone.length - local.real)
    cover = np.clip(1.4 * np.minimum(outer - across, to_end) + 0.5, 0, 1)
    shaft = np.exp(-(((along - 0.48) / 0.3) ** 2))
    inner = np.maximum(outer - 0.45 - min(0.24 * bone.width, 2.2) * shaft, 0)
    chord, hollow = (np.sqrt(np.maximum(radius**2 - across**2, 0)) for radius in (outer + 0.2, inner))
    plate = 0.3 * np.exp(-np.abs(above_base) / 1.2) + 0.1 * np.exp(-np.abs(to_end))
    return cover * (0.27 * (chord - hollow) + plate), cover * (0.12 + np.sqrt(hollow) * (0.15 - 0.19 * shaft))


def _flesh(digits: list[list[_Bone]], grid: Array) -> Array:
    """Tapering capsules round the bones, melted together; worked out on every second pixel."""
    coarse = grid[::2, ::2]
    limbs = [(4 + 70j, 2 + 5j, 27.0, 27.0), (2 + 5j, 2 - 35j, 25.0, 31.0), (-16 - 48j, -38 - 46j, 15.0, 9.0)]
    for bones in digits:
        limbs.append((bones[0].base, bones[0].tip + 6 * bones[1].heading, 14, 10.5))
        limbs += [
            (bone.base, bone.tip - 2.5 * bone.heading, bone.width + 2, 0.85 * bone.width + 2.6)
            for bone in bones[1:]
        ]
    melted = np.full(coarse.shape, 1e-20, np.float32)
    for start, end, first, last in limbs:
        along = np.clip(((coarse - start) / (end - start)).real, 0, 1)
        depth = first + (last - first) * along - np.abs(coarse - start - along * (end - start))
        melted += np.exp(np.maximum(depth, -30) / 1.1)
    depth = gaussian((1.1 * np.log(melted)).repeat(2, axis=0).repeat(2, axis=1), 1.0)
    bulk = np.interp(grid.imag, (-170, -90, -20, 30), (0.34, 0.38, 0.5, 0.52))
    return bulk * np.sqrt(1 - np.exp(-np.maximum(depth, 0) / 8))
