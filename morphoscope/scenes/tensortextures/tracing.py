"""A material that is ray-traced from the visitor's height map, with the controls of its look."""

from dataclasses import dataclass
from typing import Any

from engine.arrays import Array
from engine.data.materials.height_maps import MAX_DEPTH, relief_from
from engine.pixels import to_float
from morphoscope.kinds.materials import COLOUR_MAP
from morphoscope.scenes.tensortextures.material import FIT_CODE, Material
from morphoscope.stage.in_common import in_common
from morphoscope.stage.stage import Stage
from morphoscope.widgets.refined import Refined
from morphoscope.workspace.intake import Own, from_value
from morphoscope.workspace.sources import SourceMenu


@dataclass(frozen=True, eq=False)
class MapImage:
    """A picture that can be a cache's key."""

    pixels: Array


@dataclass(frozen=True)
class _Traced:
    material: Material
    maps: tuple[MapImage, MapImage | None]


def height_map(pixels: Array) -> MapImage:
    relief_from(to_float(pixels))  # so that one which cannot be used is refused at once
    return MapImage(pixels)


def _colour_map(pixels: Array) -> MapImage:
    relief_from(to_float(pixels), to_float(pixels))
    return MapImage(pixels)


class Tracing:
    def __init__(self, materials: SourceMenu[Any]) -> None:
        own = Own(COLOUR_MAP, from_value(_colour_map), dropped=False)
        self._colours = SourceMenu(
            materials.settings, {}, "Colour image", own, key="colours", owns=(), within=materials
        )
        self._traced = Refined(in_common(_trace), _until_the_hand_rests)

    def material(self, stage: Stage, heights: MapImage) -> tuple[Material, str]:
        """With Python that makes it."""
        colours = self._colours.attached(stage)
        depth = stage.slider(
            "relief.depth", "Depth", 0.04, 0.01, MAX_DEPTH, text="{:.0%} of the width".format
        )
        shine = stage.slider("relief.shine", "Shine", 0.3, 0, 1)
        code = f"""
            from engine.data.materials import relief_from
            heights = engine.read_image("your-heights.png")
            colours = {'engine.read_image("your-colours.png")' if colours else None}
            samples = relief_from(heights, colours, depth={depth}, shine={shine}).samples()
            {FIT_CODE}
        """
        return self._traced(stage, heights, colours, depth, shine).material, code


def _trace(heights: MapImage, colours: MapImage | None, depth: float, shine: float) -> _Traced:
    albedo = to_float(colours.pixels) if colours else None
    relief = relief_from(to_float(heights.pixels), albedo, depth=depth, shine=shine)
    return _Traced(Material.traced(relief), (heights, colours))


def _until_the_hand_rests(
    last: _Traced, heights: MapImage, colours: MapImage | None, *_sliders: float
) -> _Traced | None:
    """Tracing takes seconds, so the last material stands in while a slider moves."""
    return last if last.maps == (heights, colours) else None
