"""A BTF laid out for drawing: mip maps of its basis (Williams 1983), and tables of its direction vectors."""

import weakref
from collections.abc import Callable
from dataclasses import dataclass
from functools import wraps
from typing import Any, TypeVar

import numpy as np
from scipy import sparse

from engine.arrays import Array
from engine.errors import InputError
from engine.geometry.sampled_directions import SampledDirections, matteness
from engine.geometry.triangles import normalised
from engine.lanes import LANES
from engine.parallel import parallel_map
from engine.pixels import to_float
from engine.progress import report
from engine.records.texture_samples import GAMMA, TextureSamples
from engine.render.texturing.bases import PcaBasis, TensorBasis

LIGHTS_PER_BLOCK = 5  # in three colours, they fill all lanes but one
MAX_VALUES = 400_000_000  # of a basis or of uncompressed images; their mip maps take 3 bytes a value
_GRID = 65  # nodes across the hemisphere: under 4 degrees apart
_PAIR_GRID = 21  # where one table spans views and lights together
_TESTED_TEXELS = 8  # along a side: enough to tell whether the material is matte
_LARGEST = np.iinfo(np.int16).max

Maps = TypeVar("Maps")


@dataclass(frozen=True, eq=False)
class TensorMaps:
    texels: Array  # (blocks, texels of all levels, view rank, 16) int16; a lane is 3 * light + colour
    levels: Array  # (levels, 3): first texel, height, width
    views: Array  # (grid, grid, view blocks, 16)
    lights: Array  # (grid, grid, blocks, 16), in the lanes of `texels`, and undoing its scale
    ranks: tuple[int, int]


@dataclass(frozen=True, eq=False)
class PcaMaps:
    texels: Array  # (blocks, texels of all levels, 3 colours, 16 terms) int16
    levels: Array
    coefficients: Array  # (view grid, view grid, light grid, light grid, blocks, 16) int16
    scales: Array  # (blocks, 16) float32, which undo the scales of both
    terms: int


def _kept_with_source(prepare: Callable[[Any], Maps]) -> Callable[[Any], Maps]:
    """Prepare once for each source, and forget the result when the source goes."""
    kept: dict[int, Maps] = {}

    @wraps(prepare)
    def prepared(source: Any) -> Maps:
        if id(source) not in kept:
            kept[id(source)] = prepare(source)
            weakref.finalize(source, kept.pop, id(source), None)
        return kept[id(source)]

    return prepared


@_kept_with_source
def model_maps(texture: TensorBasis) -> TensorMaps:
    return _tensor_maps(texture.basis, texture.view_vectors, texture.light_vectors)


@_kept_with_source
def sample_maps(samples: TextureSamples) -> TensorMaps:
    """Of uncompressed images, which are a basis whose vectors are the weights that interpolate them."""
    step = max(max(samples.images.shape[2:4]) // _TESTED_TEXELS, 1)
    rows = samples.images[:, :, ::step, ::step].swapaxes(0, 1).reshape(len(samples.lights), -1).astype(float)
    matte = matteness(samples.lights, rows, np.vdot(rows, rows))
    directions = SampledDirections(samples.views, samples.lights, matteness=matte)
    return _tensor_maps(samples.images, directions.view_weights, directions.light_weights)


@_kept_with_source
def flat_maps(image: Array) -> TensorMaps:
    """Of an image lit from straight above, as a BTF of ranks 1 x 1: Lambert's cosine, display-encoded."""
    return _tensor_maps(
        image[None, None],
        lambda views: np.ones((len(views), 1)),
        lambda lights: lights[:, 2:] ** (1 / GAMMA),
    )


@_kept_with_source
def pca_maps(pca: PcaBasis) -> PcaMaps:
    """PCA's coefficients depend on view and light jointly, so their table is coarser."""
    one_view = len(pca.coefficients) == 1
    views = _table(pca.view_weights, 3 if one_view else _PAIR_GRID)
    lights = _table(pca.light_weights, _GRID if one_view else _PAIR_GRID)
    terms = len(pca.basis)
    levels = _levels(pca.basis)
    blocks = -(-terms // LANES)
    texels = np.empty((blocks, levels[-1, 0] + 1, 3, LANES), np.int16)
    coefficients = np.empty((*views.shape[:2], *lights.shape[:2], blocks, LANES), np.int16)
    scales = np.empty((blocks, LANES), np.float32)
    for block in range(blocks):
        report("Preparing PCA for drawing", block / blocks)
        part = slice(block * LANES, (block + 1) * LANES)
        images, image_scale = _to_int16_range(_padded(np.moveaxis(pca.basis[part], 0, -1), LANES))
        texels[block] = _mip_maps(images, levels)
        by_view = np.tensordot(views, _padded(pca.coefficients[..., part], LANES), 1)
        table, table_scale = _to_int16_range(lights.reshape(-1, lights.shape[-1]) @ by_view)
        coefficients[..., block, :] = np.rint(table).reshape(*coefficients.shape[:4], LANES)
        scales[block] = image_scale * table_scale
    return PcaMaps(texels, levels, coefficients, scales, terms)


def _tensor_maps(
    basis: Array, view_vectors: Callable[[Array], Array], light_vectors: Callable[[Array], Array]
) -> TensorMaps:
    view_rank, light_rank = basis.shape[:2]
    levels = _levels(basis)
    blocks = -(-light_rank // LIGHTS_PER_BLOCK)
    texels = np.empty((blocks, levels[-1, 0] + 1, view_rank, LANES), np.int16)
    scale = max(float(np.abs(to_float(np.array([basis.min(), basis.max()]))).max()), 1e-20) / _LARGEST

    def lay_out(view: int) -> None:
        lanes = _light_lanes(np.moveaxis(to_float(basis[view]) / np.float32(scale), 0, 2))
        texels[:, :, view] = _mip_maps(lanes, levels).swapaxes(0, 1)

    for done, _ in enumerate(parallel_map(lay_out, range(view_rank))):
        report("Preparing the texture for drawing", done / view_rank)
    views = _padded(_table(view_vectors, _GRID), LANES).reshape(_GRID, _GRID, -1, LANES)
    lights = _light_lanes(np.repeat(_table(light_vectors, _GRID)[..., None] * np.float32(scale), 3, -1))
    return TensorMaps(texels, levels, views, lights, (view_rank, light_rank))


def light_mask(rank: int) -> Array:
    """(blocks, 16) ones in the lanes of the first `rank` light vectors."""
    return _light_lanes(np.ones((rank, 3), np.float32))


def term_scales(maps: PcaMaps, terms: int) -> Array:
    """(blocks, 16) the scales of the first `terms` terms, then zeros."""
    return _padded(maps.scales.ravel()[:terms], LANES).reshape(-1, LANES)


def _light_lanes(values: Array) -> Array:
    """(..., lights, 3) as (..., blocks, 16)."""
    rows = _padded(values.reshape(*values.shape[:-2], -1), 3 * LIGHTS_PER_BLOCK)
    return _padded(rows.reshape(*rows.shape[:-1], -1, 3 * LIGHTS_PER_BLOCK), LANES)


def _padded(values: Array, multiple: int) -> Array:
    count = values.shape[-1]
    padded = np.zeros((*values.shape[:-1], count + -count % multiple), np.float32)
    padded[..., :count] = values
    return padded


def _to_int16_range(values: Array) -> tuple[Array, float]:
    scale = max(float(np.abs(values).max()), 1e-15) / _LARGEST
    return values / np.float32(scale), scale


def _table(vectors: Callable[[Array], Array], side: int) -> Array:
    """(side, side, n) over the stereographic disc, (x, y) / (1 + z). Its corners repeat the horizon."""
    y, x = np.meshgrid(*[np.linspace(-1, 1, side)] * 2, indexing="ij")
    directions = normalised(np.stack([2 * x, 2 * y, np.maximum(1 - x * x - y * y, 0)], -1))
    return np.asarray(vectors(directions.reshape(-1, 3)), np.float32).reshape(side, side, -1)


def _levels(images: Array) -> Array:
    if images.size > MAX_VALUES:
        raise InputError(
            f"{images.size / 1e6:,.0f} million values are too many to draw; the limit is "
            f"{MAX_VALUES / 1e6:,.0f} million. Use lower ranks or smaller images."
        )
    levels = [(0, *images.shape[-3:-1])]
    while levels[-1][1:] != (1, 1):
        first, height, width = levels[-1]
        levels.append((first + height * width, -(-height // 2), -(-width // 2)))
    return np.array(levels)


def _mip_maps(image: Array, levels: Array) -> Array:
    """(h, w, ...) as (texels of all levels, ...) int16."""
    maps = np.empty((levels[-1, 0] + 1, *image.shape[2:]), np.int16)
    for first, height, width in levels:
        if first:
            image = _shrunk(_shrunk(image, height).swapaxes(0, 1), width).swapaxes(0, 1)
        maps[first : first + height * width] = np.rint(image).reshape(-1, *image.shape[2:])
    return maps


def _shrunk(image: Array, rows: int) -> Array:
    """Averaged by area down to `rows` rows, so that odd sizes still tile."""
    count = len(image)
    if count == 2 * rows:
        return (image[::2] + image[1::2]) / 2
    borders = np.linspace(0, count, rows + 1, dtype=np.float32)
    shares = np.diff(np.clip(borders[:, None] - np.arange(count, dtype=np.float32), 0, 1), axis=0)
    return (sparse.csr_array(shares * (rows / count)) @ image.reshape(count, -1)).reshape(
        rows, *image.shape[1:]
    )
