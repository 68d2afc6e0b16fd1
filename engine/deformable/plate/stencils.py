"""Symmetric operators that couple each node of a grid to its 5 x 5 neighbours.

Grids are stored with a border of two zeros, as (h + 4, w + 4). A stencil is (h + 4, 13, w + 4): entry
[y, 5 * dy + dx, x] couples node (y, x) to (y + dy, x + dx), for the node itself and the twelve after it.

Fine node i lies between coarse nodes i // 2 and i // 2 + 1, and takes 3/4 of the nearer. This subdivision of
quadratic B-splines is smooth enough for a fourth-order equation, and keeps coarse stencils within 5 x 5.
"""

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel

BORDER = 2
INSIDE = np.s_[BORDER:-BORDER, BORDER:-BORDER]
OFFSETS = [((entry + 2) // 5, (entry + 2) % 5 - 2) for entry in range(13)]


def empty_stencil(height: int, width: int) -> Array:
    return np.zeros((height + 2 * BORDER, len(OFFSETS), width + 2 * BORDER))


def empty_grid(stencil: Array) -> Array:
    return np.zeros(stencil.shape[::2])


def grid_shape(stencil: Array) -> tuple[int, int]:
    return stencil.shape[0] - 2 * BORDER, stencil.shape[2] - 2 * BORDER


def upper_entries(stencil: Array) -> tuple[Array, Array, Array]:
    """Values, rows and columns of the matrix's upper triangle, with nodes counted row by row."""
    inside = stencil[BORDER:-BORDER, :, BORDER:-BORDER]
    y, entry, x = np.nonzero(inside)
    width = inside.shape[2]
    return inside[y, entry, x], y * width + x, y * width + x + (np.array(OFFSETS) @ (width, 1))[entry]


def coarsened(stencil: Array) -> Array:
    """Galerkin's coarse operator: the same energy, for the surfaces that the coarse grid can make."""
    height, width = grid_shape(stencil)
    shorter = empty_stencil((height + 3) // 2, width)
    _coarsen_rows(stencil, shorter)
    coarse = empty_stencil((height + 3) // 2, (width + 3) // 2)
    _coarsen_columns(shorter, coarse)
    return coarse


@inline
def _share(node: int, parent: int) -> float:
    return 0.75 if node % 2 == parent else 0.25


@kernel
def _coarsen_rows(fine: Array, coarse: Array) -> None:
    for y in range(fine.shape[0] - 4):
        for entry in range(13):
            dy, dx = (entry + 2) // 5, (entry + 2) % 5 - 2
            for pair in range(4):
                mine, theirs = y // 2 + pair // 2, (y + dy) // 2 + pair % 2
                weight = _share(y, pair // 2) * _share(y + dy, pair % 2)
                target = 5 * (theirs - mine) + dx
                if y + dy >= fine.shape[0] - 4:
                    continue
                source = fine[y + 2, entry, 2:-2]
                if target >= 0:
                    _add_scaled(coarse[mine + 2, target, 2:], source, weight)
                if target <= 0 and entry > 0:  # the mirrored entry, which is not stored
                    _add_scaled(coarse[theirs + 2, -target, 2 + dx :], source, weight)


@kernel
def _add_scaled(total: Array, part: Array, weight: float) -> None:
    for x in range(len(part)):
        total[x] += weight * part[x]


@kernel
def _coarsen_columns(fine: Array, coarse: Array) -> None:
    width = fine.shape[2] - 4
    for y in range(2, fine.shape[0] - 2):
        for entry in range(13):
            dy, dx = (entry + 2) // 5, (entry + 2) % 5 - 2
            for x in range(max(0, -dx), min(width, width - dx)):
                for pair in range(4):
                    mine, theirs = x // 2 + pair // 2, (x + dx) // 2 + pair % 2
                    value = _share(x, pair // 2) * _share(x + dx, pair % 2) * fine[y, entry, x + 2]
                    target = 5 * dy + theirs - mine
                    if target >= 0:
                        coarse[y, target, mine + 2] += value
                    if target <= 0 and entry > 0:
                        coarse[y, -target, theirs + 2] += value


@kernel
def restrict(fine: Array, coarse: Array) -> None:
    """The transpose of `add_prolonged`; overwrites `coarse`."""
    for y in range(coarse.shape[0] - 4):
        rows = min(4, fine.shape[0] - 2 * y)
        for x in range(coarse.shape[1] - 4):
            total, last = 0.0, min(2 * x + 3, fine.shape[1] - 1)
            for down in range(rows):
                row = 0.25 * fine[2 * y + down, 2 * x] + 0.75 * fine[2 * y + down, 2 * x + 1]
                row += 0.75 * fine[2 * y + down, 2 * x + 2] + 0.25 * fine[2 * y + down, last]
                total += row * (0.25 if down % 3 == 0 else 0.75)
            coarse[y + 2, x + 2] = total


@kernel
def add_prolonged(coarse: Array, fine: Array) -> None:
    for y in range(fine.shape[0] - 4):
        above, below, upper = coarse[y // 2 + 2], coarse[y // 2 + 3], _share(y, 0)
        for x in range(fine.shape[1] - 4):
            left = upper * above[x // 2 + 2] + (1 - upper) * below[x // 2 + 2]
            right = upper * above[x // 2 + 3] + (1 - upper) * below[x // 2 + 3]
            fine[y + 2, x + 2] += right + _share(x, 0) * (left - right)


@kernel
def _other_rows(stencil: Array, grid: Array, y: int, total: Array) -> None:
    """The pull on row `y` of the two rows above and the two below."""
    for x in range(len(total)):
        total[x] = 0
    for dy in range(1, 3):
        own, earlier = stencil[y, 5 * dy - 2 :], stencil[y - dy, 5 * dy - 2 :]
        above, below = grid[y - dy], grid[y + dy]
        for x in range(len(total)):
            pull = 0.0
            for step in range(5):
                pull += own[step, x + 2] * below[x + step] + earlier[4 - step, x + step] * above[x + step]
            total[x] += pull


@kernel
def apply(stencil: Array, grid: Array, result: Array) -> None:
    for y in range(2, grid.shape[0] - 2):
        total, own, row = result[y, 2:-2], stencil[y], grid[y]
        _other_rows(stencil, grid, y, total)
        for x in range(len(total)):
            total[x] += own[2, x] * row[x] + own[1, x + 1] * row[x + 1] + own[0, x + 2] * row[x + 2]
            total[x] += own[1, x + 2] * row[x + 3] + own[2, x + 2] * row[x + 4]


@kernel
def relax(stencil: Array, load: Array, grid: Array, backwards: bool) -> None:
    """One sweep of Gauss-Seidel."""
    height, width = grid.shape[0] - 4, grid.shape[1] - 4
    pull = np.empty(width)
    for count in range(height):
        y = height + 1 - count if backwards else count + 2
        _other_rows(stencil, grid, y, pull)
        own, row, forces, last, before = stencil[y], grid[y], load[y], 0.0, 0.0
        if backwards:
            for x in range(width - 1, -1, -1):
                rest = forces[x + 2] - pull[x] - own[2, x] * row[x] - own[1, x + 1] * row[x + 1]
                last, before = (
                    _balance(rest - own[2, x + 2] * before, own[1, x + 2], last, own[0, x + 2]),
                    last,
                )
                row[x + 2] = last
        else:
            for x in range(width):
                rest = forces[x + 2] - pull[x] - own[2, x + 2] * row[x + 4] - own[1, x + 2] * row[x + 3]
                last, before = _balance(rest - own[2, x] * before, own[1, x + 1], last, own[0, x + 2]), last
                row[x + 2] = last


@inline
def _balance(force: float, coupling: float, neighbour: float, diagonal: float) -> float:
    # The division is kept off the chain of values that wait for one another. A node with no energy stays at zero.
    compliance = diagonal / (diagonal * diagonal + 1e-200)
    return force * compliance - coupling * compliance * neighbour
