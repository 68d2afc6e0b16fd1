"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from ui.stage.settings import Settings
from ui.stage.stage import Stage


class UnsupervisedScene:
    def __init__(self, settings: Settings) -> None:
        self._tabs = {}
        # shifts goes here: self.shifts = Shifts(settings); self._tabs["shifts"] = ("Hidden shifts", self.shifts.draw)

        # templates goes here: "templates": "Templates from edges", "finding": "Find it in clutter"

        # outlines goes here: "outlines": "3D from outlines"

    def draw(self, stage: Stage) -> None:
        self._tabs[stage.tabs({name: label for name, (label, _) in self._tabs.items()})][1](stage)
