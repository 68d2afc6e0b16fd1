"""One pass of EM for the mixture of transformed component analysers (Frey and Jojic 2003).

    z = mean_c + components_c y + N(0, Phi_c),  y ~ N(0, I),  x = T z + N(0, psi I)

T picks one latent pixel for each observed one, so given c and T the pixels have the variances Phi_c + psi, and every
sum over pixels is a correlation in the shift: the FFT gives it for all shifts at once (Frey and Jojic 2001).
"""

from dataclasses import dataclass
from itertools import product
from typing import Self

import numpy as np

from engine.alignment.transformed.joint import Joint
from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Assignment, Parameters
from engine.arrays import Array
from engine.parallel import parallel_map
from engine.progress import still_working

_LEAST_NOISE = 1e-3  # of the images' variance
_INERTIA = 1e-2  # images' worth of weight on the old value, which keeps latent pixels that no image shows
_BLOCK_NUMBERS = 2_000_000


class Template:
    """One cluster at one angle. With mean m, components W and variances D, all moved by T, and y summed out:

    log p(x, c, T) = log p(c, T) - [log |2 pi D| + log |M| + (x - m)' D^-1 (x - m) - b' M^-1 b] / 2,
    where b = W' D^-1 (x - m) and M = I + W' D^-1 W. Given x, c and T, y is N(M^-1 b, M^-1).
    """

    def __init__(self, observed: Observed, parameters: Parameters, cluster: int, angle: float) -> None:
        """Prepares every term that does not depend on x, at every shift."""
        self._observed, self.cluster, self.angle = observed, cluster, angle
        basis = observed.turned(parameters.bases[cluster], angle)
        variance = observed.turned(parameters.variances[cluster], angle)
        weighted = basis / variance
        self._mean_filter = observed.spectrum(np.concatenate([weighted[0], -0.5 / variance[None]])).conj()
        self._component_filters = observed.spectrum(weighted[1:]).conj()
        products = np.einsum("ichw,jchw->ijhw", weighted, basis)
        products[0, 0] += observed.channels * np.log(2 * np.pi * variance)
        gram = observed.through_frame(products)
        self._mean_projections = gram[1:, 0]
        # Woodbury's identity leaves one small matrix for each shift: M, the posterior precision of y.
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
        log_joint = planes(_channel_sum(spectra, self._mean_filter))  # x' D^-1 m - x' D^-1 x / 2
        log_joint += self._constant
        if not len(self._component_filters):
            return log_joint, np.empty((len(spectra), 0, *log_joint.shape[1:]), log_joint.dtype)
        projections = np.stack([planes(_channel_sum(spectra, each)) for each in self._component_filters], 1)
        projections -= self._mean_projections  # b
        coefficients = np.einsum("ijhw,njhw->nihw", self.covariance, projections)  # M^-1 b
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

    @classmethod
    def of(cls, observed: Observed, spectra: Array, posterior: Array, coefficients: Array) -> "_Sums":
        weighted = np.concatenate([posterior[:, None], posterior[:, None] * coefficients], 1)
        products = [weighted.sum(0)[:, None], np.einsum("nihw,njhw->ijhw", weighted, coefficients)]
        filters = observed.spectrum(weighted).conj().swapaxes(0, 1)
        moments = [(each[:, None] * spectra).sum(0) for each in filters]
        return cls(np.stack(moments), np.concatenate(products, 1))

    def __iadd__(self, more: "_Sums") -> Self:
        self.moments += more.moments
        self.products += more.products
        return self


def em_pass(
    observed: Observed, parameters: Parameters, cooling: float = 0.0
) -> tuple[Assignment, Parameters]:
    """The posterior under `parameters`, and parameters that are at least as likely.

    cooling: the least share of the noise that is kept, which holds the next posterior soft.
    """
    assignment, sums = _expect_in_blocks(observed, parameters)
    return assignment, _maximise(observed, parameters, sums, cooling)


def _expect(
    observed: Observed, templates: list[Template], spectra: Array
) -> tuple[Array, Array, dict[Template, _Sums]]:
    """The E step: p(c, T | x) = p(x, c, T) / p(x), where p(x) is the sum over every c and T."""
    log_joints, coefficients = zip(*(template.explain(spectra) for template in templates), strict=True)
    joint = Joint(log_joints)
    log_evidence = np.logaddexp.reduce(joint.log_marginals, 1)
    sums = {
        templates[index]: _Sums.of(observed, spectra[images], posterior, coefficients[index][images])
        for index, images, posterior in joint.divided(log_evidence)
    }
    return joint.log_marginals, joint.best_shifts, sums


def _maximise(
    observed: Observed, old: Parameters, totals: dict[Template, _Sums], cooling: float
) -> Parameters:
    """The M step: regress what the images show at each latent pixel on (1, y). The residual is its variance."""
    clusters, terms, channels = old.bases.shape[:3]
    moments = np.zeros((clusters, terms, channels + 1, *observed.canvas))
    products = np.zeros((clusters, terms, terms, *observed.canvas))
    counts = np.full(clusters, 1e-12)
    for template, sums in totals.items():
        cluster, angle = template.cluster, template.angle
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


def _expect_in_blocks(observed: Observed, parameters: Parameters) -> tuple[Assignment, dict[Template, _Sums]]:
    """`_expect` on a few images at a time, to bound the memory, on all the cores."""
    clusters, terms = parameters.bases.shape[:2]
    templates = [Template(observed, parameters, *pose) for pose in product(range(clusters), observed.angles)]
    block = int(np.clip(_BLOCK_NUMBERS // (len(templates) * terms * np.prod(observed.canvas)), 1, 32))
    totals: dict[Template, _Sums] = {}
    found = []
    for *scores, sums in parallel_map(
        lambda start: _expect(observed, templates, observed.spectra(start, start + block)),
        range(0, len(observed), block),
    ):
        still_working()
        found.append(scores)
        for template, more in sums.items():
            if totals.setdefault(template, more) is not more:
                totals[template] += more
    return Assignment.of(observed, *map(np.concatenate, zip(*found, strict=True))), totals


def _solve(matrices: Array, sides: Array) -> Array:
    """(clusters, terms, terms, H, W) systems, one at each pixel."""
    if matrices.shape[1] == 1:
        return sides / matrices
    solved = np.linalg.solve(*(np.moveaxis(each, (1, 2), (3, 4)) for each in (matrices, sides)))
    return np.moveaxis(solved, (3, 4), (1, 2))
