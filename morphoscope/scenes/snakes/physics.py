"""The controls of a snake's material and of what attracts it."""

import math
from collections.abc import Callable

from engine.deformable.potential import ImageEnergy
from engine.deformable.snake_model import Material
from morphoscope.stage.stage import Stage

_SOFTEST = -5.0  # the rigidity slider is logarithmic


def choose_physics(
    stage: Stage, prefix: str, material: Material, energy: ImageEnergy, on_change: Callable[[], None] | None
) -> tuple[Material, ImageEnergy]:
    """`material` and `energy` are the defaults; `prefix` begins each setting's name."""

    def slider(key: str, label: str, default: float, low: float, high: float, step: float) -> float:
        return stage.slider(prefix + key, label, default, low, high, step, on_change=on_change)

    tension = slider("tension", "Tension", material.tension, 0, 0.1, 0.001)
    stiffness = stage.slider(
        f"{prefix}log-rigidity",
        "Rigidity",
        round(math.log10(material.rigidity), 2),
        _SOFTEST,
        -1.7,
        text=lambda value: f"{10**value:.2g}" if value > _SOFTEST else "0",
        on_change=on_change,
    )
    balloon = slider("balloon", "Balloon", material.balloon, -0.5, 0.5, 0.01)
    flow = stage.toggle(
        f"{prefix}gvf", "Gradient vector flow", energy.gradient_vector_flow, on_change=on_change
    )
    with stage.placed("What attracts it"):
        edge = slider("edge", "Edges", energy.edge, 0, 2, 0.05)
        line = slider("line", "Lines: bright to dark", energy.line, -2, 2, 0.05)
        termination = slider("termination", "Corners and line ends", energy.termination, 0, 2, 0.05)
        smoothing = slider("smoothing", "Finest blur, % of the side", energy.smoothing, 0, 3, 0.05)
    with stage.placed("Mass and damping"):
        mass = slider("mass", "Mass", material.mass, 0, 5, 0.05)
        damping = slider("damping", "Damping", material.damping, 0.1, 3, 0.05)
    rigidity = 10**stiffness if stiffness > _SOFTEST else 0.0
    return Material(tension, rigidity, mass, damping, balloon), ImageEnergy(
        line, edge, termination, smoothing, flow
    )
