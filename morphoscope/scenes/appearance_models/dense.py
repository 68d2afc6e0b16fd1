"""Vetter, Jones and Poggio's morphable model, whose correspondences come from optical flow."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

import numpy as np

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.data.real_faces import london_set
from engine.data.synthetic_faces import crowd_set
from engine.formats.images import reduced_shape, resize
from engine.records.photo_set import PhotoSet
from engine.shape.dense_model import DenseModel, Modes, Round
from morphoscope.kinds.landmarks import MOST_PORTRAITS, PORTRAITS
from morphoscope.scenes.appearance_models.exploring import sweeper
from morphoscope.scenes.portrait import SYNTHETIC_HEADS
from morphoscope.scripts import literal, script
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Picture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import Source, SourceMenu

_PIXELS = 144 * 120


def _learned(images: Sequence[Array] | Array) -> DenseModel:
    shape = reduced_shape(images[0].shape, _PIXELS)
    return DenseModel.fit(np.stack([resize(image, shape) for image in images[:MOST_PORTRAITS]]))


def _kept(name: str, load: Callable[[], PhotoSet]) -> DenseModel:
    def learn() -> dict[str, Array]:
        model = _learned(load().images)
        rounds = {
            key: np.array([getattr(done, key) for done in model.history]) for key in Round.__annotations__
        }
        return {"shapes": model.shapes, "textures": model.textures, **rounds}

    kept = cached_arrays(f"dense-model-{name}", learn)
    shapes, textures = kept["shapes"], kept["textures"]
    history = tuple(map(Round, kept["mean"], kept["error"].tolist(), kept["components"].tolist()))
    return DenseModel(
        shapes, textures, Modes.fit(shapes, MOST_PORTRAITS), Modes.fit(textures, MOST_PORTRAITS), history
    )


def _source(name: str, label: str, load: Callable[[], PhotoSet], credit: str = "") -> Source[DenseModel]:
    code = f"from {load.__module__} import {load.__name__}\nimages = {load.__name__}().images"
    return Source(label, Once(partial(_kept, name, load)), credit, None if credit else name, code)


_SOURCES = {
    "heads": _source("heads", "Synthetic heads", crowd_set, SYNTHETIC_HEADS),
    "london": _source("london", "London portraits", london_set),
}
_OWN_CODE = """
from engine.alignment.portraits import aligned_on_eyes
from engine.formats.photo_folder import read_photo_set
photos = aligned_on_eyes(read_photo_set("your-portraits.zip"))
images = photos.images[photos.present]
"""


class Dense:
    def __init__(self, settings: Settings) -> None:
        own = Own(PORTRAITS, from_value(_learned), _OWN_CODE, partial(settings.__setitem__, "tab", "dense"))
        self._menu = SourceMenu(settings, _SOURCES, "Your own portraits", own, key="dense", owns=("dense.*",))

    def draw(self, stage: Stage) -> None:
        model = self._menu.choose(stage, "Faces, with no landmarks")
        if model is None:
            return
        names, last, width = (
            [f"Person {number + 1}" for number in range(len(model.shapes))],
            len(model.history) - 1,
            model.shapes.shape[2],
        )
        first, second = (
            stage.level("dense.first", "Morph from", names),
            stage.level("dense.second", "To", names, 1),
        )
        share = stage.slider("dense.share", "Blend", 0.5, 0, 1, text="{:.0%}".format)
        mode = stage.count("dense.mode", "Mode", 1, 1, max(len(model.shape.deviations), 1)) - 1
        scores = [
            np.append(
                np.zeros(mode),
                stage.slider(
                    f"dense.{part}", part.capitalize(), default, -3, 3, 0.05, text="{:+.2f} SD".format
                ),
            )
            for part, default in (("shape", 2), ("texture", 0))
        ]
        stages = [
            "As given",
            "After plain flow",
            *(f"Round {number} of {last - 1}" for number in range(1, last)),
        ]
        at = stage.player("dense.round", "Bootstrapping", last, last, 1.5, text=stages.__getitem__)
        stage.show(
            Picture(key="given", title="The plain mean", image=model.history[0].mean),
            Picture(
                key="mean",
                title="In correspondence",
                image=model.history[at].mean,
                caption=stages[at],
            ),
            Picture(
                key="dense-morph",
                title="A morph",
                image=model.morph(first, second, share),
                on_gesture=sweeper(stage, "dense.share", 0, 1, width),
            ),
            Picture(
                key="dense-mode",
                title="Along a mode",
                image=model.render(*scores),
                on_gesture=sweeper(stage, "dense.shape", -3, 3, width),
            ),
            share=2.2,
        )
        errors = np.array([(number, 255 * done.error) for number, done in enumerate(model.history)])
        title = "RMS difference of the warped faces from their mean"
        chart = curve_chart({"error": ("method", errors)}, "pass", at=at, key="rounds", title=title)
        ticks = ["As given", "Plain flow", *(f"Round {number}" for number in range(1, last))]
        stage.show(replace(chart, x_range=(-0.3, last + 0.3), x_ticks=[*enumerate(ticks)]))
        stage.note(
            f"It stops after {last - 1} rounds, in each of which the model guides the flow with more modes."
        )
        stage.lead("dense.round", "dense.share")
        stage.script = lambda: script(
            self._menu.code,
            f"""
            from engine.formats.images import resize
            from engine.shape.dense_model import DenseModel
            faces = [resize(image, {model.shapes.shape[1:3]}) for image in images[:{MOST_PORTRAITS}]]
            model = DenseModel.fit(np.stack(faces))
            mean = model.history[{at}].mean
            along_mode = model.render({literal(scores[0])}, {literal(scores[1])})  # shape, texture
            result = model.morph({first}, {second}, share={share})
            print("RMS difference by round:", [round(255 * done.error, 1) for done in model.history])
            """,
        )
        stage.hint = "press play: as the flow brings the faces into correspondence, their mean sharpens."
