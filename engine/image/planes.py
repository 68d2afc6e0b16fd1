"""A stack of grey planes, held as tiles of JPEG, of which any mixture can be drawn at any scale."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache, partial
from io import BytesIO
from itertools import product
from typing import NamedTuple

import numpy as np
from PIL import Image

from engine.arrays import Array
from engine.jit import kernel
from engine.parallel import parallel_map, split_range
from engine.progress import tracked

TILE = 256  # part of the saved format
_DECODED_BYTES = 200_000_000  # kept of one stack: enough for a full screen
_PLANES_AT_ONCE = 32
_FINEST_LEVEL = 1 / 16  # of a step: what one grey level of a JPEG stands for at least

Box = tuple[slice, slice]


class Tile(NamedTuple):
    jpegs: Sequence[bytes]  # one for each plane
    ranges: Array  # (planes, 2) float32: the value of grey level 0, and of each level more
    shape: tuple[int, int]

    @classmethod
    def of(cls, values: Array, step: float) -> "Tile":
        """Of (planes, h, w) floats. Every cosine of every plane is rounded to `step`, which is best for PSNR."""
        lows = values.min((1, 2))
        scales = np.maximum((values.max((1, 2)) - lows) / 255, _FINEST_LEVEL * step)
        # The table holds whole numbers, so the levels are widened until a whole number of them makes a step.
        quanta = np.maximum(step // scales, 1)
        ranges = np.column_stack([lows, np.maximum(step / quanta, scales)]).astype(np.float32)
        jpegs = []
        for plane, (low, scale), quantum in zip(values, ranges, quanta, strict=True):
            levels = ((plane - low) / scale + np.float32(0.5)).astype(np.uint8)
            file = BytesIO()
            Image.fromarray(levels).save(file, "JPEG", qtables=[[int(quantum)] * 64], optimize=True)
            jpegs.append(file.getvalue())
        return cls(jpegs, ranges, (values.shape[1], values.shape[2]))

    def levels(self, reduction: int = 1) -> Array:
        """(planes, h, w) uint8. Raises ValueError or OSError if a JPEG is not the one that belongs here."""
        height, width = reduced(self.shape, reduction)
        levels = np.empty((len(self.jpegs), height, width), np.uint8)
        for plane, jpeg in zip(levels, self.jpegs, strict=True):
            with Image.open(BytesIO(jpeg), formats=["JPEG"]) as picture:
                if picture.mode != "L" or picture.size != self.shape[::-1]:
                    raise ValueError("not this tile's plane")
                plane[:] = np.asarray(picture.reduce(reduction) if reduction > 1 else picture)
        return levels

    def values(self, reduction: int = 1) -> Array:
        """(planes, h, w) float32."""
        return self.levels(reduction) * self.ranges[:, 1, None, None] + self.ranges[:, 0, None, None]


def reduced(shape: tuple[int, int], reduction: int) -> tuple[int, int]:
    return -(-shape[0] // reduction), -(-shape[1] // reduction)


def boxes(shape: tuple[int, int]) -> list[Box]:
    """The rows and columns of each tile, row by row."""
    sides = ([slice(start, min(start + TILE, side)) for start in range(0, side, TILE)] for side in shape)
    return [(rows, columns) for rows, columns in product(*sides)]


@dataclass(frozen=True, eq=False)
class Planes:
    shape: tuple[int, int]
    tiles: Sequence[Tile]  # in the order of `boxes`
    step: float

    @classmethod
    def of(cls, values: Array, step: float) -> "Planes":
        """Of (planes, h, w) floats."""
        shape = values.shape[1], values.shape[2]
        return cls(shape, list(parallel_map(lambda box: Tile.of(values[:, *box], step), boxes(shape))), step)

    @property
    def count(self) -> int:
        return len(self.tiles[0].jpegs)

    @cached_property
    def size(self) -> int:
        """In bytes."""
        return sum(sum(map(len, tile.jpegs)) + 3 * tile.ranges.nbytes // 2 for tile in self.tiles)

    def pieces(self) -> Iterator[tuple[Box, Array]]:
        """Each tile's place and its (planes, h, w) values."""
        return zip(boxes(self.shape), parallel_map(Tile.values, self.tiles), strict=True)

    def squared_error(self, values: Array) -> float:
        """Against (planes, h, w) floats."""

        def of(part: tuple[tuple[Tile, Box], int]) -> float:
            (tile, box), first = part
            some = slice(first, first + _PLANES_AT_ONCE)
            held = Tile(tile.jpegs[some], tile.ranges[some], tile.shape).values()
            return float(np.square(held - values[some, *box]).sum(dtype=float))

        placed = zip(self.tiles, boxes(self.shape), strict=True)
        return sum(parallel_map(of, product(placed, range(0, self.count, _PLANES_AT_ONCE))))

    def coarsened(self, step: float) -> "Planes":
        tiles = parallel_map(lambda tile: Tile.of(tile.values(), step), self.tiles)
        return Planes(self.shape, list(tracked("Packing the planes", tiles, len(self.tiles))), step)

    @cached_property
    def pyramid(self) -> list["Planes"]:
        """Copies of half the size, a quarter and so on, down to one tile. Making them reads every JPEG."""
        copies = [self]
        while len(copies[-1].tiles) > 1:
            copies.append(copies[-1]._halved())
        return copies[1:]

    def mixed(self, weights: Array, box: Box, level: int = 0) -> Array:
        """(h, w, 3) uint8: the planes times (planes, 3) weights that make white 1.

        box: in the pixels of that level of the pyramid; level 0 is the planes themselves.
        """
        planes = self.pyramid[level - 1] if level else self
        rows, columns = box
        picture = np.empty((rows.stop - rows.start, columns.stop - columns.start, 3), np.uint8)
        corners = list(product(*(range(side.start // TILE * TILE, side.stop, TILE) for side in box)))
        across, decoded = reduced(planes.shape, TILE)[1], self._decoded

        def mix(start: int, stop: int) -> None:
            for top, left in corners[start:stop]:
                index = top // TILE * across + left // TILE
                lows, scales = 255 * planes.tiles[index].ranges.T
                factors = (weights * scales[:, None]).astype(np.float32)
                base = (lows @ weights + 0.5).astype(np.float32)
                _mix(decoded(level, index), factors, base, top - rows.start, left - columns.start, picture)

        split_range(mix, len(corners))
        return picture

    @cached_property
    def _decoded(self) -> Callable[[int, int], Array]:
        most = _DECODED_BYTES // (self.count * TILE**2)
        return lru_cache(most)(partial(_levels_of, [self.tiles, *(copy.tiles for copy in self.pyramid)]))

    def _halved(self) -> "Planes":
        shape, across, half = reduced(self.shape, 2), reduced(self.shape, TILE)[1], TILE // 2

        def joined(box: Box) -> Tile:
            rows, columns = (range(side.start // half, -(-side.stop // half)) for side in box)
            parts = [[self.tiles[row * across + column].values(2) for column in columns] for row in rows]
            return Tile.of(np.block(parts), self.step / 2)

        places = boxes(shape)
        tiles = tracked("Making smaller copies", parallel_map(joined, places), len(places))
        return Planes(shape, list(tiles), self.step / 2)


def _levels_of(pyramid: Sequence[Sequence[Tile]], level: int, index: int) -> Array:
    return pyramid[level][index].levels()


@kernel
def _mix(levels: Array, factors: Array, base: Array, top: int, left: int, out: Array) -> None:
    """Write the part of a tile that falls in `out`, where the tile's corner is at (top, left)."""
    count, height, width = levels.shape
    first, last = max(-left, 0), min(width, out.shape[1] - left)
    length = last - first
    red, green, blue = (
        np.empty(length, np.float32),
        np.empty(length, np.float32),
        np.empty(length, np.float32),
    )
    black, white = np.float32(0), np.float32(255)
    for row in range(max(-top, 0), min(height, out.shape[0] - top)):
        red[:], green[:], blue[:] = base[0], base[1], base[2]
        for plane in range(count):
            line = levels[plane, row, first:last]
            to_red, to_green, to_blue = factors[plane, 0], factors[plane, 1], factors[plane, 2]
            for column in range(length):
                level = np.float32(line[column])
                red[column] += to_red * level
                green[column] += to_green * level
                blue[column] += to_blue * level
        pixels = out[top + row, left + first : left + last]
        for column in range(length):
            pixels[column, 0] = np.int32(min(max(black, red[column]), white))
            pixels[column, 1] = np.int32(min(max(black, green[column]), white))
            pixels[column, 2] = np.int32(min(max(black, blue[column]), white))
