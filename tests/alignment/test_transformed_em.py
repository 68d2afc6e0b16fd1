import numpy as np
import pytest
from scipy import ndimage
from scipy.special import logsumexp
from scipy.stats import multivariate_normal

import engine
from engine.alignment.transformed.em import Template, em_pass
from engine.alignment.transformed.observed import Observed
from engine.alignment.transformed.parameters import Parameters
from engine.data.real_faces import yaleb_set
from engine.data.scattered import scatter, scattered_lights
from engine.formats.images import resize
from engine.metrics import adjusted_rand_index

fit = engine.TransformedMixture.fit


def blobs(count, shape=(20, 26), seed=0):
    """Textured patches in the middle of a dark frame."""
    texture = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(count, *shape)), (0, 1.2, 1.2))
    y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    return np.clip(0.55 + texture, 0, 1) * (np.hypot(y, x) < min(shape) / 2.8)


def scattered(pictures, count=48, reach=3, noise=0.08, **options):
    labels = np.arange(count) % len(pictures)
    return scatter(pictures[labels], labels, reach, noise, 1, **options)


@pytest.mark.parametrize("wrap", [True, False])
@pytest.mark.parametrize("components", [0, 2])
def test_the_fft_gives_the_direct_sum_of_gaussians(wrap, components):
    random = np.random.default_rng(0)
    observed = Observed(random.normal(size=(3, 3, 4, 5)), wrap, angles=(0, 50))
    bases = 0.3 * random.normal(size=(2, 1 + components, 3, *observed.canvas))
    parameters = Parameters(bases, random.uniform(1, 2, (2, *observed.canvas)), np.array([0.3, 0.7]), 1)
    direct = np.empty((2, 2, *observed.canvas, 3))
    for cluster, turn, y, x in np.ndindex(direct.shape[:-1]):
        basis, variance = (
            np.roll(observed.turned(planes[cluster], observed.angles[turn]), (y, x), (-2, -1))[..., :4, :5]
            for planes in (bases, parameters.variances)
        )
        rows = basis.reshape(len(basis), -1)
        covariance = rows[1:].T @ rows[1:] + np.diag(np.tile(variance.ravel(), 3))
        prior = np.log(parameters.weights[cluster] / direct[0, ..., 0].size)
        direct[cluster, turn, y, x] = prior + multivariate_normal.logpdf(
            observed.images.reshape(3, -1), rows[0], covariance
        )
    fast = Template(observed, parameters, 1, 50).explain(observed.spectra(0, 3))[0]
    np.testing.assert_allclose(fast, np.moveaxis(direct[1, 1], -1, 0), atol=1e-9)
    np.testing.assert_allclose(em_pass(observed, parameters)[0].joint, logsumexp(direct, (1, 2, 3)).T)


@pytest.mark.parametrize(
    "options",
    [{}, {"components": 2, "wrap": False}, {"angles": (-30, 0, 30), "components": 1}, {"shifts": False}],
)
def test_the_likelihood_never_falls(options):
    history = fit(scattered(blobs(3), 24).images, 2, start="mean", passes=22, **options).history
    assert np.diff(history).min() > -1e-10
    assert history[-1] > history[0] + 0.5


@pytest.mark.parametrize(("mode", "reach"), [("grid-wrap", 13), ("grid-wrap", 3), ("constant", 5)])
def test_clusters_shifts_and_centred_means_are_recovered(mode, reach):
    pictures = blobs(3)
    data = scattered(pictures, 72, reach, mode=mode)
    model = fit(data.images, 3)
    assert adjusted_rand_index(data.labels, model.labels) == 1
    assert model.means.dtype == np.float32
    for picture, cluster in zip(pictures, model.labels, strict=False):
        errors = ((model.shifts - data.shifts)[model.labels == cluster] + (13, 10)) % (26, 20) - (13, 10)
        assert (errors == errors[0]).all()
        assert np.abs(errors[0]).max() <= 2
        assert np.abs(np.roll(model.means[cluster], errors[0], (1, 0)) - picture).mean() < 0.02
    assert model.noise == pytest.approx(0.08, rel=0.1)
    posterior = np.exp(model.log_posterior(5))
    height, width = posterior.shape[2:]
    assert (
        posterior[model.labels[5], 0, model.shifts[5, 1] + height // 2, model.shifts[5, 0] + width // 2]
        > 0.99
    )
    assert np.abs(model.aligned(5) - model.means[model.labels[5]]).mean() < 0.08


def test_real_faces_that_leave_the_frame_are_clustered(real_data):
    real_data("yaleb")
    faces = np.stack([resize(face, (32, 28)) for face in yaleb_set().images[30:34, 0]])
    data = scattered(faces, 60, 5, mode="constant")
    model = fit(data.images, 4)
    assert not model.wrap
    assert adjusted_rand_index(data.labels, model.labels) >= 0.95


def test_turns_are_recovered_clockwise():
    turns = np.resize([-30, 0, 30], 18)
    turned = np.stack(
        [ndimage.rotate(blobs(1, (28, 28))[0], -turn, reshape=False, order=1) for turn in turns]
    )
    model = fit(scattered(turned, 18).images, angles=range(-60, 61, 30))
    np.testing.assert_array_equal(model.angles, turns)


def test_a_planted_component_is_recovered():
    mean, mode = blobs(2)
    mode = 0.5 * (mode - 0.55 * (mode > 0))
    weights = np.random.default_rng(2).normal(size=(80, 1, 1))
    data = scattered(mean + 0.6 * weights * mode, 80, noise=0.03)
    model = fit(data.images, components=1)
    found = np.roll(model.components[0, 0], (model.shifts - data.shifts)[0], (1, 0))
    assert abs(np.corrcoef(found.ravel(), mode.ravel())[0, 1]) > 0.95


def test_components_keep_light_from_being_taken_for_a_shift():
    data = scattered_lights(0.1)
    model = fit(data.images[:50], components=2, passes=2)
    assert (model.shifts - data.shifts[:50]).std(0).max() < 0.5


def test_the_identity_alone_gives_the_plain_mean():
    images = scattered(blobs(1)).images
    np.testing.assert_allclose(fit(images, shifts=False).means[0], images.mean(0).clip(0, 1), atol=1e-4)


def test_dtype_scale_colour_and_a_lost_pixel_change_nothing():
    data = scattered(blobs(6).reshape(2, 3, 20, 26).transpose(0, 2, 3, 1), 20)
    images = (data.images.clip(0, 1) * 255).astype(np.uint8)
    first, lost = fit(images, 2), images / 255
    lost[0, 0, 0] = np.nan
    for other in (images.astype(int), lost, images * 1e-6, images * 40.0 - 3000):
        model = fit(other, 2)
        assert adjusted_rand_index(data.labels, model.labels) == 1
        assert (
            np.corrcoef(model.means[model.labels[0]].ravel(), first.means[first.labels[0]].ravel())[0, 1]
            > 0.99
        )


def test_large_images_are_searched_small_and_fitted_whole():
    pictures = ndimage.zoom(blobs(2), (1, 4.5, 4.5), order=1) + np.linspace(0, 0.2, 117)
    data = scattered(pictures, 12, 12, mode="nearest")
    model = fit(data.images, 2)
    assert adjusted_rand_index(data.labels, model.labels) == 1
    assert np.ptp((model.shifts - data.shifts)[::2], axis=0).max() == 0


def test_blank_images_give_their_tone():
    np.testing.assert_allclose(fit(np.full((3, 8, 8), 0.25), 3).means, 0.25, atol=1e-6)


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((8, 8), {}, "two or more images"),
        ((8, 8, 3), {}, "two or more images"),
        ((3, 8, 8), {"clusters": 4}, "1 to 3 clusters"),
        ((3, 8, 8), {"components": 3}, "0 to 2 components"),
        ((3, 8, 8), {"angles": ()}, "one angle"),
    ],
)
def test_unusable_input_is_explained(shape, options, words):
    with pytest.raises(engine.InputError, match=words):
        fit(np.zeros(shape), **options)
