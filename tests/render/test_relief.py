from dataclasses import replace

import numpy as np
import pytest

from engine.data.materials.relief import Relief, rings
from engine.errors import InputError
from engine.records.texture_samples import GAMMA

UP = (0, 0, 1)


def matte(height, **settings):
    return Relief(height, np.full((*height.shape, 3), 0.5), specular=0.0, **settings)


def radiance(relief, view, light):
    return (relief.photograph(view, light) / 255) ** GAMMA


def block():
    height = np.zeros((96, 96))
    height[40:56, 40:56] = 12
    return matte(height)


@pytest.mark.parametrize("tilt", [0, 0.6, 1.3])
def test_a_matte_plane_follows_lamberts_law(tilt):
    image = radiance(matte(np.zeros((8, 8))), (0.3, 0.4, 1), (np.sin(tilt), 0, np.cos(tilt)))
    assert np.allclose(image, 0.5 * np.cos(tilt), atol=0.005)


def test_a_plane_has_no_parallax():
    relief = Relief(np.zeros((16, 24)), np.random.default_rng(0).random((16, 24, 3)), specular=0.0)
    for view in rings({30: 5, 75: 5}):
        assert np.array_equal(relief.photograph(view, UP), relief.photograph(UP, UP))


def test_shadows_fall_away_from_the_light_and_are_as_long_as_they_should_be():
    from_right = radiance(block(), UP, (1, 0, 1))[24, :20, 0]
    from_top = radiance(block(), UP, (0, 1, 1))[:27:-1, 24, 0]
    for line in (from_right, from_top):
        assert np.flatnonzero(line < 0.18).tolist() == list(range(14, 20))


def test_what_is_raised_shifts_away_from_the_camera():
    relief = block()
    relief.albedo[43:53, 43:53, 1] = 0
    for view, shift in (((1, 0, 1), (0, -1)), ((0, 1, 1), (1, 0))):
        centre = np.argwhere(relief.photograph(view, UP)[..., 1] < 40).mean(axis=0)
        assert np.allclose(centre, 23.5 + np.multiply(shift, (12 - relief.height.mean()) / 2), atol=0.5)


def test_a_block_hides_the_ground_behind_it():
    relief = block()
    relief.albedo[44:52, 32:38, 1] = 0
    assert np.ptp(relief.photograph((-1, 0, 1), UP), axis=2).max() > 150
    assert np.ptp(relief.photograph((1, 0, 1), UP), axis=2).max() < 10


def test_the_bounce_carries_a_red_floors_colour_to_a_grey_wall():
    relief = block()
    relief.albedo[relief.height == 0] = (0.9, 0, 0)
    wall = radiance(relief, (1, 0, 1), UP)[22:26, 23:27].mean(axis=(0, 1))
    # A wall sees the floor over about half of its sky.
    assert wall[0] - wall[1] == pytest.approx(0.5 * 0.9 / 2, rel=0.25)


def test_the_highlight_peaks_in_the_mirror_direction():
    mirror = Relief(np.zeros((4, 4)), np.zeros((4, 4, 3)), specular=0.04, roughness=0.4)
    around = rings({40: 8})
    assert np.argmax([mirror.photograph(view, around[1]).mean() for view in around]) == 5
    assert np.allclose(radiance(mirror, UP, UP), 0.04 / (4 * 0.4**4), atol=0.005)


def test_scattering_reddens_shadows_and_conserves_light():
    opaque = radiance(block(), UP, (1, 0, 1))
    waxy = radiance(replace(block(), scattering=(3, 1, 0.3)), UP, (1, 0, 1))
    assert waxy[24, 17, 0] > waxy[24, 17, 1] > waxy[24, 17, 2]
    assert waxy[24, 17, 0] > 3 * opaque[24, 17, 0]
    assert np.allclose(waxy.mean(axis=(0, 1)), opaque.mean(), rtol=0.01)


def test_shadows_and_parallax_wrap_round_the_tile():
    black = replace(block(), albedo=np.zeros((96, 96, 3)), specular=np.array([0.02, 0, 0]), roughness=0.5)
    moved = replace(black, height=np.roll(black.height, (44, 50), (0, 1)))
    pair = (0.9, -0.7, 0.5), (-1, 0.6, 0.5)
    expected = np.roll(black.photograph(*pair), (22, 25), (0, 1))
    assert expected.std() > 10
    assert np.abs(moved.photograph(*pair).astype(int) - expected).mean() < 0.05


def test_samples_are_the_photographs_in_view_then_light_order():
    relief, views, lights = block(), rings({50: 2}), rings({60: 3})
    images = relief.samples(views, lights).images
    assert images.shape == (2, 3, 48, 48, 3)
    assert np.array_equal(images[1, 2], relief.photograph(views[1], lights[2]))


def test_directions_at_and_below_the_horizon():
    assert not block().photograph(UP, (1, 0, -0.1)).any()
    assert block().photograph((1, 0, 0), UP).any()
    with pytest.raises(InputError, match="not a direction"):
        block().photograph((0, 0, np.nan), UP)
