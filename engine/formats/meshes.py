"""UV-mapped meshes from OBJ and GLB files."""

import json
import struct
from io import BytesIO
from pathlib import PurePath

import numpy as np
import trimesh

from engine.arrays import Array
from engine.errors import InputError
from engine.formats.containers.files import Source, name_of, read_bytes
from engine.geometry.triangles import checked_triangles
from engine.render.uv_mesh import UvMesh

MAX_BYTES = 200_000_000
MAX_TRIANGLES = 1_000_000
_GLB_HEADER = struct.Struct("<5I")  # with that of its first chunk, the JSON


def read_uv_mesh(source: Source) -> UvMesh:
    """Every part, placed as in its scene, then centred and scaled to fit the unit sphere.

    Only the file itself is read: never the materials, images or buffers that it names.
    """
    name = name_of(source)
    parts = _parts(name, read_bytes(source, MAX_BYTES))
    count = sum(len(part.faces) for part, _ in parts)
    if not count:
        raise InputError(f"{name} has no triangles. Export the surface as a mesh, in OBJ or GLB.")
    if count > MAX_TRIANGLES:
        raise InputError(
            f"{name} has {count:,} triangles; the limit is {MAX_TRIANGLES:,}. Decimate it first."
        )
    vertices, triangles, uv, start = [], [], [], 0
    for part, transform in parts:
        coordinates = getattr(part.visual, "uv", None)
        if coordinates is None or coordinates[..., :2].shape != (len(part.vertices), 2):
            raise InputError(
                f"{name} has a part with no texture coordinates. Unwrap it, and export it with UVs."
            )
        faces = checked_triangles(np.asarray(part.faces), len(part.vertices))
        vertices.append(trimesh.transform_points(part.vertices, transform))
        triangles.append(start + (faces[:, ::-1] if np.linalg.det(transform) < 0 else faces))
        uv.append(coordinates[:, :2])
        start += len(coordinates)
    return _fitted(name, np.concatenate(vertices), np.concatenate(triangles), np.concatenate(uv))


def has_extent(vertices: Array) -> bool:
    """Whether they are finite, apart, and of a size whose square float32 holds."""
    return bool((np.abs(vertices) < 1e15).all() and np.ptp(vertices, axis=0).max() > 1e-15)


def _parts(name: str, data: bytes) -> list[tuple[trimesh.Trimesh, Array]]:
    kind = PurePath(name).suffix.lower()[1:]
    if kind not in ("obj", "glb"):
        raise InputError(f"{name} is not an OBJ or GLB file. Export the mesh as one of those.")
    try:
        # An OBJ's numbers are ASCII, whatever encoding its names and comments are in.
        data = data.decode("ascii", "ignore").encode() if kind == "obj" else _with_plain_material(data)
        scene = trimesh.load_scene(BytesIO(data), kind, resolver={}, process=False)
        placed = [scene.graph[node] for node in scene.graph.nodes_geometry]
        parts = [(scene.geometry[part], np.reshape(transform, (4, 4))) for transform, part in placed]
        parts = [(part, transform) for part, transform in parts if isinstance(part, trimesh.Trimesh)]
        if any(len(part.faces) and part.vertices.shape[1:] != (3,) for part, _ in parts):
            raise ValueError("not in space")
    except Exception as error:  # trimesh has no error of its own for a damaged file
        raise InputError(
            f"{name} is damaged or compressed. Export it again, as a plain {kind.upper()}."
        ) from error
    return parts


def _with_plain_material(glb: bytes) -> bytes:
    """trimesh drops the UVs of a part that has no material, and decodes the images of one that has."""
    magic, version, _, length, kind = _GLB_HEADER.unpack_from(glb)
    end = _GLB_HEADER.size + length
    tree = json.loads(glb[_GLB_HEADER.size : end]) | {"materials": [{}], "images": [], "textures": []}
    for mesh in tree.get("meshes", []):
        for primitive in mesh["primitives"]:
            if "KHR_draco_mesh_compression" in primitive.get("extensions", {}):
                raise ValueError("Draco compression")
            primitive["material"] = 0
    text = json.dumps(tree).encode()
    text += b" " * (-len(text) % 4)
    return _GLB_HEADER.pack(magic, version, len(glb) - length + len(text), len(text), kind) + text + glb[end:]


def _fitted(name: str, vertices: Array, triangles: Array, uv: Array) -> UvMesh:
    used = vertices[np.unique(triangles)]
    if not (has_extent(vertices) and has_extent(used) and (np.abs(uv) < 1e6).all()):
        raise InputError(f"{name} has coordinates that are not finite, or has no extent. Export it again.")
    if not np.ptp(uv, axis=0).any():
        raise InputError(
            f"{name} has the same texture coordinates everywhere. Unwrap it, and export it with UVs."
        )
    middle = (used.min(0) + used.max(0)) / 2
    return UvMesh.build((vertices - middle) / np.linalg.norm(used - middle, axis=1).max(), triangles, uv)
