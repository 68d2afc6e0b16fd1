"""A surface as a map, as a mesh and as files."""

from functools import partial

import numpy as np
from scipy import ndimage

from engine.arrays import Array
from engine.data.depth_examples import Survey
from engine.deformable.plate.breaks import Breaks
from engine.formats.depth_files import encode_float_tiff
from engine.formats.mesh_files import MESH_FORMATS, encode_mesh
from engine.formats.tabular.tables import encode_csv
from engine.geometry.triangles import grid_triangles
from engine.pixels import to_bytes
from engine.render.mesh import Mesh
from engine.render.shading import to_linear
from morphoscope.stage.stage import Stage

_HEIGHT_TONES = [(38, 66, 122), (44, 130, 160), (104, 184, 156), (218, 218, 150), (252, 240, 214)]
_ERROR_TONES = [(22, 22, 30), (110, 36, 110), (222, 84, 62), (252, 226, 130)]
_JUMP, _CREASE = (232, 60, 60), (255, 160, 20)
_RELIEF = 0.24  # the height of the values' range, as a share of the grid's longer side


def _toned(shares: Array, tones: list[tuple[int, int, int]]) -> Array:
    """uint8 RGB."""
    places = np.linspace(0, len(tones) - 1, 256)
    table = np.column_stack(
        [np.interp(places, range(len(tones)), channel) for channel in np.transpose(tones)]
    )
    return table.astype(np.uint8)[to_bytes(shares)]


def height_map(shares: Array, breaks: Breaks) -> Array:
    """`shares` are heights as shares of the values' range. Slopes that face the top left are lighter."""
    rise = np.add(*np.gradient(shares)) * max(shares.shape) * _RELIEF
    image = to_bytes(_toned(shares, _HEIGHT_TONES) * ((0.9 + 0.16 * np.tanh(rise)) / 255)[..., None])
    image[breaks.creases], image[breaks.jumps] = _CREASE, _JUMP
    return image


def error_map(shares: Array) -> Array:
    """Brightest at a quarter of the values' range."""
    return _toned(np.sqrt(4 * np.abs(shares)), _ERROR_TONES)


def in_space(points: Array, shares: Array, shape: tuple[int, int]) -> Array:
    """Grid points and their heights, y up, in about the unit ball."""
    ground = (points - np.subtract(shape[::-1], 1) / 2) / max(shape)
    return 1.7 * np.stack([ground[..., 0], (shares - 0.4) * _RELIEF, ground[..., 1]], -1)


def surface_mesh(shares: Array, spacing: int) -> Mesh:
    """With a vertex at about every `spacing` nodes."""
    height, width = shares.shape
    rows, columns = (np.linspace(0, side - 1, max(2, -(-side // spacing))) for side in (height, width))
    y, x = np.meshgrid(rows, columns, indexing="ij")
    heights = ndimage.map_coordinates(shares, (y, x), order=1, mode="nearest")
    vertices = in_space(np.dstack([x, y]), heights, (height, width)).reshape(-1, 3)
    colours = to_linear(_toned(heights, _HEIGHT_TONES).reshape(-1, 3) / np.float32(255))
    return Mesh(vertices, _triangles(heights.shape, rows_run_up=False), colours)


def _triangles(shape: tuple[int, ...], *, rows_run_up: bool) -> Array:
    indices = np.arange(shape[0] * shape[1]).reshape(shape)
    return grid_triangles(indices if rows_run_up else indices[::-1]).reshape(-1, 3)


def offer_exports(stage: Stage, survey: Survey, surface: Array) -> None:
    """All in the survey's own units."""

    def nodes() -> Array:
        return survey.table(surface).reshape(-1, 3)

    def mesh(kind: str) -> bytes:
        return encode_mesh(nodes(), _triangles(survey.shape, rows_run_up=survey.step[1] > 0), kind)

    stage.export("The grid, as x, y, z (CSV)", "surface.csv", lambda: encode_csv("xyz", nodes().tolist()))
    stage.export("The grid (float TIFF)", "surface.tif", lambda: encode_float_tiff(surface))
    for kind in MESH_FORMATS:
        stage.export(f"The mesh ({kind.upper()})", f"surface.{kind}", partial(mesh, kind))
