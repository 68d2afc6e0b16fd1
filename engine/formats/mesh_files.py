"""Triangle meshes written for other programs."""

import numpy as np

from engine.arrays import Array
from engine.errors import InputError
from engine.pixels import to_bytes

MESH_FORMATS = ("stl", "ply", "glb", "obj")


def encode_mesh(vertices: Array, triangles: Array, format: str, colours: Array | None = None) -> bytes:
    """The mesh as it is, with nothing merged or moved. STL has no place for colours.

    `colours` is (3,) or (n, 3) RGB: uint8, or floats in [0, 1].
    """
    import trimesh

    if format not in MESH_FORMATS:
        raise InputError(f"A mesh cannot be saved as {format}. Choose one of {', '.join(MESH_FORMATS)}.")
    if not len(triangles):
        raise InputError("The surface has no triangles, so there is nothing to save. Start it again.")
    if colours is not None:
        colours = np.broadcast_to(to_bytes(np.asarray(colours)), (len(vertices), 3))
    data = trimesh.Trimesh(vertices, triangles, vertex_colors=colours, process=False).export(file_type=format)
    return data.encode() if isinstance(data, str) else bytes(data)
