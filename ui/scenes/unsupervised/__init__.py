"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from functools import cached_property
from typing import TYPE_CHECKING

from ui.scenes.unsupervised.shifts import Shifts
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage

if TYPE_CHECKING:
    from ui.scenes.unsupervised.outlines import Outlines
    from ui.scenes.unsupervised.templates import Templates

_TABS = {
    "shifts": "Hidden shifts",
    "templates": "Templates from edges",
    "finding": "Find in clutter",
    "outlines": "3D from outlines",
}


class UnsupervisedScene:
    """The later tabs load when first shown, since their libraries take a second to import."""

    def __init__(self, settings: Settings) -> None:
        self._settings, self._shifts = settings, Shifts(settings)

    @cached_property
    def _templates(self) -> "Templates":
        from ui.scenes.unsupervised.templates import Templates

        return Templates(self._settings)

    @cached_property
    def _outlines(self) -> "Outlines":
        from ui.scenes.unsupervised.outlines import Outlines

        return Outlines(self._settings)

    def slots(self) -> dict[str, Slot]:
        return {
            "shifts": Slot(self._shifts.receive),
            "templates": Slot(lambda files: self._templates.receive(files)),
            "clutter": Slot(single(lambda file: self._templates.receive_scene(file))),
            "outlines": Slot(lambda files: self._outlines.receive(files)),
        }

    def draw(self, stage: Stage) -> None:
        match stage.tabs(_TABS):
            case "shifts":
                self._shifts.draw(stage)
            case "templates":
                self._templates.draw_learning(stage)
            case "finding":
                self._templates.draw_finding(stage)
            case "outlines":
                self._outlines.draw(stage)
