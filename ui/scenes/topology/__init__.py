"""The topology scene: a T-snake on its grid, or four kinds of contour from one start."""

from collections.abc import Sequence

from engine.data.pictures import u_shape_mask
from engine.formats.files import NamedFile
from ui.scenes.segmenting import OwnMask, Subject, built_in, contour_slots
from ui.scenes.topology.comparing import Comparing
from ui.scenes.topology.flowing import Flowing
from ui.scenes.topology.starts import Starts
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage

_PICTURES = {
    "retina": built_in("retina", "A retina"),
    "coins": built_in("coins", "Coins"),
    "brain": built_in("brain_slice", "A brain slice"),
    "cell": built_in("cell", "A cell"),
    "u-shape": built_in("u_shape", "A noisy U", u_shape_mask),
}


class TopologyScene:
    def __init__(self, settings: Settings) -> None:
        self._start, self._reference = OwnMask(), OwnMask()
        self._views: dict[str, Flowing | Comparing] = {
            "t-snakes": Flowing(Starts(settings, "flow.", self._start)),
            "compare": Comparing(Starts(settings, "compare.", self._start)),
        }
        without_vessels = {name: source for name, source in _PICTURES.items() if name != "retina"}
        self._menus = {
            tab: SourceMenu(
                settings, sources, "picture", "Your own picture", key, self._views[tab].starts.forget
            )
            for tab, key, sources in (
                ("t-snakes", "data", _PICTURES),
                ("compare", "compared", without_vessels),
            )
        }
        self._tab = "t-snakes"
        self._subject: Subject | None = None

    def slots(self) -> dict[str, Slot]:
        return contour_slots(self)

    def draw(self, stage: Stage) -> None:
        self._tab = stage.tabs({"t-snakes": "T-snakes", "compare": "Level sets"})
        subject = self._subject = self._menus[self._tab].choose(stage, "Picture")
        if subject:
            self._views[self._tab].draw(stage, subject, self._reference.of(subject, subject.truth))
            for note in (
                *subject.clip.notes,
                *["This page uses the first frame."] * (len(subject.frames) > 1),
            ):
                stage.note(note)

    def receive_picture(self, files: Sequence[NamedFile]) -> None:
        subject = Subject.read(files)
        for menu in self._menus.values():
            menu.receive(subject)

    def receive_start(self, file: NamedFile) -> None:
        self._start.receive(file, self._subject)
        self._views[self._tab].starts.use_mask()
        for view in self._views.values():
            view.starts.mask_changed()

    def receive_reference(self, file: NamedFile) -> None:
        self._reference.receive(file, self._subject)
