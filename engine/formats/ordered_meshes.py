"""OBJ and PLY meshes with their vertices in the file's order, as a set in correspondence needs."""

from io import BytesIO
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
from trimesh.exchange.ply import load_ply
from trimesh.geometry import triangulate_quads
from trimesh.visual.color import to_rgba

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, read_bytes
from engine.formats.meshes import MAX_BYTES, has_extent
from engine.formats.obj import obj_colours, obj_triangles, obj_vertices
from engine.geometry.triangles import checked_triangles

SUFFIXES = (".obj", ".ply")


class OrderedMesh(NamedTuple):
    vertices: Array  # (n, 3)
    triangles: Array  # (m, 3)
    colours: Array | None  # (n, 3) sRGB in [0, 1]


def read_ordered_mesh(source: Source) -> OrderedMesh:
    name, data = name_of(source), read_bytes(source, MAX_BYTES)
    try:
        found = _obj(data) if PurePath(name).suffix.lower() == ".obj" else _ply(data)
        vertices = np.asarray(found["vertices"], float).reshape(len(found["vertices"]), 3)
        triangles = checked_triangles(triangulate_quads(found["faces"]), len(vertices))
        colours = found.get("vertex_colors")
        colours = None if colours is None else to_rgba(colours)[:, :3].reshape(vertices.shape) / 255
    except Exception as error:  # trimesh has no error of its own for a damaged file
        raise InputError(
            f"{name} is damaged, or has no faces. Export it again, as a plain OBJ or PLY mesh."
        ) from error
    if not (len(triangles) and has_extent(vertices)):
        raise InputError(f"{name} has coordinates that are not finite, or has no surface. Export it again.")
    return OrderedMesh(vertices, triangles, colours)


def _obj(data: bytes) -> dict[str, Any]:
    return {"vertices": obj_vertices(data), "faces": obj_triangles(data), "vertex_colors": obj_colours(data)}


def _ply(data: bytes) -> dict[str, Any]:
    return dict(load_ply(BytesIO(data), fix_texture=False, skip_materials=True))
