"""The appearance models scene: modes, morphs, fitting, tracking and the dense model."""

from functools import lru_cache, partial

import numpy as np

from engine.arrays import Array
from engine.shape.aam.fitting import Method
from engine.shape.aam.model import ActiveAppearanceModel
from engine.shape.search import Search
from morphoscope.scenes.appearance_models.dense import Dense
from morphoscope.scenes.appearance_models.exploring import Exploring
from morphoscope.scenes.appearance_models.following import Following
from morphoscope.scenes.landmarked.annotating import Annotating
from morphoscope.scenes.landmarked.collection import Collection
from morphoscope.scenes.landmarked.fitting import Fitting, progress_charts
from morphoscope.scenes.landmarked.library import Library, shape_marks
from morphoscope.scenes.landmarked.saved_model import scheme_details
from morphoscope.scenes.landmarked.starts import Starts
from morphoscope.scripts import script
from morphoscope.stage.panels import Colour, Picture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage

_TABS = {
    "fit": "Fit",
    "modes": "Modes",
    "morph": "Morph",
    "track": "Track",
    "dense": "Dense model",
    "label": "Your landmarks",
}
_METHODS = {Method.INVERSE_COMPOSITIONAL: "Inverse", Method.GAUSS_NEWTON: "Gauss–Newton"}
_VIEWS_CODE = """
from engine.shape.aam.views import ViewBasedModels
model = ViewBasedModels.fit(training.images, training.shapes, training.scheme)
"""


class AppearanceModelsScene:
    def __init__(self, settings: Settings) -> None:
        self._collection = collection = Collection(settings, "heads", ActiveAppearanceModel)
        self._starts = Starts(settings, collection)
        self._fitting = Fitting(settings, collection, self._starts)
        self._annotating = Annotating(settings, collection, self._starts)
        following, self._dense = Following(settings), Dense(settings)
        self._search = lru_cache(2)(
            lambda library, attempt, method, by_view: _search(
                library, method, by_view, attempt.picture.image, attempt.start
            )
        )
        exploring = Exploring()
        self._views = {
            "fit": self._draw_fit,
            "modes": exploring.draw_modes,
            "morph": exploring.draw_morph,
            "track": following.draw,
        }

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs(_TABS)
        if tab == "dense":
            self._dense.draw(stage)
        elif tab == "label":
            self._annotating.draw(stage)
        elif library := self._collection.choose_library(stage):
            stage.export(
                "The model",
                "appearance-model.npz",
                lambda: library.aam().to_bytes(scheme_details(library.scheme)),
                holds_work=False,
            )
            self._views[tab](stage, library)

    def _draw_fit(self, stage: Stage, library: Library) -> None:
        if not (chosen := self._fitting.choose(stage, library)):
            return
        attempt, drag = chosen
        to_end = self._starts.to_end
        method = Method(
            stage.choice(
                "method",
                "Method",
                {method.value: method.label for method in Method},
                Method.GAUSS_NEWTON.value,
                on_change=to_end,
            )
        )
        by_view = bool(library.scheme.is_face and library.examples) and stage.toggle(
            "views", "A model for each view", on_change=to_end
        )
        view, search = self._search(library, attempt, method, by_view)
        last = len(search.history) - 1
        step = stage.player("step", "Fit", last, last, 8, text=f"Step {{}} of {last}".format)
        image, points = attempt.picture.image, search.history[step]
        synthesis, residual = (library.views().models[view] if view else library.aam()).explain(image, points)
        picture = partial(Picture, window=attempt.window, on_gesture=drag)
        marks = [
            *shape_marks(library.scheme, attempt.start, "pale", 0.6),
            *shape_marks(library.scheme, points, width=1.6),
        ]
        caption = (
            f"Stopped: {search.stop_reason}"
            if step == last
            else f"Level {search.levels[step]}"
            if step
            else attempt.origin
        )
        stage.show(
            picture(key="search", title="Picture", image=image, marks=marks, caption=caption),
            picture(
                key="synthesis",
                title="Model",
                image=synthesis,
                caption=view and f"The {view} view's model fits best",
            ),
            picture(key="residual", title="Difference × 3", image=np.minimum(residual, 85) * np.uint8(3)),
            share=2.6 if stage.presenting else 2,
        )
        # The other method is left out while the hand moves the start.
        methods = [method] if stage.moving and step == 0 else list(_METHODS)
        searches: dict[str, tuple[Colour, Search]] = {
            _METHODS[each]: (
                "method" if each is method else "baseline",
                self._search(library, attempt, each, by_view)[1],
            )
            for each in methods
        }
        stage.show(*progress_charts(stage, attempt.picture, searches, step, "Residual"))
        stage.script = lambda: script(
            library.data_code,
            _VIEWS_CODE if by_view else library.model_code(ActiveAppearanceModel),
            library.starter_code,
            attempt.code,
            f"""
            {"view, search" if by_view else "search"} = model.search(image, start, "{method.value}")
            result = search.history[{step}]  # the landmarks after this step; search.points is the last
            print(f"Residual {{search.energies[{step}]:.3g}}; stopped: {{search.stop_reason}}")
            """,
        )

        def search_another(image: Array, start: Array) -> Search:
            return _search(library, method, by_view, image, start)[1]

        self._fitting.offer_results(stage, library, search_another, attempt.picture, search.points)
        stage.hint = (
            "drag the shape aside and let go: the model redraws the face until the difference is least."
        )


def _search(
    library: Library, method: Method, by_view: bool, image: Array, start: Array
) -> tuple[str, Search]:
    return (
        library.views().search(image, start, method)
        if by_view
        else ("", library.aam().search(image, start, method))
    )
