import numpy as np
import pytest
from scipy.spatial.distance import cdist, pdist

from engine.data.synthetic_faces import crowd_set, four_factor_set, lights_set, stranger
from engine.pixels import to_grey


@pytest.mark.parametrize(
    ("load", "levels", "size"),
    [
        (lights_set, {"person": 11, "light": 16}, (288, 240)),
        (four_factor_set, {"person": 28, "view": 5, "light": 4, "expression": 3}, (168, 140)),
        (crowd_set, {"person": 100}, (192, 160)),
    ],
)
def test_layout(load, levels, size):
    photos = load()
    assert photos.images.shape == (*levels.values(), *size, 3)
    assert photos.images.dtype == np.uint8
    assert photos.present.shape == tuple(levels.values())
    assert [(factor.name, len(set(factor.levels))) for factor in photos.factors] == list(levels.items())
    for factor in photos.factors:
        if factor.name in ("view", "light"):
            assert len(np.unique(factor.angles, axis=0)) == len(factor.levels)


def test_the_pupils_lie_where_the_set_says():
    photos = crowd_set()
    mean = to_grey(photos.images).mean(0)
    for x, y in photos.eyes:
        left, top = round(x) - 4, round(y) - 1
        darkness = mean[top : top + 3, left : left + 9].mean(0)
        assert left + darkness.argmin() == pytest.approx(x, abs=1.5)


def test_the_side_towards_the_light_is_brighter():
    photos = lights_set()
    grey = to_grey(photos.images[:, :, 100:220]).mean((0, 2))
    balance = grey[:, 120:].mean(1) - grey[:, :120].mean(1)
    assert np.corrcoef(balance, photos.factors[1].angles[:, 0])[0, 1] > 0.95


def test_a_positive_view_points_the_nose_right_and_leaves_the_head_behind_on_the_left():
    photos = four_factor_set()
    head = (photos.images[:, :, 0, 0] != photos.images[0, 2, 0, 0, -30, 0]).any(-1).mean((0, 2))
    assert (np.diff(head @ np.arange(140) / head.sum(1)) < 0).all()
    assert (np.diff(photos.factors[1].angles[:, 0]) > 0).all()


def test_everybody_differs_and_a_stranger_is_nobody_known():
    photos = lights_set()
    known = photos.images[:, 0].reshape(11, -1) / 255
    light = tuple(photos.factors[1].angles[0])
    new = np.array([stranger(seed, light).ravel() / 255 for seed in range(3)])
    assert min(pdist(known).min(), cdist(new, known).min()) / np.sqrt(known.shape[1]) > 0.04
    assert np.array_equal(stranger(0, light).ravel() / 255, new[0])
