import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from engine.alignment.thin_plate import ThinPlateWarp, warp_image
from engine.errors import InputError

RANDOM = np.random.default_rng(0)
START = np.mgrid[30:200:50, 30:150:45].reshape(2, -1).T + RANDOM.normal(0, 4, (12, 2))
END = START + RANDOM.normal(0, 5, START.shape)


def test_it_passes_through_its_points_and_agrees_with_scipy():
    warp, others = ThinPlateWarp.between(START, END), RANDOM.uniform(-50, 250, (7000, 2))
    np.testing.assert_allclose(warp(START), END, atol=1e-5)
    np.testing.assert_allclose(warp(others), RBFInterpolator(START, END)(others), atol=1e-4)


def test_bending_energy_is_the_integral_of_squared_second_derivatives():
    axis = 100 + 60 * np.sinh(np.linspace(-5, 5, 700))
    warp = ThinPlateWarp.between(START, END)
    moved = warp(np.stack(np.meshgrid(axis, axis), axis=-1))
    firsts = np.gradient(moved, axis, axis, axis=(0, 1))
    density = sum(
        (second**2).sum(-1) for first in firsts for second in np.gradient(first, axis, axis, axis=(0, 1))
    )
    assert warp.bending_energy == pytest.approx(np.gradient(axis) @ density @ np.gradient(axis), rel=0.05)
    assert ThinPlateWarp.between(START, START @ [[2, 1], [0, 3]] + 7).bending_energy < 1e-12


def test_the_image_follows_the_spline():
    ramp = np.dstack([*np.meshgrid(np.arange(240.0), np.arange(180.0)), np.zeros((180, 240))])
    warped = warp_image(ramp, START, END, (160, 220))
    sources = ThinPlateWarp.between(END, START)(ramp[:160, :220, :2]).clip(0, (239, 179))
    assert abs(warped[..., :2] - sources).max() < 0.3
    assert warp_image(ramp[..., 0], START, END, (1, 9)).shape == (1, 9)


def test_points_that_coincide_share_their_targets():
    warp = ThinPlateWarp.between([*START, START[0]], [*END, END[0] + 2])
    np.testing.assert_allclose(warp(START[0]), END[0] + 1, atol=1e-3)


@pytest.mark.parametrize(
    ("points", "message"),
    [(START[:2], "3 to"), (START * (1, 0), "one line"), (START * 0, "one line"), (START * np.nan, "missing")],
)
def test_unusable_points_are_refused(points, message):
    with pytest.raises(InputError, match=message):
        ThinPlateWarp.between(points, END[: len(points)])
