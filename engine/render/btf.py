"""A bidirectional texture function on a mesh: every pixel has its own view and light."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from engine.arrays import Array
from engine.geometry.directions import checked_direction
from engine.lanes import LANES
from engine.parallel import split_range
from engine.records.texture_samples import TextureSamples
from engine.render.camera import Camera, direction
from engine.render.raster import rasterise
from engine.render.shadows import lit_fraction
from engine.render.studio import GROUND
from engine.render.texturing.bases import PcaBasis, TensorBasis
from engine.render.texturing.geometry import NORMAL, UV, VIEW, silhouette_blends, surface_records
from engine.render.texturing.maps import (
    TensorMaps,
    flat_maps,
    light_mask,
    model_maps,
    pca_maps,
    sample_maps,
    term_scales,
)
from engine.render.texturing.shading import contract_views, sum_lights, sum_terms
from engine.render.uv_mesh import UvMesh

_ALL = slice(None)
_DISTANCE = 4.5
_EXTENT = 2.2
_FINE_EDGE = 0.06  # with no longer edge, shadows found at the vertices are as good as those found at pixels


def orbit_camera(azimuth: float, elevation: float, zoom: float = 1.0, size: int = 512) -> Camera:
    """Looking at the origin from `direction(azimuth, elevation)`. At zoom 1 the unit sphere just fits."""
    return Camera.looking_at(
        np.zeros(3), _DISTANCE * direction(azimuth, elevation), _EXTENT / zoom, (size, size)
    )


def world_light(camera: Camera, light: ArrayLike) -> Array:
    """A direction on the screen (x right, y up, z to the viewer) in world space."""
    return (np.asarray(light, float) * (1, -1, -1)) @ camera.axes


@dataclass(eq=False)
class _Contraction:
    maps: TensorMaps
    ranks: tuple[int, int]
    values: Array  # (pixels, blocks, 16)
    done: Array  # (w,) whether a column's pixels have their values


class BtfView:
    """A mesh as one camera sees it. Keep it while only the light, the ranks or the material change.

    Each `render` takes the world-space direction towards a distant light, and gives (h, columns, 3) uint8.
    `repeats` multiplies the mesh's UVs; whole numbers keep closed shapes seamless.
    """

    def __init__(self, mesh: UvMesh, camera: Camera, repeats: float = 1) -> None:
        self.mesh, self.camera = mesh, camera
        self._seen = rasterise(mesh.vertices, mesh.triangles, camera)
        self._pixels = np.flatnonzero(self._seen.covered)
        self._surface = surface_records(mesh, camera, self._seen, self._pixels, repeats)
        self._blends = silhouette_blends(mesh, camera, self._seen)
        self._contractions: dict[Callable[[Any], TensorMaps], _Contraction] = {}
        self._shadows: tuple[tuple, Array] = ((), np.ones(len(self._pixels), np.float32))

    def render(
        self,
        texture: TensorBasis,
        light: ArrayLike,
        columns: slice = _ALL,
        ranks: tuple[int, int] | None = None,
    ) -> Array:
        """`ranks` draws `texture.truncated(ranks)` without preparing another model."""
        return self._render_tensor(model_maps, texture, light, columns, ranks)

    def render_flat(self, image: Array, light: ArrayLike, columns: slice = _ALL) -> Array:
        """Standard texture mapping: the (h, w, 3) image, as lit from straight above, times Lambert's cosine."""
        return self._render_tensor(flat_maps, image, light, columns)

    def render_samples(self, samples: TextureSamples, light: ArrayLike, columns: slice = _ALL) -> Array:
        """The uncompressed `samples.images`, interpolated between `samples.views` and `samples.lights`."""
        return self._render_tensor(sample_maps, samples, light, columns)

    def render_pca(self, pca: PcaBasis, terms: int, light: ArrayLike, columns: slice = _ALL) -> Array:
        """The first `terms` terms of a `TexturePca`."""
        maps = pca_maps(pca)
        scales = term_scales(maps, max(terms, 1))
        return self._draw(light, columns, sum_terms, maps.texels, maps.levels, maps.coefficients, scales)

    def texel_at(self, x: float, y: float, shape: tuple[int, ...]) -> tuple[tuple[int, int], Array] | None:
        """Under a pixel: (row, column) in a texture of `shape` (h, w), and the view in the texture's frame."""
        height, width = self.camera.size
        if (
            not (0 <= round(x) < width and 0 <= round(y) < height)
            or self._seen.triangle_ids[round(y), round(x)] < 0
        ):
            return None
        record = self._surface[np.searchsorted(self._pixels, round(y) * width + round(x))].astype(float)
        texel = int((1 - record[UV + 1]) * shape[0]) % shape[0], int(record[UV] * shape[1]) % shape[1]
        return texel, record[VIEW : VIEW + 3]

    def _render_tensor(
        self,
        prepare: Callable[[Any], TensorMaps],
        source: Any,
        light: ArrayLike,
        columns: slice,
        ranks: tuple[int, int] | None = None,
    ) -> Array:
        maps = prepare(source)
        view_rank, light_rank = np.clip(ranks or maps.ranks, 1, maps.ranks).tolist()
        mask = light_mask(light_rank)
        kept = self._contractions.get(prepare)
        if kept is None or kept.maps is not maps or kept.ranks != (view_rank, light_rank):
            values = np.empty((len(self._pixels), len(mask), LANES), np.float32)
            kept = _Contraction(maps, (view_rank, light_rank), values, np.zeros(self.camera.size[1], bool))
            self._contractions[prepare] = kept
        missing = self._needed(columns) & ~kept.done
        if missing.any():
            self._spread(
                contract_views, missing, maps.texels, maps.levels, maps.views, view_rank, mask, kept.values
            )
            kept.done |= missing
        return self._draw(light, columns, sum_lights, kept.values, maps.lights)

    def _draw(self, light: ArrayLike, columns: slice, shade: Callable[..., None], *tables: Array) -> Array:
        unit = tuple(checked_direction(light).astype(np.float32))
        picture = np.full((*self.camera.size, 3), GROUND, np.uint8)
        flat = picture.reshape(-1, 3)
        self._spread(shade, self._needed(columns), unit, self._lit(unit), self._pixels, flat, *tables)
        edge, neighbour, share = self._blends
        flat[edge] = flat[edge] * (1 - share) + flat[neighbour] * share + 0.5
        return picture[:, columns]

    def _needed(self, columns: slice) -> Array:
        """(w,) the columns, and one more on each side for the antialiasing to draw on."""
        needed = np.zeros(self.camera.size[1], bool)
        needed[columns] = True
        return needed | np.roll(needed, 1) | np.roll(needed, -1)

    def _spread(self, work: Callable[..., None], columns: Array, *arguments: object) -> None:
        chosen = self._indices if columns.all() else np.flatnonzero(columns[self._columns])
        split_range(lambda start, stop: work(self._surface, chosen[start:stop], *arguments), len(chosen))

    @cached_property
    def _indices(self) -> Array:
        return np.arange(len(self._pixels))

    @cached_property
    def _columns(self) -> Array:
        return self._pixels % self.camera.size[1]

    def _lit(self, light: tuple) -> Array:
        """(pixels,) how much of the light the mesh's own shadows let through."""
        if self.mesh.convex or self._shadows[0] == light:
            return self._shadows[1]
        mesh, towards = self.mesh, np.array(light, float)
        if mesh.longest_edge < _FINE_EDGE:
            # Either side of a sheet can be the lit one; the pixel's own normal decides whether it is seen.
            normals = mesh.normals * np.sign(mesh.normals @ towards.astype(np.float32))[:, None]
            at_vertices = lit_fraction(mesh.solid, towards, mesh.vertices, normals, 256)
            lit = self._seen.interpolate(at_vertices).ravel()[self._pixels]
        else:
            lit = lit_fraction(mesh.solid, towards, self._points, self._surface[:, NORMAL : NORMAL + 3])
        self._shadows = light, lit
        return lit

    @cached_property
    def _points(self) -> Array:
        return self._seen.interpolate(self.mesh.vertices).reshape(-1, 3)[self._pixels]
