"""The one look of every 3D view: a lamp over the viewer's left shoulder, with highlights and soft shadows.

It gives the picture of `MeshView` for one light. Each band of rows goes from triangles to bytes while it is in the
processor's cache, which is quick enough for a mesh in motion.
"""

from typing import NamedTuple

import numpy as np

from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.geometry.triangles import checked_triangles
from engine.jit import inline, kernel
from engine.parallel import CORES, meanwhile, split_range
from engine.pixels import to_bytes
from engine.render.camera import Camera
from engine.render.mesh import Mesh
from engine.render.raster import draw_rows, rasterise
from engine.render.shading import BACK, Vector, red_glow, reflected, to_display, to_linear
from engine.render.shadows import light_camera, unshadowed

GROUND = 22  # of 255; the stylesheet has the same behind a picture
DIRECT, _AROUND, _FILL = 0.85, 0.2, 0.35
LIGHT = np.array([-0.35, -0.5, -0.79])  # towards the lamp, along the camera's axes
_SHADOW_SIDE = 384
_BAND = 60_000  # samples
_LEVELS = 4095
_TO_BYTES = to_bytes(to_display(np.linspace(0, 1, _LEVELS + 1)))
_BEHIND = float(to_linear(np.array(GROUND / 255)))
# Lattices of pixels: the first row and column, the steps, and the way to two neighbours that are drawn by then.
_EVERY_PIXEL = [(0, 0, 1, 1, 0, 0)]
_INTERLACED = [(0, 0, 2, 2, 0, 0), (0, 1, 2, 2, 0, 1), (1, 0, 2, 1, 1, 0)]
_ALIKE, _SMOOTH = (
    10,
    2e-3,
)  # neighbours' difference in colour, of 255; and the surface's bend, as a share of depth
# Columns of the table of vertices. Places and directions are as the lamp sees them.
_PLACE, _NORMAL, _COLOUR, _SHINE, _GLOSS, _TRANSLUCENCY, _AMBIENT, _COLUMNS = 0, 3, 6, 9, 10, 11, 12, 13

Corners = tuple[np.uint32, np.uint32, np.uint32]


class Rendering(NamedTuple):
    image: Array  # (h, w, 3) uint8
    depth: Array  # (h, w) float32; infinite where nothing is seen


def ambient_light(mesh: Mesh, camera: Camera) -> Array:
    """At each vertex. More of it comes from the viewer's right, so that what lies in shadow keeps its form."""
    return _AROUND * mesh.openness * (1 + _FILL * (mesh.normals @ camera.axes[0].astype(np.float32)))


def in_studio(mesh: Mesh, camera: Camera, samples: int = 1) -> Rendering:
    """Each pixel is the mean of `samples` x `samples` points. The back of a surface is lit like its front.

    With one sample, a pixel between two alike on one surface is their mean, which saves most of the shading.
    """
    shot = Rendering(np.full((*camera.size, 3), GROUND, np.uint8), np.full(camera.size, np.inf, np.float32))
    triangles = checked_triangles(mesh.triangles, len(mesh.vertices))
    if not (len(triangles) and mesh.bounding_sphere[1] > 0):
        return shot
    lamp, texel = light_camera(mesh, LIGHT @ camera.axes, _SHADOW_SIDE)
    shadow_map = meanwhile(lambda: rasterise(mesh.vertices, triangles, lamp).depth)
    table = np.empty((len(mesh.vertices), _COLUMNS), np.float32)
    table[:, _PLACE:_NORMAL] = lamp.project(mesh.vertices)
    with one_blas_thread():
        table[:, _NORMAL:_COLOUR] = mesh.normals @ lamp.axes.T.astype(np.float32)
        table[:, _AMBIENT] = ambient_light(mesh, camera)
    table[:, _COLOUR:_SHINE] = mesh.colours
    table[:, _SHINE], table[:, _GLOSS] = mesh.shine, mesh.gloss
    table[:, _TRANSLUCENCY] = mesh.translucency

    fine = camera.magnified(samples)
    points = fine.project(mesh.vertices)
    to_camera = (
        -lamp.axes
        @ fine.axes.T
        @ np.array([[1, 0, -fine.centre[0]], [0, 1, -fine.centre[1]], [0, 0, fine.focal]])
    )
    rows = max(_BAND // (fine.size[1] * samples), 8)
    starts, banded = _in_bands(points, triangles, rows * samples, *fine.size)
    shadows = shadow_map()

    def draw(first: int, last: int) -> None:
        shape = rows * samples, fine.size[1]
        ids, depths = np.empty(shape, np.int32), np.empty(shape, np.float32)
        weights = np.empty((*shape, 3), np.float32)
        for share in range(first, last):  # bands are dealt out in turn, so all cores get as much to do
            for band in range(share, len(starts) - 1, CORES):
                if len(some := banded[starts[band] : starts[band + 1]]):
                    ids.fill(-1)
                    depths.fill(np.inf)
                    top = band * rows
                    draw_rows(points, some, top * samples, ids, weights, depths)
                    image, depth = (each[top : top + rows] for each in shot)
                    depth[:] = depths[: len(depth) * samples : samples, ::samples]
                    for lattice in _EVERY_PIXEL if samples > 1 else _INTERLACED:
                        _shade(
                            table,
                            some,
                            ids,
                            weights,
                            shadows,
                            texel,
                            to_camera,
                            top,
                            lattice,
                            depth,
                            _TO_BYTES,
                            image,
                        )

    split_range(draw, CORES)
    return shot


@kernel
def _in_bands(points: Array, triangles: Array, rows: int, height: int, width: int) -> tuple[Array, Array]:
    """The triangles that may hold a sample in each band of rows, one band after another, and where each starts."""
    spans = np.zeros((len(triangles), 2), np.int32)
    starts = np.zeros((height + rows - 1) // rows + 1, np.int64)
    for index in range(len(triangles)):
        a, b, c = triangles[index, 0], triangles[index, 1], triangles[index, 2]
        left = np.ceil(max(min(points[a, 0], points[b, 0], points[c, 0]), 0.0))
        right = np.floor(min(max(points[a, 0], points[b, 0], points[c, 0]), width - 1.0))
        top = np.ceil(max(min(points[a, 1], points[b, 1], points[c, 1]), 0.0))
        bottom = np.floor(min(max(points[a, 1], points[b, 1], points[c, 1]), height - 1.0))
        if left <= right and top <= bottom:
            spans[index, 0], spans[index, 1] = (
                np.uint32(top) // np.uint32(rows),
                np.uint32(bottom) // np.uint32(rows) + 1,
            )
            for band in range(spans[index, 0], spans[index, 1]):
                starts[band + 1] += 1
    for band in range(1, len(starts)):
        starts[band] += starts[band - 1]
    banded, filled = np.empty((starts[-1], 3), np.int32), starts.copy()
    for index in range(len(triangles)):
        for band in range(spans[index, 0], spans[index, 1]):
            for corner in range(3):
                banded[filled[band], corner] = triangles[index, corner]
            filled[band] += 1
    return starts, banded


@inline
def _corners(triangles: Array, at: int) -> Corners:
    return np.uint32(triangles[at, 0]), np.uint32(triangles[at, 1]), np.uint32(triangles[at, 2])


@inline
def _blend(table: Array, corners: Corners, weights: Vector, column: int) -> float:
    a, b, c = corners
    return weights[0] * table[a, column] + weights[1] * table[b, column] + weights[2] * table[c, column]


@inline
def _blend_three(table: Array, corners: Corners, weights: Vector, column: int) -> Vector:
    return (
        _blend(table, corners, weights, column),
        _blend(table, corners, weights, column + 1),
        _blend(table, corners, weights, column + 2),
    )


@inline
def _towards(to_camera: Array, x: int, y: int) -> Vector:
    right = to_camera[0, 0] * x + to_camera[0, 1] * y + to_camera[0, 2]
    down = to_camera[1, 0] * x + to_camera[1, 1] * y + to_camera[1, 2]
    away = to_camera[2, 0] * x + to_camera[2, 1] * y + to_camera[2, 2]
    length = np.sqrt(right * right + down * down + away * away)
    return right / length, down / length, away / length


@inline
def _radiance(
    colour: Vector, finish: Vector, ambient: float, normal: Vector, view: Vector, lit: float
) -> Vector:
    shine, gloss, translucency = finish
    reddened, diffuse, highlight = reflected(normal, view, (0.0, 0.0, -1.0), lit, gloss, translucency)
    return (
        colour[0] * (ambient * red_glow(translucency) + DIRECT * reddened) + DIRECT * shine * highlight,
        colour[1] * (ambient + DIRECT * diffuse) + DIRECT * shine * highlight,
        colour[2] * (ambient + DIRECT * diffuse) + DIRECT * shine * highlight,
    )


@inline
def _difference(image: Array, one: tuple[int, int], other: tuple[int, int]) -> int:
    (y, x), (v, u) = one, other
    red, green = np.int32(image[y, x, 0]) - image[v, u, 0], np.int32(image[y, x, 1]) - image[v, u, 1]
    return max(abs(red), abs(green), abs(np.int32(image[y, x, 2]) - image[v, u, 2]))


@inline
def _level(radiance: float) -> int:
    return int(min(radiance, 1.0) * _LEVELS + 0.5) if radiance > 0 else 0


@kernel
def _shade(
    table: Array,
    triangles: Array,
    ids: Array,
    weights: Array,
    shadows: Array,
    texel: float,
    to_camera: Array,
    first_row: int,
    lattice: tuple[int, int, int, int, int, int],
    depth: Array,
    to_bytes: Array,
    image: Array,
) -> None:
    """`to_camera` takes a sample's (x, y, 1) to its direction. Samples that follow in one triangle are shaded once.

    A helper that takes arrays must not branch, or Numba counts references to them at every sample.
    """
    samples = ids.shape[1] // image.shape[1]
    share = 1 / (samples * samples)
    height, width = depth.shape
    top, left, row_step, column_step, down, across = lattice
    for row in range(top, height, row_step):
        for column in range(left, width, column_step):
            if samples == 1 and ids[row, column] < 0:
                continue
            if down + across and row + down < height and column + across < width:
                one_side, other = (row - down, column - across), (row + down, column + across)
                bend = abs(depth[one_side] + depth[other] - 2 * depth[row, column])
                if bend < _SMOOTH * depth[row, column] and _difference(image, one_side, other) <= _ALIKE:
                    for channel in range(3):
                        image[row, column, channel] = (
                            image[(*one_side, channel)] + image[(*other, channel)] + 1
                        ) // 2
                    continue
            red, green, blue, known, one = 0.0, 0.0, 0.0, -1, (_BEHIND, _BEHIND, _BEHIND)
            is_covered = False
            for y in range(row * samples, (row + 1) * samples):
                for x in range(column * samples, (column + 1) * samples):
                    triangle = ids[np.uint32(y), np.uint32(x)]
                    if triangle < 0:
                        one = (_BEHIND, _BEHIND, _BEHIND)
                    elif triangle != known:
                        corners = _corners(triangles, triangle)
                        shares = weights[y, x, 0], weights[y, x, 1], weights[y, x, 2]
                        view = _towards(to_camera, x, y + first_row * samples)
                        nx, ny, nz = _blend_three(table, corners, shares, _NORMAL)
                        if nx * view[0] + ny * view[1] + nz * view[2] < BACK:
                            nx, ny, nz = -nx, -ny, -nz
                        place = _blend_three(table, corners, shares, _PLACE)
                        lit = unshadowed(shadows, texel, place, (nx, ny, nz)) if nz < 0.3 else 0.0
                        colour = _blend_three(table, corners, shares, _COLOUR)
                        finish = _blend_three(table, corners, shares, _SHINE)
                        ambient = _blend(table, corners, shares, _AMBIENT)
                        one, is_covered = _radiance(colour, finish, ambient, (nx, ny, nz), view, lit), True
                    red, green, blue, known = red + one[0], green + one[1], blue + one[2], triangle
            if is_covered:
                image[row, column, 0] = to_bytes[_level(share * red)]
                image[row, column, 1] = to_bytes[_level(share * green)]
                image[row, column, 2] = to_bytes[_level(share * blue)]
