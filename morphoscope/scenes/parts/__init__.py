"""The page of parts and templates: one photo, searched by a part model, whose finds start the templates."""

from morphoscope.scenes.parts.photos import MODELS, OWN_MODEL, PhotoMenu
from morphoscope.scenes.parts.structure import StructureTab
from morphoscope.scenes.parts.templates import TemplatesTab
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.sources import SourceMenu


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
