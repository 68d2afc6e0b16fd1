"""The page of parts and templates: one photo, searched by a part model, whose finds start the templates."""

from engine.formats.files import NamedFile
from engine.shape.parts.model import PartModel
from ui.scenes.parts.photos import MODELS, OWN_MODEL_CODE, PhotoMenu, Trained
from ui.scenes.parts.structure import StructureTab
from ui.scenes.parts.templates import TemplatesTab
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage


class PartsScene:
    def __init__(self, settings: Settings) -> None:
        self.photos = PhotoMenu(settings)
        self._models = SourceMenu(
            settings,
            MODELS,
            "model",
            "Your own saved model",
            on_switch=self.photos.forget_hand,
            own_code=OWN_MODEL_CODE,
        )
        self._structure, self._templates = StructureTab(settings), TemplatesTab(settings)

    def slots(self) -> dict[str, Slot]:
        return {"portrait": Slot(single(self.photos.receive)), "model": Slot(single(self.receive_model))}

    def receive_model(self, file: NamedFile) -> None:
        self._models.receive(Trained(PartModel.load(file), "heads"))

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({"parts": "Parts on springs", "templates": "Templates"})
        trained = self._models.choose(stage, "Trained on")
        if trained and (search := self.photos.choose(stage, trained)):
            (self._structure if tab == "parts" else self._templates).draw(stage, search, self._models.code)
