"""Some cells of a data tensor, laid out as `manifolds` takes them."""

from collections.abc import Sequence

import numpy as np

from engine.arrays import Array


def level_grid(levels: Sequence[Sequence[int]], across: int, along: int) -> tuple[Array, ...]:
    """An index that takes these levels of each factor from a tensor, as (sheets, rows, columns).

    The factor `across` gives the rows, `along` the columns, and all the others the sheets.
    """
    grids = (np.moveaxis(grid, (across, along), (-2, -1)) for grid in np.meshgrid(*levels, indexing="ij"))
    return tuple(grid.reshape(-1, *grid.shape[-2:]) for grid in grids)
