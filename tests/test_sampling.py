"""Sampling and pyramids, against SciPy."""

import numpy as np
import pytest
from scipy.ndimage import map_coordinates

from engine.image.pyramids import pyramid, subsampled
from engine.image.sampling import remap, trilinear
from engine.jit import kernel


@kernel
def voxel(volume, x, y, z):
    return trilinear(volume, x, y, z)


@pytest.mark.parametrize("shape", [(5, 6), (1, 1)])
def test_remap_is_bilinear_and_repeats_the_edge(shape):
    random = np.random.default_rng(0)
    image, (x, y) = random.random(shape), random.uniform(-2, 8, (2, 50)).astype(np.float32)
    x[0] = np.nextafter(np.float32(2), np.float32(0))  # adding one to it rounds up to 3
    expected = map_coordinates(image, [y, x], order=1, mode="nearest")
    np.testing.assert_allclose(remap(image, x, y), expected, atol=1e-6)
    assert remap(image, *np.full((2, 1), np.nan)) == pytest.approx(image[0, 0])


def test_trilinear_repeats_the_edge():
    random = np.random.default_rng(0)
    volume, places = random.random((2, 3, 4)), random.uniform(-1, 4, (50, 3))
    expected = map_coordinates(volume, places.T, order=1, mode="nearest")
    np.testing.assert_allclose([voxel(volume, *place) for place in places], expected, atol=1e-8)
    assert voxel(volume, np.nan, np.nan, np.nan) == volume[0, 0, 0]


def test_a_pyramid_ends_at_either_limit():
    image = np.ones((16, 21))
    assert [level.shape for level in pyramid(image, subsampled, least_side=4)] == [(16, 21), (8, 11), (4, 6)]
    assert len(pyramid(image, subsampled, most_levels=2)) == 2
