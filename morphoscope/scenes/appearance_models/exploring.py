"""An appearance model's modes, and a morph beside a cross-fade."""

from functools import lru_cache

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.aam.pictures import SIZE, Kind, cross_fade, morph
from morphoscope.scenes.landmarked.library import Example, Library
from morphoscope.scripts import script
from morphoscope.stage.panels import Handler, Lines, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import spectrum_chart, strokes


def sweeper(stage: Stage, key: str, low: float, high: float, width: int = SIZE) -> Handler:
    """Dragging across a picture moves a slider from one end to the other."""

    def drag(gesture: Gesture) -> None:
        stage.settings[key] = round(float(np.interp(gesture.x, (0, width - 1), (low, high))), 2)

    return drag


class Exploring:
    def __init__(self) -> None:
        self._face = lru_cache(4)(_face)
        self._alone = lru_cache(2)(_alone)

    def draw_modes(self, stage: Stage, library: Library) -> None:
        model = library.aam()
        kinds = {kind.value: kind.capitalize() for kind in Kind}
        kind = stage.choice("kind", "Modes of", kinds, Kind.COMBINED.value, buttons=True)
        shares = model.spectrum(kind)
        if not len(shares):
            raise InputError(f"These pictures do not vary in {kind}. Add one that differs.")
        mode = stage.count("mode", "Mode", 3, 1, len(shares), text=f"{{}} of {len(shares)}".format) - 1
        amount = stage.slider("amount", "Amount", 0, -3, 3, 0.05, text="{:+.2f} SD".format)
        marks = []
        if stage.toggle("mesh", "Show the mesh"):
            corners = model.rendered_points(kind, [0] * mode + [amount])[model.triangles[:, [0, 1, 2, 0]]]
            marks = [Lines(strokes(list(corners)), "pale", 0.6)]
        stage.note(f"This mode holds {shares[mode]:.0%} of the variance.")
        title = f"Mean {amount:+.2f} SD" if amount else "The mean"
        stage.show(
            Picture(key="minus", title="−3 SD", image=self._face(model, kind, mode, -3)),
            Picture(
                key="face",
                title=title,
                image=_face(model, kind, mode, amount),
                marks=marks,
                on_gesture=sweeper(stage, "amount", -3, 3),
            ),
            Picture(key="plus", title="+3 SD", image=self._face(model, kind, mode, 3)),
            share=2.6,
        )
        stage.show(spectrum_chart(np.sqrt(shares), mode + 1, key="spectrum", title="Spectrum"))
        stage.lead("amount", "kind")
        stage.script = lambda: script(
            library.data_code,
            library.model_code(ActiveAppearanceModel),
            f"""
            from PIL import Image
            result = model.render("{kind}", {[0] * mode + [amount]})  # standard deviations along each mode
            Image.fromarray(result).save("face.png")
            """,
        )
        stage.hint = "drag across the middle picture. Shape modes move features, texture modes recolour them."

    def draw_morph(self, stage: Stage, library: Library) -> None:
        examples = library.examples
        if len(examples) < 2:
            raise InputError("A morph needs two pictures with landmarks, and a saved model holds none.")
        names = [example.name for example in examples]
        one, other = stage.level("first", "From", names), stage.level("second", "To", names, default=7)
        first, second = examples[one], examples[other]
        share = stage.slider("share", "Blend", 0.5, 0, 1, text="{:.0%}".format)
        assert first.points is not None and second.points is not None
        pair, drag = (
            (first.image, first.points, second.image, second.points, share),
            sweeper(stage, "share", 0, 1),
        )
        stage.show(
            Picture(key="from", title="From", image=self._alone(first), share=0.45),
            Picture(
                key="morph",
                title="Morph",
                image=morph(*pair),
                caption="Warped to one shape, then mixed",
                on_gesture=drag,
            ),
            Picture(
                key="cross-fade",
                title="Cross-fade",
                image=cross_fade(*pair),
                caption="Only mixed",
                on_gesture=drag,
            ),
            Picture(key="to", title="To", image=self._alone(second), share=0.45),
        )
        stage.lead("share")
        stage.script = lambda: script(
            library.data_code,
            f"""
            from PIL import Image
            from engine.shape.aam.pictures import morph
            images, shapes = training.images, training.shapes
            result = morph(images[{one}], shapes[{one}], images[{other}], shapes[{other}], share={share})
            Image.fromarray(result).save("morph.png")
            """,
        )
        stage.hint = (
            "drag across either picture. The cross-fade doubles whatever differs; the morph keeps one face."
        )


def _face(model: ActiveAppearanceModel, kind: str, mode: int, amount: float) -> Array:
    return model.render(kind, [0] * mode + [amount])


def _alone(example: Example) -> Array:
    assert example.points is not None
    return cross_fade(example.image, example.points, example.image, example.points, 0)
