"""How heads differ and how they move: one displacement of the template for each trait and action."""

import numpy as np

from engine.arrays import Array
from engine.image.ramps import ramp
from engine.shape.head import features
from engine.shape.head.features import MOUTH_CORNER, MOUTH_HEIGHT, PUPIL
from engine.shape.head.sculpting import bell, mix
from engine.shape.head.template import Template

Move = tuple[Array, Array | float, Array | float, Array | float]  # where, and by how much in x, y and z


def _stacked(moves: dict[str, Move]) -> dict[str, Array]:
    return {
        name: np.stack([where * step for step in steps], -1).astype(np.float32)
        for name, (where, *steps) in moves.items()
    }


def _lid_move(template: Template, upper: float, lower: float) -> Move:
    """Raise the lids' edges by so many centimetres, sliding them over the eyeball."""
    x, y, z = template.points.T
    span = np.clip((features.upper_lid(x) - features.lower_lid(x)), 0, 1)
    above = y > (features.upper_lid(x) + features.lower_lid(x)) / 2
    rise = np.where(above, upper, lower) * span * ramp(features.beyond_lids(x, y), 1.1, 0)
    rise *= (z > 5) & ~template.part("eye")
    return np.ones_like(x), 0, rise, features.eye_surface(x, y + rise) - features.eye_surface(x, y)


def identity_morphs(template: Template) -> dict[str, Array]:
    """(half, 3) for each trait: one standard deviation. The eyes stay near where they are."""
    x, y, z = template.points.T
    side, front, head = np.tanh(x / 1.2), ramp(z, 1, 6), ramp(y, -15, -11)
    eye = ramp(np.hypot((x - PUPIL[0]) / 1.3, y), 2.3, 1.0) * front
    brow = bell(y, 2.0, 1.0) * ramp(y, 0.5, 1.3) * front * ramp(x, 7, 5)
    nose = ramp(x, 3.0, 1.3) * ramp(y, -5.7, -4.4) * ramp(y, 1, -3) * ramp(z, 7, 8.6)
    proud = np.maximum(z - 8.8, 0)
    mouth = ramp(x, 4.8, 2.2) * bell(y, MOUTH_HEIGHT, 1.6) * front
    from_parting = y - features.lip_parting(x)
    lips = ramp(x, 3.0, 0.8) * bell(from_parting, 0, 1.2) * front * template.part("skin")
    chin = bell(y, -10.5, 2.0) * front
    jaw = bell(y, -7.8, 3.6) * ramp(z, -3, 1) * ramp(x, 0, 6)
    neck = ramp(y, -4, -10) * ramp(z, 7, 3)
    ear = template.part("ear") * ramp(x, 6.3, 8)
    moves: dict[str, Move] = {
        "face width": (head * ramp(x, 3, 7), 0.19, 0, 0),
        "lower face length": (ramp(y, -3.5, -11), 0, -0.3, 0),
        "middle face length": (ramp(y, -0.7, -4.5), 0, -0.22, 0),
        "forehead height": (ramp(y, 2, 11), 0, 0.3, 0),
        "forehead slope": (ramp(y, 1.5, 9) * front, 0, 0, -0.25),
        "jaw width": (jaw, 0.18, -0.1, 0),
        "chin width": (chin * bell(x, 0, 5), 0.055 * x, -0.018 * x, 0),
        "chin projection": (chin * bell(x, 0, 3.5), 0, 0, 0.19),
        "cheekbones": (bell(x, 5.2, 1.8) * bell(y, -2.4, 1.5) * ramp(z, 0, 4), 0.11, 0.03, 0.12),
        "cheek fullness": (bell(x, 4.8, 2.0) * bell(y, -6, 2.9) * ramp(z, 0, 4) * side, 0.12, -0.04, 0.13),
        "neck width": (neck * ramp(y, -21, -15), 0.05 * x, 0, 0.03 * z),
        "eye spacing": (ramp(x, 0.2, 1.8) * ramp(x, 7.5, 4.5) * bell(y, 0.4, 3) * front, 0.1, 0, 0),
        "eye size": (eye, 0.045 * (x - PUPIL[0]), 0.045 * y, 0),
        "eye tilt": (eye, 0, 0.04 * (x - PUPIL[0]), 0),
        "eye depth": (eye, 0, 0, -0.11),
        "eye opening": _lid_move(template, 0.035, -0.025),
        "brow height": (brow, 0, 0.14, 0),
        "brow arch": (brow, 0, 0.09 * (bell(x, 3.6, 1.6) - 0.5), 0),
        "brow ridge": (brow, 0, 0, 0.13),
        "nose width": (nose, 0.1 * x, 0, 0),
        "nose projection": (nose, 0, 0, 0.12 * proud),
        "nose tilt": (nose, 0, 0.075 * proud, 0),
        "nose bridge": (bell(x, 0, 0.9) * bell(y, -1, 1.5) * front, 0, 0, 0.16),
        "nose tip": (bell(x, 0, 1.1) * bell(y, -3.3, 1) * ramp(z, 9.3, 10.4), 0.13 * x, 0.08 * (y + 3.3), 0),
        "mouth width": (mouth, 0.055 * x, 0, 0),
        "mouth height": (mouth, 0, 0.11, 0),
        "mouth projection": (mouth, 0, 0, 0.13),
        "mouth corners": (mouth, 0, 0.07 * ramp(x, 0.5, 2.8), 0),
        "lip fullness": (lips, 0, 0.2 * from_parting, 0.12 * np.abs(from_parting)),
        "ear size": (ear, 0, 0.07 * (y + 2), 0.07 * z),
        "ear spread": (ear, 0.08 * (1.3 - z), 0, 0),
    }
    return _stacked(moves)


def action_morphs(template: Template) -> dict[str, Array]:
    """(half, 3) for each facial action at full strength."""
    x, y, z = template.points.T
    skin, front = template.part("skin"), ramp(z, 1, 6)
    # The lips part sharply; beyond their corners the cheek shares the motion out.
    between = np.sqrt(np.maximum(1 - (x / (MOUTH_CORNER - 0.05)) ** 2, 0))
    blurred = ramp(y - MOUTH_HEIGHT, 0.3 + 0.7 * x, -0.3 - 0.7 * x)
    sharp = np.maximum(between, ramp(np.abs(y - MOUTH_HEIGHT), 0.3, 3.5))
    lower = mix(blurred, template.below_mouth, sharp)
    jaw = lower * skin * ramp(z, -1, 5) * ramp(y, -14.5, -11.3) + template.part("lower teeth")

    corner = bell(x, 2.7, 1.9) * bell(y, MOUTH_HEIGHT + 0.2, 1.7) * ramp(x, 0, 2.8) * front * skin
    cheek = bell(x, 3.8, 1.7) * bell(y, -3.5, 1.6) * front * skin * ramp(x, 1, 2.5)
    beyond_fold = x - np.interp(y, [-8, -6.6, -5.4, -4.5, -3.6], [2.9, 3.1, 2.75, 2.25, 1.65])
    fold = (
        bell(y, -5.4, 2.0)
        * ramp(y, -2.8, -4)
        * front
        * skin
        * (ramp(beyond_fold, -0.3, 0.7) - 0.35)
        * bell(beyond_fold, 0.3, 1.0)
    )
    near_lips = between * bell(y, MOUTH_HEIGHT, 1.35) * front * skin
    brow = ramp(y, 0.5, 1.6) * ramp(y, 7, 2) * ramp(x, 7, 4) * front * skin
    moves = _stacked(
        {
            "corners": (corner, 0.58, 0.55, -0.5),
            "cheeks": (cheek, 0.16, 0.3, 0.28),
            "fold": (fold, 0, 0, 0.3),
            "lips": (near_lips, 0, np.where(template.below_mouth, -0.42, 0.24), -0.16),
            "squint": _lid_move(template, -0.04, 0.17),
            "jaw drop": (jaw, 0, -0.15 * np.maximum(z, 2), 0.09 * (y + 2)),
            "pucker": (bell(x, 0, 3.5) * bell(y, MOUTH_HEIGHT, 1.8) * front * skin, -0.25 * x, 0, 0.3),
            "brow raise": (brow, 0, 0.8 - 0.06 * x, 0),
            "frown": (brow * bell(x, 1.2, 2.4), -0.2 * np.tanh(x), -0.4, 0.1),
            "eyes wide": _lid_move(template, 0.17, -0.05),
        }
    )
    smile = sum(moves.pop(name) for name in ("corners", "cheeks", "fold", "lips", "squint"))
    return {"smile": np.asarray(smile)} | moves
