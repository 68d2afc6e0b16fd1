"""The deformable surfaces scene: T-surfaces, dynamic surfaces, tubes from photos, and superquadrics."""

from morphoscope.scenes.deformable_surfaces.dynamic import Dynamic
from morphoscope.scenes.deformable_surfaces.flowing import Flowing
from morphoscope.scenes.deformable_surfaces.superquadrics import Superquadrics
from morphoscope.scenes.deformable_surfaces.tubes import Tubes
from morphoscope.stage.settings import Settings
from morphoscope.stage.stage import Stage
from morphoscope.workspace.workspace import OWN


class DeformableSurfacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._flowing = Flowing(settings, self._opened_for_flowing)
        self._dynamic = Dynamic(settings, self._opened_for_dynamic)
        self._tabs = {
            "t-surfaces": ("T-surfaces", self._flowing.draw),
            "dynamic": ("Sheet, tube, balloon", self._dynamic.draw),
            "photos": ("From photos", Tubes(settings).draw),
            "superquadrics": ("Superquadrics", Superquadrics(settings).draw),
        }

    def draw(self, stage: Stage) -> None:
        self._tabs[stage.tabs({name: label for name, (label, _) in self._tabs.items()})][1](stage)

    def _opened_for_flowing(self) -> None:
        """A new volume is shown on both tabs that take one."""
        self._dynamic.menu.switch_to(OWN, self._flowing.menu.ids)
        self._settings["tab"] = "t-surfaces"

    def _opened_for_dynamic(self) -> None:
        self._flowing.menu.switch_to(OWN, self._dynamic.menu.ids)
        self._settings["tab"] = "dynamic"
