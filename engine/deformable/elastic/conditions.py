"""What can be changed while a body moves, and by how much."""

from dataclasses import dataclass

from engine.errors import InputError

RANGES = {
    "stretch": (-0.5, 1.0),
    "bend": (-1.0, 2.0),
    "twist": (-0.5, 1.5),
    "damping": (0.0, 10.0),
    "gravity": (0.0, 20.0),
    "wind": (0.0, 10.0),
    "friction": (0.0, 1.5),
}
_COMMON = ("stretch", "damping", "gravity", "wind", "friction")
APPLIES = {
    "curve": (*_COMMON, "bend", "twist"),
    "cloth": (*_COMMON, "bend", "self_collision"),
    "solid": _COMMON,
}


@dataclass(frozen=True)
class Conditions:
    """The three stiffnesses are log10 multiples of the body's own."""

    stretch: float = 0.0  # against changes of length, or of the metric tensor
    bend: float = 0.0  # against changes of curvature
    twist: float = 0.0  # against changes of torsion
    damping: float = 0.1  # the rate at which velocity decays, per second
    gravity: float = 9.8  # m/s², downwards
    wind: float = 0.0  # m/s along +x, with gusts
    friction: float = 0.5  # Coulomb's coefficient against obstacles
    self_collision: bool = True

    def __post_init__(self) -> None:
        for name, (low, high) in RANGES.items():
            if not low <= getattr(self, name) <= high:
                raise InputError(f"The {name} is {getattr(self, name)}. Set it between {low:g} and {high:g}.")
