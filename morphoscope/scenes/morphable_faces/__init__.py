"""The morphable faces scene: a model to fit, to edit with, to explore, or to recognise by."""

from functools import partial

from engine.shape.morphable.available import MODELS, Offer, best_name
from engine.shape.morphable.model import FaceModel
from morphoscope.kinds.morphable import FACE_MODEL
from morphoscope.scenes.morphable_faces.exploring import Exploring
from morphoscope.scenes.morphable_faces.fitted import load_model
from morphoscope.scenes.morphable_faces.fitting import Fitting
from morphoscope.scenes.morphable_faces.photos import STEP, Photos
from morphoscope.scenes.morphable_faces.recognising import Recognising
from morphoscope.stage.once import Once
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.intake import Own
from morphoscope.workspace.scopes import Scope
from morphoscope.workspace.sources import Source, SourceMenu, is_ready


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
        self._menu: SourceMenu[FaceModel] = SourceMenu(
            settings,
            {best_name(): _SOURCES[best_name()]} | _SOURCES,
            "Your own model",
            Own(FACE_MODEL, lambda item: item.value[0], _OWN_CODE),
            owns=("explore.expression*", "explore.mode*"),
        )
        photos = Photos(settings)
        of_both = ("fit.expression*", "fit.light", STEP)
        Scope(settings.desk, "fit", lambda: self._menu.subject() + photos.menu.subject(), of_both)
        fitting = Fitting(settings, photos)
        self._tabs = {
            "fit": ("Fit", fitting.draw_fit),
            "edit": ("Turn and relight", fitting.draw_edit),
            "explore": ("Explore", Exploring(settings).draw),
            "recognise": ("Recognise", Recognising(settings, photos).draw),
        }

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in self._tabs.items()})
        # Where the photo is what matters, one of our models needs no attention.
        source = self._menu.sources.get(self._menu.name)
        with stage.placed("Face model" if tab != "explore" and source and source.is_ready else "side"):
            model = self._menu.choose(stage, "Face model")
        if model:
            self._tabs[tab][1](stage, model, self._menu.code)
            for item in self._menu.held():
                stage.export("Your model", "face-model.npz", partial(_to_bytes, model), holds_work=False)
                for note in item.value[1]:
                    stage.note(note)


def _to_bytes(model: FaceModel) -> bytes:
    from engine.shape.morphable.files import to_bytes  # its mesh readers are slow to import

    return to_bytes(model)
