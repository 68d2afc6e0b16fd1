"""A large capture on a plane. All of a plane has the same light, so the part in sight is relit and then warped."""

from dataclasses import dataclass
from typing import Protocol

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.geometry.directions import checked_direction
from engine.image.crop import Crop
from engine.image.planes import Planes, reduced
from engine.jit import kernel
from engine.parallel import split_range
from engine.records.texture_samples import GAMMA
from engine.render.camera import Camera
from engine.render.studio import GROUND
from engine.render.texturing.shading import light_strengths

_ALL = slice(None)
_UP = np.array([0.0, 0, 1])
_DENSEST = 1.5  # texels along a pixel, past which the next smaller copy is drawn
_MOST_TEXELS = 4  # for each pixel, where a slanted plane runs into the distance


class PackedCapture(Protocol):
    """As a large `TensorTexture` is."""

    @property
    def planes(self) -> Planes: ...

    @property
    def lights(self) -> Array: ...

    def light_vectors(self, directions: ArrayLike) -> Array: ...

    def plane_weights(self, light_vector: Array) -> Array: ...


@dataclass(frozen=True)
class CaptureView:
    """What `BtfView` shows of a capture on `surfaces.plane` of its shape, but from every pixel of the photos.

    Each `render` takes the world-space direction towards a distant light, and gives (h, columns, 3) uint8.
    """

    camera: Camera

    def render(
        self,
        model: PackedCapture,
        light: ArrayLike,
        columns: slice = _ALL,
        ranks: tuple[int, int] | None = None,
    ) -> Array:
        local, direct, fill = self._lighting(light)
        vector = direct * model.light_vectors(local) + fill * model.light_vectors(_UP)
        return self._draw(model.planes, model.plane_weights(vector[: ranks[1] if ranks else None]), columns)

    def render_flat(self, model: PackedCapture, light: ArrayLike, columns: slice = _ALL) -> Array:
        """Standard texture mapping: the image under the most frontal light, times Lambert's cosine."""
        local, direct, fill = self._lighting(light)
        frontal = model.plane_weights(model.light_vectors(model.lights[model.lights[:, 2].argmax()]))
        return self._draw(model.planes, (direct * max(local[2], 0) ** (1 / GAMMA) + fill) * frontal, columns)

    def _lighting(self, light: ArrayLike) -> tuple[Array, float, float]:
        """The back of the plane wears the material too."""
        local = checked_direction(light) * (1, 1, 1 if self.camera.position[2] >= 0 else -1)
        return local, *light_strengths(float(local[2]))

    def _draw(self, planes: Planes, weights: Array, columns: slice) -> Array:
        height, (start, stop, _) = self.camera.size[0], columns.indices(self.camera.size[1])
        picture = np.full((height, stop - start, 3), GROUND, np.uint8)
        if not picture.size:
            return picture
        camera = self.camera.cropped(
            Crop(start - 0.5, -0.5, stop - 0.5, height - 0.5, (height, stop - start))
        )
        to_texels = _homography(camera, planes.shape)
        first, last = _in_sight(to_texels, camera.size, planes.shape)
        if (last <= first).any():
            return picture
        level = _level(self.camera, planes)
        shape = reduced(planes.shape, 2**level)
        left, top = np.maximum(first // 2**level - 1, 0).tolist()
        right, bottom = np.minimum(last // 2**level + 2, shape[::-1]).tolist()
        window = planes.mixed(weights, (slice(top, bottom), slice(left, right)), level)
        borders = _borders(to_texels, planes.shape)
        place = 0.5**level, left + 0.5, top + 0.5
        split_range(lambda a, b: _warp(window, to_texels, borders, *place, a, b, picture), height)
        return picture


def _homography(camera: Camera, shape: tuple[int, int]) -> Array:
    """From a pixel to the photo, whose top-left corner is (0, 0). The last coordinate is positive ahead."""
    unit = 2 / np.hypot(*shape)
    to_world = np.array([[unit, 0, -unit * shape[1] / 2], [0, -unit, unit * shape[0] / 2], [0, 0, 0]])
    to_world[:, 2] -= camera.position
    lens = np.array([[camera.focal, 0, camera.centre[0]], [0, camera.focal, camera.centre[1]], [0, 0, 1]])
    return np.linalg.pinv(lens @ camera.axes @ to_world)


def _borders(to_texels: Array, shape: tuple[int, int]) -> Array:
    """(4, 3) lines, which give how many pixels a pixel lies within each of the photo's sides."""
    x, y, w = to_texels
    lines = np.array([x, y, shape[1] * w - x, shape[0] * w - y])
    return lines / np.maximum(np.hypot(lines[:, :1], lines[:, 1:2]), 1e-30)


def _in_sight(to_texels: Array, size: tuple[int, int], shape: tuple[int, int]) -> tuple[Array, Array]:
    """The corners (x, y) of a box round all that is seen of the photo."""
    corners = to_texels @ np.array([(x, y, 1) for x in (-1, size[1]) for y in (-1, size[0])]).T
    if corners[2].min() <= 0:  # the horizon is in sight
        return np.zeros(2, int), np.array(shape[::-1])
    points = np.clip((corners[:2] / corners[2]).T, 0, shape[::-1])
    return np.floor(points.min(0)).astype(int), np.ceil(points.max(0)).astype(int)


def _level(camera: Camera, planes: Planes) -> int:
    """Of the pyramid."""
    distance = np.linalg.norm(camera.position)
    slant = max(abs(camera.position[2]) / distance, 0.05) ** 0.75  # as for a `BtfView`'s footprints
    texels = np.hypot(*planes.shape) / 2 * distance / camera.focal / slant
    first, last = _in_sight(_homography(camera, planes.shape), camera.size, planes.shape)
    crowding = np.sqrt(np.prod(last - first) / (_MOST_TEXELS * np.prod(camera.size)))
    return min(int(np.ceil(np.log2(max(texels / _DENSEST, crowding, 1)))), len(planes.pyramid))


@kernel
def _warp(
    window: Array,
    to_texels: Array,
    borders: Array,
    scale: float,
    left: float,
    top: float,
    start: int,
    stop: int,
    out: Array,
) -> None:
    """Bilinear, in whole numbers and with no call a pixel, since this is half of a frame's time."""
    height, width, _ = window.shape
    flat, below, beside = window.reshape(-1), 3 * width * (height > 1), 3 * (width > 1)
    places, across, down, covers = np.empty((4, out.shape[1]), np.int32)
    for row in range(start, stop):
        x0, y0, w0 = to_texels[:, 1] * row + to_texels[:, 2]
        dx, dy, dw = to_texels[:, 0]
        a0, b0, c0, d0 = borders[:, 1] * row + borders[:, 2]
        da, db, dc, dd = borders[:, 0]
        for column in range(out.shape[1]):
            depth = 1 / (w0 + dw * column)
            x, y = (x0 + dx * column) * depth, (y0 + dy * column) * depth
            within = min(min(a0 + da * column, b0 + db * column), min(c0 + dc * column, d0 + dd * column))
            covers[column] = np.int32(max(min(within * 256 + 128.5, 256.0), 0.0)) * (0 < depth < np.inf)
            u = np.int32(max(min((x * scale - left) * 256, 256.0 * (width - 1) - 1), 0.0))
            v = np.int32(max(min((y * scale - top) * 256, 256.0 * (height - 1) - 1), 0.0))
            places[column] = 3 * ((v >> 8) * width + (u >> 8))
            across[column], down[column] = u & 255, v & 255
        line = out[row]
        for column in range(out.shape[1]):
            cover = covers[column]
            if cover > 0:
                a, b = across[column], down[column]
                for colour in range(3):
                    at = places[column] + colour
                    upper = flat[np.uint64(at)] * (256 - a) + flat[np.uint64(at + beside)] * a
                    lower = flat[np.uint64(at + below)] * (256 - a) + flat[np.uint64(at + below + beside)] * a
                    value = (upper * (256 - b) + lower * b + 32768) >> 16
                    line[column, colour] = GROUND + ((value - GROUND) * cover >> 8)
