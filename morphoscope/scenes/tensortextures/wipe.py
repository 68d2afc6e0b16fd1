"""Two ways of drawing a material, on either side of a divider."""

from dataclasses import dataclass

import numpy as np

from engine.appearance.textures.tensortexture import TensorTexture
from engine.arrays import Array
from engine.image.crop import Crop
from engine.render.btf import BtfView, world_light
from engine.render.relighting import CaptureView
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
    "btf": "render({model}, light, ranks=reduced.ranks)",
    "flat": "render_flat({texture}, light)",
    "pca": "render_pca(pca, pca.terms_for(reduced.storage), light)",
    "samples": "render_samples(samples, light)",
}
_SHARP = {"btf", "flat"}
_WIDE = 2.3 * SIDE  # in a wider panel the letters grow with the width
_SHARES = (0, 0.1, 0.9, 1)


@dataclass(frozen=True)
class Wipe:
    material: Material
    ranks: tuple[int, int]
    sides: tuple[str, str]  # keys of `_METHODS`
    share: float  # the divider belongs to the panel, so it stays in reach however the picture is zoomed
    is_draft: bool = False  # the samples' size will do, since the sharp model of these ranks is not to hand

    @classmethod
    def choose(cls, stage: Stage, material: Material, ranks: tuple[int, int]) -> "Wipe":
        methods = {key: name for key, name in _METHODS.items() if key != "samples" or material.read_samples}
        sides = stage.choice("left", "Left", methods, "flat"), stage.choice("right", "Right", methods, "btf")
        share = stage.slider("wipe", "Wipe", 0.5 * material.has_views, 0, 1, text="{:.0%}".format)
        is_draft = stage.takes_drafts and set(sides) <= _SHARP and material.lacks_sharp(ranks)
        stage.is_draft |= is_draft
        return cls(material, ranks, sides, share, is_draft)

    @property
    def is_sharp(self) -> bool:
        """PCA and the samples come in one size. Beside them the model has that size too, to be fair."""
        return set(self.sides) <= _SHARP and not self.is_draft

    @property
    def model(self) -> TensorTexture:
        return self.material.sharp(self.ranks) if self.is_sharp else self.material.model

    def column(self, crop: Crop) -> int:
        """Of the divider, in the crop's pixels."""
        return round(np.interp(self.share, _SHARES, _places(crop)) * crop.size[1])

    def x(self, crop: Crop) -> float:
        return crop.left + self.column(crop) / crop.scale[0]

    @staticmethod
    def share_at(x: float, crop: Crop) -> float:
        return round(float(np.interp((x - crop.left) / crop.extent[0], _places(crop), _SHARES)), 4)

    def picture(self, view: BtfView | CaptureView, light: Array, column: int) -> Array:
        """`light` is in the camera's frame."""
        width, light = view.camera.size[1], world_light(view.camera, light)
        parts = zip(self.sides, (slice(0, column), slice(column, width)), strict=True)
        drawn = [self._render(view, method, light, part) for method, part in parts if part.stop > part.start]
        return np.hstack(drawn)

    def _render(self, view: BtfView | CaptureView, method: str, light: Array, columns: slice) -> Array:
        model, samples = self.model, self.material.read_samples
        if isinstance(view, CaptureView):
            is_flat = method == "flat"
            return (
                view.render_flat(model, light, columns)
                if is_flat
                else view.render(model, light, columns, self.ranks)
            )
        if method == "flat":
            return view.render_flat(model.overview.flat_texture, light, columns)
        if method == "pca":
            pca = self.material.pca()
            return view.render_pca(pca, pca.terms_for(model.truncated(self.ranks).storage), light, columns)
        if method == "samples" and samples:
            return view.render_samples(samples(), light, columns)
        return view.render(model.overview, light, columns, self.ranks)

    def marks(self, crop: Crop) -> list[Mark]:
        """The names stand on either side of the divider, where there is room for them."""
        x, unit = self.x(crop), crop.extent.min() / SIDE
        top, bottom = crop.top + unit / 2, crop.bottom + unit / 2
        across = max(unit, crop.extent[0] / _WIDE)
        rooms = (x - crop.left) / across, (crop.right - x) / across
        return [
            Lines(np.array([(x, top), (x, bottom)]), "pale", 2),
            Dots(np.array([(x, bottom - 30 * unit)]), "pale", 18),
            *(
                Label(x + sign * min(room / 2, 110) * across, bottom - 8 * unit, _METHODS[side], "pale")
                for sign, side, room in zip((-1, 1), self.sides, rooms, strict=True)
                if room > 150
            ),
        ]

    def code(self, column: int, *, is_relit: bool) -> list[str]:
        """Python that gives the picture, from `view` and `light`. is_relit: the view is a `CaptureView`."""
        refining = self.material.sharp_code if self.is_sharp else ""
        name = "sharp" if refining else "model" if is_relit else self.material.model_code
        left, right = (
            _CALLS[side].format(model=name, texture=name if is_relit else f"{name}.flat_texture")
            for side in self.sides
        )
        wiped = f"""
            reduced = {self.material.model_code}.truncated({self.ranks})  # the view rank and the illumination rank
            left = view.{left}
            right = view.{right}
            result = np.hstack([left[:, :{column}], right[:, {column}:]])
        """
        return [refining, self.material.pca_code * ("pca" in self.sides), wiped]


def _places(crop: Crop) -> list[float]:
    """Of `_SHARES`, across the panel. All but the ends are shares of its middle square, whatever its shape."""
    square = min(crop.extent[1] / crop.extent[0], 1)
    return [0, *(0.5 + (share - 0.5) * square for share in _SHARES[1:-1]), 1]
