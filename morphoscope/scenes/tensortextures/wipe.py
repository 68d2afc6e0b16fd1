"""Two ways of drawing a material, on either side of a divider."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.formats.images import resize
from engine.render.btf import BtfView, world_light
from morphoscope.scenes.tensortextures.material import Material
from morphoscope.stage.panels import Dots, Label, Lines, Mark
from morphoscope.stage.stage import Stage

SIDE = 512
_METHODS = {
    "btf": "TensorTexture",
    "flat": "Texture mapping",
    "pca": "PCA, equal storage",
    "samples": "Uncompressed",
}
_CALLS = {
    "btf": "render(model, light, ranks=reduced.ranks)",
    "flat": "render_flat(model.flat_texture, light)",
    "pca": "render_pca(pca, pca.terms_for(reduced.storage), light)",
    "samples": "render_samples(samples, light)",
}


@dataclass(frozen=True)
class Wipe:
    material: Material
    ranks: tuple[int, int]
    sides: Sequence[str]  # keys of `_METHODS`
    column: int  # of the divider

    @classmethod
    def choose(cls, stage: Stage, material: Material, ranks: tuple[int, int]) -> "Wipe":
        methods = {key: name for key, name in _METHODS.items() if key != "samples" or material.samples}
        sides = stage.choice("left", "Left", methods, "flat"), stage.choice("right", "Right", methods, "btf")
        share = stage.slider("wipe", "Wipe", 0.45, 0, 1, text="{:.0%}".format)
        return cls(material, ranks, sides, round(SIDE * share))

    def picture(self, view: BtfView, light: Array) -> Array:
        """At full size, even from a smaller view. `light` is in the camera's frame."""
        width, light = view.camera.size[1], world_light(view.camera, light)
        column = self.column * width // SIDE
        parts = zip(self.sides, (slice(0, column), slice(column, width)), strict=True)
        drawn = [self._render(view, method, light, part) for method, part in parts if part.stop > part.start]
        return resize(np.hstack(drawn), (SIDE, SIDE))

    def _render(self, view: BtfView, method: str, light: Array, columns: slice) -> Array:
        model, samples = self.material.model, self.material.samples
        if method == "flat":
            return view.render_flat(model.flat_texture, light, columns)
        if method == "pca":
            pca = self.material.pca()
            return view.render_pca(pca, pca.terms_for(model.truncated(self.ranks).storage), light, columns)
        if method == "samples" and samples:
            return view.render_samples(samples, light, columns)
        return view.render(model, light, columns, self.ranks)

    @property
    def marks(self) -> list[Mark]:
        x = self.column - 0.5
        labels = zip((x / 2, (x + SIDE) / 2), self.sides, (self.column, SIDE - self.column), strict=True)
        return [
            Lines(np.array([(x, 0), (x, SIDE)]), "pale", 1.5),
            Dots(np.array([(x, SIDE - 30)]), "pale", 16),
            *(Label(middle, SIDE - 4, _METHODS[side], "pale") for middle, side, room in labels if room > 150),
        ]

    @property
    def code(self) -> list[str]:
        """Python that gives the picture, from `view` and `light`."""
        wiped = f"""
            reduced = model.truncated({self.ranks})  # the view rank and the illumination rank
            left = view.{_CALLS[self.sides[0]]}
            right = view.{_CALLS[self.sides[1]]}
            result = np.hstack([left[:, :{self.column}], right[:, {self.column}:]])
        """
        return [self.material.pca_code * ("pca" in self.sides), wiped]
