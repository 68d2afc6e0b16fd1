"""The eigenimages, and the mean face moved along one of them."""

from functools import lru_cache

import numpy as np

from engine.appearance.faces.eigenfaces import Eigenfaces
from engine.arrays import Array
from morphoscope.scenes.eigenfaces.photos import ModelledPhotos
from morphoscope.scripts import saving_picture
from morphoscope.stage.panels import Picture
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import spectrum_chart
from morphoscope.widgets.mode_controls import deviations_slider, mean_title, sweeper
from morphoscope.widgets.mosaic import Mosaic, signed

_PAGE = 16  # eigenimages in the strip


class ModesTab:
    def __init__(self) -> None:
        self._strip = lru_cache(2)(_strip)

    def draw(self, stage: Stage, faces: ModelledPhotos) -> list[str]:
        model = faces.model
        mode = stage.count("mode", "Eigenimage", 3, 1, model.count, text=f"{{}} of {model.count}".format) - 1
        amount = deviations_slider(stage, "amount", "Amount")
        variances = model.deviations**2
        stage.note(
            f"It holds {variances[mode] / variances.sum():.1%} of the variance; "
            f"with those before it, {variances[: mode + 1].sum() / variances.sum():.1%}."
        )
        _show_faces(stage, model, mode, amount)
        spectrum = spectrum_chart(model.deviations, mode + 1, key="spectrum", title="Spectrum")
        stage.show(self._picker(stage, model, mode), spectrum)
        stage.hint = (
            "pick an eigenimage in the grid, then drag across the mean face to add it or take it away."
        )
        stage.lead("amount", "mode")
        moved = f"""
            # The mean, moved along one eigenimage by so many standard deviations.
            mode, amount = {mode}, {amount:g}
            result = model.mean + amount * model.deviations[mode] * model.eigenimages([mode])[0]
        """
        return [faces.code, moved, saving_picture("face.png")]

    def _picker(self, stage: Stage, model: Eigenfaces, mode: int) -> Picture:
        first = mode // _PAGE * _PAGE
        strip = self._strip(model, first)

        def pick(row: int, column: int) -> None:
            stage.settings["mode"] = min(first + row * strip.columns + column, model.count - 1) + 1

        title = f"Eigenimages {first + 1} to {min(first + _PAGE, model.count)}"
        marks = [strip.outline(*divmod(mode - first, strip.columns))]
        return strip.picture(on_pick=pick, key="eigenimages", title=title, marks=marks, share=1.9)


def _show_faces(stage: Stage, model: Eigenfaces, mode: int, amount: float) -> None:
    eigenimage, drag = model.eigenimages([mode])[0], sweeper(stage, "amount", -3, 3, model.image_shape[1])

    def along(deviations: float) -> Array:
        return model.mean + np.float32(deviations * model.deviations[mode]) * eigenimage

    stage.show(
        Picture(key="minus", title="−3 SD", image=along(-3)),
        Picture(key="face", title=mean_title(amount), image=along(amount), on_gesture=drag),
        Picture(key="plus", title="+3 SD", image=along(3)),
        Picture(key="eigenimage", title=f"Eigenimage {mode + 1}", image=signed(eigenimage)),
        share=1.25,
    )


def _strip(model: Eigenfaces, first: int) -> Mosaic:
    images = model.eigenimages(range(first, min(first + _PAGE, model.count)))
    return Mosaic.of([*map(signed, images)], _PAGE // 2)
