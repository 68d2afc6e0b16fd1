"""The deformable surfaces scene: T-surfaces, dynamic surfaces, tubes from photos, and superquadrics."""

from collections.abc import Sequence

from engine.formats.files import NamedFile
from engine.formats.volumes import read_volume
from ui.scenes.deformable_surfaces.dynamic import Dynamic
from ui.scenes.deformable_surfaces.flowing import Flowing
from ui.scenes.deformable_surfaces.reading import volume_code
from ui.scenes.deformable_surfaces.superquadrics import Superquadrics
from ui.scenes.deformable_surfaces.tubes import Tubes
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage


class DeformableSurfacesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings, self._flowing, self.dynamic = settings, Flowing(settings), Dynamic(settings)
        self.tubes, self.superquadrics = Tubes(settings), Superquadrics(settings)
        self._tabs = {
            "t-surfaces": ("T-surfaces", self._flowing.draw),
            "dynamic": ("Sheet, tube, balloon", self.dynamic.draw),
            "photos": ("From photos", self.tubes.draw),
            "superquadrics": ("Superquadrics", self.superquadrics.draw),
        }

    def slots(self) -> dict[str, Slot]:
        return {
            "volume": Slot(self.receive_volume),
            "cloud": Slot(single(self.dynamic.receive_points)),
            "points": Slot(single(self.superquadrics.receive)),
            "views": Slot(self.tubes.receive),
        }

    def draw(self, stage: Stage) -> None:
        self._tabs[stage.tabs({name: label for name, (label, _) in self._tabs.items()})][1](stage)

    def receive_volume(self, files: Sequence[NamedFile]) -> None:
        volume = read_volume(files)
        self._flowing.receive(volume, volume_code(files, "volume"))
        self.dynamic.receive(volume, volume_code(files, "data"))
        if not self._settings.holds("tab", "dynamic"):
            self._settings["tab"] = "t-surfaces"
