"""The TensorTextures scene: a material on a shape, as a swatch, or as its basis."""

import json
from collections.abc import Sequence
from functools import partial

from engine.appearance.texture_streaming import read_texture
from engine.data import materials
from engine.data.materials.height_maps import relief_from
from engine.formats.archives import refusing_damage
from engine.formats.files import NamedFile
from engine.formats.images import read_image
from ui.once import Once
from ui.scenes.tensortextures.material import Material
from ui.scenes.tensortextures.shapes import Shapes
from ui.scenes.tensortextures.swatch import Basis, draw_swatch
from ui.sources import Source, SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage

_CREDIT = "Synthetic: a height field of our own, ray-traced with shadows, highlights and a bounce of light."


def _built_in(name: str) -> Material:
    return Material.traced(materials.relief(name), materials.material(name))


_SOURCES = {
    name: Source(label, Once(partial(_built_in, name)), _CREDIT)
    for name, label in materials.MATERIALS.items()
}


class TensorTexturesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = SourceMenu(
            settings, _SOURCES, "material", "Your own material", on_switch=self._forget_ranks
        )
        self.shapes = Shapes(settings)
        self._tabs = {
            "shapes": ("On a shape", self.shapes.draw),
            "swatch": ("Ranks", draw_swatch),
            "basis": ("Basis", Basis().draw),
        }

    def slots(self) -> dict[str, Slot]:
        return {
            "material": Slot(self.receive_files),
            "relief": Slot(self._receive_recipe, holds="material"),
            "mesh": Slot(single(self.shapes.receive)),
        }

    def draw(self, stage: Stage) -> None:
        tab = stage.tabs({name: label for name, (label, _) in self._tabs.items()})
        if material := self._menu.choose(stage, "Material"):
            self._tabs[tab][1](stage, material)
            stage.export("The model at these ranks", "tensortexture.npz", partial(self._saved, material))
            if material is self._menu.own and material.samples:
                with stage.placed("What was read"):
                    for note in material.samples.notes:
                        stage.note(note)

    def receive_files(self, files: Sequence[NamedFile]) -> None:
        model, samples = read_texture(files)
        if self._menu.receive(Material(model, model.ranks, samples)) and len(model.views) == 1:
            self._settings.keep_only("data", "tab")  # one view belongs on the plane, seen from the front

    def _receive_recipe(self, files: Sequence[NamedFile]) -> None:
        """A height map, perhaps a colour image, and last the depth and shine as a JSON pair."""
        height, *colour, numbers = files
        with refusing_damage(numbers.name):
            depth, shine = map(float, json.loads(numbers.data))
        self.receive_relief(height, next(iter(colour), None), depth, shine)

    def receive_relief(self, height: NamedFile, colour: NamedFile | None, depth: float, shine: float) -> None:
        relief = relief_from(
            read_image(height), read_image(colour) if colour else None, depth=depth, shine=shine
        )
        self._menu.receive(Material.traced(relief, relief.samples()))

    def _forget_ranks(self) -> None:
        self._settings.forget("rank.view", "rank.light", "basis.view", "basis.light")

    def _saved(self, material: Material) -> bytes:
        return material.model.truncated(material.choose_ranks(Stage(self._settings))).to_bytes()
