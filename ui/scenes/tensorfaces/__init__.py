"""The TensorFaces scene: a data set, and one tab of it at a time."""

from collections.abc import Callable
from functools import partial

from engine.data.photo_set import PhotoSet
from engine.data.real_faces import yaleb_set
from engine.data.synthetic_faces import four_factor_set, lights_set
from ui.once import Once
from ui.scenes.photo_slots import OWN_PHOTOS_CODE, loading_code, offer_own_photos, photo_slots
from ui.scenes.portrait import SYNTHETIC_HEADS, Portrait
from ui.scenes.tensorfaces.browse import Browser, draw_coefficients
from ui.scenes.tensorfaces.compress import draw_compression, set_ranks
from ui.scenes.tensorfaces.faces import FIT_CODE, Faces
from ui.scenes.tensorfaces.recognise import draw_experiments, draw_recognition
from ui.scenes.tensorfaces.synthesise import Relighting, draw_synthesis
from ui.scripts import script
from ui.sources import Source, SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage


def _scanned() -> Faces:
    # Imported here: the 3D face models would add most of a second to every start.
    from engine.data.scanned_faces import scanned_set

    return Faces.built_in(scanned_set())


SOURCES = {
    "lights": Source(
        "11 heads × 16 lights",
        Once(lambda: Faces.built_in(lights_set())),
        SYNTHETIC_HEADS,
        code=loading_code("synthetic_faces", "lights_set()"),
    ),
    "four-factor": Source(
        "28 heads, four factors",
        Once(lambda: Faces.built_in(four_factor_set())),
        SYNTHETIC_HEADS,
        code=loading_code("synthetic_faces", "four_factor_set()"),
    ),
    "scanned": Source(
        "28 scan-based heads",
        Once(_scanned),
        "Rendered, not photographed: shapes from ICT-FaceKit (Li et al. 2020), with synthetic colours.",
        download="ict_facekit",
        code=loading_code("scanned_faces", "scanned_set()"),
    ),
    "yaleb": Source(
        "Yale B photographs",
        Once(lambda: Faces.built_in(yaleb_set())),
        download="yaleb",
        code=loading_code("real_faces", "yaleb_set()"),
    ),
}


class TensorFacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = SourceMenu(settings, SOURCES, "photos", "Your own photos", own_code=OWN_PHOTOS_CODE)
        self.portrait = Portrait(settings, "astronaut")
        browser = Browser()
        self._tabs: dict[str, tuple[str, Callable[[Stage, Faces], list[str]]]] = {
            "compress": ("Compress", draw_compression),
            "data": ("Data", browser.draw_data),
            "basis": ("Basis", browser.draw_basis),
            "coefficients": ("Coefficients", draw_coefficients),
            "synthesise": ("Synthesise", draw_synthesis),
            "relight": ("Relight", Relighting(self.portrait).draw),
            "recognise": ("Recognise", partial(draw_recognition, self.portrait)),
            "experiments": ("Experiments", draw_experiments),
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
        if tab == "synthesise" and self._settings.holds("data", "lights"):
            stage.buttons("", {"Add views and expressions": partial(self._menu.switch_to, "four-factor")})
        if tab == "experiments":
            unseen = {"Unseen views": "view", "Unseen light": "light"}
            actions = {label: partial(self._run_talk_experiment, name) for label, name in unseen.items()}
            stage.buttons("The talk's experiments, on 28 heads", actions)

    def _run_talk_experiment(self, unseen: str) -> None:
        self._menu.switch_to("four-factor")
        self._settings["unseen"] = unseen

    def receive_photos(self, photos: PhotoSet) -> None:
        if self._menu.receive(Faces.of(photos)):
            self._settings["tab"] = "data"

    def receive_model(self, data: bytes) -> None:
        faces, ranks = Faces.from_saved(data)
        if self._menu.receive(faces):
            self._settings["tab"] = "compress"
            set_ranks(self._settings, faces, ranks)
