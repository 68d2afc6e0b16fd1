"""The Tucker model D = Z x_1 U_1 ... x_N U_N: the N-mode SVD, and its best truncation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from math import prod
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from engine.arrays import Array
from engine.blas import blas_threads_for
from engine.errors import InputError
from engine.image.contact_sheet import matrix_sheet
from engine.keywords import entry_point
from engine.multilinear import als, chunked
from engine.multilinear.als import Reduction
from engine.multilinear.bases import leading_vectors, signs
from engine.multilinear.modes import squared_norm, unfold
from engine.multilinear.ranks import checked_complete, checked_ranks, checked_tensor
from engine.progress import tracked
from engine.results import Shown
from engine.stopping import Convergence

# float32 is twice as fast, but its Gram matrices blur small errors and overflow on extreme values.
_FLOAT32_FROM_SIZE = 1 << 20
_FLOAT32_FROM_ERROR = 0.01
_FLOAT32_ENERGIES = (1e-15, 1e30)
# Below this, the difference of two squared norms has lost too many digits to give the error.
_SMALL_ERROR = 1e-4

Ranks = int | Sequence[int | None] | None


@dataclass(frozen=True, eq=False, repr=False)
class Tucker(Shown):
    """A core and one factor matrix for each axis. It unpacks as `core, factors`."""

    core: Array  # Z, of shape `ranks`
    factors: tuple[Array, ...]  # U_n: (size, rank), orthonormal columns, strongest first
    history: tuple[float, ...]  # `error` at the start and after each sweep
    stop_reason: Convergence

    def __post_init__(self) -> None:
        for array in (self.core, *self.factors):
            array.flags.writeable = False

    def __iter__(self) -> Iterator[Any]:
        return iter((self.core, self.factors))

    @property
    def error(self) -> float:
        """|D - reconstruction| / |D|, over the known cells."""
        return self.history[-1]

    def reconstruct(self) -> Array:
        """The model's tensor, with missing cells filled in."""
        return als.expand(self.core, dict(enumerate(self.factors)))

    def summary(self) -> dict[str, object]:
        return {
            "shape": tuple(map(len, self.factors)),
            "ranks": self.core.shape,
            "error": self.error,
            "stop_reason": self.stop_reason,
        }

    def picture(self) -> Array:
        """The factor matrices, side by side."""
        return matrix_sheet(self.factors)


@entry_point(
    rank="ranks", n_components="ranks", tol="tolerance", n_iter_max="max_sweeps", max_iter="max_sweeps"
)
def tucker(
    tensor: ArrayLike,
    ranks: Ranks,
    *,
    tolerance: float = als.TOLERANCE,
    max_sweeps: int = als.MAX_SWEEPS,
) -> Tucker:
    """Compress a tensor to a small core and one orthonormal matrix for each axis, with the least squared error.

    This is the N-mode SVD, truncated and then improved by alternating least squares (De Lathauwer, De Moor
    and Vandewalle 2000, "On the best rank-1 and rank-(R1, R2, ..., RN) approximation of higher-order tensors").

    tensor: two or more axes, of any real dtype. Values are taken as they are: no mean is removed. NaN,
        infinity, a masked cell, or a code such as -9999 far below the rest, is a missing value, which the model
        fills in. A Dask array, which must be complete, is read chunk by chunk on its scheduler, a few times a
        sweep.
    ranks: how many components to keep along each axis. Lower ranks give a smaller model and a larger error.
        Give one for each axis, with None to keep an axis whole, or one number for all axes, which leaves
        shorter ones whole. A rank above the product of the other axes' sizes is lowered to that product.
        `engine.multilinear.ranks.suggest_ranks` finds ranks for a wanted error.
    tolerance: stop when a sweep lowers the error by less than this fraction of it.
    max_sweeps: stop after this many sweeps in any case.

    Returns a `Tucker`, which unpacks as `core, factors`. The core's shape is the ranks, and factor n is
    (size of axis n, rank n), strongest column first. It also has `reconstruct()`, the relative `error`, that
    error's `history` and the `stop_reason`.

    >>> import numpy as np
    >>> from engine import tucker
    >>> x, y, z = np.ogrid[:8, :9, :3]
    >>> tensor = np.sin(x + y + z)  # of rank 2 along each axis
    >>> core, factors = tucker(tensor, (2, 2, None))
    >>> core.shape, [factor.shape for factor in factors]
    ((2, 2, 3), [(8, 2), (9, 2), (3, 3)])
    >>> tensor[1, 0, 0] = np.nan  # it was sin(1) = 0.84
    >>> print(f"{tucker(tensor, 2).reconstruct()[1, 0, 0]:.2f}")
    0.84
    """
    array = checked_tensor(tensor)
    ranks = _attainable(ranks, array)
    energy = squared_norm(array)
    if not np.isfinite(energy):
        if chunked.is_chunked(array):
            raise InputError("The Dask array has missing, infinite or enormous values. Replace them first.")
        return _fit_known_cells(array, ranks, tolerance, max_sweeps)

    def fit(precision: DTypeLike) -> Tucker:
        with blas_threads_for(max(min(size, array.size // size) for size in array.shape)):
            reduction = als.reduce_ranks(
                array, _binding(ranks, array), energy, precision, tolerance, max_sweeps
            )
            return _finished(reduction, ranks, precision)

    if array.size >= _FLOAT32_FROM_SIZE and _FLOAT32_ENERGIES[0] < energy < _FLOAT32_ENERGIES[1]:
        model = fit(np.float32)
        if model.error >= _FLOAT32_FROM_ERROR:
            return model
        del model
    model = fit(np.float64)
    if model.error < _SMALL_ERROR:
        return replace(model, history=(*model.history[:-1], _measured_error(array, model, energy)))
    return model


def n_mode_svd(tensor: ArrayLike, ranks: Ranks = None) -> Tucker:
    """U_n is the left matrix of the SVD of D_(n) (Vasilescu and Terzopoulos 2002), cut to any `ranks`."""
    array = checked_complete(tensor)
    factors = []
    for mode, rank in enumerate(_attainable(ranks, array)):
        left = np.linalg.svd(unfold(array, mode).astype(float), full_matrices=False)[0][:, :rank]
        factors.append(left * signs(left))
    return _with_core(array, factors)


def mpca(tensor: ArrayLike, ranks: Ranks = None) -> Tucker:
    """The N-mode SVD in covariance form: U_n holds the eigenvectors of D_(n) D_(n)^T. No mean is removed."""
    array = checked_complete(tensor)
    kept = enumerate(_attainable(ranks, array))
    return _with_core(array, [leading_vectors(array, mode, rank, np.float64) for mode, rank in kept])


def _with_core(tensor: Array, factors: list[Array]) -> Tucker:
    core = als.project(tensor, dict(enumerate(factors)), np.float64)
    model = Tucker(core, tuple(factors), (), Convergence.DIRECT)
    return replace(model, history=(_measured_error(tensor, model, squared_norm(tensor)),))


def _attainable(ranks: Ranks, tensor: Array) -> tuple[int, ...]:
    """One checked rank for each axis."""
    if ranks is None or isinstance(ranks, int | np.integer):
        ranks = [None if ranks is None or ranks > size else ranks for size in tensor.shape]
    given: Any = ranks
    if np.ndim(given) == 1 and len(given) == tensor.ndim:
        given = [size if rank is None else rank for rank, size in zip(given, tensor.shape, strict=True)]
    pairs = zip(checked_ranks(given, tensor.shape), tensor.shape, strict=True)
    return tuple(min(rank, tensor.size // size) for rank, size in pairs)


def _binding(ranks: Sequence[int], tensor: Array) -> dict[int, int]:
    """The ranks that lose something. One at its axis's size, or at the product of the others, does not."""
    binding = {mode: rank for mode, rank in enumerate(ranks) if rank < tensor.shape[mode]}
    widest = max(range(tensor.ndim), key=lambda mode: (ranks[mode], tensor.shape[mode]))
    if ranks[widest] ** 2 >= prod(ranks):
        binding.pop(widest, None)
    return binding


def _finished(reduction: Reduction, ranks: Sequence[int], precision: DTypeLike) -> Tucker:
    """Give the modes that ALS left whole their factors too; the longest first, as it shrinks the core."""
    core, factors = reduction.core, dict(reduction.factors)
    for mode in sorted(set(range(core.ndim)) - set(factors), key=lambda mode: -core.shape[mode]):
        factors[mode] = leading_vectors(core, mode, ranks[mode], precision)
        core = als.project(core, {mode: factors[mode]}, precision)
    ordered = tuple(factors[mode].astype(precision, copy=False) for mode in range(core.ndim))
    return Tucker(np.asarray(core), ordered, reduction.history, reduction.stop_reason)


def _measured_error(tensor: Array, model: Tucker, energy: float) -> float:
    """From the residual itself, a chunk or a sixteenth of the longest axis at a time."""

    def squared_residual(part: Array, place: list[slice]) -> float:
        rows = {mode: factor[place[mode]] for mode, factor in enumerate(model.factors)}
        return squared_norm(part - als.expand(model.core, rows))

    if chunked.is_chunked(tensor):
        residual = chunked.total(tensor, squared_residual)
    else:
        longest = int(np.argmax(tensor.shape))
        step = -(-tensor.shape[longest] // min(16, 1 + tensor.size // 4096))
        residual, place = 0.0, [slice(None)] * tensor.ndim
        for start in range(0, tensor.shape[longest], step):
            place[longest] = slice(start, start + step)
            residual += squared_residual(tensor[tuple(place)], place)
    return float(np.sqrt(residual / energy)) if energy else 0.0


def _fit_known_cells(tensor: Array, ranks: Sequence[int], tolerance: float, max_sweeps: int) -> Tucker:
    """Expectation-maximisation: fill the missing cells from the model, sweep, and repeat."""
    missing = np.isnan(tensor)
    if missing.all():
        raise InputError("Every value of the tensor is NaN. Give some known values.")
    filled = np.where(missing, np.float64(0), tensor)
    energy = squared_norm(filled)
    if not np.isfinite(energy):
        raise InputError("The tensor has enormous values. Rescale it, or mark them with NaN.")
    filled[missing] = filled.sum() / (missing.size - np.count_nonzero(missing))

    def refill(core: Array, factors: als.Factors) -> float:
        residual = als.expand(core, factors)
        np.copyto(filled, residual, where=missing)
        residual -= filled
        return float(np.sqrt(squared_norm(residual) / energy)) if energy else 0.0

    binding = _binding(ranks, tensor)
    if not binding:
        raise InputError("At full ranks any value fits a missing cell. Lower at least one rank.")
    core, factors = als.truncate_in_turn(filled, binding, np.float64)
    history, stop_reason = [refill(core, factors)], Convergence.STEP_LIMIT
    for _ in tracked("Filling the missing cells", range(max_sweeps), max_sweeps):
        core, factors = als.sweep(filled, factors, np.float64)
        history.append(refill(core, factors))
        # The filled cells go on moving after the error over the known ones has nearly settled.
        if als.settled(history, tolerance / 10):
            stop_reason = Convergence.CONVERGED
            break
    return _finished(Reduction(core, factors, tuple(history), stop_reason), ranks, np.float64)
