"""One 3D panel's renderings, with what can be kept from one frame to the next."""

from collections.abc import Callable, Sequence
from dataclasses import fields
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.image.crop import Crop
from engine.render.camera import Camera
from engine.render.decimation import decimated
from engine.render.mesh import Mesh, joined
from engine.render.studio import in_studio

VERY_LARGE, STAND_IN = 100_000, 70_000  # triangles

Drawn = tuple[Array, Array | None]  # an image, and its depths if they are known


class Shot(NamedTuple):
    """What a frame asks for."""

    camera: Camera
    crop: Crop
    moving: bool

    def serves(self, other: "Shot") -> bool:
        """Whether its picture will do for the other. A fine one stays while something else on the page moves."""
        return self._view == other._view and (other.moving or (not self.moving and self.crop == other.crop))

    @property
    def _view(self) -> tuple[float, ...]:
        return *self.camera.position, *self.camera.axes.flat, *self.crop.corner, *self.crop.extent


class Renderings:
    def __init__(self) -> None:
        self._meshes: Sequence[Mesh] = ()
        self._whole: Mesh | None = None
        self._stand_in: Mesh | None = None
        self._last: tuple[object, Shot, Drawn] | None = None

    def of_meshes(self, meshes: Sequence[Mesh], shot: Shot) -> Drawn:
        """At rest it is antialiased. A very large mesh has a coarser stand-in while only the camera moves."""
        is_known = len(meshes) == len(self._meshes) and all(map(_is_same, meshes, self._meshes))
        if self._whole is None or not is_known:
            self._meshes, self._whole, self._stand_in = meshes, joined(meshes), None
        whole = self._whole

        def draw(camera: Camera) -> Drawn:
            if shot.moving and is_known and len(whole.triangles) > VERY_LARGE:
                self._stand_in = self._stand_in or decimated(whole, STAND_IN // 2, STAND_IN)
                return in_studio(self._stand_in, camera)
            return in_studio(whole, camera, 1 if shot.moving else 2)

        return self.of(whole, shot, draw)

    def of(self, subject: object, shot: Shot, draw: Callable[[Camera], Drawn]) -> Drawn:
        """A `subject` of None is drawn afresh each time."""
        if subject is None or not self._last or self._last[0] != subject or not self._last[1].serves(shot):
            self._last = subject, shot, draw(shot.camera.cropped(shot.crop))
        return self._last[2]


def _is_same(mesh: Mesh, other: Mesh) -> bool:
    """By value, since most scenes make their meshes again for each frame."""
    pairs = ((getattr(mesh, each.name), getattr(other, each.name)) for each in fields(Mesh))
    return all(mine is theirs or np.array_equal(mine, theirs) for mine, theirs in pairs)
