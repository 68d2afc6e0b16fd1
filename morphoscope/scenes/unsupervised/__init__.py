"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from morphoscope.scenes.unsupervised.outlines import Outlines
from morphoscope.scenes.unsupervised.shifts import Shifts
from morphoscope.scenes.unsupervised.templates import Templates
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage

_TABS = {
    "shifts": "Hidden shifts",
    "templates": "Templates from edges",
    "finding": "Find in clutter",
    "outlines": "3D from outlines",
}


class UnsupervisedScene:
    def __init__(self, settings: Settings) -> None:
        self._shifts, self._templates = Shifts(settings), Templates(settings)
        self._outlines = Outlines(settings)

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
