"""A face built up a term at a time: one of the set, or a new one."""

from functools import lru_cache

import numpy as np

from engine.appearance.faces.eigenfaces import Eigenfaces
from engine.arrays import Array
from engine.metrics import rmse, ssim
from engine.wording import counted
from morphoscope.scenes.eigenfaces.photos import TALK_TERMS, ModelledPhotos, offer_model
from morphoscope.scenes.portrait import Aligned, Portrait
from morphoscope.scripts import saving_picture
from morphoscope.stage.panels import Chart, Colour, Picture
from morphoscope.stage.request import Gesture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import curve_chart
from morphoscope.widgets.mosaic import Mosaic, signed


class SumTabs:
    def __init__(self, portrait: Portrait) -> None:
        self._portrait = portrait
        self._milestones, self._projection = lru_cache(1)(_milestones), lru_cache(1)(_projection)

    def draw_known_face(self, stage: Stage, faces: ModelledPhotos) -> list[str]:
        model, index = faces.model, stage.level("face", "Face", faces.names)
        original, coefficients = faces.images[index], model.coefficients[index]
        terms, total, chart = _running_sum(stage, model, original, coefficients, TALK_TERMS[2])
        offer_model(stage, faces, terms)
        if terms:
            image, title = signed(model.eigenimages([terms - 1])[0]), f"Eigenimage {terms}"
            weight = f"Its weight: {coefficients[terms - 1] / model.deviations[terms - 1]:+.2f} SD"
        else:
            image, title, weight = model.mean, "The mean", "The sum starts here"
        whole = "Original" if faces.has_photos else f"Redrawn from {counted(model.count, 'term')}"
        stage.show(
            Picture(key="original", title=whole, image=original, caption=faces.names[index]),
            total,
            Picture(key="term", title=title, image=image, caption=weight),
            share=1.8,
        )
        if not stage.presenting:
            mosaic, names = self._milestones(model, index)
            stage.show(mosaic.picture(column_names=names, key="milestones", title="On the way"), chart)
        stage.hint = "press play, and watch the mean face turn into this one, a term at a time."
        stage.lead("terms", "face")
        summed = f"result = model.reconstruct({index}, terms={terms})  # the mean plus the leading terms"
        return [faces.code, summed, saving_picture("sum.png")]

    def draw_new_face(self, stage: Stage, faces: ModelledPhotos) -> list[str]:
        aligned, model = self._portrait.choose(stage, faces.photos), faces.model
        if aligned is None:
            return []
        original, coefficients, nearest = self._projection(model, aligned)
        terms, total, chart = _running_sum(stage, model, original, coefficients, TALK_TERMS[-1])
        offer_model(stage, faces, terms)
        stage.show(
            aligned.picture,
            Picture(key="aligned", title="Framed like the set", image=original),
            total,
            share=1.8,
        )
        if not stage.presenting:
            stage.show(Picture(key="nearest", title="Nearest", image=faces.images[nearest], share=0.5), chart)
        stage.hint = (
            "drag an eye marker a little off. The sum can only draw faces whose eyes lie where the set's do."
        )
        stage.lead("terms", "photo")
        summed = f"result = model.synthesise(model.project(aligned)[:{terms}])"
        return [faces.code, aligned.code, summed, saving_picture("sum.png")]


def _running_sum(
    stage: Stage, model: Eigenfaces, original: Array, coefficients: Array, default: int
) -> tuple[int, Picture, Chart]:
    """The player's number of terms, their sum, and the chart of the error."""
    rate = 4 + stage.settings.integer("terms", min(default, model.count), 0, model.count) / 2
    terms = stage.player("terms", "Terms", default, model.count, rate, text=f"{{}} of {model.count}".format)
    image = model.synthesise(coefficients[:terms])
    caption = f"RMSE {255 * rmse(original, image):.1f} · SSIM {ssim(original, image):.3f}"
    total = Picture(key="sum", title=f"Mean + {counted(terms, 'term')}", image=image, caption=caption)
    if terms == model.count:
        stage.note("The sum has stopped: there are no more eigenimages.")
    # The eigenimages are orthonormal, so each term takes its coefficient's square off the squared error.
    squares = rmse(original, model.mean) ** 2 - np.cumsum([0, *coefficients**2]) / original.size
    curve = np.column_stack([np.arange(model.count + 1), 255 * np.sqrt(np.maximum(squares, 0))])

    def scrub(gesture: Gesture) -> None:
        stage.settings["terms"] = min(max(round(gesture.x), 0), model.count)

    curves: dict[str, tuple[Colour, Array]] = {"RMSE": ("method", curve)}
    chart = curve_chart(curves, "terms", at=terms, key="error", title="RMSE against terms", on_gesture=scrub)
    return terms, total, chart


def _milestones(model: Eigenfaces, index: int) -> tuple[Mosaic, list[str]]:
    counts = sorted({min(terms, model.count) for terms in TALK_TERMS})
    mosaic = Mosaic.of([model.reconstruct(index, terms) for terms in counts], len(counts), (200, 800))
    return mosaic, [counted(terms, "term") for terms in counts]


def _projection(model: Eigenfaces, aligned: Aligned) -> tuple[Array, Array, int]:
    """The photo in the set's colours, its coefficients, and the training image nearest to them."""
    image = model.span.stack.conform_one(aligned.image).reshape(model.image_shape)
    coefficients = model.project(image)
    return image, coefficients, int(model.distances_from(coefficients[None]).argmin())
