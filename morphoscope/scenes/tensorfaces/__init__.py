"""The TensorFaces scene: a data set, and one tab of it at a time."""

from collections.abc import Callable
from functools import partial

from engine.data.real_faces import has_pie, pie_set, yaleb_set
from engine.data.synthetic_faces import four_factor_set, harsh_lights_set, lights_set
from morphoscope.scenes.photo_sets import DrawTab, PhotoSets, loading_code
from morphoscope.scenes.portrait import SYNTHETIC_HEADS, Portrait
from morphoscope.scenes.tensorfaces.any_array import AnyArray
from morphoscope.scenes.tensorfaces.browse import GridTabs, draw_coefficients
from morphoscope.scenes.tensorfaces.compress import draw_compression
from morphoscope.scenes.tensorfaces.faces import MODELLING, Faces
from morphoscope.scenes.tensorfaces.lesson import Lesson
from morphoscope.scenes.tensorfaces.recognise import draw_experiments, draw_recognition
from morphoscope.scenes.tensorfaces.synthesise import RelightTab, draw_synthesis
from morphoscope.scripts import script
from morphoscope.stage.once import Once
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Tab
from morphoscope.widgets.lesson import LEARN
from morphoscope.workspace.sources import Source


def _scanned() -> Faces:
    # Imported here: the 3D face models would add most of a second to every start.
    from engine.data.scanned_faces import scanned_set

    return Faces.built_in(scanned_set())


SOURCES = {
    "harsh": Source(
        "11 heads × 16 harsh lights",
        Once(lambda: Faces.built_in(harsh_lights_set())),
        SYNTHETIC_HEADS,
        code=loading_code("synthetic_faces", "harsh_lights_set()"),
    ),
    "lights": Source(
        "11 heads × 16 soft lights",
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
HEADS_BY_LIGHT = ("harsh", "lights")
_PIE = Source(
    "CMU PIE photographs",
    Once(lambda: Faces.built_in(pie_set())),
    "Measured: CMU PIE; Sim, Baker and Bsat 2003. From the copy in this machine's data folder.",
    code=loading_code("real_faces", "pie_set()"),
    is_local=True,
)
_PIE_LEFT_OUT = {"view": "1_2", "light": "3"}  # as in the talk: two views of five, and the fourth light
_FACES = (
    *("original", "tensorfaces*", "pca", "cell", "person-?", "blend"),
    *("photo", "relit", "synthesis", "probe", "projection", "match-*"),
)


def sources() -> dict[str, Source[Faces]]:
    return SOURCES | ({"pie": _PIE} if has_pie() else {})


class TensorFacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        apart: dict[str, Tab[Callable[[Stage], object]]] = {
            "array": Tab("Any array", AnyArray(settings).draw),
            "learn": Tab(LEARN, Lesson().draw),
        }
        self._sets = PhotoSets(
            settings, sources(), MODELLING, photos_tab="data", model_tab="compress", apart=apart
        )
        self._menu = self._sets.menu
        portrait = Portrait(settings, "astronaut", self._show_photo)
        grids = GridTabs()
        self._tabs: dict[str, Tab[DrawTab[Faces]]] = {
            "compress": Tab("Compress", draw_compression),
            "data": Tab("Data", grids.draw_data),
            "basis": Tab("Basis", grids.draw_basis),
            "coefficients": Tab("Coefficients", draw_coefficients),
            "synthesise": Tab("Synthesise", draw_synthesis),
            "relight": Tab("Relight", RelightTab(portrait).draw),
            "recognise": Tab("Recognise", partial(draw_recognition, portrait)),
            "experiments": Tab("Experiments", draw_experiments),
        }

    def draw(self, stage: Stage) -> None:
        if not (chosen := self._sets.choose(stage, self._tabs)):
            return
        draw, faces = chosen
        code = draw(stage, faces)
        self._sets.window.cover(stage, faces.values, _FACES, ["data", "probes"])
        stage.script = partial(script, self._menu.code, faces.code, *code) if code else None
        if self._settings.holds("tab", "synthesise") and self._menu.name in HEADS_BY_LIGHT:
            stage.buttons("", {"Add views and expressions": partial(self._menu.switch_to, "four-factor")})
        if self._settings.holds("tab", "experiments"):
            self._offer_talk_experiments(stage, "four-factor", "28 heads", "Unseen")
            if "pie" in self._menu.sources:
                self._offer_talk_experiments(stage, "pie", "CMU PIE photographs", "PIE: unseen")

    def _offer_talk_experiments(self, stage: Stage, data: str, title: str, lead: str) -> None:
        def run(unseen: str) -> None:
            self._menu.switch_to(data)
            self._settings["unseen"] = unseen
            if data == "pie":
                self._settings[f"left-out.{unseen}"] = _PIE_LEFT_OUT[unseen]

        actions = {f"{lead} views": partial(run, "view"), f"{lead} light": partial(run, "light")}
        stage.buttons(f"The talk's experiments, on {title}", actions)

    def _show_photo(self) -> None:
        self._settings["probe"] = "photo"
        if not self._settings.holds("tab", "relight"):
            self._settings["tab"] = "recognise"
