"""The image potential of Kass, Witkin and Terzopoulos (1987), at every scale from coarse to fine."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.deformable.gvf import gradient_vector_flow
from engine.errors import InputError
from engine.image.faults import mended
from engine.image.filters import gaussian
from engine.image.gate import as_picture, stretched
from engine.image.pyramids import block_means
from engine.image.sampling import adjacent_span, bilinear, lerp
from engine.jit import inline, kernel
from engine.values import true_range

# Gradients count logarithmically once past this multiple of the mean gradient, so that a faint outline
# holds a snake nearly as firmly as a bold one while noise stays weak.
_EDGE_THRESHOLD = 1.0
_NOISE_CEILING = 3.0  # times the median gradient
_SMALLEST_GRID = 8
_WIDE_BLUR = 1.0  # per cent
_REACH = 1.0  # of a snake, in its radii
_MOST_RADII = 16  # a larger picture than this blurs a snake no more
_FLOW_FORCE, _FLOW_KNEE = 0.4, 0.1


@dataclass(frozen=True)
class ImageEnergy:
    """What attracts the snake: P = line * E_line + edge * E_edge + termination * E_term.

    line: positive draws it to dark lines, negative to bright ones (-2 to 2).
    edge: draws it to changes of brightness or colour (0 to 2).
    termination: draws it to corners and the ends of lines (0 to 2).
    smoothing: the finest blur, as a percentage of the image's mean side or of 16 of the snake's radii,
        whichever is less, and at least a pixel (0 to 3).
    gradient_vector_flow: spread the forces into flat regions and concavities.
    region: suit the forces and blur to the snake's surroundings; and where the middle of a loop differs in colour
        from its rim, seek the outline between the two.
    """

    line: float = 0.0
    edge: float = 1.0
    termination: float = 0.0
    smoothing: float = 0.3
    gradient_vector_flow: bool = False
    region: bool = True

    def __post_init__(self) -> None:
        if not math.isfinite(self.line + self.edge + self.termination) or not 0 <= self.smoothing <= 25:
            raise InputError("Give finite energy weights, and a smoothing between 0 and 25 per cent.")

    @property
    def seeks_region(self) -> bool:
        """The region would overrule other attractions, and a wide blur against speckle, so it gives way."""
        others = self.line or self.termination or self.gradient_vector_flow or self.smoothing > _WIDE_BLUR
        return self.region and self.edge > 0 and not others


class Level(NamedTuple):
    """`field` (h, w, 3) holds the force's x and y and the potential, in cells `cell` pixels wide.

    The force is -`blur` * gradient(P), with `blur` in pixels, so that it is equally strong at every level.
    """

    field: Array
    cell: float
    blur: float
    origin: complex  # the first pixel that it covers, as x + iy


class Potential:
    """The potential of a grey or RGB image. Level 0 is the finest; each next one is blurred twice as much.

    A snake feels `around` its own curve, which suits its size and the contrast near it.
    """

    def __init__(self, image: Array, energy: ImageEnergy | None = None) -> None:
        self.pixels = _pixels(as_picture(image, _SMALLEST_GRID))
        self.energy = energy or ImageEnergy()
        self.shape: tuple[int, int] = self.pixels.shape[:2]
        self.blur = max(1.0, self.energy.smoothing / 100 * math.sqrt(math.prod(self.shape)))
        self._box = (0, 0, self.shape[1], self.shape[0])  # left, top, right, bottom

    @cached_property
    def levels(self) -> tuple[Level, ...]:
        (finest, planes), levels = self._finest, []
        blur_in_cells, cell = finest.blur / finest.cell, finest.cell
        while min(planes[0].shape) >= 2 * _SMALLEST_GRID:
            # Halving leaves half the blur, in cells; the rest is added in quadrature.
            halves = (block_means(plane[..., None], 2)[0] for plane in planes)
            planes, cell = [gaussian(half, blur_in_cells * math.sqrt(0.75)) for half in halves], 2 * cell
            levels.append(
                Level(_field(planes, blur_in_cells, self.energy), cell, cell * blur_in_cells, finest.origin)
            )
        return finest, *levels

    @property
    def finest(self) -> Level:
        """`levels[0]`, without the cost of the others."""
        return self._finest[0]

    def around(self, points: Array) -> "Potential":
        """The potential within reach of a curve's (n, 2) points, in the same coordinates."""
        if not self.energy.region:
            return self
        low, high, sides = points.min(axis=0), points.max(axis=0), np.array(self.shape[::-1])
        radius = math.hypot(*(high - low)) / math.sqrt(8)
        blur = min(self.blur, max(1.0, self.energy.smoothing / 100 * _MOST_RADII * radius))
        reach = _REACH * radius + _SMALLEST_GRID * blur
        first = np.clip(low - reach, 0, sides - _SMALLEST_GRID).astype(int)
        last = np.clip(high + reach + 1, first + _SMALLEST_GRID, sides).astype(int)
        near = Potential.__new__(Potential)
        near.pixels, near.energy, near.shape, near.blur = self.pixels, self.energy, self.shape, blur
        near._box = (int(first[0]), int(first[1]), int(last[0]), int(last[1]))
        return near

    @cached_property
    def _finest(self) -> tuple[Level, list[Array]]:
        """With the blurred channels behind it."""
        left, top, right, bottom = self._box
        pixels = np.ascontiguousarray(self.pixels[top:bottom, left:right])
        cell = max(1, min(int(self.blur / 1.25), min(pixels.shape[:2]) // _SMALLEST_GRID))
        blur_in_cells = self.blur / cell
        planes = [gaussian(plane, blur_in_cells) for plane in _reduced_channels(pixels, cell)]
        field = _field(planes, blur_in_cells, self.energy)
        return Level(field, float(cell), cell * blur_in_cells, left + top * 1j), planes

    @property
    def far_corner(self) -> complex:
        """The bottom right pixel, as x + iy."""
        return complex(self.shape[1] - 1, self.shape[0] - 1)

    def picture(self, level: int = 0) -> Array:
        """The potential at the image's size, float32 in [0, 1]: dark where the snake wants to be."""
        field, cell, _, origin = self.levels[level]
        values = field[..., 2] - field[..., 2].min()
        return _enlarged(values / (values.max() or np.float32(1)), cell, origin, *self.shape)

    def forces(self, points: Array, level: int = 0) -> Array:
        """The image force (n, 2) at `points` (n, 2). A clear edge pulls with about 0.3."""
        return self._at(points, level)[:, :2]

    def values(self, points: Array, level: int = 0) -> Array:
        """The potential (n,) at `points` (n, 2)."""
        return self._at(points, level)[:, 2]

    def _at(self, points: Array, level: int) -> Array:
        field, cell, _, origin = self.levels[level] if level else self.finest
        coordinates = np.array(points, np.float64).ravel()
        samples = np.empty((len(coordinates) // 2, 3), np.float32)
        sample_into(field, cell, origin, coordinates, samples)
        return samples


def _pixels(image: Array) -> Array:
    """(h, w, c) without faults or gaps. As `stretched`, but bytes are never copied to floats."""
    if image.dtype != np.uint8:
        return np.atleast_3d(stretched(image))
    return np.atleast_3d(np.ascontiguousarray(mended(image, *true_range(image))))


def _reduced_channels(pixels: Array, cell: int) -> Array:
    """(c, h, w) over [0, 1]."""
    planes = block_means(pixels, cell)
    planes -= planes.min()
    planes /= planes.max() or 1
    return planes


def _field(planes: list[Array], blur_in_cells: float, energy: ImageEnergy) -> Array:
    squares = np.zeros_like(planes[0])
    for plane in planes:
        _add_squared_gradient(plane, squares)
    gradient = np.sqrt(squares / np.float32(len(planes)))
    threshold = np.float32(_EDGE_THRESHOLD * gradient.mean() + 1e-5)
    values = np.float32(-energy.edge) * np.log(1 + gradient / threshold)
    if energy.line or energy.termination:
        grey = np.mean(planes, axis=0)
        values += np.float32(2 * energy.line) * (grey - grey.mean())
        if energy.termination:
            bending = np.abs(_level_line_curvature(grey, 2 * threshold)) * np.float32(2 * blur_in_cells)
            values -= np.float32(energy.termination) * gaussian(np.tanh(bending), blur_in_cells)
    field = _with_forces(values, blur_in_cells)
    if energy.gradient_vector_flow:
        # The flow keeps whatever force it is given, so noise would dam it: give it only the real edges'.
        real = gradient > min(_NOISE_CEILING * np.median(gradient[::4, ::4]), 0.15 * gradient.max())
        flow = gradient_vector_flow(field[..., :2] * (real | (energy.edge == 0))[..., None])
        # The flow fades with distance; evening out its length lets a far snake move at all.
        length = np.sqrt(flow[..., 0] ** 2 + flow[..., 1] ** 2)
        field[..., :2] = flow * (_FLOW_FORCE / (length + _FLOW_KNEE))[..., None]
    return field


def _level_line_curvature(grey: Array, faint: float | np.float32) -> Array:
    """The paper's E_term, fading out where the gradient is below `faint` and level lines mean nothing."""
    dy, dx = np.gradient(grey)
    dxy, dxx = np.gradient(dx)
    dyy = np.gradient(dy, axis=0)
    squared = dx * dx + dy * dy + faint * faint
    return np.asarray((dyy * dx * dx - 2 * dxy * dx * dy + dxx * dy * dy) / (squared * np.sqrt(squared)))


@kernel
def _add_squared_gradient(plane: Array, total: Array) -> None:
    height, width = plane.shape
    for y in range(height):
        above, row, below, target = plane[max(y - 1, 0)], plane[y], plane[min(y + 1, height - 1)], total[y]
        for x in range(width):
            target[x] += np.float32(0.25) * (below[x] - above[x]) ** 2
        for x in range(width - 2):
            target[x + 1] += np.float32(0.25) * (row[x + 2] - row[x]) ** 2


@kernel
def _with_forces(values: Array, blur: float) -> Array:
    height, width = values.shape
    field = np.empty((height, width, 3), np.float32)
    scale = np.float32(blur / 2)
    for y in range(height):
        above, row, below = values[max(y - 1, 0)], values[y], values[min(y + 1, height - 1)]
        for x in range(width):
            field[y, x, 0] = scale * (row[max(x - 1, 0)] - row[min(x + 1, width - 1)])
            field[y, x, 1] = scale * (above[x] - below[x])
            field[y, x, 2] = row[x]
    return field


@inline
def _in_cells(position: float, cell: float) -> float:
    return (position + 0.5) / cell - 0.5


@inline
def sample(field: Array, cell: float, offset: complex, channel: int) -> float:
    """One channel of a level at x + iy pixels from its origin, bilinearly. The border extends outwards."""
    return bilinear(field, _in_cells(offset.real, cell), _in_cells(offset.imag, cell), channel)


@kernel
def sample_into(field: Array, cell: float, origin: complex, coordinates: Array, samples: Array) -> None:
    """`sample` of all channels at x0, y0, x1, y1, ..., into float32 `samples` (n, 3).

    The snake's inner loop, so not `bilinear`: cells are found in a pass of their own, which vectorises.
    """
    height, width = field.shape[:2]
    flat, count = field.reshape(-1), len(samples)
    starts, rights, downs = (
        np.empty(count, np.uint32),
        np.empty(count, np.float32),
        np.empty(count, np.float32),
    )
    for index in range(count):
        column, _, rights[index] = adjacent_span(_in_cells(coordinates[2 * index] - origin.real, cell), width)
        row, _, downs[index] = adjacent_span(
            _in_cells(coordinates[2 * index + 1] - origin.imag, cell), height
        )
        starts[index] = 3 * (int(row) * width + int(column))
    beside, below = np.uint64(3), np.uint64(3 * width)
    for index in range(count):
        start, right, down = starts[index], rights[index], downs[index]
        for channel in range(3):
            first = start + np.uint64(channel)
            top = lerp(flat[first], flat[first + beside], right)
            bottom = lerp(flat[first + below], flat[first + below + beside], right)
            samples[index, channel] = lerp(top, bottom, down)


@kernel
def _enlarged(values: Array, cell: float, origin: complex, height: int, width: int) -> Array:
    field = values.reshape((*values.shape, 1))
    picture = np.empty((height, width), np.float32)
    for y in range(height):
        for x in range(width):
            picture[y, x] = sample(field, cell, complex(x, y) - origin, 0)
    return picture
