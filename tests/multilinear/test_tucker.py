import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError, tucker
from engine.multilinear.modes import mode_dot, outer, unfold
from engine.multilinear.rank_one import rank_one
from engine.multilinear.ranks import suggest_ranks
from engine.multilinear.tucker import mpca, n_mode_svd


def planted(shape, ranks, noise=0.0):
    random = np.random.default_rng(0)
    tensor = random.standard_normal(ranks)
    for mode, size in enumerate(shape):
        tensor = mode_dot(tensor, random.standard_normal((size, ranks[mode])), mode)
    return tensor + noise * tensor.std() * random.standard_normal(shape)


def distance(tensor, other):
    return np.linalg.norm(tensor - other) / np.linalg.norm(tensor)


@given(st.lists(st.tuples(st.integers(1, 9), st.integers(1, 9)), min_size=2, max_size=4))
def test_factors_are_orthonormal_and_the_error_is_true(axes):
    tensor = np.random.default_rng(1).standard_normal([max(axis) for axis in axes])
    model = tucker(tensor, [min(axis) for axis in axes])
    for factor in model.factors:
        np.testing.assert_allclose(factor.T @ factor, np.eye(factor.shape[1]), atol=1e-9)
    assert model.error == pytest.approx(distance(tensor, model.reconstruct()), abs=1e-7)
    assert np.all(np.diff(model.history) < 1e-7)


def test_a_rank_above_the_data_is_completed():
    model = tucker(planted((4, 5, 300), (2, 2, 3)), (2, 2, 10))
    np.testing.assert_allclose(model.factors[2].T @ model.factors[2], np.eye(10), atol=1e-9)
    assert model.error < 1e-12


def test_a_large_nearly_exact_tensor_keeps_double_precision():
    assert tucker(planted((20, 20, 3000), (3, 4, 5), 1e-9), (3, 4, 5)).error < 1.1e-9


@pytest.mark.parametrize("pixels", [50, 20_000])
def test_bytes_give_the_same_model_as_floats(pixels):
    tensor = np.random.default_rng(0).integers(0, 256, (9, 8, pixels), np.uint8)
    first, second = tucker(tensor, (3, 3, 4)), tucker(tensor.astype(float), (3, 3, 4))
    assert first.error == pytest.approx(second.error)
    for ours, theirs in zip(first.factors, second.factors, strict=True):
        np.testing.assert_allclose(ours, theirs, atol=1e-5)


@pytest.mark.parametrize("rank", [0, 6, 1.5])
def test_a_bad_rank_names_the_axis(rank):
    with pytest.raises(InputError, match="Axis 1 has size 5"):
        tucker(np.ones((4, 5, 6)), (2, rank, 2))


@pytest.mark.parametrize(("ranks", "shape"), [(4, (3, 4, 4)), ((2, None, 4), (2, 5, 4)), (None, (3, 5, 6))])
def test_one_rank_serves_all_axes_and_none_keeps_an_axis_whole(ranks, shape):
    core, factors = tucker(planted((3, 5, 6), (3, 4, 4)), ranks)
    assert core.shape == shape == tuple(factor.shape[1] for factor in factors)


def test_a_long_axis_needs_little_memory():
    tensor = np.random.default_rng(0).random((3, 3, 200_000))
    tracemalloc.start()
    model = tucker(tensor, (3, 3, 9))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2 * tensor.nbytes
    assert model.error < 1e-12


def test_missing_values_are_recovered():
    truth = planted((15, 12, 20), (3, 2, 4))
    hidden = np.random.default_rng(2).random(truth.shape) < 0.1
    assert distance(truth, tucker(np.where(hidden, np.nan, truth), (3, 2, 4)).reconstruct()) < 1e-9
    rough = tucker(np.where(hidden, np.nan, truth), (2, 2, 2))
    assert rough.error == pytest.approx(distance(truth[~hidden], rough.reconstruct()[~hidden]))


def test_both_forms_of_the_n_mode_svd_agree_in_sign_too():
    tensor = planted((4, 5, 60), (3, 3, 5), 0.1)
    direct, covariance = n_mode_svd(tensor), mpca(tensor)
    np.testing.assert_allclose(direct.core, covariance.core, atol=1e-7)
    slices = unfold(direct.core, 1)
    np.testing.assert_allclose(np.triu(slices @ slices.T, 1), 0, atol=1e-7)


@pytest.mark.parametrize("error", [0.02, 0.2, 0.6])
def test_suggested_ranks_meet_the_error(error):
    tensor = planted((10, 11, 12), (3, 4, 5), 0.005)
    ranks = suggest_ranks(tensor, error)
    assert tucker(tensor, ranks).error <= error
    assert np.all(np.array(ranks) <= (3, 4, 5))


def test_rank_one_recovers_an_outer_product():
    tensor = -outer([np.arange(1.0, 4), np.array([2.0, -1]), np.arange(5.0)])
    np.testing.assert_allclose(rank_one(tensor).reconstruct(), tensor, atol=1e-12)
