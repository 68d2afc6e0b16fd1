"""The scene of learning without labels: hidden shifts, templates from edges, and 3D models from outlines."""

from morphoscope.scenes.unsupervised.outlines import OutlinesTab
from morphoscope.scenes.unsupervised.shifts import ShiftsTab
from morphoscope.scenes.unsupervised.templates import TemplateTabs
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage, Tab


class UnsupervisedScene:
    def __init__(self, settings: Settings) -> None:
        shifts, templates = ShiftsTab(settings), TemplateTabs(settings)
        self._tabs = {
            "shifts": Tab("Hidden shifts", shifts.draw),
            "templates": Tab("Templates from edges", templates.draw_learning),
            "finding": Tab("Find in clutter", templates.draw_finding),
            "outlines": Tab("3D from outlines", OutlinesTab(settings).draw),
        }

    def draw(self, stage: Stage) -> None:
        stage.tab(self._tabs)(stage)
