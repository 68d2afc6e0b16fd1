"""One pass of EM for the mixture of transformed component analysers (Frey and Jojic 2003).

    z = mean_c + components_c y + N(0, Phi_c),  y ~ N(0, I),  x = T z + N(0, psi I)

T picks one latent pixel for each observed one, so given c and T the pixels have the variances Phi_c + psi, and every
sum over pixels is a correlation in the shift: the FFT gives it for all shifts at once (Frey and Jojic 2001).
"""

from dataclasses import dataclass, replace

import numpy as np

from engine.alignment.transformed.observed import Observed
from engine.arrays import Array
from engine.parallel import parallel_map

_LEAST_NOISE = 1e-3  # of the images' variance
_NEGLIGIBLE = 45.0  # nats below an image's best explanation
_INERTIA = 1e-2  # images' worth of weight on the old value, which keeps latent pixels that no image shows
_BLOCK_NUMBERS = 2_000_000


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

    @property
    def log_likelihood(self) -> float:
        """Per image."""
        return float(np.logaddexp.reduce(self.joint, 1).mean())

    def aligned(self, observed: Observed, members: Array) -> Array:
        """Those images on the canvas, as `Observed.aligned` gives them."""
        return np.stack([observed.aligned(at, self.shifts[at], self.angles[at]) for at in members])


class Template:
    """One cluster at one angle, with every term of log p(x, c, T) that does not depend on x."""

    def __init__(self, observed: Observed, parameters: Parameters, cluster: int, angle: float) -> None:
        self._observed = observed
        basis = observed.turned(parameters.bases[cluster], angle)
        variance = observed.turned(parameters.variances[cluster], angle)
        weighted = basis / variance
        self._mean_filter = observed.spectrum(np.concatenate([weighted[0], -0.5 / variance[None]])).conj()
        self._component_filters = observed.spectrum(weighted[1:]).conj()
        products = np.einsum("ichw,jchw->ijhw", weighted, basis)
        products[0, 0] += observed.channels * np.log(2 * np.pi * variance)
        gram = observed.through_frame(products)
        self._mean_projections = gram[1:, 0]
        # Woodbury's identity leaves one small matrix for each shift: the posterior precision of y.
        precision = np.moveaxis(gram[1:, 1:], (0, 1), (2, 3)) + np.eye(len(basis) - 1, dtype=gram.dtype)
        self.covariance = np.ascontiguousarray(np.moveaxis(np.linalg.inv(precision), (2, 3), (0, 1)))
        self._constant = -0.5 * (gram[0, 0] + np.linalg.slogdet(precision)[1])
        transformations = len(observed.angles) * (variance.size if observed.shifts else 1)
        self._constant += np.log(parameters.weights[cluster] / transformations)
        if not observed.shifts:
            self._constant.flat[1:] = -np.inf

    def explain(self, spectra: Array) -> tuple[Array, Array]:
        """log p(x, c, T) as (n, H, W) over the shifts, and E[y | x, c, T] as (n, components, H, W)."""
        planes = self._observed.planes
        log_joint = planes(_channel_sum(spectra, self._mean_filter))
        log_joint += self._constant
        if not len(self._component_filters):
            return log_joint, np.empty((len(spectra), 0, *log_joint.shape[1:]), log_joint.dtype)
        projections = np.stack([planes(_channel_sum(spectra, each)) for each in self._component_filters], 1)
        projections -= self._mean_projections
        coefficients = np.einsum("ijhw,njhw->nihw", self.covariance, projections)
        log_joint += 0.5 * np.einsum("nihw,nihw->nhw", coefficients, projections)
        return log_joint, coefficients


def _channel_sum(spectra: Array, filters: Array) -> Array:
    total = spectra[:, 0] * filters[0]
    for channel in range(1, len(filters)):
        total += spectra[:, channel] * filters[channel]
    return total


@dataclass(eq=False)
class _Sums:
    """Over the images, weighted by one template's posterior, with v = (1, y)."""

    moments: Array  # (terms, channels + 1, ...): spectra of v times the aligned image and its square
    products: Array  # (terms, terms, H, W): E[v] E[v]' at each shift


def em_pass(
    observed: Observed, parameters: Parameters, cooling: float = 0.0
) -> tuple[Assignment, Parameters]:
    """The posterior under `parameters`, and parameters that are at least as likely.

    cooling: the least share of the noise that is kept, which holds the next posterior soft.
    """
    clusters, terms = parameters.bases.shape[:2]
    poses = [(cluster, angle) for cluster in range(clusters) for angle in observed.angles]
    templates = [Template(observed, parameters, *pose) for pose in poses]
    block = int(np.clip(_BLOCK_NUMBERS // (len(poses) * terms * np.prod(observed.canvas)), 1, 32))
    totals: dict[int, _Sums] = {}
    found = []
    for *scores, sums in parallel_map(
        lambda start: _expect(observed, templates, observed.spectra(start, start + block)),
        range(0, len(observed), block),
    ):
        found.append(scores)
        for index, more in sums.items():
            if totals.setdefault(index, more) is not more:
                totals[index].moments += more.moments
                totals[index].products += more.products
    joint, places = (
        np.concatenate(parts).reshape(len(observed), clusters, -1) for parts in zip(*found, strict=True)
    )
    by_cluster = np.logaddexp.reduce(joint, 2)
    each, labels = np.arange(len(observed)), by_cluster.argmax(1)
    turns = joint[each, labels].argmax(1)
    shifts = np.column_stack(np.unravel_index(places[each, labels, turns], observed.canvas))
    assignment = Assignment(
        by_cluster, labels, signed(shifts[:, ::-1], observed), np.array(observed.angles)[turns]
    )
    used = [(*poses[index], templates[index], sums) for index, sums in totals.items()]
    return assignment, _maximise(observed, parameters, used, cooling)


def signed(shifts: Array, observed: Observed) -> Array:
    """(..., 2) shifts on the torus, as the (x, y) nearest to zero."""
    size = np.array(observed.canvas[::-1])
    return (shifts + size // 2) % size - size // 2


def _expect(
    observed: Observed, templates: list[Template], spectra: Array
) -> tuple[Array, Array, dict[int, _Sums]]:
    """For some images: (n, templates) log p(x, template) and likeliest shifts, and each template's sums."""
    explained = [template.explain(spectra) for template in templates]
    flat = [log_joint.reshape(len(spectra), -1) for log_joint, _ in explained]
    places = np.column_stack([each.argmax(1) for each in flat])
    peaks = np.column_stack([each[np.arange(len(each)), at] for each, at in zip(flat, places.T, strict=True)])
    matters = peaks > peaks.max(1, keepdims=True) - _NEGLIGIBLE
    joint, posteriors = peaks.astype(np.float64), {}
    for index in np.flatnonzero(matters.any(0)).tolist():
        rows = np.flatnonzero(matters[:, index])
        relative = explained[index][0][rows] - peaks[rows, index, None, None]
        np.exp(np.maximum(relative, -_NEGLIGIBLE, out=relative), out=relative)  # underflow is slow
        joint[rows, index] += np.log(relative.sum((1, 2)))
        posteriors[index] = rows, relative
    evidence, sums = np.logaddexp.reduce(joint, 1), {}
    for index, (rows, posterior) in posteriors.items():
        posterior *= np.exp(peaks[rows, index] - evidence[rows]).astype(posterior.dtype)[:, None, None]
        coefficients = explained[index][1][rows]
        weighted = np.concatenate([posterior[:, None], posterior[:, None] * coefficients], 1)
        products = np.concatenate(
            [weighted.sum(0)[:, None], np.einsum("nihw,njhw->ijhw", weighted, coefficients)], 1
        )
        images = spectra[rows]
        filters = observed.spectrum(weighted).conj().swapaxes(0, 1)
        sums[index] = _Sums(np.stack([(each[:, None] * images).sum(0) for each in filters]), products)
    return joint, places, sums


def _maximise(
    observed: Observed, old: Parameters, used: list[tuple[int, float, Template, _Sums]], cooling: float
) -> Parameters:
    """At each latent pixel, regress what the images show there on (1, y); the residual is its variance."""
    clusters, terms, channels = old.bases.shape[:3]
    moments = np.zeros((clusters, terms, channels + 1, *observed.canvas))
    products = np.zeros((clusters, terms, terms, *observed.canvas))
    counts = np.full(clusters, 1e-12)
    for cluster, angle, template, sums in used:
        counts[cluster] += sums.products[0, 0].sum()
        sums.products[1:, 1:] += sums.products[0, 0] * template.covariance
        moments[cluster] += observed.turned(observed.planes(sums.moments), angle, back=True)
        products[cluster] += observed.turned(observed.through_frame(sums.products), angle, back=True)
    squares, moments = moments[:, 0, -1], moments[:, :, :-1]
    bases = _solve(products + _INERTIA * np.eye(terms)[:, :, None, None], moments + _INERTIA * old.bases)
    fitted = np.einsum("kijhw,kjchw->kichw", products, bases)
    residuals = (squares + np.einsum("kichw,kichw->khw", bases, fitted - 2 * moments)) / channels
    seen = products[:, 0, 0]
    # The likelihood knows only Phi + psi, so psi is a floor. One that never rises cannot lower the likelihood.
    noise = min(old.noise, max(float(residuals.sum() / seen.sum()), cooling * old.noise, _LEAST_NOISE))
    variances = np.maximum((residuals + _INERTIA * old.variances) / (seen + _INERTIA), noise)
    return Parameters(bases, variances, counts / counts.sum(), noise)


def _solve(matrices: Array, sides: Array) -> Array:
    """(clusters, terms, terms, H, W) systems, one at each pixel."""
    if matrices.shape[1] == 1:
        return sides / matrices
    solved = np.linalg.solve(*(np.moveaxis(each, (1, 2), (3, 4)) for each in (matrices, sides)))
    return np.moveaxis(solved, (3, 4), (1, 2))
