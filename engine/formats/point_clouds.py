"""Points in space, from meshes, scans and tables."""

from io import BytesIO
from pathlib import PurePath

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, read_bytes
from engine.formats.obj import obj_vertices
from engine.formats.tabular.points import numeric_columns
from engine.formats.tabular.tables import read_table

MAX_BYTES = 200_000_000
_MISS_ABOVE = 1e15


def read_point_cloud(source: Source) -> Array:
    """(n, 3) float64: a PLY's or OBJ's vertices, or a table's columns x, y and z, or else its first three.

    Vertices that are enormous or not finite, with which scanners mark a miss, are left out.
    """
    name = name_of(source)
    reader = {".ply": _ply_vertices, ".obj": obj_vertices}.get(PurePath(name).suffix.lower())
    if reader is None:
        numbers, headings = numeric_columns(read_table(source))
        points = numbers[
            :, [headings.index(axis) for axis in "xyz"] if set("xyz") <= set(headings) else slice(3)
        ]
    else:
        data = read_bytes(source, MAX_BYTES)
        try:
            points = reader(data)
        except Exception as error:  # trimesh has no error of its own for a damaged file
            raise InputError(f"{name} is damaged or cut short. Export it again.") from error
    points = points[(np.abs(points) < _MISS_ABOVE).all(axis=1)]
    if points.shape[1] < 3 or len(points) < 3:
        raise InputError(
            f"{name} does not hold three or more points with x, y and z. Use PLY, OBJ, CSV or XYZ."
        )
    return points


def _ply_vertices(data: bytes) -> Array:
    from trimesh.exchange.ply import load_ply

    loaded = load_ply(BytesIO(data), fix_texture=False, skip_materials=True)
    return np.array(loaded.get("vertices", ()), np.float64).reshape(-1, 3)
