"""The vertices and faces of a Wavefront OBJ, in the file's order. Damage raises `ValueError`.

A general reader drops the vertices that no face uses, splits the rest at materials and texture seams, and is slow.
"""

import re
from codecs import BOM_UTF8
from itertools import pairwise

import numpy as np

from engine.arrays import Array


def obj_vertices(data: bytes) -> Array:
    """(n, 3) float64."""
    return _vertex_columns(data, (1, 2, 3))


def obj_colours(data: bytes) -> Array | None:
    """(n, 3) as written after the positions, if every vertex has them."""
    try:
        return _vertex_columns(data, (4, 5, 6))
    except ValueError:
        return None


def obj_triangles(data: bytes) -> Array:
    """(m, 3) counted from 0, each polygon as a fan. The caller checks that those vertices exist."""
    triangles, vertices_so_far = [], 0
    for line in _lines(data, b"[vf]"):
        if line.startswith(b"v"):
            vertices_so_far += 1
        else:
            numbers = [int(corner.partition(b"/")[0]) for corner in line.split()[1:]]
            corners = [number + vertices_so_far if number < 0 else number - 1 for number in numbers]
            triangles += [(corners[0], *side) for side in pairwise(corners[1:])]
    return np.array(triangles, np.int64).reshape(-1, 3)


def _vertex_columns(data: bytes, columns: tuple[int, int, int]) -> Array:
    lines = _lines(data, b"v")
    return np.loadtxt(lines, usecols=columns, ndmin=2, encoding="latin-1") if lines else np.empty((0, 3))


def _lines(data: bytes, keyword: bytes) -> list[bytes]:
    """Those that start with the keyword, without their comments."""
    text = b"\n" + data.removeprefix(BOM_UTF8).replace(b"\r", b"\n")
    return re.findall(rb"\n[ \t]*(%b[ \t][^\n#]*)" % keyword, text)
