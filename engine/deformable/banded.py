"""Symmetric pentadiagonal systems that may wrap round, solved in time linear in their size.

A matrix is given by `bands` (n, 3): `bands[i, k]` couples unknown `i` with unknown `(i + k) % n`.
Its factors L D L' are (n, 5): for column `i`, 1 / D, the two entries under the diagonal, and the entries
in the last two rows, which fill in when the matrix wraps round. Sizes start at 5.
"""

from typing import Any

import numpy as np

from engine.arrays import Array
from engine.jit import inline, kernel

# The fill-in decays geometrically, and arithmetic on denormal numbers is a hundred times slower.
_NEGLIGIBLE = 1e-100


@inline
def wrap(index: int, count: int) -> int:
    """`index % count` for an index less than one turn out of range, without the division."""
    return index + count if index < 0 else index - count if index >= count else index


@inline
def row_times(bands: Array, values: Array, row: int) -> Any:
    """One entry of the product of the matrix with real or complex `values` (n,)."""
    count = len(bands)
    before, two_before = wrap(row - 1, count), wrap(row - 2, count)
    return (
        bands[row, 0] * values[row]
        + bands[row, 1] * values[wrap(row + 1, count)]
        + bands[row, 2] * values[wrap(row + 2, count)]
        + bands[before, 1] * values[before]
        + bands[two_before, 2] * values[two_before]
    )


@kernel
def multiply(bands: Array, values: Array, result: Array) -> None:
    """Write the matrix times the complex `values` (n,) into `result`."""
    count = len(bands)
    for row in range(count - 4):
        result[row + 2] = (
            times(bands[row, 2], values[row])
            + times(bands[row + 1, 1], values[row + 1])
            + times(bands[row + 2, 0], values[row + 2])
            + times(bands[row + 2, 1], values[row + 3])
            + times(bands[row + 2, 2], values[row + 4])
        )
    for row in (0, 1, count - 2, count - 1):
        result[row] = row_times(bands, values, row)


def product(bands: Array, values: Array) -> Array:
    result = np.empty_like(values)
    multiply(bands, values, result)
    return result


@kernel
def factorise(bands: Array, fixed: Array) -> Array:
    """Factor a positive definite matrix. Unknowns marked in `fixed` (n,) come out of every solve as zero."""
    count = len(bands)
    last = count - 2
    factors = np.zeros((count, 5))
    for row in range(count):
        factors[row, 0] = bands[row, 0]
        for offset in range(1, 3):
            other = wrap(row + offset, count)
            if not (fixed[row] or fixed[other]):
                low, high = min(row, other), max(row, other)
                factors[low, high - low if high < last else 3 + high - last] += bands[row, offset]
    for column in range(count):
        inverse = 0.0 if fixed[column] else 1 / factors[column, 0]
        near, far = factors[column, 1], factors[column, 2]
        upper, lower = factors[column, 3], factors[column, 4]
        if abs(upper) + abs(lower) < _NEGLIGIBLE:
            upper = lower = 0.0
        if column < last:
            for offset, entry in ((1, near), (2, far)):
                factors[column + offset, 0] -= entry * entry * inverse
                factors[column + offset, 3] -= entry * upper * inverse
                factors[column + offset, 4] -= entry * lower * inverse
            factors[column + 1, 1] -= near * far * inverse
            factors[last, 0] -= upper * upper * inverse
            factors[last, 4] -= upper * lower * inverse
        factors[last + 1, 0] -= lower * lower * inverse
        factors[column, 0] = inverse
        factors[column, 1], factors[column, 2] = near * inverse, far * inverse
        factors[column, 3], factors[column, 4] = upper * inverse, lower * inverse
    return factors


@kernel
def back_substitute(factors: Array, values: Array) -> None:
    """Solve L' x = `values` in place. Values are complex (n,): two real systems go at once."""
    last = len(factors) - 2
    lower = values[last + 1]
    upper = values[last] - times(factors[last, 4], lower)
    values[last] = upper
    near = far = 0j
    for row in range(last - 1, -1, -1):
        known = times(factors[row, 3], upper) + times(factors[row, 4], lower) + times(factors[row, 2], far)
        near, far = values[row] - known - times(factors[row, 1], near), near
        values[row] = near


@kernel
def solve(factors: Array, values: Array) -> None:
    """Solve L D L' x = `values` in place. Values are complex (n,): two real systems go at once."""
    last = len(factors) - 2
    upper, lower = values[last], values[last + 1]
    near = far = 0j
    for row in range(last):
        value = values[row] - near
        near, far = far + times(factors[row, 1], value), times(factors[row, 2], value)
        upper -= times(factors[row, 3], value)
        lower -= times(factors[row, 4], value)
        values[row] = times(factors[row, 0], value)
    values[last] = times(factors[last, 0], upper)
    values[last + 1] = times(factors[last + 1, 0], lower - times(factors[last, 4], upper))
    back_substitute(factors, values)


@inline
def times(scale: float, value: complex) -> complex:
    """Half the work of `scale * value`, which promotes the scale to a complex number."""
    return complex(scale * value.real, scale * value.imag)
