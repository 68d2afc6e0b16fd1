"""One texel's colour under every light: the hemisphere of lights, seen from above."""

from functools import lru_cache

import numpy as np

from engine.appearance.textures.tensortexture import TensorTexture
from engine.arrays import Array
from engine.render.studio import GROUND
from morphoscope.stage.panels import Dots, Picture

_SIDE = 72
_X, _Y = np.meshgrid(np.linspace(-1, 1, _SIDE), np.linspace(1, -1, _SIDE))
_ABOVE = _X**2 + _Y**2 < 1
_LIGHTS = np.column_stack([_X[_ABOVE], _Y[_ABOVE], np.sqrt(1 - _X[_ABOVE] ** 2 - _Y[_ABOVE] ** 2)])


class Lobe:
    def __init__(self) -> None:
        self._image = lru_cache(1)(_image)

    def picture(
        self, model: TensorTexture, ranks: tuple[int, int], texel: tuple[tuple[int, int], Array] | None
    ) -> Picture:
        """texel: as `BtfView.texel_at` gives it."""
        if texel:
            image, caption = (
                self._image(model, ranks, texel[0], tuple(texel[1])),
                "By light; the dot is the eye",
            )
            eye = (texel[1][None, :2] * (1, -1) + 1) * _SIDE / 2 - 0.5
        else:
            image, caption = np.full((_SIDE, _SIDE), GROUND, np.uint8), "Pick a texel on the shape"
            eye = np.empty((0, 2))
        return Picture(
            key="lobe",
            title="The red texel's lobe",
            image=image,
            caption=caption,
            marks=[Dots(eye, "cool", 8)],
        )


def _image(
    model: TensorTexture, ranks: tuple[int, int], texel: tuple[int, int], view: tuple[float, ...]
) -> Array:
    image = np.full((_SIDE, _SIDE, 3), GROUND / 255, np.float32)
    image[_ABOVE] = model.truncated(ranks).texel_lobe(texel[1], texel[0], view, _LIGHTS)
    return image
