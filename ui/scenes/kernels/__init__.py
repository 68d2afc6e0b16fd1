"""The kernels scene: a photo set, and one tab of it at a time."""

from collections.abc import Callable
from functools import partial

from engine.data.photo_set import PhotoSet
from ui.scenes.kernels.embeddings import Embeddings
from ui.scenes.kernels.four_models import draw_four_models
from ui.scenes.kernels.manifolds import Surfaces
from ui.scenes.photo_slots import OWN_PHOTOS_CODE, offer_own_photos, photo_slots
from ui.scenes.portrait import Portrait
from ui.scenes.tensorfaces import SOURCES
from ui.scenes.tensorfaces.faces import FIT_CODE, Faces
from ui.scripts import script
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage


class KernelsScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = SourceMenu(settings, SOURCES, "photos", "Your own photos", own_code=OWN_PHOTOS_CODE)
        self.portrait = Portrait(settings, "stranger")
        self._tabs: dict[str, tuple[str, Callable[[Stage, Faces], list[str]]]] = {
            "kernels": ("Kernels", Embeddings(settings, self.portrait).draw),
            "table": ("Four models", draw_four_models),
            "manifolds": ("Manifolds", Surfaces(settings).draw),
        }

    def slots(self) -> dict[str, Slot]:
        return photo_slots(self)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in self._tabs.items()})
        faces = self._menu.choose(stage, "Photos")
        if faces is None:
            return
        if code := self._tabs[tab][1](stage, faces):
            stage.script = partial(script, self._menu.code, FIT_CODE, *code)
        if faces is self._menu.own:
            offer_own_photos(stage, faces.photos)
        if tab == "manifolds" and self._settings.holds("data", "lights"):
            stage.buttons("", {"Add a third factor": lambda: self._menu.switch_to("four-factor")})

    def receive_photos(self, photos: PhotoSet) -> None:
        self._menu.receive(Faces.of(photos))

    def receive_model(self, data: bytes) -> None:
        self._menu.receive(Faces.from_saved(data)[0])
