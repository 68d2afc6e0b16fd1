"""Sheets, tubes and balloons, with the matrices of their membrane and thin-plate energies.

The (u, v) domain of each has the area of the unit sphere, so that a material means the same on all three,
at any size and resolution.
"""

from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any, Literal, TypeAlias

import numpy as np
from scipy import sparse

from engine.arrays import Array
from engine.caching.arrays import cached_arrays
from engine.errors import InputError
from engine.geometry.triangles import grid_triangles

Kind: TypeAlias = Literal["sheet", "tube", "balloon"]
KINDS: tuple[Kind, ...] = ("sheet", "tube", "balloon")
DOMAIN_AREA = 4 * np.pi
MIN_VERTICES, MAX_VERTICES = 100, 50_000


@dataclass(frozen=True, eq=False)
class Grid:
    """All of a surface that does not move. For one coordinate s, each energy is s . matrix s / 2."""

    domain: Array  # (n, 3): the nodes on a flat square, a cylinder about z, or the unit sphere
    triangles: Array  # (m, 3) int32, anticlockwise from outside
    areas: Array  # (n,) of the domain around each node
    membrane: Any  # sparse (n, n): the integral of s_u^2 + s_v^2
    plate: Any  # sparse (n, n): the integral of s_uu^2 + 2 s_uv^2 + s_vv^2
    rim: Array  # (n,) bool


@dataclass(frozen=True, eq=False)
class Surface:
    vertices: Array  # (n, 3) float64
    velocities: Array  # (n, 3)
    grid: Grid
    held_axes: tuple[int, ...]  # the rim cannot move along these, or tension would gather it to a point

    @property
    def triangles(self) -> Array:
        return self.grid.triangles

    def placed(self, vertices: Array) -> "Surface":
        """The same surface at rest somewhere else."""
        return replace(self, vertices=np.array(vertices, np.float64), velocities=np.zeros(vertices.shape))


def start_surface(
    kind: Kind,
    centre: Array | tuple[float, ...],
    size: Array | tuple[float, ...] | float,
    axis: int = 2,
    count: int = 2500,
) -> Surface:
    """About `count` vertices that fill a box of `size`, one length or three, about `centre`.

    A tube runs along `axis`, and its ends stay in their planes. A sheet faces along `axis`, and its rim
    slides only that way. A balloon has 162, 642, 2,562, 10,242 or 40,962 vertices.
    """
    if kind not in KINDS:
        raise InputError(f"There is no surface called {kind}. Choose one of {', '.join(KINDS)}.")
    if not MIN_VERTICES <= count <= MAX_VERTICES:
        raise InputError(f"A surface has {MIN_VERTICES} to {MAX_VERTICES:,} vertices, not {count:,}.")
    if not (np.isfinite(centre).all() and np.isfinite(size).all() and np.min(size) > 0):
        raise InputError("A surface needs a finite centre and a size above zero.")
    grid = _balloon(count) if kind == "balloon" else _rectangle(count, wrapped=kind == "tube")
    unit = np.roll(grid.domain / np.maximum(np.ptp(grid.domain, axis=0), 1), axis + 1, axis=1)
    held = {"sheet": tuple(other for other in range(3) if other != axis), "tube": (axis,), "balloon": ()}
    return Surface(unit * size + centre, np.zeros_like(unit), grid, held[kind])


@lru_cache(8)
def _rectangle(count: int, wrapped: bool) -> Grid:
    """Finite differences, with free edges. If `wrapped`, u runs round a tube."""
    side, length = round(count**0.5), DOMAIN_AREA**0.5
    u_weights, u_first, u_second = line_energies(side, length, wrapped)
    v_weights, v_first, v_second = line_energies(side, length, closed=False)
    along_u, along_v = sparse.diags_array(u_weights), sparse.diags_array(v_weights)
    membrane = sparse.kron(along_v, u_first) + sparse.kron(v_first, along_u)
    plate = (
        sparse.kron(along_v, u_second) + 2 * sparse.kron(v_first, u_first) + sparse.kron(v_second, along_u)
    )

    indices = np.arange(side**2).reshape(side, side)
    rows, columns = np.divmod(indices.ravel(), side)
    u, v = (length * (steps / (side - 1) - 0.5) for steps in (columns, rows))
    rim = rows % (side - 1) == 0
    if wrapped:
        turn, radius = 2 * np.pi * columns / side, length / (2 * np.pi)
        domain = np.stack([radius * np.cos(turn), radius * np.sin(turn), v], axis=1)
        indices = np.hstack([indices, indices[:, :1]])
    else:
        domain = np.stack([u, v, np.zeros_like(u)], axis=1)
        rim |= columns % (side - 1) == 0
    triangles = grid_triangles(indices).reshape(-1, 3).astype(np.int32)
    return Grid(domain, triangles, np.kron(v_weights, u_weights), membrane.tocsr(), plate.tocsr(), rim)


def line_energies(count: int, length: float, closed: bool) -> tuple[Array, Any, Any]:
    """Along one parameter: the weights that integrate, and the integrals of s'^2 and s''^2 as matrices."""
    gap = length / (count if closed else count - 1)
    weights, same = np.full(count, gap), np.eye(count)
    if closed:
        first = np.roll(same, 1, axis=0) - same
        second = first.T @ first
    else:
        first, second = np.diff(same, 1, axis=0), np.diff(same, 2, axis=0)
        weights[[0, -1]] /= 2
    return weights, sparse.csr_array(first.T @ first / gap), sparse.csr_array(second.T @ second / gap**3)


def _icosphere(subdivisions: int) -> tuple[Array, Array]:
    def build() -> dict[str, Array]:
        from trimesh.creation import icosphere  # half a second to import

        sphere = icosphere(subdivisions)
        return {"nodes": np.array(sphere.vertices), "triangles": np.array(sphere.faces, np.int32)}

    arrays = cached_arrays(f"icosphere-{subdivisions}", build)
    return np.array(arrays["nodes"]), np.array(arrays["triangles"])


@lru_cache(4)
def _balloon(count: int) -> Grid:
    """Linear elements on a subdivided icosahedron, which has no poles.

    On the unit sphere, the integral of the squared second derivatives is that of the squared Laplacian
    less that of the squared gradient (Bochner's formula).
    """
    nodes, triangles = _icosphere(round(np.log2(count / 10) / 2))
    following, previous = np.roll(triangles, -1, axis=1).ravel(), np.roll(triangles, 1, axis=1).ravel()
    ahead, behind = nodes[following] - nodes[triangles.ravel()], nodes[previous] - nodes[triangles.ravel()]
    cotangents = (ahead * behind).sum(axis=1) / np.linalg.norm(np.cross(ahead, behind), axis=1)
    links = sparse.coo_array((cotangents / 2, (following, previous)), shape=(len(nodes),) * 2)
    links = links + links.T
    membrane = (sparse.diags_array(links.sum(axis=1)) - links).tocsr()
    shares = cotangents * ((ahead - behind) ** 2).sum(axis=1) / 8  # of the Voronoi cells at an edge's ends
    areas = np.bincount(following, shares) + np.bincount(previous, shares)
    plate = membrane @ sparse.diags_array(1 / areas) @ membrane - membrane
    return Grid(nodes, triangles, areas, membrane, plate.tocsr(), np.zeros(len(nodes), bool))
