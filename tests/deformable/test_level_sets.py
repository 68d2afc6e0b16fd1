import numpy as np
import pytest
from scipy import ndimage
from skimage import data

from engine import InputError, level_set
from engine.deformable.contours import mask_of, signed_area
from engine.deformable.level_sets.level_set import Model, StopReason
from engine.metrics import dice

both_models = pytest.mark.parametrize("model", Model)


def disc(x, y, radius, size=128):
    rows, columns = np.ogrid[:size, :size]
    return np.hypot(columns - x, rows - y) < radius


def noisy(mask, noise=0.2):
    return mask + np.random.default_rng(3).normal(0, noise, mask.shape)


DISC = disc(64, 64, 30)
BOX = [(5, 5), (122, 5), (122, 122), (5, 122)]


@both_models
@pytest.mark.parametrize("sign", [1, -1])
@pytest.mark.parametrize("start", [disc(60, 66, 1), disc(74, 58, 33), BOX, np.ones((128, 128))])
def test_defaults_find_a_disc_from_any_start(model, sign, start):
    result = level_set(sign * noisy(DISC), start, model=model)
    assert dice(result.mask, DISC) > 0.98
    assert result.stop_reason is StopReason.SETTLED
    assert result.energies[-1] < result.energies[0]


@both_models
@pytest.mark.parametrize("shift", range(10))
def test_inside_stays_inside(model, shift):
    moved = disc(64 + shift, 64, 30)
    assert dice(level_set(moved, DISC, model=model).mask, moved) > 0.98


@both_models
def test_the_outline_is_finer_than_a_pixel(model):
    rows, columns = np.ogrid[:128, :128]
    image = np.clip(30.8 - np.hypot(columns - 63.4, rows - 64.2), 0, 1)
    (outline,) = level_set(image, BOX, model=model).contours
    assert np.hypot(*(outline - (63.4, 64.2)).T) == pytest.approx(30.3, abs=0.25)


@pytest.mark.parametrize(("start", "balloon"), [(disc(64, 64, 3), 1), (BOX, -1)])
def test_a_plain_balloon_stops_at_the_edge(start, balloon):
    assert dice(level_set(noisy(DISC), start, model="geodesic", balloon=balloon).mask, DISC) > 0.99


def test_curvature_alone_shrinks_area_at_a_steady_rate():
    result = level_set(np.zeros((128, 128)), disc(64, 64, 20))
    areas = [signed_area(result.contours_at(step)[0]) for step in (20, 50, 80)]
    assert areas[0] - areas[1] == pytest.approx(areas[1] - areas[2], rel=0.1)
    assert result.stop_reason is StopReason.VANISHED
    assert result.contours == []


@both_models
def test_a_box_splits_round_the_coins(model):
    box = [(8, 90), (378, 90), (378, 295), (8, 295)]
    assert ndimage.label(level_set(data.coins(), box, model=model).mask)[1] == 18


@both_models
@pytest.mark.parametrize("size", [128, 1200])
@pytest.mark.parametrize(("merge", "parts"), [(True, 1), (False, 2)])
def test_touching_objects_merge_only_if_allowed(model, size, merge, parts):
    truth, seeds = (
        disc(0.35 * size, size / 2, radius, size) | disc(0.65 * size, size / 2, radius, size)
        for radius in (0.2 * size, 0.02 * size)
    )
    result = level_set(noisy(truth), seeds, model=model, merge=merge)
    assert len(result.contours) == parts
    assert dice(result.mask, truth) > 0.98


@both_models
def test_size_and_intensity_scale_do_not_matter(model):
    image, start = data.coins()[:256, :256], np.array([(10, 95), (245, 95), (245, 230), (10, 230)])
    small = level_set(image, start, model=model).mask
    large = level_set(np.kron(image, np.ones((4, 4))) * 40 - 900, start * 4, model=model).mask
    assert dice(large[2::4, 2::4], small) > 0.97


def test_history_runs_from_the_start_to_the_result_and_repeats():
    image, start = noisy(DISC), disc(60, 60, 9)
    image[64, 94] = np.nan
    result = level_set(image, start)
    assert (mask_of(result.contours_at(0), start.shape) == start).all()
    assert (mask_of(result.contours_at(-1), start.shape) == result.mask).all()
    assert len(result.energies) == result.steps
    assert np.diff(result.energies).max() < 0.001 * np.ptp(result.energies)
    assert (level_set(image, start).contours[0] == result.contours[0]).all()


@pytest.mark.parametrize(
    ("start", "options", "cause"),
    [
        (np.add(BOX, 500), {}, "outside"),
        (DISC[1:], {}, "shape"),
        (DISC, {"model": "snake"}, "no model"),
        (DISC, {"smoothness": -1}, "smoothness"),
        (DISC, {"balloon": np.nan}, "balloon"),
    ],
)
def test_unusable_input_names_its_cause(start, options, cause):
    with pytest.raises(InputError, match=cause):
        level_set(DISC, start, **options)
