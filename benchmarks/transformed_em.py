"""EM with hidden shifts: a pass by FFT against the direct sum, and how well four faces are clustered."""

from collections.abc import Iterator
from functools import partial

import numpy as np
from scipy.special import logsumexp
from sklearn.cluster import KMeans

from benchmarks.timing import best_time, print_table
from engine.alignment.transformed.em import em_pass
from engine.alignment.transformed.mixture import TransformedMixture
from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Parameters
from engine.arrays import Array
from engine.blas import one_blas_thread
from engine.data.real_faces import london_set, yaleb_set
from engine.data.scattered import scatter
from engine.data.synthetic_faces import crowd_set
from engine.formats.images import resize
from engine.formats.public_sets.registry import is_installed
from engine.metrics import adjusted_rand_index
from engine.pixels import to_grey

SIDE, IMAGES, CLUSTERS = 64, 200, 4
TRIALS, FIRST_SEED = 3, 9000
EDGES = {
    "wrapped, anywhere": ("grid-wrap", 24),
    "edge repeated": ("nearest", 8),
    "black comes in": ("constant", 8),
}


def direct_pass(images: Array, parameters: Parameters, index: Array) -> tuple[Array, Array]:
    """The means and variances after one pass, with every sum over shifts as a BLAS product.

    index[s, q] is the latent pixel that shift s brings to pixel q.
    """
    rows = images.reshape(len(images), -1)
    squares, joint = rows**2, []
    for mean, variance in zip(parameters.bases[:, 0, 0], parameters.variances, strict=True):
        linear, quadratic = (mean / variance).ravel()[index], (-0.5 / variance).ravel()[index]
        joint.append(
            rows @ linear.T + squares @ quadratic.T - 0.5 * (mean**2 / variance + np.log(variance)).sum()
        )
    posteriors = np.exp(np.maximum(joint - logsumexp(joint, (0, 2), keepdims=True), -45))
    first, second = (
        np.array([np.bincount(index.ravel(), (each.T @ values).ravel()) / each.sum() for each in posteriors])
        for values in (rows, squares)
    )
    return first, second - first**2


def passes() -> Iterator[tuple[str, ...]]:
    faces = np.stack([resize(to_grey(face), (SIDE, SIDE)) for face in crowd_set().images[:CLUSTERS]])
    labels = np.arange(IMAGES) % CLUSTERS
    images = scatter(faces[labels], labels, SIDE // 2, 0.1, 0).images.astype(np.float64)
    level, spread = images.mean(), images.std()
    observed = Observed((images[:, None] - level) / spread)
    y, x = np.indices((SIDE, SIDE)).reshape(2, -1)
    index = (y - y[:, None]) % SIDE * SIDE + (x - x[:, None]) % SIDE
    for name, noise in (("certain, as in most passes", 0.3), ("spread over all clusters", 40.0)):
        parameters = Parameters.about((faces[:, None].astype(np.float64) - level) / spread, noise)
        with one_blas_thread():
            fast, (_, after) = best_time(partial(em_pass, observed, parameters), 10)
        slow, (means, _) = best_time(partial(direct_pass, observed.images, parameters, index), 1)
        difference = np.abs(after.bases.reshape(means.shape) - means).max()
        yield (
            name,
            f"{1000 * fast:.0f} ms",
            f"{1000 * slow:.0f} ms",
            f"{slow / fast:.0f}x",
            f"{difference:.0e}",
        )


def clusterings() -> Iterator[tuple[str, ...]]:
    sets = {"synthetic": crowd_set().images}
    if is_installed("london"):
        sets["london"] = london_set().images
    if is_installed("yaleb"):
        sets["yaleb"] = yaleb_set().images[:, 0]
    for name, photos in sets.items():
        for edges, (mode, reach) in EDGES.items():
            results = []
            for seed in range(FIRST_SEED, FIRST_SEED + TRIALS):
                random = np.random.default_rng(seed)
                faces = np.stack([resize(to_grey(face), (48, 40)) for face in random.permutation(photos)[:4]])
                labels = random.integers(0, 4, 100)
                images = scatter(faces[labels], labels, reach, 0.1, seed, mode).images
                seconds, model = best_time(partial(TransformedMixture.fit, images, 4), 1)
                peer = KMeans(4, n_init=3, random_state=0).fit_predict(images.reshape(len(images), -1))
                results.append(
                    (*(adjusted_rand_index(labels, each) for each in (model.labels, peer)), seconds)
                )
            ours, theirs, seconds = np.mean(results, 0)
            yield (
                name,
                edges,
                f"{ours:.2f}",
                f"{np.min(results, 0)[0]:.2f}",
                f"{theirs:.2f}",
                f"{seconds:.1f} s",
            )


if __name__ == "__main__":
    print(f"One EM pass: {IMAGES} images of {SIDE} x {SIDE}, {CLUSTERS} clusters, all shifts, float64.")
    print_table(("posterior", "FFT", "direct sum by BLAS", "ratio", "means differ by"), passes())
    print(f"\nAdjusted Rand index: 100 images of four faces, noise 0.1 of white, {TRIALS} trials.")
    print_table(("faces", "shifts", "mean", "worst", "scikit-learn k-means", "a fit"), clusterings())
