import numpy as np
import pytest

from engine.multilinear.pca import by_axis_peak, pca

RANDOM = np.random.default_rng(0)
MIXTURES, AXES = (np.linalg.qr(RANDOM.normal(size=(size, 3)))[0] for size in (6, 20))
ROWS = MIXTURES * (5, 2, 0.1) @ AXES.T


@pytest.mark.parametrize("exact", [False, True])
def test_planted_components_come_back_with_the_signs_asked_for(exact):
    found = pca(ROWS, floor=1e-9, exact=exact, signs=by_axis_peak)
    peaks = AXES[np.abs(AXES).argmax(0), range(3)]
    np.testing.assert_allclose(found.singular_values, (5, 2, 0.1))
    np.testing.assert_allclose(found.axes(), (AXES * np.sign(peaks)).T, atol=1e-9)
    np.testing.assert_allclose(found.mixtures @ found.scaled_axes(), ROWS, atol=1e-9)


@pytest.mark.parametrize(("cut", "count"), [({"most": 0}, 0), ({"floor": 5}, 1), ({"share": 0.1}, 2)])
def test_weak_components_are_dropped(cut, count):
    assert pca(ROWS, **cut).axes().shape == (count, 20)


def test_a_metric_weighs_the_columns():
    weights = RANDOM.uniform(0.5, 2, 20)
    weighed = pca(ROWS, 3, metric=np.diag(weights**2))
    np.testing.assert_allclose(weighed.mixtures, pca(ROWS * weights, 3, exact=True).mixtures, atol=1e-9)
