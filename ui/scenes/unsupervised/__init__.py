"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from ui.scenes.unsupervised.outlines import Outlines
from ui.scenes.unsupervised.shifts import Shifts
from ui.scenes.unsupervised.templates import Templates
from ui.stage.settings import Settings
from ui.stage.stage import Stage


class UnsupervisedScene:
    def __init__(self, settings: Settings) -> None:
        self._tabs = {}
        self.shifts = Shifts(settings)
        self._tabs["shifts"] = ("Hidden shifts", self.shifts.draw)

        self.templates = Templates(settings)
        self._tabs["templates"] = ("Templates from edges", self.templates.draw_learning)
        self._tabs["finding"] = ("Find it in clutter", self.templates.draw_finding)

        self.outlines = Outlines(settings)
        self._tabs["outlines"] = ("3D from outlines", self.outlines.draw)

    def draw(self, stage: Stage) -> None:
        self._tabs[stage.tabs({name: label for name, (label, _) in self._tabs.items()})][1](stage)
