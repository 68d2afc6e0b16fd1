import numpy as np
import pytest

from engine.deformable.contours import (
    as_contour,
    as_mask,
    contours_of,
    mask_of,
    perimeter,
    resample,
    signed_area,
)
from engine.errors import InputError
from engine.metrics import dice

SQUARE = np.array([[2, 2], [12, 2], [12, 12], [2, 12]])


@pytest.mark.parametrize("density", [0.2, 0.5, 0.8, 1])
def test_any_mask_survives_outlining(density):
    mask = np.random.default_rng(1).random((40, 50)) < density
    assert (mask_of(contours_of(mask), mask.shape) == mask).all()
    assert (as_mask(contours_of(mask), mask.shape) == mask).all()


def test_a_ring_is_cut_between_pixels_and_its_hole_winds_back():
    y, x = np.mgrid[:60, :60]
    outer, hole = contours_of(5.2 - abs(np.hypot(x - 30, y - 29) - 15))
    assert np.hypot(*(outer - (30, 29)).T) == pytest.approx(20.2, abs=0.02)
    assert signed_area(hole) == pytest.approx(-np.pi * 9.8**2, rel=0.01)


def test_overlapping_outlines_unite_whichever_way_they_wind():
    assert mask_of([SQUARE, SQUARE[::-1] + 5], (30, 30)).sum() == 175


def test_measures():
    assert perimeter(resample(SQUARE, 40), spacing=(1, 2)) == pytest.approx(60)
    assert resample(SQUARE, 4, closed=False) == pytest.approx(SQUARE)
    assert dice(mask_of([SQUARE], (30, 30)), mask_of([SQUARE + 5], (30, 30))) == 0.25


def test_starts_in_any_form_give_one_contour():
    repeated = np.vstack([SQUARE, SQUARE[:1]])
    for start in SQUARE.tolist(), repeated, repeated[::-1].astype(np.uint8):
        assert (as_contour(start, (20, 20)) == SQUARE).all()
    assert signed_area(as_contour(255 * mask_of([SQUARE], (20, 20)), (20, 20))) == 99.5


@pytest.mark.parametrize("read", [as_contour, as_mask])
@pytest.mark.parametrize(
    "start", [SQUARE + 50, SQUARE[:2], SQUARE * np.nan, np.zeros((20, 20)), np.ones((9, 9)), [], None, "a"]
)
def test_unusable_starts_are_refused(read, start):
    with pytest.raises(InputError):
        read(start, (20, 20))
