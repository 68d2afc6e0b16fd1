"""The kernels scene: a photo set, and one tab of it at a time."""

from engine.appearance.tensorfaces import TensorFaces
from engine.data.photo_set import PhotoSet
from engine.formats.set_details import described_set
from ui.scenes.kernels.embeddings import Embeddings
from ui.scenes.kernels.four_models import FourModels
from ui.scenes.kernels.manifolds import Surfaces
from ui.scenes.kernels.splits import Splits
from ui.scenes.photo_slots import photo_slots
from ui.scenes.portrait import Portrait
from ui.scenes.tensorfaces import SOURCES
from ui.scenes.tensorfaces.faces import Faces
from ui.sources import SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot
from ui.stage.stage import Stage


class KernelsScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = SourceMenu(settings, SOURCES, "photos", "Your own photos")
        self.portrait = Portrait(settings, "stranger")
        splits = Splits()
        self._tabs = {
            "kernels": ("Kernels", Embeddings(settings, splits, self.portrait).draw),
            "table": ("PCA, ICA, MPCA, MICA", FourModels(splits).draw),
            "manifolds": ("Manifolds", Surfaces(settings).draw),
        }

    def slots(self) -> dict[str, Slot]:
        return photo_slots(self)

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in self._tabs.items()})
        faces = self._menu.choose(stage, "Photos")
        if faces is None:
            return
        self._tabs[tab][1](stage, faces)
        if tab == "manifolds" and self._settings.holds("data", "lights"):
            stage.buttons("", {"Add a third factor": lambda: self._menu.switch_to("four-factor")})

    def receive_photos(self, photos: PhotoSet) -> None:
        self._menu.receive(Faces.of(photos))

    def receive_model(self, data: bytes) -> None:
        model, details = TensorFaces.from_bytes(data)
        photos = described_set(model.data.span.stack.images, model.present, details)
        self._menu.receive(Faces(photos, model.truncated(model.levels)))
