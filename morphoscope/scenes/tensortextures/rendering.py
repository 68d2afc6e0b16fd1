"""The shape at the size of the screen, in bounded memory, and small enough to follow the hand."""

import time
from dataclasses import replace
from functools import lru_cache
from math import ceil, prod
from threading import Lock
from typing import NamedTuple
from weakref import WeakKeyDictionary

import numpy as np

from engine.arrays import Array
from engine.image.crop import Crop
from engine.render.btf import BtfView, orbit_camera
from engine.render.camera import Camera
from engine.render.relighting import CaptureView
from engine.render.uv_mesh import UvMesh
from morphoscope.scenes.tensortextures.wipe import SIDE, Wipe
from morphoscope.stage.sight import Pace
from morphoscope.stage.stage import Stage

# In pixels; a `BtfView` holds 300 bytes for each.
_BAND, _MOST_MOVING, _MOST_KEPT, _KEPT_BY_ALL = 300_000, 1_000_000, 1_700_000, 3_000_000
_ROUGHER = 0.45  # a turning view may go this far below the smallest size of a `Pace`


class Framing(NamedTuple):
    mesh: UvMesh
    angles: tuple[float, float]
    zoom: float
    repeats: int
    is_plane: bool
    margin: int  # on either side of the square, which makes room for a wide capture

    @property
    def shape(self) -> tuple[int, int]:
        return SIDE, SIDE + 2 * self.margin

    def in_square(self, crop: Crop) -> Crop:
        return replace(crop, left=crop.left - self.margin, right=crop.right - self.margin)

    def camera(self, crop: Crop) -> Camera:
        return orbit_camera(*self.angles, self.zoom, SIDE).cropped(self.in_square(crop))

    def view(self, crop: Crop) -> BtfView:
        return BtfView(self.mesh, self.camera(crop), self.repeats)

    def relights(self, wipe: Wipe) -> bool:
        """Whether every pixel of a large capture is drawn."""
        return self.is_plane and self.repeats == 1 and wipe.model.is_large


_kept: "WeakKeyDictionary[Rendering, tuple[Framing, Crop, BtfView]]" = WeakKeyDictionary()
_keeping = Lock()


class Rendering:
    def __init__(self) -> None:
        self._still = lru_cache(1)(self._picture)
        self._seen: object = None  # what the last picture was made from, but for the light and the divider
        self._last: object = None  # its framing and crop
        self._repeats = 0
        self._turning = Pace()

    def picture(
        self, stage: Stage, framing: Framing, wipe: Wipe, light: Array, crop: Crop
    ) -> tuple[Array, Crop]:
        """With the crop that it was drawn for."""
        seen, self._seen = self._seen, (framing, wipe.ranks, replace(crop, size=(0, 0)))
        if not stage.moving:
            return self._still(framing, wipe, tuple(light), crop), crop
        if framing.relights(wipe):
            return self._picture(framing, wipe, tuple(light), crop), crop
        # A new light is cheap, but a new camera or rank means going through every term of every pixel again.
        is_turning, began = seen != self._seen, time.monotonic()
        most = min(_ROUGHER * self._turning.pixels if is_turning else np.inf, _MOST_MOVING)
        crop = crop.resized(min(most / prod(crop.size), 1) ** 0.5)
        picture = wipe.picture(self._view(framing, crop), light, wipe.column(crop))
        if is_turning:
            self._turning.note(time.monotonic() - began, round(prod(crop.size) / _ROUGHER))
        return picture, crop

    def _view(self, framing: Framing, crop: Crop) -> BtfView:
        """It is kept for the next frame, unless other visitors' views take its room."""
        with _keeping:
            kept = _kept.pop(self, None)
        view = kept[2] if kept and kept[:2] == (framing, crop) else framing.view(crop)
        with _keeping:
            _kept[self] = framing, crop, view
            while sum(prod(each[1].size) for each in _kept.values()) > _KEPT_BY_ALL:
                del _kept[next(iter(_kept))]
        return view

    def _picture(self, framing: Framing, wipe: Wipe, light: tuple[float, ...], crop: Crop) -> Array:
        """In bands, unless the view is small or is asked for again and again, as by a film."""
        towards, column, pixels = np.array(light), wipe.column(crop), prod(crop.size)
        if framing.relights(wipe):
            return wipe.picture(CaptureView(framing.camera(crop)), towards, column)
        self._repeats = self._repeats + 1 if self._last == (framing, crop) else 0
        self._last = framing, crop
        if pixels <= (_MOST_KEPT if self._repeats > 1 else _BAND):
            return wipe.picture(self._view(framing, crop), towards, column)
        rows = np.array_split(np.arange(crop.size[0]), min(ceil(pixels / _BAND), crop.size[0]))
        bands = (framing.view(_band(crop, each)) for each in rows)
        return np.vstack([wipe.picture(band, towards, column)[1:-1] for band in bands])


def _band(crop: Crop, rows: Array) -> Crop:
    """With one more row on each side, for the antialiasing to draw on."""
    top, bottom = (crop.top + np.array([rows[0] - 1, rows[-1] + 2]) / crop.scale[1]).tolist()
    return Crop(crop.left, top, crop.right, bottom, (len(rows) + 2, crop.size[1]))
