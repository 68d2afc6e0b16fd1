"""A basis in few bytes: its principal planes over views, lights and colours, as JPEG.

The mixing is orthonormal, like the model's factors, so an error in a plane is the same error in the samples.
"""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from math import prod

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.errors import InputError
from engine.formats.containers.archives import refusing_damage
from engine.formats.images import MAX_PIXELS, resize
from engine.image.planes import Planes, Tile, boxes
from engine.multilinear.bases import eigenpairs
from engine.multilinear.modes import mode_gram
from engine.parallel import parallel_map
from engine.progress import report

MOST_BYTES = 9.8  # a pixel, for one view; with the factors that makes under 10
MOST_PLANES = 30  # for one view; weaker ones take bytes from those that predict new lights
_AIMED_BYTES = 9.5
_FEWEST_BYTES = 5  # for the planes of a capture so small that its matrices take the rest
_HEADERS, _JPEG_HEADER = 3_500, 200  # bytes
_MOST_LOSS = 10 ** (0.1 / 10) - 1  # for many views: 0.1 dB, as a share of the error that the ranks leave
_ERRORS = (0.25 / 255) ** 2, (2 / 255) ** 2  # the least and the most that packing adds to a sample's value
_MOST_MIXED = 4_000  # images times colours; the eigenvectors of more take too long
_MOST_TRIES = 16
_BAND = 1 << 22  # numbers
ARRAYS = ("mixing", "term_energies", "size", "step", "ranges", "lengths", "jpegs")


@dataclass(frozen=True, eq=False)
class PackedBasis:
    """basis[v, l, y, x, c] is the sum over k of mixing[v, l, c, k] * planes[k, y, x]."""

    mixing: Array  # (view rank, light rank, 3, planes) float32
    planes: Planes
    term_energies: Array  # (view rank, light rank)

    def truncated(self, view_rank: int, light_rank: int) -> "PackedBasis":
        kept = np.s_[:view_rank, :light_rank]
        return replace(self, mixing=self.mixing[kept], term_energies=self.term_energies[kept])

    @one_blas_thread()
    def basis(self, shape: tuple[int, int]) -> Array:
        """(view rank, light rank, h, w, 3) float32, at the planes' own shape or a smaller one."""
        planes = self.planes
        for copy in self.planes.pyramid if shape != planes.shape else ():
            planes = copy if min(np.subtract(copy.shape, shape)) >= 0 else planes
        values = np.empty((self.mixing.shape[-1], *planes.shape), np.float32)
        for box, piece in planes.pieces():
            values[:, *box] = piece
        if planes.shape != shape:
            values = np.array([resize(plane, shape) for plane in values])
        basis = np.empty((*self.mixing.shape[:2], *shape, 3), np.float32)
        for term in np.ndindex(basis.shape[:2]):
            np.matmul(values.reshape(len(values), -1).T, self.mixing[term].T, out=basis[term].reshape(-1, 3))
        return basis

    def arrays(self) -> dict[str, Array]:
        tiles = self.planes.tiles
        return {
            "mixing": self.mixing,
            "term_energies": self.term_energies,
            "size": np.array(self.planes.shape),
            "step": np.array(self.planes.step),
            "ranges": np.array([tile.ranges for tile in tiles]),
            "lengths": np.array([[*map(len, tile.jpegs)] for tile in tiles], np.int32),
            "jpegs": np.frombuffer(b"".join(jpeg for tile in tiles for jpeg in tile.jpegs), np.uint8),
        }

    @classmethod
    def from_arrays(cls, arrays: Mapping[str, Array]) -> "PackedBasis":
        """The JPEGs are not decoded yet."""
        with refusing_damage("The saved TensorTexture"):
            mixing, energies, size, step, ranges, lengths, jpegs = (arrays[name] for name in ARRAYS)
            (height, width), (view_rank, light_rank, colours, count) = size.tolist(), mixing.shape
            if not 0 < height * width <= MAX_PIXELS or height < 0:
                raise InputError(
                    f"A saved TensorTexture may have {MAX_PIXELS // 10**6} million pixels at most."
                )
            places = boxes((height, width))
            if (
                (colours, energies.shape, step.shape) != (3, (view_rank, light_rank), ())
                or (ranges.shape, lengths.shape) != ((len(places), count, 2), (len(places), count))
                or (jpegs.dtype, jpegs.shape) != (np.uint8, (lengths.sum(),))
                or not 0 < count <= max(3 * view_rank * light_rank, MOST_PLANES)
                or min(step, lengths.min()) <= 0
                or energies.min() < 0
            ):
                raise ValueError("mismatched parts")
            parts = iter(np.split(jpegs, lengths.cumsum()[:-1]))
            tiles = [
                Tile(
                    [next(parts).tobytes() for _ in range(count)],
                    ends.astype(np.float32),
                    (rows.stop - rows.start, columns.stop - columns.start),
                )
                for (rows, columns), ends in zip(places, ranges, strict=True)
            ]
        return cls(
            mixing.astype(np.float32), Planes((height, width), tiles, float(step)), energies.astype(float)
        )


@one_blas_thread()
def pack_basis(basis: Array, counts: tuple[int, int], error: float) -> tuple[PackedBasis, float]:
    """The packed (view rank, light rank, h, w, 3) basis, and the squared error that this adds to the samples.

    counts: the numbers of views and lights. One view gets a budget of bytes, and many a budget of error.
    error: the sum of squares that the ranks have lost already.
    """
    report("Packing the model", 0)
    shape, is_capture = (basis.shape[2], basis.shape[3]), counts[0] == 1
    energies, vectors = _principal_planes(basis)
    least, most = (each * 3 * prod(counts) for each in _ERRORS)
    allowed = least if is_capture else np.clip(_MOST_LOSS * error / prod(shape), least, most)
    level = _water_level(energies / prod(shape), allowed)
    count = int(np.clip((energies > level * prod(shape)).sum(), 1, MOST_PLANES if is_capture else None))
    mixing = np.ascontiguousarray(vectors[:, :count], np.float32)
    values = np.empty((count, *shape), np.float32)
    for band, mixed in _by_band(basis, lambda rows: mixing.T @ rows):
        values[:, band] = mixed.reshape(count, -1, shape[1])
    planes = Planes.of(
        values, float(np.sqrt(12 * level))
    )  # rounding to a step leaves a twelfth of its square
    if is_capture:
        beside = mixing.nbytes + counts[1] * (4 * basis.shape[1] + 24) + _HEADERS
        budget = max(_AIMED_BYTES * prod(shape) - beside, _FEWEST_BYTES * prod(shape) + _JPEG_HEADER * count)
        planes = within(partial(Planes.of, values), planes, budget)
    rounding = planes.squared_error(values)
    mixing = mixing.reshape(*basis.shape[:2], 3, count)
    term_energies = np.square(mixing, dtype=float).sum(2) @ energies[:count]
    return PackedBasis(mixing, planes, term_energies), float(energies[count:].sum() + rounding)


def within(make: Callable[[float], Planes], planes: Planes, budget: float) -> Planes:
    """Those planes, or what `make` gives for a coarser step that just fits the budget of bytes."""
    for _ in range(_MOST_TRIES):
        if (excess := planes.size - budget) <= 0:
            break
        # Doubling the step saves at most a bit for each value, so this comes at the budget from above.
        planes = make(planes.step * 2 ** min(8 * excess / (planes.count * prod(planes.shape)) + 0.03, 4))
    return planes


def _by_band(basis: Array, work: Callable[[Array], Array]) -> Iterator[tuple[slice, Array]]:
    """`work` of a few rows of the pictures at a time, as (images times colours, pixels), so nothing is copied whole."""
    height = basis.shape[2]
    step = max(_BAND * height // basis.size, 1)
    bands = [slice(top, top + step) for top in range(0, height, step)]

    def of(band: slice) -> Array:
        return work(np.moveaxis(basis[:, :, band], -1, 2).reshape(3 * prod(basis.shape[:2]), -1))

    return zip(bands, parallel_map(of, bands), strict=True)


def _principal_planes(basis: Array) -> tuple[Array, Array]:
    """The energies, largest first, and the mixtures. Planes that are too many to mix are only sorted."""
    if 3 * prod(basis.shape[:2]) > _MOST_MIXED:
        own = np.einsum("vlyxc,vlyxc->vlc", basis, basis, dtype=float).ravel()
        order = np.argsort(-own)
        return own[order], np.eye(len(own), dtype=np.float32)[:, order]
    return eigenpairs(np.asarray(sum(gram for _, gram in _by_band(basis, lambda rows: mode_gram(rows, 0)))))


def _water_level(variances: Array, allowed: float) -> float:
    """Reverse water-filling: the error for each plane at which they sum to `allowed`, weaker planes being dropped."""
    rising = variances[::-1]
    below = np.cumsum(rising) - rising
    return float(((allowed - below) / np.arange(len(rising), 0, -1)).max())
