"""The space of faces: random ones, single modes, caricature and a morph."""

import numpy as np

from engine.shape.morphable.model import Face, FaceModel, random_face
from morphoscope.scenes.morphable_faces.heads import choose_expression, head_mesh, head_view, offer_head
from morphoscope.scripts import literal, script
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage

_PREFIX = "explore."
_COLOUR_SPREAD = 0.6  # at full strength, learned colours look blotchy
_IDENTITY_SLIDERS, _SEEDS = 8, 9999


class Exploring:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._view = settings, head_view(settings, f"{_PREFIX}camera")

    def draw(self, stage: Stage, model: FaceModel, model_code: str) -> None:
        settings, key = self._settings, f"{_PREFIX}seed"
        seed = settings.integer(key, 4, 0, _SEEDS)

        def show(seed: int) -> None:
            settings.forget_under(f"{_PREFIX}mode")
            settings.forget(f"{_PREFIX}morph", f"{_PREFIX}caricature")
            settings[key] = seed

        stage.buttons("", {"A random face": lambda: show(seed % _SEEDS + 1), "The mean": lambda: show(0)})
        first, second = random_face(model, seed) if seed else model.average, random_face(model, seed + _SEEDS)
        share = stage.slider(f"{_PREFIX}morph", "Morph to another face", 0, 0, 1, text="{:.0%}".format)
        gain = stage.slider(f"{_PREFIX}caricature", "Caricature", 1, -1, 3, 0.02, text="× {:.2f}".format)
        identity = (1 - share) * first.identity + share * second.identity
        shifts = np.zeros(len(identity))
        for mode in range(min(_IDENTITY_SLIDERS, len(identity))):
            with stage.placed("side" if mode < 2 else "More identity modes"):
                shifts[mode] = stage.slider(
                    f"{_PREFIX}mode{mode + 1}",
                    f"Identity mode {mode + 1}",
                    0,
                    -3,
                    3,
                    0.05,
                    text="{:+.2f} SD".format,
                )
        expression = choose_expression(stage, model, f"{_PREFIX}expression", model.average.expression)
        colour = _COLOUR_SPREAD * ((1 - share) * first.colour + share * second.colour)
        face = Face(gain * (identity + shifts), expression, colour)
        caption = f"{np.linalg.norm(face.identity):.1f} standard deviations from the mean face, over {len(identity)} modes"
        stage.show(
            self._view.panel(stage, [head_mesh(model, face)], title="A face of the model", caption=caption)
        )
        offer_head(stage, model, face)
        stage.lead(f"{_PREFIX}morph", f"{_PREFIX}caricature")
        stage.script = lambda: script(
            model_code,
            f"""
            from engine.shape.morphable.model import Face, random_face
            first = {f"random_face(model, {seed})" if seed else "model.average"}
            second = random_face(model, {seed + _SEEDS})
            share, caricature = {share}, {gain}
            identity = (1 - share) * first.identity + share * second.identity  # in standard deviations
            identity[:{_IDENTITY_SLIDERS}] += {literal(shifts[:_IDENTITY_SLIDERS])}
            colour = {_COLOUR_SPREAD} * ((1 - share) * first.colour + share * second.colour)
            face = Face(caricature * identity, {literal(expression)}, colour)
            result = model.vertices(face)  # in centimetres, joined by model.triangles
            print(f"{{np.linalg.norm(face.identity):.1f}} standard deviations from the mean face")
            """,
        )
        stage.hint = (
            "turn the head, draw a random face, and exaggerate it. A caricature below zero is its opposite."
        )
