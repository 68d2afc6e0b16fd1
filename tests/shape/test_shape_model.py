import numpy as np
import pytest
from scipy.spatial import procrustes as scipy_procrustes

from engine.errors import InputError
from engine.geometry.procrustes import as_complex, as_pairs, procrustes, radius
from engine.shape.shape_model import ShapeModel

RING = np.exp(2j * np.pi * np.arange(24) / 24)
WAVES = np.array([RING**-1, RING**3])  # orthogonal to each other and to every similarity of the ring
RANDOM = np.random.default_rng(0)
AMOUNTS = RANDOM.normal(0, (0.1, 0.04), (300, 2))


def posed(points, factor=-17 + 36j, shift=200 - 70j):
    return as_pairs(as_complex(points) * factor + shift)


FACTORS = RANDOM.uniform(5, 90, (300, 1)) * np.exp(1j * RANDOM.normal(0, 0.5, (300, 1)))
SHAPES = posed(as_pairs(RING + AMOUNTS @ WAVES), FACTORS, RANDOM.normal(0, 99, (300, 1)))
MODEL = ShapeModel.fit(SHAPES)


def test_procrustes_leaves_nothing_of_pose():
    mean, aligned = procrustes(posed(SHAPES[0], FACTORS[:5]))
    assert radius(mean) == pytest.approx(1)
    assert abs(aligned - mean).max() < 1e-12


def test_the_mean_is_the_average_and_nearer_to_all_than_shapes_around_it():
    def disparity(mean):
        return sum(scipy_procrustes(mean, shape)[2] for shape in SHAPES[:20])

    mean, aligned = procrustes(SHAPES[:20])
    np.testing.assert_allclose(aligned.mean(axis=0), mean, atol=1e-12)
    assert all(disparity(mean) < disparity(mean + RANDOM.normal(0, 1e-3, mean.shape)) for _ in range(10))


def test_planted_modes_are_recovered():
    np.testing.assert_allclose(MODEL.deviations / np.sqrt(24), AMOUNTS.std(axis=0), rtol=0.02)
    assert MODEL.shares.sum() == pytest.approx(1)
    scores = np.array([MODEL.scores(shape) for shape in SHAPES])
    assert abs(np.diag(np.corrcoef(scores.T, AMOUNTS.T), 2)).min() > 0.98
    assert len(ShapeModel.fit(SHAPES, 0.7).modes) == 1


def test_scores_undo_instance_in_any_pose():
    np.testing.assert_allclose(MODEL.scores(posed(MODEL.instance([2, -1]))), [2, -1])


def test_closest_keeps_plausible_shapes_and_limits_others():
    shape = posed(MODEL.sample(3))
    np.testing.assert_allclose(MODEL.closest(shape), shape, atol=1e-6)
    np.testing.assert_allclose(MODEL.scores(MODEL.closest(posed(MODEL.instance([6, 1])))), [3, 1], atol=1e-6)
    np.testing.assert_allclose(MODEL.scores(MODEL.closest(shape, modes=0)), 0, atol=1e-9)
    assert abs(MODEL.scores(MODEL.closest(shape, noise=1))).sum() < 0.5 * abs(MODEL.scores(shape)).sum()


def test_closest_ignores_what_has_no_weight():
    shape = posed(MODEL.instance([1.5, -2]))
    spoilt, weights = shape.copy(), np.tile(np.eye(2), (24, 1, 1))
    spoilt[:8, 0] += 15
    weights[:8, 0, 0] = 0
    np.testing.assert_allclose(MODEL.closest(spoilt, weights), shape, atol=0.01)
    np.testing.assert_allclose(MODEL.closest(spoilt, np.arange(24) >= 8), shape, atol=0.01)


def test_the_rest_follows_placed_points():
    shape = MODEL.instance([2, -1])
    np.testing.assert_allclose(MODEL.given([1, 8], shape[[1, 8]]), shape, atol=1e-3)
    np.testing.assert_allclose(MODEL.given([], []), MODEL.mean)


def test_the_mean_is_put_in_a_box_or_on_places():
    shape = MODEL.mean * 30 + (100, 50)
    np.testing.assert_allclose(MODEL.in_box([*shape.min(axis=0), *shape.max(axis=0)]), shape)
    turned = posed(MODEL.mean)
    np.testing.assert_allclose(MODEL.placed([(0, 1), (9,)], [turned[:2].mean(axis=0), turned[9]]), turned)


def test_one_shape_gives_a_rigid_model():
    model = ShapeModel.from_arrays(ShapeModel.fit(SHAPES[:1]).arrays())
    assert not len(model.modes)
    np.testing.assert_allclose(model.closest(posed(SHAPES[0])), posed(SHAPES[0]))


@pytest.mark.parametrize(
    ("second", "message"),
    [
        (SHAPES[1, :23], "Shape 2 has 23 landmarks"),
        (SHAPES[1] * np.nan, "Shape 2 has missing"),
        (SHAPES[1] * 0, "shape 2 are in one place"),
        (as_pairs(RING.conj()), "Shape 2 is nothing like"),
    ],
)
def test_a_bad_shape_is_named(second, message):
    with pytest.raises(InputError, match=message):
        ShapeModel.fit([as_pairs(RING), second, as_pairs(RING)])
