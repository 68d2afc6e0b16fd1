"""The TensorTextures scene: a material on a shape, as a swatch, or as its basis."""

import json
from collections.abc import Callable, Sequence
from functools import partial

from engine.appearance.material_models import WIDEST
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
from ui.scripts import script
from ui.sources import Source, SourceMenu
from ui.stage.settings import Settings
from ui.stage.slots import Slot, single
from ui.stage.stage import Stage

_CREDIT = "Synthetic: a height field of our own, ray-traced with shadows, highlights and a bounce of light."
_FIT_CODE = f"model = engine.TensorTexture.fit(samples.images, samples.views, samples.lights, {WIDEST})"
_MEASURED_CODE = """
    from engine.appearance.texture_streaming import read_texture
    model, samples = read_texture("your-material{suffix}")
"""
_SOURCES = {
    name: Source(
        label,
        Once(partial(Material.built_in, name)),
        _CREDIT,
        code=f'from engine.data.materials import material\nsamples = material("{name}")\n{_FIT_CODE}',
    )
    for name, label in materials.MATERIALS.items()
}


class TensorTexturesScene:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._menu = SourceMenu(
            settings, _SOURCES, "material", "Your own material", on_switch=self._forget_ranks
        )
        self.shapes = Shapes(settings)
        self._tabs: dict[str, tuple[str, Callable[[Stage, Material], list[str]]]] = {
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
            code = self._tabs[tab][1](stage, material)
            stage.script = partial(script, self._menu.code, *code)
            stage.export("The model at these ranks", "tensortexture.npz", partial(self._saved, material))
            if material is self._menu.own and material.samples:
                with stage.placed("What was read"):
                    for note in material.samples.notes:
                        stage.note(note)

    def receive_files(self, files: Sequence[NamedFile]) -> None:
        model, samples = read_texture(files)
        suffix = ".npz" if files[0].name.lower().endswith(".npz") else ".zip"
        self._menu.own_code = _MEASURED_CODE.format(suffix=suffix)
        if self._menu.receive(Material.measured(model, samples)) and len(model.views) == 1:
            self._settings.keep_only("data", "tab")  # one view belongs on the plane, seen from the front

    def _receive_recipe(self, files: Sequence[NamedFile]) -> None:
        """A height map, perhaps a colour image, and last the depth and shine as a JSON pair."""
        with refusing_damage(files[-1].name):
            height, *colour, numbers = files
            depth, shine = map(float, json.loads(numbers.data))
        self.receive_relief(height, next(iter(colour), None), depth, shine)

    def receive_relief(self, height: NamedFile, colour: NamedFile | None, depth: float, shine: float) -> None:
        relief = relief_from(
            read_image(height), read_image(colour) if colour else None, depth=depth, shine=shine
        )
        self._menu.receive(Material.traced(relief))
        colours = 'engine.read_image("your-colours.png")' if colour else None
        self._menu.own_code = f"""
            from engine.data.materials import relief_from
            heights, colours = engine.read_image("your-heights.png"), {colours}
            samples = relief_from(heights, colours, depth={depth}, shine={shine}).samples()
            {_FIT_CODE}
        """

    def _forget_ranks(self) -> None:
        self._settings.forget("rank.view", "rank.light", "basis.view", "basis.light")

    def _saved(self, material: Material) -> bytes:
        return material.model.truncated(material.choose_ranks(Stage(self._settings))).to_bytes()
