"""Procrustes alignment and the shape eigenbasis."""

from functools import lru_cache

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.shape.asm.model import ActiveShapeModel
from morphoscope.scenes.landmarked.grip import Grip
from morphoscope.scenes.landmarked.library import Library, shape_marks
from morphoscope.scripts import literal, script
from morphoscope.stage.panels import Diagram, Dots, Lines, Mark
from morphoscope.stage.request import Gesture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import spectrum_chart, strokes

_OVERLAID = 30
_FIT_CODE = """
from engine.shape.shape_model import ShapeModel
model = ShapeModel.fit(training.shapes)  # Procrustes, and then PCA
"""


class Modes:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._grip = Grip()
        self._overlays = lru_cache(1)(_overlays)

    def draw(self, stage: Stage, library: Library) -> None:
        settings, model, scheme = self._settings, library.shape_model, library.scheme
        if not len(model.modes):
            raise InputError("These shapes are all alike, so there is no mode to show. Add one that differs.")

        def follow_mode() -> None:
            settings["random"], settings["held"] = 0, -1

        def draw_another() -> None:
            settings["random"], settings["held"] = seed % 999 + 1, -1

        count = len(model.modes)
        mode = (
            stage.count("mode", "Mode", 1, 1, count, text=f"{{}} of {count}".format, on_change=follow_mode)
            - 1
        )
        amount = stage.slider(
            "amount", "Amount", 0, -3, 3, 0.05, text="{:+.2f} SD".format, on_change=follow_mode
        )
        seed, held = (
            settings.integer("random", 0, 0, 999),
            settings.integer("held", -1, -1, len(model.mean) - 1),
        )
        stage.buttons("", {"A random plausible shape": draw_another})
        stage.note(
            f"This mode holds {model.shares[mode]:.0%} of the variance, and all {count} hold {model.shares.sum():.0%}."
        )

        def along(score: float) -> Array:
            return model.instance([0] * mode + [score])

        if held >= 0:
            at = settings.numbers("at", model.mean[held], -9, 9)
            shape, title = model.given([held], np.array([at])), "The likeliest shape, given one point"
            call = (
                f"given([{held}], np.array([{literal(at)}]))  # the likeliest shape with that landmark there"
            )
        elif seed:
            shape, title, call = model.sample(seed), "A random shape", f"sample(seed={seed})"
        else:
            shape, title = along(amount), f"Mean {amount:+.2f} SD" if amount else "The mean"
            call = f"instance({[0] * mode + [amount]})  # standard deviations along each mode"
        stage.lead("amount", "mode")
        stage.script = lambda: script(
            library.data_code,
            f"{library.model_code(ActiveShapeModel)}.shape_model" if library.loaded else _FIT_CODE,
            f"""
            result = model.{call}
            print(f"Mode {mode + 1} holds {{model.shares[{mode}]:.0%}} of the variance")
            """,
        )

        def drag(gesture: Gesture) -> None:
            if (point := self._grip.follow(gesture, shape)) is not None and self._grip.index is not None:
                settings["held"], settings["at"] = self._grip.index, np.clip(point, -9, 9).round(4)

        def diagram(key: str, title: str, points: Array, *more: Mark, **panel: object) -> Diagram:
            marks = [
                *shape_marks(scheme, model.mean, "muted", 1),
                *shape_marks(scheme, points, "method", 2.2),
                *more,
            ]
            return Diagram.round(model.mean, 0.35, key=key, title=title, marks=marks, **panel)

        grip = Dots(shape[[held]] if held >= 0 else np.empty((0, 2)), "baseline", 12)
        stage.show(
            diagram("minus", "−3 SD", along(-3)),
            diagram("shape", title, shape, Dots(shape, "method", 4), grip, on_gesture=drag),
            diagram("plus", "+3 SD", along(3)),
            share=1.8,
        )
        stage.show(
            *self._overlays(library),
            spectrum_chart(model.deviations, mode + 1, key="spectrum", title="Spectrum"),
        )
        stage.hint = (
            "drag any point of the middle shape, and the rest follows as it does in the training set."
        )


def _overlays(library: Library) -> list[Diagram]:
    def overlay(key: str, title: str, shapes: Array) -> Diagram:
        few = shapes[:: -(-len(shapes) // _OVERLAID)]
        lines = strokes([shape[list(path)] for shape in few for path in library.scheme.paths])
        mark = Lines(lines, "method", 0.35) if library.scheme.paths else Dots(few.reshape(-1, 2), "method", 2)
        return Diagram.round(few.reshape(-1, 2), 0.1, key=key, title=title, marks=[mark], share=0.6)

    given = [overlay("given", "As given", library.shapes)] if library.examples else []
    return [*given, overlay("aligned", "After Procrustes", library.shape_model.aligned)]
