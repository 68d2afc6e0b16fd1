"""What EM estimates: the mixture's parameters, and each image's cluster and transformation."""

from dataclasses import dataclass, replace

import numpy as np

from engine.alignment.transformed.observed import Observed
from engine.arrays import Array


@dataclass(frozen=True, eq=False)
class Parameters:
    bases: Array  # (clusters, 1 + components, channels, H, W): each cluster's mean, then its components
    variances: Array  # (clusters, H, W): Phi + psi
    weights: Array  # (clusters,)
    noise: float  # psi

    @classmethod
    def about(cls, means: Array, noise: float = 1.0) -> "Parameters":
        """Equally likely clusters with (clusters, channels, H, W) means and no components."""
        variances = np.full((len(means), *means.shape[2:]), noise)
        return cls(means[:, None], variances, np.full(len(means), 1 / len(means)), noise)

    def only(self, clusters: Array) -> "Parameters":
        weights = self.weights[clusters] / self.weights[clusters].sum()
        return replace(self, bases=self.bases[clusters], variances=self.variances[clusters], weights=weights)


@dataclass(frozen=True, eq=False)
class Assignment:
    """What the E step found for each image."""

    joint: Array  # (n, clusters): log p(x, c); where negligible, that of the best transformation alone
    labels: Array  # (n,) the likeliest cluster
    shifts: Array  # (n, 2) its likeliest (x, y) shift
    angles: Array  # (n,) and angle

    @classmethod
    def of(cls, observed: Observed, log_marginals: Array, best_shifts: Array) -> "Assignment":
        """From (n, clusters x angles) arrays, as a `Joint` has them."""
        shape = len(observed), -1, len(observed.angles)
        by_angle, places = log_marginals.reshape(shape), best_shifts.reshape(shape)
        by_cluster = np.logaddexp.reduce(by_angle, 2)
        each, labels = np.arange(len(observed)), by_cluster.argmax(1)
        turns = by_angle[each, labels].argmax(1)
        shifts = np.column_stack(np.unravel_index(places[each, labels, turns], observed.canvas))
        return cls(by_cluster, labels, signed(shifts[:, ::-1], observed), np.array(observed.angles)[turns])

    @property
    def log_likelihood(self) -> float:
        """Per image."""
        return float(np.logaddexp.reduce(self.joint, 1).mean())

    def aligned(self, observed: Observed, members: Array) -> Array:
        """Those images on the canvas, as `Observed.aligned` gives them."""
        return np.stack([observed.aligned(at, self.shifts[at], self.angles[at]) for at in members])


def signed(shifts: Array, observed: Observed) -> Array:
    """(..., 2) shifts on the torus, as the (x, y) nearest to zero."""
    size = np.array(observed.canvas[::-1])
    return (shifts + size // 2) % size - size // 2
