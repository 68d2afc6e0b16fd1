"""The page of parts and templates: one photo, searched by a part model, whose finds start the templates."""

from ui.scenes.parts.photos import MODELS, OWN_MODEL, PhotoMenu
from ui.scenes.parts.structure import StructureTab
from ui.scenes.parts.templates import TemplatesTab
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.stage import Stage


class PartsScene:
    def __init__(self, settings: Settings) -> None:
        self._models = SourceMenu(settings, MODELS, "Your own saved model", OWN_MODEL, owns=("number",))
        self._photos = PhotoMenu(settings, self._models)
        self._structure = StructureTab(settings, self._photos.subject)
        self._templates = TemplatesTab(settings, self._photos.subject)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({"parts": "Parts on springs", "templates": "Templates"})
        trained = self._models.choose(stage, "Trained on")
        if trained and (search := self._photos.choose(stage, trained)):
            (self._structure if tab == "parts" else self._templates).draw(stage, search, self._models.code)
