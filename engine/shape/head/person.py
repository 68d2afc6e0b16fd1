"""The parameters of a head, and how they are drawn at random."""

from dataclasses import dataclass, replace

import numpy as np

from engine.arrays import Array
from engine.render.shading import to_linear
from engine.shape.head.hair import MENS_STYLES, WOMENS_STYLES, Hairstyle

# Each trait of `identity_morphs`, and how many standard deviations the average man lies from the middle.
TRAITS = {
    "face width": 0.1, "lower face length": 0.6, "middle face length": 0.4, "forehead height": 0.0,
    "forehead slope": 0.8, "jaw width": 0.55, "chin width": 0.8, "chin projection": 0.5, "cheekbones": -0.3,
    "cheek fullness": -0.3, "neck width": 1.6, "eye spacing": 0.3, "eye size": -0.7, "eye tilt": -0.5,
    "eye depth": 0.6, "eye opening": -0.4, "brow height": -0.7, "brow arch": -0.4, "brow ridge": 1.0,
    "nose width": 0.7, "nose projection": 0.5, "nose tilt": -0.4, "nose bridge": 0.6, "nose tip": 0.3,
    "mouth width": 0.4, "mouth height": -0.3, "mouth projection": 0.0, "mouth corners": 0.0,
    "lip fullness": -0.6, "ear size": 0.5, "ear spread": 0.5,
}  # fmt: skip

# Strengths of the actions of `action_morphs`.
EXPRESSIONS: dict[str, dict[str, float]] = {
    "neutral": {},
    "smile": {"smile": 1.0},
    "surprise": {"jaw drop": 0.9, "pucker": 0.45, "brow raise": 1.0, "eyes wide": 1.0},
}

# sRGB; skin runs from fair to dark, hair and irises from dark to fair.
_SKIN = np.array([(226, 186, 162), (216, 171, 144), (196, 149, 118), (160, 114, 86), (112, 78, 60)])
_HAIR = np.array([(30, 26, 26), (52, 38, 31), (88, 60, 42), (128, 70, 44), (140, 106, 74), (190, 160, 120)])
_IRISES = np.array([(58, 36, 24), (92, 58, 32), (120, 94, 48), (92, 110, 88), (96, 124, 150)])
_GREY = np.array([[140, 136, 132]])


@dataclass(frozen=True, eq=False)
class Person:
    """Colours are linear RGB; amounts run from 0 to 1."""

    traits: Array  # in the order of TRAITS, in standard deviations
    skin_colour: Array
    hair_colour: Array
    iris_colour: Array
    hairstyle: Hairstyle
    brow_weight: float
    beard: float  # stubble at 0.3, a short full beard at 1
    make_up: float
    freckles: float


def _shade_of(palette: Array, position: float) -> Array:
    stops = np.linspace(0, 1, len(palette))
    return to_linear(np.array([np.interp(position, stops, channel) for channel in palette.T]) / 255)


def random_person(seed: int) -> Person:
    """Even seeds are women and odd ones men. Consecutive seeds differ widely in complexion and hair."""
    random = np.random.default_rng(seed)
    man = seed % 2 == 1
    traits = np.clip(random.normal(size=len(TRAITS)), -1.9, 1.9) + np.array([*TRAITS.values()]) * (
        1 if man else -1
    )
    darkness = ((0.2 + seed * (np.sqrt(5) - 1) / 2) % 1) ** 1.3
    fairness = np.clip(1.3 - 2.1 * darkness, 0.08, 1)
    hair_colour = _shade_of(_HAIR, fairness * ((0.7 + seed * np.sqrt(2)) % 1) ** 0.8)
    styles = MENS_STYLES if man else WOMENS_STYLES
    style = styles[seed // 2 % len(styles)]
    return Person(
        traits=traits,
        skin_colour=_shade_of(_SKIN, darkness) * random.uniform(0.98, 1.02, 3),
        hair_colour=_shade_of(_GREY, 0) * random.uniform(0.5, 1) if seed % 17 == 9 else hair_colour,
        iris_colour=_shade_of(_IRISES, fairness * random.uniform() ** 0.5),
        hairstyle=replace(
            style,
            volume=style.volume * random.uniform(0.85, 1.2),
            parting=style.parting * random.choice([-1, 1]),
            recession=random.uniform(0, 1) if man else 0.0,
            seed=seed,
        ),
        brow_weight=random.uniform(0.5, 1) if man else random.uniform(0, 0.55),
        beard=random.choice([0.05, 0.1, 0.25, 0.6, 0.93]) if man else 0.0,
        make_up=0.0 if man else random.uniform(0.25, 1),
        freckles=max(0, random.uniform(-2, 1)),
    )
