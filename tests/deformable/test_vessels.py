import numpy as np
import pytest
from PIL import Image, ImageDraw
from scipy import ndimage

from benchmarks.vessels import NAMES, TUNING, VARIANTS, score
from engine.deformable.vessel_map import field_of_view, vessel_map
from engine.deformable.vessels import grow_vessels, segment_vessels
from engine.errors import InputError
from engine.metrics import dice

Y, X = np.indices((500, 640))
APERTURE = np.hypot(X - 340, Y - 250) < 240


def drawn(*paths):
    canvas = Image.new("1", (640, 500))
    for path in paths:
        ImageDraw.Draw(canvas).line(path, 1, 7)
    return np.array(canvas)


TREE = drawn([(150, 250), (300, 200), (500, 120)], [(300, 200), (540, 260)], [(230, 223), (300, 60)])
APART = drawn([(200, 380), (480, 370)])


def fundus(vessels=TREE | APART):
    light = (0.4 + X / 1500) * (1 - 0.3 * ndimage.gaussian_filter(vessels * 1.0, 1))
    return (light + np.random.default_rng(0).normal(0, 0.02, X.shape)) * APERTURE


def test_field_of_view_is_the_aperture_or_the_whole_image():
    assert dice(field_of_view(fundus()), APERTURE) > 0.99
    assert dice(field_of_view(1 - fundus()), APERTURE) > 0.99
    assert field_of_view(fundus()[150:350, 250:450]).all()
    assert field_of_view(TREE).all()


@pytest.mark.parametrize(("image", "bright"), [(fundus(), False), (1 - fundus(), True), (TREE | APART, True)])
def test_finds_planted_vessels_dark_or_bright(image, bright):
    vessels = vessel_map(image)
    assert vessels.bright is bright
    assert dice(grow_vessels(vessels).mask, TREE | APART) > 0.85


def test_a_click_beside_a_vessel_grows_its_tree_only():
    result = grow_vessels(vessel_map(fundus()), [(400, 232)])
    assert dice(result.mask, TREE) > 0.85
    assert not (result.mask & APART).any()
    assert np.abs(result.contours_at(0)[0].mean(axis=0) - (401, 225)).max() < 4


@pytest.mark.parametrize("image", [np.zeros((64, 64)), fundus(np.zeros_like(TREE))])
def test_finds_nothing_in_a_blank_or_in_noise(image):
    assert segment_vessels(image).mask.mean() < 0.002


def test_unusable_input_is_named():
    with pytest.raises(InputError, match="near a vessel"):
        grow_vessels(vessel_map(fundus()), [(5, 5)])
    with pytest.raises(InputError, match="narrow"):
        segment_vessels(np.zeros((8, 300)))


@pytest.mark.parametrize("variant", ["as published", "halved", "tinted, gamma 0.7", "channels rotated"])
def test_reaches_the_target_on_held_out_retinas(real_data, variant):
    scores = []
    for name in NAMES[TUNING:]:
        image = np.asarray(Image.open(real_data("chase") / f"Image_{name}.jpg"))
        truth = np.asarray(Image.open(real_data("chase") / f"Image_{name}_1stHO.png"))
        scores.append(score(segment_vessels(VARIANTS[variant](image)).mask, truth, field_of_view(image)))
    assert np.mean(scores) >= 0.76
