import numpy as np
import pytest

from engine.errors import InputError
from engine.metrics import rmse
from engine.shape.dense_model import DenseModel

SPREADS = np.linspace(-3, 3, 9)


def face(spread):
    y, x = np.indices((64, 56))
    spots = [(16 - spread, 22), (40 + spread, 22), (28, 46 + spread)]
    return 0.8 - 0.6 * sum(np.exp(-((x - across) ** 2 + (y - down) ** 2) / 18) for across, down in spots)


@pytest.fixture(scope="module")
def model():
    return DenseModel.fit(np.stack([face(spread) for spread in SPREADS]))


def test_planted_correspondences_are_found(model):
    np.testing.assert_allclose(model.shapes[:, 22, 40, 0], SPREADS, atol=0.4)
    assert abs(np.corrcoef(model.shape.scores[:, 0], SPREADS)[0, 1]) > 0.99
    assert model.history[-1].error < 0.2 * model.history[0].error


def test_a_morph_moves_features_where_a_cross_fade_doubles_them(model):
    assert rmse(model.morph(0, 8, 0.5), face(0)) < 0.25 * rmse((face(-3) + face(3)) / 2, face(0))


def test_a_face_s_scores_give_it_back(model):
    assert rmse(model.render(model.shape.scores[1], model.texture.scores[1]), face(SPREADS[1])) < 0.01


def test_identical_faces_give_a_model_without_modes():
    model = DenseModel.fit(np.stack([face(0)] * 2))
    assert rmse(model.render([1], [1]), face(0)) < 1e-3


@pytest.mark.parametrize(
    "images", [np.zeros((1, 20, 20)), np.zeros((20, 20, 3)), np.full((3, 20, 20), np.nan)]
)
def test_unusable_faces_are_refused(images):
    with pytest.raises(InputError):
        DenseModel.fit(images)
