"""Hair: locks of tapering ribbons, combed over a map of the scalp.

A place on the map is a complex number. Its modulus is about the distance in centimetres from the top
of the head; its argument is the angle from the face, towards x > 0.
"""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import map_coordinates

from engine.arrays import Array
from engine.geometry.triangles import grid_triangles, normalised
from engine.image.ramps import ramp
from engine.shape.head.anatomy import bust
from engine.shape.head.sculpting import bell, cast, mix, profile

LOCKS, STRANDS, JOINTS = 200, 8, 15
_CENTRE_HEIGHT, _EQUATOR, _LONGEST = 2.5, 14.0, 36
_MERIDIANS = 48
_HAIRLINE = profile(
    {
        0: 9.6,
        18: 9.8,
        36: 10.6,
        48: 12.8,
        58: 14.2,
        68: 16.4,
        78: 17.6,
        86: 15.4,
        102: 15.4,
        120: 19,
        145: 21.5,
        180: 22,
    },
    monotone=True,
)


@dataclass(frozen=True)
class Hairstyle:
    """Lengths are in centimetres."""

    length: float  # of a strand
    volume: float  # height above the scalp, on top
    sides: float = 1.0  # the share of that volume at the sides
    drop: float = 0.0  # how far it may hang below the hairline at the sides and back
    fringe: float = 0.0  # and over the forehead
    parting: float = 0.0  # x
    sweep: float = 0.0  # how strongly it is combed away from the parting
    back: float = 0.0  # and back from the face
    wave: float = 0.0
    curl: float = 0.0
    recession: float = 0.0  # of the hairline, 0 to 1
    seed: int = 0


WOMENS_STYLES = (
    Hairstyle(32, 1.5, sides=1.45, drop=17, fringe=0.7, parting=2.2, sweep=2.2, back=0.5, wave=0.45),
    Hairstyle(24, 1.5, sides=1.2, drop=10, fringe=3.9, parting=1.5, sweep=0.05),
    Hairstyle(5, 2.8, drop=1, back=0.5, curl=1.0),
    Hairstyle(20, 1.0, sides=0.7, sweep=0.8, back=2.2),
    Hairstyle(34, 1.2, sides=1.3, drop=19, fringe=0.4, sweep=2.5, back=0.5, wave=0.1),
    Hairstyle(14, 1.6, sides=0.7, drop=0.4, fringe=2.4, parting=5, sweep=1.3),
    Hairstyle(28, 1.6, sides=1.25, drop=11, fringe=1.4, parting=3, sweep=2.2, back=0.3, wave=0.8),
)
MENS_STYLES = (
    Hairstyle(9, 1.8, sides=0.35, parting=3.8, sweep=2.0, back=1.2),
    Hairstyle(3, 0.4, sides=0.5),
    Hairstyle(5, 1.6, sides=0.4, fringe=1.5, parting=20, sweep=0.2, curl=0.04),
    Hairstyle(3.4, 1.8, sides=0.4, back=0.5, curl=0.6),
    Hairstyle(11, 2.1, sides=0.3, parting=4, sweep=0.5, back=2.4),
    Hairstyle(13, 1.7, sides=0.7, drop=1.5, fringe=1.2, parting=1, sweep=1.8, back=0.3, wave=0.45),
)


def hairline(azimuth: Array, style: Hairstyle) -> Array:
    """The distance from the top at which hair stops growing; `azimuth` is in radians."""
    degrees = np.degrees(np.abs(azimuth))
    return _HAIRLINE(degrees) - style.recession * (0.3 * bell(degrees, 0, 50) + 1.0 * bell(degrees, 38, 17))


def on_map(points: Array) -> Array:
    """The place on the map of each of the (n, 3) points of the scalp."""
    x, y, z = points.T
    height = y - _CENTRE_HEIGHT
    distance = np.where(
        height > 0, np.arctan2(np.hypot(x, z), height) * 2 / np.pi * _EQUATOR, _EQUATOR - height
    )
    return distance * np.exp(1j * np.arctan2(x, z))


def scalp_grid() -> Array:
    """(distances, meridians, 3): the average head at every centimetre of the map."""
    distance, azimuth = np.meshgrid(
        np.arange(_LONGEST + 1.0), np.linspace(-np.pi, np.pi, _MERIDIANS + 1), indexing="ij"
    )
    origins, rays = _rays(distance, azimuth)
    origins[..., 1] = np.maximum(origins[..., 1], -12)  # the neck goes on, in place of the shoulders
    points = cast(bust, origins, rays, 20)
    points[..., 1] = np.where(distance > _EQUATOR, _CENTRE_HEIGHT + _EQUATOR - distance, points[..., 1])
    return points


def _rays(distance: Array, azimuth: Array) -> tuple[Array, Array]:
    polar = np.minimum(distance / _EQUATOR, 1) * (np.pi / 2)
    origins = np.zeros((*distance.shape, 3), distance.dtype)
    origins[..., 1] = _CENTRE_HEIGHT - np.maximum(distance - _EQUATOR, 0)
    return origins, np.stack(
        [np.sin(polar) * np.sin(azimuth), np.cos(polar), np.sin(polar) * np.cos(azimuth)], -1
    )


def hair_triangles() -> Array:
    return grid_triangles(np.arange(LOCKS * STRANDS * JOINTS * 2).reshape(-1, JOINTS, 2)).reshape(-1, 3)


def _roots(style: Hairstyle, random: np.random.Generator) -> Array:
    """(locks, strands) places on the map: locks on a sunflower spiral, closer together near the face."""
    order = np.arange(LOCKS)[:, None] + 0.5
    turn = (order * (np.sqrt(5) - 1) / 2 % 1) * 2 - 1
    azimuth = np.pi * turn * (0.6 + 0.4 * turn**2)
    place = np.minimum(1.04 * (order / LOCKS) ** 0.55, 1) * hairline(azimuth, style) * np.exp(1j * azimuth)
    place = place + random.normal(0, 0.5, (LOCKS, STRANDS)) + 1j * random.normal(0, 0.5, (LOCKS, STRANDS))
    return _within(place, hairline(np.angle(place), style) - random.uniform(0, 0.3, place.shape))


def _within(places: Array, distance: Array) -> Array:
    return places * np.minimum(1, distance / np.abs(places))


def _comb(style: Hairstyle, random: np.random.Generator) -> Array:
    """(locks, strands, joints) places on the map."""
    roots = _roots(style, random)
    side = np.sign(roots.imag - style.parting)
    twist = random.normal(0, 0.1 + 1.5 * style.curl, (LOCKS, 1)) + random.normal(0, 0.05, roots.shape)
    coil = style.curl * random.choice([-0.7, 0.7], (LOCKS, 1))
    slack = random.uniform(-0.5, 0.2, roots.shape) + random.uniform(-0.4, 0.2, (LOCKS, 1))

    def trace(step: Array) -> Array:
        path = [roots]
        for joint in range(1, JOINTS):
            place = path[-1]
            from_whorl = place + 3
            on_top = ramp(np.abs(place), 17, 9) * ramp(place.real, -7, 2)
            heading = from_whorl / np.abs(from_whorl) + on_top * (1j * side * style.sweep - style.back)
            heading -= 0.35 * style.back * ramp(np.abs(place), 8, 14) * ramp(place.real, -12, 0)
            place = place + step * heading / np.abs(heading) * np.exp(1j * (twist + coil * joint))
            azimuth = np.angle(place)
            overhang = mix(style.fringe, style.drop, ramp(np.abs(azimuth), 0.95, 1.3))
            ragged = slack * np.minimum(0.5 + overhang / 4, 2)
            path.append(_within(place, hairline(azimuth, style) + overhang + ragged))
        return np.stack(path, -1)

    # A strand that meets the outline at a slant slides along it; one that meets it squarely is cut there.
    step = style.length / (JOINTS - 1) * random.uniform(0.8, 1.1, (LOCKS, STRANDS))
    advance = np.abs(np.diff(trace(step)))
    blocked = advance < 0.55 * step[..., None]
    uncut: Array = np.cumsum(blocked, -1) - blocked == 0
    return trace((advance * uncut).mean(-1) + 0.02).astype(np.complex64)


def grow_hair(style: Hairstyle, scalp: Array) -> tuple[Array, Array]:
    """(n, 3) vertices over this person's `scalp_grid`, and (n,) how bright each is."""
    random = np.random.default_rng(style.seed)
    places = _comb(style, random)
    distance, azimuth = np.abs(places), np.angle(places)
    along = np.linspace(0, 1, JOINTS, dtype=np.float32)

    # Long hair hangs from the widest part of the skull instead of following it in to the neck.
    hanging, equator = scalp.copy(), int(_EQUATOR)
    hanging[equator:, :, ::2] = (
        scalp[equator, :, ::2] * np.linspace(1, 0.84, len(scalp) - equator)[:, None, None]
    )
    surface = mix(scalp, hanging, min(style.drop / 6, 1))
    at = [distance, (azimuth / (2 * np.pi) + 0.5) * _MERIDIANS]
    spine = np.stack(
        [map_coordinates(surface[..., axis], at, order=1, mode="nearest") for axis in range(3)], -1
    )

    layer = (random.uniform(0.45, 0.9, (LOCKS, 1, 1)) + random.uniform(0, 0.12, (LOCKS, STRANDS, 1))).astype(
        np.float32
    )
    inside = (
        hairline(azimuth, style) + mix(style.fringe, style.drop, ramp(np.abs(azimuth), 0.7, 1.3)) - distance
    )
    lift = np.sqrt(np.minimum(along * max(style.length / 9, 2.2), 1)) * (
        0.25 + 0.75 * np.sqrt(ramp(inside, -0.5, 3.5))
    )
    height = 0.06 + style.volume * layer * lift * mix(1, style.sides, ramp(distance, 8, 16))
    outward = _rays(distance, azimuth)[1]
    ripple = style.wave * ramp(distance, 5, 16) * np.sin(0.6 * distance + 2 * azimuth + 5 * layer)
    spine += (height + 0.5 * (ripple + np.abs(ripple)))[..., None] * outward
    across = normalised(np.cross(np.gradient(spine, axis=2), outward))
    spine += 0.6 * ripple[..., None] * across
    width = min(0.06 + style.length / 50, 0.16) * np.sqrt(
        np.minimum(0.1 + 5 * along, 1) * (1.002 - along**1.5)
    )
    tilt = random.normal(0, 0.22, (LOCKS, STRANDS, 1, 1)).astype(np.float32)  # breaks the sheen into strands
    behind = ramp(np.abs(azimuth), 1.7, 2.5) * ramp(distance, 10, 20)  # few strands have to cover it
    edge = (across + tilt * outward) * (width * (1 + behind * style.drop / 8))[..., None]
    vertices = np.stack([spine - edge, spine + edge], -2).reshape(-1, 3)
    brightness = (0.3 + layer) * (0.6 + 0.4 * lift) * random.uniform(0.75, 1.25, (LOCKS, STRANDS, 1))
    return vertices, (brightness[..., None] * np.array([0.68, 1.22], np.float32)).ravel()
