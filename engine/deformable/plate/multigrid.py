"""Full multigrid for a first surface, then conjugate gradients with a V-cycle as the preconditioner."""

from collections.abc import Iterator

import numpy as np
from scipy.linalg import cho_factor, cho_solve

from engine.arrays import Array
from engine.deformable.plate import stencils
from engine.deformable.plate.stencils import INSIDE, empty_grid, grid_shape

_COARSEST = 150  # nodes; solved directly
_MOST_SWEEPS = 8


class Multigrid:
    """Level 0 is the finest. All grids have the border that `stencils` describes."""

    def __init__(self, stencil: Array) -> None:
        self.stencils = [stencil]
        while np.prod(grid_shape(self.stencils[-1])) > _COARSEST:
            self.stencils.append(stencils.coarsened(self.stencils[-1]))
        values, rows, columns = stencils.upper_entries(self.stencils[-1])
        matrix = np.zeros((np.prod(grid_shape(self.stencils[-1])),) * 2)
        matrix[rows, columns] = values
        # Points in a line, or a grid one node wide, leave the matrix singular but for rounding.
        np.fill_diagonal(matrix, matrix.diagonal() * (1 + 1e-13) + 1e-14 * matrix.max())
        self._factor = cho_factor(matrix, check_finite=False)

    def residual(self, load: Array, grid: Array, level: int = 0) -> Array:
        forces = np.zeros_like(grid)
        stencils.apply(self.stencils[level], grid, forces)
        return np.subtract(load, forces, out=forces)

    def restricted(self, grid: Array, level: int) -> Array:
        coarse = empty_grid(self.stencils[level + 1])
        stencils.restrict(grid, coarse)
        return coarse

    def prolonged(self, grid: Array, level: int, to: int) -> Array:
        for stencil in reversed(self.stencils[to:level]):
            coarse, grid = grid, empty_grid(stencil)
            stencils.add_prolonged(coarse, grid)
        return grid

    def cycle(self, load: Array, level: int = 0) -> Array:
        """A symmetric V-cycle from zero. Springs grow stiffer on coarse grids, which therefore get more sweeps."""
        stencil, grid = self.stencils[level], np.zeros_like(load)
        if level == len(self.stencils) - 1:
            solved = cho_solve(self._factor, load[INSIDE].ravel(), check_finite=False)
            grid[INSIDE] = solved.reshape(grid_shape(stencil))
            return grid
        sweeps = range(min(2**level, _MOST_SWEEPS))
        for _ in sweeps:
            stencils.relax(stencil, load, grid, False)
        coarse_load = self.restricted(self.residual(load, grid, level), level)
        stencils.add_prolonged(self.cycle(coarse_load, level + 1), grid)
        for _ in sweeps:
            stencils.relax(stencil, load, grid, True)
        return grid

    def ascend(self, load: Array) -> Iterator[tuple[int, Array]]:
        """Full multigrid: each level and its surface, the coarsest first."""
        loads = [load]
        for level in range(len(self.stencils) - 1):
            loads.append(self.restricted(loads[-1], level))
        grid = self.cycle(loads[-1], len(loads) - 1)
        yield len(loads) - 1, grid
        for level in reversed(range(len(loads) - 1)):
            grid = self.prolonged(grid, level + 1, level)
            grid += self.cycle(self.residual(loads[level], grid, level), level)
            yield level, grid

    def refine(self, load: Array, grid: Array) -> Iterator[float]:
        """Conjugate gradients on `grid`, in place; yields the norm of the residual before each step."""
        residual = self.residual(load, grid)
        direction, forces, previous = np.zeros_like(grid), np.zeros_like(grid), 1.0
        while True:
            yield float(np.linalg.norm(residual))
            correction = self.cycle(residual)
            product = float(np.vdot(residual, correction))
            direction *= product / previous
            direction += correction
            stencils.apply(self.stencils[0], direction, forces)
            length, previous = product / np.vdot(direction, forces), product
            grid += np.multiply(direction, length, out=correction)
            residual -= np.multiply(forces, length, out=correction)
