import numpy as np
import pytest
from scipy import ndimage

from benchmarks.ventricle import CLICKED, MIDDLE, SYSTOLE, masks_of, read_case
from engine import InputError, track_ventricle
from engine.deformable.contours import signed_area
from engine.deformable.ventricle.tracking import StopReason, track_study
from engine.metrics import dice


def beating(radius=20.0, contraction=0.4, size=96, phases=16):
    """A pool with a papillary muscle, in a wall of constant area, in bright tissue; and its masks."""
    y, x = np.mgrid[:size, :size] - size / 2
    radii = radius * (1 - contraction * np.sin(np.linspace(0, np.pi, phases)) ** 2)[:, None, None]
    distance = np.hypot(x, y)
    masks = distance < radii
    cine = np.where(masks, 1.0, np.where(distance**2 < radii**2 + 0.8 * radius**2, 0.25, 0.8))
    cine[np.hypot(x - 0.75 * radii, y) < 0.2 * radius] = 0.25
    noise = np.random.default_rng(0).normal(0, 0.04, cine.shape)
    return ndimage.gaussian_filter(cine, (0, 0.6, 0.6)) + noise, masks


@pytest.mark.parametrize(("radius", "size", "contraction"), [(12, 64, 0.3), (20, 96, 0.55), (60, 200, 0.4)])
def test_it_follows_a_planted_cavity_of_any_size(radius, size, contraction):
    cine, masks = beating(radius, contraction, size)
    track = track_ventricle(cine, (size / 2, size / 2))
    assert min(map(dice, track.masks, masks)) > 0.88
    areas = track.masks.sum(axis=(1, 2))
    assert areas.min() / areas.max() == pytest.approx((1 - contraction) ** 2, abs=0.05)
    assert track.stop_reason is StopReason.TRACKED
    assert (track.energies[:, 1] < 0).all()


@pytest.mark.parametrize("click", [(30, 48), (48, 65), (36, 36), (63, 48)])
def test_any_click_in_the_cavity_will_do_even_on_the_papillary_muscle(click):
    cine, masks = beating()
    assert dice(track_ventricle(cine, click).masks, masks) > 0.93


def test_the_scanners_units_do_not_matter():
    cine, _ = beating()
    plain, scaled = (track_ventricle(images, (48, 48)).contours for images in (cine, 900 * cine - 300))
    assert np.abs(plain - scaled).max() < 0.5


def test_a_correction_is_kept_and_leaves_earlier_phases_alone():
    cine, _ = beating()
    square = np.array([[35, 35], [35, 61], [61, 61], [61, 35]])
    plain, corrected = (track_ventricle(cine, (48, 48), corrections=c).contours for c in ({}, {5: square}))
    assert signed_area(corrected[5]) == pytest.approx(26**2, rel=0.01)
    assert np.array_equal(plain[:5], corrected[:5])
    assert not np.array_equal(plain[6], corrected[6])


def test_a_study_ends_where_the_cavity_does_unless_corrected():
    cines = [beating(radius)[0] for radius in (10, 15, 19, 20)]
    noise = np.random.default_rng(1).normal(0, 0.04, cines[0].shape)
    study = np.array([0.25 + noise, *cines, 0.8 + noise])
    contours = track_study(study, 3, (48, 48))
    assert np.isfinite(contours).all(axis=(1, 2, 3)).tolist() == [False, True, True, True, True, False]
    radii = [np.sqrt(signed_area(contour) / np.pi) for contour in contours[1:5, 0]]
    assert radii == pytest.approx([10, 15, 19, 20], abs=1)
    assert np.isfinite(track_study(study, 3, (48, 48), corrections={(0, 2): contours[1, 0]})[0]).all()


def test_a_blank_cine_is_reported():
    assert track_ventricle(np.zeros((3, 40, 40)), (20, 20)).stop_reason is StopReason.LOST
    with pytest.raises(InputError, match="No cavity"):
        track_study(np.zeros((2, 3, 40, 40)), 0, (20, 20))


@pytest.mark.parametrize(
    ("cine", "click", "corrections", "cause"),
    [
        (np.ones((40, 40)), (5, 5), {}, "shape"),
        (np.full((2, 40, 40), np.nan), (5, 5), {}, "NaN"),
        (np.ones((2, 40, 40)), (50, 5), {}, "outside"),
        (np.ones((2, 40, 40)), (5, 5), {2: np.eye(3, 2) * 9}, "no phase"),
        (np.ones((2, 40, 40)), (5, 5), {1: np.ones((4, 2))}, "encloses nothing"),
    ],
)
def test_unusable_input_names_its_cause(cine, click, corrections, cause):
    with pytest.raises(InputError, match=cause):
        track_ventricle(cine, click, corrections=corrections)


def test_it_agrees_with_the_cardiologists(real_data):
    study, experts = read_case(real_data("sunnybrook"))
    contours = track_study(study, CLICKED, experts[CLICKED, SYSTOLE].mean(axis=0))
    found, truth = (masks_of(each, experts, study.shape[2:]) for each in (contours, experts))
    assert np.mean([dice(found[key], truth[key]) for key in truth if key[0] in MIDDLE]) >= 0.91
