"""The skin: one grid of rows and meridians, dense at the features, slit open at the eyes and mouth."""

from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.geometry.triangles import grid_triangles
from engine.image.ramps import ramp
from engine.shape.head import features
from engine.shape.head.anatomy import CROWN, bust, bust_with_nose
from engine.shape.head.features import EYE_CORNERS, MOUTH_CORNER, MOUTH_HEIGHT
from engine.shape.head.sculpting import bell, cast, mix, settle, spaced

# Spacing of the rows by height, and of the meridians by degrees from the nose.
_ROW_STEPS = {-19: 0.4, -14: 0.17, -11: 0.11, -8: 0.09, -6.6: 0.055, -5: 0.07, -3.5: 0.07, -1.8: 0.13}
_ROW_STEPS |= {0: 0.055, 2.4: 0.075, 4: 0.18, 7: 0.22, 16: 0.8}
_MERIDIAN_STEPS: dict[float, float] = {0: 0.42, 12: 0.46, 36: 0.62, 55: 1.3, 95: 2.4, 180: 9.0}
_FAN_HEIGHT = 4.0  # above this the rays fan out towards the crown


@dataclass(frozen=True, eq=False)
class Skin:
    """The half with x >= 0. Column 0 runs down the face, the last down the back."""

    points: Array  # (rows, columns, 3)
    triangles: Array
    eye_row: int  # the lower lid's edge; the upper lid's is the next row
    mouth_row: int  # likewise for the lips


def sculpt_skin() -> Skin:
    heights, angles = spaced(_ROW_STEPS), np.radians(spaced(_MERIDIAN_STEPS))
    rise = np.pi / 2 * np.maximum(heights - _FAN_HEIGHT, 0)[:, None] / (heights[-1] - _FAN_HEIGHT)
    rays = np.stack(
        np.broadcast_arrays(np.cos(rise) * np.sin(angles), np.sin(rise), np.cos(rise) * np.cos(angles)), -1
    )
    origins = np.minimum(heights, _FAN_HEIGHT)[:, None, None] * np.array([0, 1, 0])
    points = cast(bust, origins, rays, 2 * CROWN)
    _even_out_jaw(points[heights.searchsorted(-15) : heights.searchsorted(-8)])
    _raise_nose(points[heights.searchsorted(-5.6) : heights.searchsorted(3), : angles.searchsorted(0.36)])
    points[:, [0, -1], 0] = 0

    eye_row, mouth_row = int(heights.searchsorted(0)) - 1, int(heights.searchsorted(MOUTH_HEIGHT)) - 1
    face = points[:, : angles.searchsorted(1.1)]
    kept = np.ones((len(heights) - 1, len(angles) - 1), bool)
    kept[eye_row, slice(*face[eye_row, :, 0].searchsorted(EYE_CORNERS))] = False
    kept[mouth_row, : face[mouth_row, :, 0].searchsorted(MOUTH_CORNER) - 1] = False
    _shape_lids(face, eye_row)
    _shape_lips(face, mouth_row)
    triangles = grid_triangles(np.arange(points.size // 3).reshape(points.shape[:2]))[kept]
    return Skin(points, triangles.reshape(-1, 3), eye_row, mouth_row)


def _even_out_jaw(band: Array) -> None:
    """Level rays graze the underside of the jaw, so space each meridian's points by length instead."""
    for _ in range(2):
        for meridian in band.transpose(1, 0, 2):
            length = np.r_[0, np.linalg.norm(np.diff(meridian, axis=0), axis=1).cumsum()]
            even = np.linspace(0, length[-1], len(length))
            meridian[:] = np.column_stack([np.interp(even, length, axis) for axis in meridian.T])
        band[:] = settle(bust, band)


def _raise_nose(patch: Array) -> None:
    """Push the skin forward onto the nose, then let it slide there until it wraps the steep sides evenly."""
    forward = np.array([0, 0, 1.0])
    patch[:] = cast(bust_with_nose, patch - forward, forward, 4.0)
    freedom = (ramp(patch[..., 1], -1.2, -2.6) * ramp(patch[..., 0], 3.0, 2.0))[1:-1, :-1, None]
    for _ in range(14):
        mirrored = np.concatenate([patch[:, 1:2] * [-1, 1, 1], patch], axis=1)
        mean = (mirrored[2:, 1:-1] + mirrored[:-2, 1:-1] + mirrored[1:-1, 2:] + mirrored[1:-1, :-2]) / 4
        patch[1:-1, :-1] = settle(bust_with_nose, mix(patch[1:-1, :-1], mean, 0.9 * freedom))


def _part_rows(face: Array, row: int, lower: Array, upper: Array, hold: Array, reach: float) -> None:
    """Move `row` to the heights `lower` and the next to `upper`; rows within `reach` make room."""
    for side, target in ((face[row::-1], lower), (face[row + 1 :], upper)):
        y = side[..., 1]
        y += hold * (target - y[0]) * np.maximum(1 - np.abs(y - y[0]) / reach, 0) ** 1.5


def _shape_lids(face: Array, row: int) -> None:
    x, y, z = np.moveaxis(face, -1, 0)
    hold = ramp(np.abs(x[row] - np.clip(x[row], *EYE_CORNERS)), 0.7, 0)
    _part_rows(face, row, features.lower_lid(x[row]), features.upper_lid(x[row]), hold, 1.7)
    away, above = features.beyond_lids(x, y), ramp(y, -0.2, 0.3)
    thickness = mix(0.09, 0.15, above) * np.sqrt(ramp(away, 0, 0.09)) + 0.3 * away**2
    z[:] = mix(
        features.eye_surface(x, y) + thickness, z, ramp(away, mix(0.0, 0.18, above), mix(1.0, 1.05, above))
    )
    z -= 0.07 * bell(away, 0.34, 0.08) * above * ramp(np.abs(x - 3.2), 1.9, 1.0)
    z += 0.035 * bell(away, 0.2, 0.16) * (1 - above) * bell(x, 3.2, 1.1)


def _shape_lips(face: Array, row: int) -> None:
    x, y, z = np.moveaxis(face, -1, 0)
    parting = features.lip_parting(x[row])
    _part_rows(
        face, row, parting + 0.002, parting - 0.002, ramp(x[row], MOUTH_CORNER + 0.5, MOUTH_CORNER), 0.8
    )
    gap, upper = np.abs(y - parting), y > parting
    height = np.maximum(
        np.where(upper, features.upper_lip(x) - parting, parting - features.lower_lip(x)), 0.08
    )
    fullness = np.maximum(1 - (x / MOUTH_CORNER) ** 2.4, 0) ** 1.2
    rounding = np.sqrt(1 - (1 - np.minimum(gap / (0.6 * height), 1)) ** 2)
    fade = np.where(
        upper, np.exp(-(np.maximum(gap - 0.9 * height, 0) ** 1.3) / 0.42), ramp(gap / height, 1.45, 0.45)
    )
    z += fullness * (
        np.where(upper, 0.48, 0.5) * rounding * fade * ramp(gap, 2.3, 1.2) - 0.06 * bell(gap, 0, 0.1)
    )
    z -= 0.15 * bell(x, MOUTH_CORNER, 0.5) * bell(gap, 0, 0.45)
    philtrum = ramp(y, -6.15, -5.8) * ramp(y, -4.4, -5.2)
    z += philtrum * (0.03 * bell(x, 0.5, 0.25) - 0.05 * bell(x, 0, 0.33))
