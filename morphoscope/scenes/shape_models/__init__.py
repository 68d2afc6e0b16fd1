"""The shape models scene: warps, modes, the active shape model's search, and placing landmarks."""

from functools import lru_cache

import numpy as np

from engine.shape.asm.model import ActiveShapeModel, ProfileSearch
from morphoscope.scenes.landmarked.annotating import Annotating
from morphoscope.scenes.landmarked.collection import Collection
from morphoscope.scenes.landmarked.fitting import Attempt, Fitting, progress_charts
from morphoscope.scenes.landmarked.library import Library, shape_marks
from morphoscope.scenes.landmarked.saved_model import scheme_details
from morphoscope.scenes.landmarked.starts import Starts
from morphoscope.scenes.shape_models.grids import Grids
from morphoscope.scenes.shape_models.modes import Modes
from morphoscope.scripts import script
from morphoscope.stage.panels import Dots, Lines, Picture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.widgets.charts import strokes

_TABS = {
    "grids": "Thompson's grids",
    "modes": "Modes",
    "fit": "Active shape model",
    "label": "Your landmarks",
}


class ShapeModelsScene:
    def __init__(self, settings: Settings) -> None:
        self._collection = collection = Collection(settings, "radiographs", ActiveShapeModel)
        starts = Starts(settings, collection)
        self._grids, self._modes = Grids(settings, collection), Modes(settings)
        self._fitting = Fitting(settings, collection, starts)
        self._annotating = Annotating(settings, collection, starts)
        self._search = lru_cache(1)(_search)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs(_TABS)
        if tab == "grids":
            self._grids.draw(stage)
        elif tab == "label":
            self._annotating.draw(stage)
        elif library := self._collection.choose_library(stage):
            (self._modes.draw if tab == "modes" else self._draw_search)(stage, library)
            stage.export(
                "The model",
                "shape-model.npz",
                lambda: library.asm().to_bytes(scheme_details(library.scheme)),
                holds_work=False,
            )

    def _draw_search(self, stage: Stage, library: Library) -> None:
        if not (chosen := self._fitting.choose(stage, library)):
            return
        attempt, drag = chosen
        search = self._search(library, attempt)
        last = 2 * len(search.targets)
        half = stage.player("step", "Fit", last, last, 7, text=f"Half step {{}} of {last}".format)
        step, points = half // 2, search.history[half // 2]
        marks = [
            *shape_marks(library.scheme, attempt.start, "pale", 0.6),
            *shape_marks(library.scheme, points),
        ]
        if half % 2:
            reach = np.stack([points - search.normals[step], points + search.normals[step]], 1)
            marks += [Lines(strokes(list(reach)), "cool", 0.5), Dots(search.targets[step], "warm", 6)]
            title, caption = "Adjust to texture", "Each point looks along its normal for its own profile"
        elif half:
            marks += [Dots(search.targets[step - 1], "warm", 4)] * (half < last)
            title, caption = (
                "Fit to shape",
                f"Stopped: {search.stop_reason}" if half == last else "The nearest plausible shape",
            )
        else:
            title, caption = "The start", attempt.origin
        title += f", at level {search.levels[min(step + half % 2, len(search.levels) - 1)]}" * bool(half)
        image = attempt.picture.image
        stage.show(
            Picture(
                key="search",
                title=title,
                image=image,
                marks=marks,
                caption=caption,
                window=attempt.window,
                on_gesture=drag,
            )
        )
        for chart in progress_charts(
            stage, attempt.picture, {"ASM": ("method", search)}, step, "Mismatch of the profiles"
        ):
            stage.show(chart, aside=True)
        stage.script = lambda: script(
            library.data_code,
            library.model_code(ActiveShapeModel),
            library.starter_code,
            attempt.code,
            f"""
            search = model.search(image, start)
            result = search.history[{step}]  # the landmarks after this step; search.points is the last
            print(f"Mismatch {{search.energies[{step}]:.2f}}; stopped: {{search.stop_reason}}")
            """,
        )
        self._fitting.offer_results(stage, library, library.asm().search, attempt.picture, search.points)
        stage.hint = (
            "drag the shape aside and let go, or step through. Red follows the image, and yellow the model."
        )


def _search(library: Library, attempt: Attempt) -> ProfileSearch:
    return library.asm().search(attempt.picture.image, attempt.start)
