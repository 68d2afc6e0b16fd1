"""Several snakes on one picture, seen at the same step, and how sure each is of its outline."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from engine.arrays import Array
from engine.deformable.potential import Potential
from engine.deformable.sampling import TEMPERATURE, sample_posterior, sample_prior, uncertainty_band
from engine.deformable.snake_model import Curve, Material
from engine.deformable.snakes import Evolution, StopReason, evolve
from engine.parallel import parallel_map
from engine.progress import tracked


@dataclass(frozen=True, eq=False)
class Band:
    """(count, n, 2) `samples` of a snake, of which 95% lie between the (n, 2) `inner` and `outer` at each node."""

    samples: Array
    inner: Array
    outer: Array
    closed: bool

    def widths(self, spacing: Sequence[float] = (1, 1)) -> Array:
        """(n,), a pixel measuring `spacing` = (width, height)."""
        return np.hypot(*((self.outer - self.inner) * spacing).T)


@dataclass(frozen=True, eq=False)
class SnakeGroup:
    """Snakes that do not feel each other. Steps count records, from 0 to `steps`; one that stops sooner waits."""

    material: Material
    runs: tuple[Evolution, ...]

    @property
    def steps(self) -> int:
        return max((len(run.history) - 1 for run in self.runs), default=0)

    @property
    def energies(self) -> Array:
        """(steps + 1, 2): the internal and the image energy of all together."""
        steps = np.arange(self.steps + 1)
        return np.sum([run.energies.take(steps, 0, mode="clip") for run in self.runs], 0)

    def contours_at(self, step: int) -> list[Array]:
        """Each snake's (n, 2) points; a collapsed one's are the last that it had."""
        return [run.history[min(step, len(run.history) - 1)] for run in self.runs]

    def curves_at(self, step: int) -> list[Curve]:
        """The same, with their pins and corners."""
        return [run.curve_at(min(step, len(run.history) - 1)) for run in self.runs]

    def remaining_at(self, step: int) -> dict[int, Curve]:
        """The snakes that have not collapsed by then, by their index in `runs`."""
        return {
            index: curve
            for index, (run, curve) in enumerate(zip(self.runs, self.curves_at(step), strict=True))
            if step < len(run.history) - 1 or run.stop_reason != StopReason.COLLAPSED
        }

    def bands(
        self,
        given: Potential | None = None,
        *,
        count: int = 50,
        seed: int = 0,
        temperature: float = TEMPERATURE,
    ) -> list[Band]:
        """Round each snake that remains at the end: the posterior, `given` the potential, or else the prior.

        The other settings are those of `sample_prior`.
        """

        def band(curve: Curve) -> Band:
            settings = (curve, self.material, count, seed, temperature)
            samples = sample_posterior(given, *settings) if given else sample_prior(*settings)
            return Band(samples, *uncertainty_band(curve, samples), curve.closed)

        curves = self.remaining_at(self.steps).values()
        return [*tracked("Drawing samples", parallel_map(band, curves), len(curves))]


def evolve_group(
    potential: Potential,
    curves: Sequence[Curve],
    material: Material,
    *,
    coarse_to_fine: bool | Sequence[bool] = True,
) -> SnakeGroup:
    """`evolve` each of the curves. `coarse_to_fine` is one choice for all, or one for each."""
    starts = zip(curves, np.broadcast_to(coarse_to_fine, len(curves)).tolist(), strict=True)
    runs = (evolve(potential, curve, material, coarse_to_fine=coarse) for curve, coarse in starts)
    return SnakeGroup(material, tuple(tracked("Evolving the snakes", runs, len(curves))))
