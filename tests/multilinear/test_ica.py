import numpy as np
import pytest
from sklearn.decomposition import FastICA

from engine.errors import InputError
from engine.multilinear.als import expand
from engine.multilinear.ica import ica, mica
from engine.multilinear.tucker import mpca
from engine.stopping import Convergence


def worst_match(truth, found):
    """The least, over the true columns, of the cosine with the likest column found."""
    truth, found = (matrix / np.linalg.norm(matrix, axis=0) for matrix in (truth, found))
    return np.abs(truth.T @ found).max(1).min()


def test_ica_unmixes_peaked_and_flat_sources_as_scikit_learn_does():
    rng = np.random.default_rng(0)
    mixing = rng.normal(size=(7, 4))
    signals = mixing @ np.vstack([rng.laplace(size=(2, 120_000)), rng.uniform(-2, 2, (2, 120_000))]) + 5
    found = ica(signals, 7)
    assert found.mixing.shape == (7, 4)
    assert found.stop_reason == Convergence.CONVERGED
    assert worst_match(mixing, found.mixing) > 0.995
    assert worst_match(FastICA(4, random_state=0).fit(signals.T).mixing_, found.mixing) > 0.9999
    np.testing.assert_allclose(np.cov(found.unmixing @ signals, bias=True), np.eye(4), atol=1e-9)


@pytest.mark.parametrize("seed", range(3))
def test_mica_recovers_planted_independent_factors_which_mpca_does_not(seed):
    rng = np.random.default_rng(seed)
    factors = [rng.normal(size=shape) for shape in ((8, 4), (6, 3), (3, 2))]
    tensor = expand(rng.laplace(size=(4, 3, 2, 6000)) ** 3, dict(enumerate(factors)))
    model = mica(tensor, (4, 3, 2))
    assert min(map(worst_match, factors, model.factors)) > 0.99
    assert min(map(worst_match, factors, mpca(tensor, (4, 3, 2, 1)).factors)) < 0.9
    np.testing.assert_allclose(model.reconstruct(), tensor, atol=1e-6)


def test_scale_and_dtype_only_scale_the_mixing():
    signals = np.random.default_rng(0).integers(0, 60, (3, 2000)).cumsum(0).astype(np.uint8)
    np.testing.assert_allclose(ica(signals * 1e-180, 3).mixing * 1e180, ica(signals, 3).mixing, atol=1e-3)


def test_constant_signals_are_refused():
    with pytest.raises(InputError, match="all the same"):
        ica(np.full((3, 50), 0.3), 2)
