import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage import transform

from engine import InputError
from engine.alignment.warps import similarity, transform_points, warp_affine
from engine.pixels import to_float


@given(st.floats(0.1, 10), st.floats(-3.1, 3.1), st.floats(-100, 100))
def test_a_planted_similarity_is_recovered(scale, angle, shift):
    planted = transform.SimilarityTransform(scale=scale, rotation=angle, translation=(shift, 7)).params[:2]
    points = np.random.default_rng(0).normal(size=(5, 2))
    np.testing.assert_allclose(similarity(points, transform_points(planted, points)), planted, atol=1e-9)


def test_the_fit_is_least_squares():
    start, end = np.random.default_rng(1).normal(size=(2, 9, 2))
    peer = transform.estimate_transform("similarity", start, end).params[:2]
    np.testing.assert_allclose(similarity(start, end), peer, atol=1e-9)


def test_coincident_points_are_refused():
    with pytest.raises(InputError, match="different points"):
        similarity(np.ones((2, 2)), np.eye(2))


@pytest.mark.parametrize("shape", [(30, 50), (30, 50, 3)])
@pytest.mark.parametrize("convert", [np.asarray, to_float])
def test_warp_matches_scikit_image(shape, convert):
    image = np.random.default_rng(2).integers(0, 256, shape, np.uint8)
    move = transform.AffineTransform(scale=(1.3, 0.8), rotation=0.4, translation=(9, -4))
    peer = transform.warp(image, move.inverse, output_shape=(45, 60), order=1, mode="edge")
    np.testing.assert_allclose(warp_affine(convert(image), move.params[:2], (45, 60)), peer, atol=1e-5)
