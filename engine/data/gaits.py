"""Synthetic people who walk, run, march, sneak and wave, and the Bandai Namco set as a `MotionSet`.

Nothing here is multilinear. A person's traits bend the joint curves through powers, phase lags and limits, each
action has habits of its own that no other action betrays, and every take has its own tempo, start and tremor.
"""

from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.data.catalogue import installed_folder
from engine.formats.motion_folder import read_motions
from engine.records.motion.cycles import resampled
from engine.records.motion.motion_set import MotionSet
from engine.records.motion.skeleton import Motion, Skeleton, about_axis, rotated

PEOPLE = tuple(f"Person {number}" for number in range(1, 11))
_FRAME_TIME, _CYCLES, _TAKES = 1 / 30, 2.8, 2
_TRAITS, _HABIT = 11, 0.3  # a habit of one action, against a trait of the person's

# Name, parent and offset in centimetres; x is to the left, y up and z forwards. The arms hang at rest.
_TRUNK = [
    ("Hips", "", (0, 0, 0)),
    ("Spine", "Hips", (0, 12, 0)),
    ("Chest", "Spine", (0, 26, 0)),
    ("Neck", "Chest", (0, 14, 0)),
    ("Head", "Neck", (0, 7, 1)),
]
_SIDE = [
    ("Arm", "Chest", (18, 5, 0)),
    ("ForeArm", "Arm", (0, -28, 0)),
    ("Hand", "ForeArm", (0, -25, 0)),
    ("UpLeg", "Hips", (9, -5, 0)),
    ("Leg", "UpLeg", (0, -42, 0)),
    ("Foot", "Leg", (0, -42, 0)),
]
_TIPS = {"Head": (0, 19, 0), "Hand": (0, -11, 0), "Foot": (0, -3, 16)}


@dataclass(frozen=True)
class _Action:
    """Degrees of flexion at eight moments of the cycle, from the left heel's strike."""

    seconds: float
    hip: tuple[float, ...]
    knee: tuple[float, ...]
    ankle: tuple[float, ...]
    swing: float  # of the arms
    elbow: float
    lean: float
    flight: float = 0.0  # centimetres
    waves: bool = False


ACTIONS = {
    "walk": _Action(
        1.1,
        (25, 20, 6, -8, -15, -2, 20, 28),
        (4, 17, 10, 5, 12, 48, 58, 18),
        (2, -3, 5, 9, 4, -14, -2, 2),
        18,
        20,
        2,
    ),
    "run": _Action(
        0.72,
        (32, 22, -2, -16, -6, 20, 44, 44),
        (18, 42, 28, 18, 62, 98, 80, 32),
        (4, 16, 8, -22, -16, -4, 4, 2),
        34,
        82,
        9,
        7,
    ),
    "march": _Action(
        1.15,
        (18, 10, 2, -6, -8, 28, 72, 55),
        (8, 6, 4, 4, 14, 70, 88, 42),
        (-4, 0, 3, 6, -4, -18, -8, -6),
        40,
        34,
        -1,
    ),
    "sneak": _Action(
        1.6,
        (52, 48, 36, 22, 12, 32, 66, 68),
        (34, 52, 56, 54, 56, 92, 98, 52),
        (-14, 4, 18, 26, 22, -6, -8, -14),
        9,
        78,
        24,
    ),
    "wave": _Action(0.85, (3,) * 8, (6,) * 8, (3,) * 8, 1.5, 14, 0, waves=True),
}


def synthetic_gaits(seed: int = 0) -> MotionSet:
    """Two takes of every action by each of `PEOPLE`."""
    return MotionSet.of(synthetic_takes(seed))


def synthetic_takes(seed: int = 0) -> dict[tuple[str, str], list[Motion]]:
    random, takes = np.random.default_rng(seed), {}
    for person in PEOPLE:
        skeleton, traits = _skeleton(random), random.normal(size=_TRAITS)
        for name, action in ACTIONS.items():
            manner = 2 * np.tanh((traits + _HABIT * random.normal(size=_TRAITS)) / 1.6)
            takes[person, name] = [_perform(skeleton, action, manner, random) for _ in range(_TAKES)]
    return takes


def bandai_motions() -> MotionSet:
    """Its first axis is an acted style."""
    return replace(read_motions(installed_folder("bandai")), factor="style")


def _skeleton(random: np.random.Generator) -> Skeleton:
    stature, breadth = np.exp(random.normal(0, (0.05, 0.06)))
    joints = [(name, parent, offset, _TIPS.get(name, (0, 0, 0))) for name, parent, offset in _TRUNK]
    for side, sign in (("Left", 1), ("Right", -1)):
        for name, parent, (x, y, z) in _SIDE:
            above = parent if parent in ("Chest", "Hips") else side + parent
            joints.append((side + name, above, (sign * x, y, z), _TIPS.get(name, (0, 0, 0))))
    names, parents, offsets, tips = zip(*joints, strict=True)
    scale = stature * np.array([breadth, 1, 1])
    indices = tuple(names.index(parent) if parent else -1 for parent in parents)
    return Skeleton(names, indices, scale * np.array(offsets), scale * np.array(tips))


@cache
def _smooth_loop(keys: tuple[float, ...]) -> Array:
    """64 samples of the Fourier series through evenly spaced key angles."""
    spectrum = np.fft.rfft(keys, norm="forward")
    if len(keys) % 2 == 0:
        spectrum[-1] /= 2  # the highest frequency now has a mirror image
    return np.fft.irfft(spectrum, 64, norm="forward")


def _joint_angles(action: _Action, manner: Array, phase: Array) -> dict[str, tuple[Array | float, ...]]:
    """Degrees about x, y and z for each joint."""
    vigour, stoop, arm_swing, elbows, spread, sway, stance, crouch, lopsided, lag, gaze = manner
    vigour, stoop = vigour - 0.3 * stoop, stoop + 0.25 * stoop**2  # people bend further forwards than back
    beat, moving = 2 * np.pi * phase, 0.25 if action.waves else 1.0
    lean, twist = action.lean + 5 * stoop, moving * 6 * np.exp(0.3 * sway) * np.cos(beat)
    roll = moving * 3.5 * np.exp(0.55 * sway) * np.sin(beat)
    angles: dict[str, tuple[Array | float, ...]] = {
        "Hips": (0.3 * lean, -twist, roll),
        "Spine": (0.4 * lean + moving * np.cos(2 * beat), twist, 1.5 * lopsided - roll),
        "Chest": (0.3 * lean + 3 * stoop, twist * np.exp(0.3 * arm_swing), -0.5 * roll),
        "Neck": (3 * stoop - 0.3 * lean, -0.6 * twist, 0),
        "Head": (5 * gaze - 0.4 * lean, -0.4 * twist, -2.5 * lopsided),
    }
    for side, sign in (("Left", 1), ("Right", -1)):
        own = phase + (1 - sign) / 4
        own = own + 0.012 * lag * np.sin(2 * np.pi * own)
        hip, knee, ankle = (
            resampled(_smooth_loop(keys), 64 * own) for keys in (action.hip, action.knee, action.ankle)
        )
        bend = 4 * np.logaddexp(0, 1.5 * crouch)
        hip = hip.mean() + (hip - hip.mean()) * np.exp(0.16 * vigour) + bend / 2
        knee = 60 * (np.maximum(knee, 1) / 60) ** np.exp(0.1 * vigour) * np.exp(0.07 * vigour) + bend
        reach = 65 * np.tanh(
            action.swing * np.exp(0.45 * arm_swing + 0.15 * vigour + 0.15 * sign * lopsided) / 65
        )
        swing = -reach * np.cos(2 * np.pi * own - 0.2 * lag)
        elbow = (
            130 * np.tanh(action.elbow ** (1 + 0.04 * elbows) / 130)
            + 7 * np.logaddexp(0, 2 * elbows)
            + 0.45 * swing
        )
        angles |= {
            f"{side}UpLeg": (
                -hip - 0.3 * lean,
                twist + sign * (5 + 5 * stance),
                sign * (1 + 1.8 * stance) - roll,
            ),
            f"{side}Leg": (knee, 0, 0),
            f"{side}Foot": (-ankle - bend / 2, sign * 3 * stance, 0),
            f"{side}Arm": (
                0.2 * action.elbow - swing - 0.6 * lean,
                -sign * 10,
                sign * (5 + 6 * np.exp(0.75 * spread)),
            ),
            f"{side}ForeArm": (-np.maximum(elbow, 2), 0, 0),
            f"{side}Hand": (-0.2 * swing, 0, -sign * (6 + 6 * elbows)),
        }
    if action.waves:
        flap = 20 * np.exp(0.3 * arm_swing + 0.15 * vigour)
        angles |= {
            "RightArm": (-15, 0, -100 - 12 * spread + 6 * stoop - 0.25 * flap * np.sin(beat)),
            "RightForeArm": (0, 0, -62 - 9 * elbows - flap * np.sin(beat - 0.4)),
            "RightHand": (0, 0, -0.7 * flap * np.sin(beat - 1.1 - 0.2 * lag)),
        }
    return angles


def _perform(skeleton: Skeleton, action: _Action, manner: Array, random: np.random.Generator) -> Motion:
    period = action.seconds * np.exp(0.06 * (manner[1] - manner[0]) + 0.02 * random.normal()) / _FRAME_TIME
    count = int(_CYCLES * period)
    noise = ndimage.gaussian_filter1d(random.normal(size=(count, len(skeleton.names) + 1, 3)), 4, axis=0)
    phase = random.random() + np.cumsum(1 + 0.15 * noise[:, -1, 0]) / period
    angles = _joint_angles(action, manner + 0.12 * random.normal(size=_TRAITS), phase)
    degrees = 4 * noise[:, :-1]
    for joint, name in enumerate(skeleton.names):
        for axis, curve in enumerate(angles[name]):
            degrees[:, joint, axis] += curve
    x, y, z = (about_axis(axis, np.radians(degrees[..., axis])) for axis in range(3))
    motion = Motion(skeleton, z @ x @ y, np.tile(skeleton.offsets, (count, 1, 1)), _FRAME_TIME)

    # The lower foot stands on the floor, and the body moves so that it does not slide.
    positions, orientations = motion.in_world()
    feet = [skeleton.names.index(f"{side}Foot") for side in ("Left", "Right")]
    ankles = positions[:, feet]
    heights = np.minimum(ankles, ankles + rotated(orientations[:, feet], skeleton.tips[feet]))[..., 1]
    pushes = -np.gradient(ankles, axis=0)[np.arange(count), heights.argmin(1)]
    if not action.waves:
        pushes[:, 2] = -np.gradient(ankles[..., 2], axis=0).min(1)
    path = np.cumsum(ndimage.gaussian_filter1d(pushes, period / 8, axis=0), axis=0)
    path[:, 1] = action.flight * np.maximum(np.sin(4 * np.pi * (phase - 0.28)), 0) ** 2 - heights.min(1)
    motion.translations[:, 0] = path
    return motion
