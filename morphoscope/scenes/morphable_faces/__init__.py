"""The morphable faces scene: a model to fit, to edit with, to explore, or to recognise by."""

from collections.abc import Callable
from functools import lru_cache, partial

from engine.shape.morphable.available import MODELS, Offer, best_name
from engine.shape.morphable.model import FaceModel
from morphoscope.kinds.morphable import FACE_MODEL
from morphoscope.scenes.morphable_faces.editing import EditTab
from morphoscope.scenes.morphable_faces.exploring import ExploreTab
from morphoscope.scenes.morphable_faces.fitted import fit_of, load_model
from morphoscope.scenes.morphable_faces.fitting import FitTab
from morphoscope.scenes.morphable_faces.lesson import Lesson
from morphoscope.scenes.morphable_faces.photos import STEP, PhotoMenu
from morphoscope.scenes.morphable_faces.recognising import RecogniseTab
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Picture
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Tab
from morphoscope.widgets.lesson import LEARN
from morphoscope.widgets.window import WindowControl
from morphoscope.workspace.intake import Own
from morphoscope.workspace.scopes import Scope
from morphoscope.workspace.sources import Source, SourceMenu, is_ready


def _source(name: str, offer: Offer) -> Source[FaceModel]:
    """Installing the London portraits changes a model's colours, so it is loaded again then."""
    loaded = {with_london: Once(partial(load_model, name)) for with_london in (False, True)}
    code = f'from engine.shape.morphable.available import MODELS\nmodel = MODELS["{name}"].load()'
    return Source(offer.label, lambda: loaded[is_ready("london")](), offer.credit, offer.download, code)


_SOURCES = {name: _source(name, offer) for name, offer in MODELS.items()}
_PHOTOS = ("photo", "choose", "edited", "probe")  # each tab's first picture
_OWN_CODE = """
from engine.shape.morphable.files import read_face_model
model, notes = read_face_model("your-model.npz")
"""


class MorphableFacesScene:
    def __init__(self, settings: Settings) -> None:
        self._menu: SourceMenu[FaceModel] = SourceMenu(
            settings,
            {best_name(): _SOURCES[best_name()]} | _SOURCES,
            "Your own model",
            Own(FACE_MODEL, lambda item: item.value[0], _OWN_CODE),
            owns=("explore.expression*", "explore.mode*"),
        )
        photos = PhotoMenu(settings)
        of_both = ("fit.expression*", "fit.light", STEP)
        Scope(settings.desk, "fit", lambda: self._menu.subject() + photos.menu.subject(), of_both)
        fit = lru_cache(3)(fit_of)
        self._window = WindowControl("fit.window")
        self._lesson = Lesson(settings)
        self._tabs: dict[str, Tab[Callable[[Stage, FaceModel, str], None] | None]] = {
            "fit": Tab("Fit", FitTab(settings, photos, fit).draw),
            "edit": Tab("Turn and relight", EditTab(settings, photos, fit).draw),
            "explore": Tab("Explore", ExploreTab(settings).draw),
            "recognise": Tab("Recognise", RecogniseTab(settings, photos).draw),
            "learn": Tab(LEARN, None),
        }

    def draw(self, stage: Stage) -> None:
        if not (draw := stage.tab(self._tabs)):  # the lesson has its own model
            self._lesson.draw(stage)
            return
        # Where the photo is what matters, one of our models needs no attention.
        source = self._menu.sources.get(self._menu.name)
        is_folded = source and source.is_ready and not stage.settings.holds("tab", "explore")
        with stage.placed("Face model" if is_folded else "side"):
            model = self._menu.choose(stage, "Face model")
        if model:
            stage.notes(note for item in self._menu.held() for note in item.value[1])
            draw(stage, model, self._menu.code)
            pictures = (panel for panel in stage.panels if isinstance(panel, Picture))
            if photo := next((panel for panel in pictures if panel.key in _PHOTOS), None):
                self._window.cover(stage, photo.image, [*_PHOTOS, "overlay", "head", "known-*"])
            if self._menu.held():
                stage.export("Your model", "face-model.npz", partial(_to_bytes, model), holds_work=False)


def _to_bytes(model: FaceModel) -> bytes:
    from engine.shape.morphable.files import to_bytes  # its mesh readers are slow to import

    return to_bytes(model)
