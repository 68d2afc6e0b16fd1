import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from skimage import data
from skimage.measure import points_in_poly

from engine.data.pictures import brain_slice
from engine.deformable.contours import perimeter, signed_area
from engine.deformable.t_snakes.evolution import StopReason
from engine.deformable.t_snakes.t_snake import t_snake
from engine.errors import InputError
from engine.metrics import dice

SHAPE = (100, 200)
Y, X = np.indices(SHAPE)
EVERYTHING = np.ones(SHAPE, bool)


def disc(x, y, radius):
    return np.hypot(X - x, Y - y) <= radius


def circle(x, y, radius=4):
    angles = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    return np.column_stack([x + radius * np.cos(angles), y + radius * np.sin(angles)])


def picture(mask, noise=0.05):
    return 0.2 + 0.6 * mask + np.random.default_rng(0).normal(0, noise, mask.shape)


@pytest.mark.parametrize("noise", [0, 0.05, 0.15])
@pytest.mark.parametrize("cell", [0.5, 1, 2.5, 5])
@pytest.mark.parametrize("shrink", [False, True])
def test_finds_an_off_centre_disc_within_half_a_pixel(shrink, cell, noise):
    start = circle(140, 50, 45 if shrink else 4)
    (contour,) = t_snake(picture(disc(140, 50, 30), noise), start, shrink=shrink, cell=cell).contours
    assert np.hypot(*(contour - (140, 50)).T).mean() == pytest.approx(30, abs=0.5)
    assert signed_area(contour) > 0


def test_flows_round_a_ring_and_leaves_a_hole():
    ring = disc(100, 50, 40) & ~disc(100, 50, 25)
    result = t_snake(picture(ring), circle(68, 50))
    assert len(result.contours_at(5)) == 1
    assert sorted(np.sign(signed_area(contour)) for contour in result.contours) == [-1, 1]
    assert dice(result.mask, ring) > 0.97


def test_splits_around_objects_under_uneven_light():
    objects = disc(40, 50, 20) | disc(100, 40, 15) | disc(160, 60, 22)
    result = t_snake(picture(objects) + X / 200, EVERYTHING, shrink=True)
    assert (len(result.contours_at(0)), len(result.contours)) == (1, 3)
    assert dice(result.mask, objects) > 0.95
    assert (np.diff(result.areas) <= 0).all()


@pytest.mark.parametrize("cell", [1, 2, 3])
@pytest.mark.parametrize(("merge", "count"), [(True, 1), (False, 2)])
def test_touching_objects_merge_only_if_asked(merge, count, cell):
    objects = disc(75, 50, 30) | disc(125, 50, 30)
    result = t_snake(picture(objects), [circle(75, 50), circle(125, 50)], merge=merge, cell=cell)
    assert len(result.contours) == ndimage.label(result.mask)[1] == count
    assert dice(result.mask, objects) > 0.96


def test_smoothness_stops_a_leak_that_a_flood_fill_would_take():
    image = picture(disc(50, 50, 30) | disc(150, 50, 30) | ((abs(Y - 50) <= 1) & (abs(X - 100) < 30)), 0)
    loose, stiff = (t_snake(image, circle(50, 50), cell=2, tolerance=0.5, smoothness=s) for s in (0, 1))
    assert loose.mask[50, 150]
    assert not stiff.mask[50, 150]
    assert dice(stiff.mask, disc(50, 50, 30)) > 0.97


def test_edge_force_holds_at_an_edge_that_the_intensity_test_passes():
    image = picture(disc(100, 50, 30), 0) + (X > 190)
    free, held = (t_snake(image, circle(100, 50), tolerance=1, edge_weight=weight) for weight in (0, 5))
    assert free.stop_reason is StopReason.FILLED
    assert free.mask.all()
    assert dice(held.mask, disc(100, 50, 30)) > 0.95


def test_vanishes_where_there_is_nothing_to_wrap():
    result = t_snake(np.zeros(SHAPE), EVERYTHING, shrink=True)
    assert result.stop_reason is StopReason.VANISHED
    assert result.contours == []
    assert not result.mask.any()


@given(st.integers(0, 999), st.floats(0.7, 4), st.floats(0, 1), st.booleans(), st.booleans())
def test_nodes_lie_on_the_grid_and_contours_enclose_the_inside_vertices(
    seed, cell, smoothness, shrink, merge
):
    image = ndimage.gaussian_filter(np.random.default_rng(seed).random((40, 50)), 2)
    start = [circle(25, 20, 30)] if shrink else [circle(10, 10), circle(49, 30)]
    result = t_snake(
        image, start, cell=cell, smoothness=smoothness, shrink=shrink, merge=merge, tolerance=0.2
    )
    for step in (0, result.steps // 2, result.steps):
        _, inside = result.grid_within((-9, -9, 99, 99), step)
        assert len(inside) * cell**2 == pytest.approx(result.areas[step])
        windings = np.zeros(len(inside))
        for contour in result.contours_at(step):
            x, y = (contour / cell).T
            assert (np.min([abs(v - np.rint(v)) for v in (x, y, x - y)], axis=0) < 1e-5).all()
            assert perimeter(contour) <= len(contour) * cell * 2**0.5
            windings += np.sign(signed_area(contour)) * points_in_poly(inside, contour)
        assert (windings == 1).all()


def test_grid_lines_run_across_down_and_diagonally():
    lines, _ = t_snake(picture(disc(100, 50, 30)), circle(100, 50), cell=5).grid_within((10, 10, 30, 20), 0)
    directions, counts = np.unique(np.sign(lines[:, 1] - lines[:, 0]), axis=0, return_counts=True)
    assert directions.tolist() == [[0, 1], [1, 0], [1, 1]]
    assert counts.tolist() == [5, 3, 5]


def test_start_forms_intensity_scales_and_a_nan_agree():
    image = picture(disc(100, 50, 30))
    expected = t_snake(image, circle(100, 50))
    assert np.array_equal(t_snake(image, circle(100, 50)[::-1]).contours[0], expected.contours[0])
    image[50, 110] = np.nan
    assert dice(t_snake(1000 - 4000 * image, disc(100, 50, 4)).mask, expected.mask) > 0.99


def test_a_seed_between_vertices_still_grows():
    assert t_snake(picture(disc(100, 50, 30)), disc(102, 52, 0), cell=5).mask.sum() > 2500


def test_wraps_every_coin_and_grows_through_each_from_a_click():
    coins = data.coins()
    wrapped = t_snake(coins, np.ones(coins.shape, bool), shrink=True).contours
    outlines = [contour for contour in wrapped if signed_area(contour) > 800]
    assert len(outlines) == 24
    for outline in outlines:
        grown = t_snake(coins, circle(*outline.mean(axis=0)))
        assert grown.mask.sum() == pytest.approx(signed_area(outline), rel=0.2)


@pytest.mark.parametrize("click", [(140, 150), (250, 310), (230, 130), (150, 340)])
def test_a_click_takes_the_white_matter_and_not_the_whole_brain(click):
    brain = brain_slice().frames[0]
    mask = t_snake(brain, circle(*click)).mask
    assert 0.35 < mask.sum() / (brain > 0.1).sum() < 0.65


@pytest.mark.parametrize(
    ("options", "word"),
    [
        ({"cell": 0}, "cell"),
        ({"smoothness": 2}, "smoothness"),
        ({"tolerance": 40}, "tolerance"),
        ({"blur": -1}, "blur"),
    ],
)
def test_unusable_settings_are_named(options, word):
    with pytest.raises(InputError, match=word):
        t_snake(picture(disc(100, 50, 30)), circle(100, 50), **options)
