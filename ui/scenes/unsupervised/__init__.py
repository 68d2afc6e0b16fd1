"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from ui.scenes.unsupervised.outlines import Outlines
from ui.scenes.unsupervised.shifts import Shifts
from ui.scenes.unsupervised.templates import Templates
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage


class UnsupervisedScene:
    def __init__(self, settings: Settings) -> None:
        self.shifts, self.templates, self.outlines = Shifts(settings), Templates(settings), Outlines(settings)
        self._tabs = {
            "shifts": ("Hidden shifts", self.shifts.draw),
            "templates": ("Templates from edges", self.templates.draw_learning),
            "finding": ("Find it in clutter", self.templates.draw_finding),
            "outlines": ("3D from outlines", self.outlines.draw),
        }

    def slots(self) -> dict[str, Slot]:
        return {
            "shifts": Slot(self.shifts.receive),
            "templates": Slot(self.templates.receive),
            "clutter": Slot(single(self.templates.receive_scene)),
            "outlines": Slot(self.outlines.receive),
        }

    def draw(self, stage: Stage) -> None:
        self._tabs[stage.tabs({name: label for name, (label, _) in self._tabs.items()})][1](stage)
