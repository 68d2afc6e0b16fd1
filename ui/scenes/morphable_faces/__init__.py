"""The morphable faces scene: a model to fit, to edit with, to explore, or to recognise by."""

from collections.abc import Sequence
from functools import partial

from engine.formats.files import NamedFile
from engine.shape.morphable.available import MODELS, Offer, best_name
from engine.shape.morphable.model import FaceModel
from ui.once import Once
from ui.scenes.morphable_faces.exploring import Exploring
from ui.scenes.morphable_faces.fitted import load_model
from ui.scenes.morphable_faces.fitting import Fitting
from ui.scenes.morphable_faces.photos import STEP, Photos
from ui.scenes.morphable_faces.recognising import Recognising
from ui.sources import Source, SourceMenu, is_ready
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage


def _source(name: str, offer: Offer) -> Source[FaceModel]:
    """Installing the London portraits changes a model's colours, so it is loaded again then."""
    loaded = {with_london: Once(partial(load_model, name)) for with_london in (False, True)}
    code = f'from engine.shape.morphable.available import MODELS\nmodel = MODELS["{name}"].load()'
    return Source(offer.label, lambda: loaded[is_ready("london")](), offer.credit, offer.download, code)


_SOURCES = {name: _source(name, offer) for name, offer in MODELS.items()}
_OWN_CODE = """
from engine.shape.morphable.files import read_face_model
model, notes = read_face_model("your-model.npz")
"""


class MorphableFacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self.photos = settings, Photos(settings)
        sources = {best_name(): _SOURCES[best_name()]} | _SOURCES
        self._menu: SourceMenu[FaceModel] = SourceMenu(
            settings, sources, "model", "Your own model", on_switch=self._forget, own_code=_OWN_CODE
        )
        self._notes: Sequence[str] = ()
        fitting = Fitting(settings, self.photos)
        self._tabs = {
            "fit": ("Fit", fitting.draw_fit),
            "edit": ("Turn and relight", fitting.draw_edit),
            "explore": ("Explore", Exploring(settings).draw),
            "recognise": ("Recognise", Recognising(settings, self.photos).draw),
        }

    def slots(self) -> dict[str, Slot]:
        return {
            "photo": Slot(self.photos.receive, holds="photos"),
            "photos": Slot(self.photos.receive),
            "model": Slot(self.receive_model),
        }

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in self._tabs.items()})
        if model := self._menu.choose(stage, "Face model"):
            self._tabs[tab][1](stage, model, self._menu.code)
            if model is self._menu.own:
                from engine.shape.morphable.files import to_bytes

                stage.export("Your model", "face-model.npz", lambda: to_bytes(model))
                for note in self._notes:
                    stage.note(note)

    def receive_model(self, files: Sequence[NamedFile]) -> None:
        from engine.shape.morphable.files import read_face_model  # its mesh readers are slow to import

        model, self._notes = read_face_model(files)
        self._menu.receive(model)

    def _forget(self) -> None:
        for prefix in ("explore.expression", "explore.mode", "fit.expression", "fit.light", STEP):
            self._settings.forget_under(prefix)
