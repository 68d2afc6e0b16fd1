from functools import cache

import numpy as np
import pytest
from scipy import ndimage

from engine import InputError, find_corpus_callosum
from engine.deformable.organism.midline import mid_sagittal
from engine.metrics import dice
from engine.records.volume import Volume


@cache
def planted():
    """A head with a brainstem and a fornix, and an arch that is not the organism's rest shape."""
    y, x = np.mgrid[:230, :240]
    turns = np.linspace(-0.3, np.pi, 80)
    radii = 3 + 2.2 * np.cos(turns) ** 4
    arch = zip(115 - 32 * np.cos(turns), 108 - 17 * np.sin(turns), radii, strict=True)
    truth = np.any([np.hypot(x - across, y - down) < radius for across, down, radius in arch], axis=0)
    head = np.hypot((x - 120) / 95, (y - 110) / 80)
    image = np.select([head < 0.88, head < 0.94, head < 1], [0.5, 0.1, 0.9], 0.0)
    image[(x < 112) & (y > 130) & (head < 0.88)] = 0.1
    fornix = (np.abs(y - 95 + 0.8 * (x - 126)) < 2.5) & (x > 104) & (x < 127)
    image[truth | fornix | (np.hypot((x - 132) / 11, (y - 150) / 25) < 1)] = 0.8
    noise = np.random.default_rng(0).normal(0, 0.02, image.shape)
    return ndimage.gaussian_filter(image, 0.6) + noise, truth, fornix & ~truth


def test_finds_the_arch_and_leaves_the_fornix():
    image, truth, fornix = planted()
    found = find_corpus_callosum(image)
    assert dice(found.mask, truth) > 0.9
    assert found.mask[fornix].mean() < 0.2
    assert found.area == pytest.approx(truth.sum(), rel=0.1)
    assert found.thickness[np.abs(found.axis[:, 0] - 110).argmin()] == pytest.approx(6, abs=1)
    assert found.axis[0, 0] < found.axis[-1, 0]
    assert found.stop_reason.startswith("Settled")
    assert 15 <= len(found.steps) <= 40
    assert found.steps[0].outline.shape == (0, 2)


def test_place_size_facing_and_units_do_not_matter():
    image, truth, _ = (np.pad(np.kron(array, np.ones((2, 2))), (90, 0))[:, ::-1] for array in planted())
    found = find_corpus_callosum(image * 3000 - 500)
    assert dice(found.mask, truth) > 0.9
    assert found.axis[0, 0] > found.axis[-1, 0]
    assert found.area > 0


def test_a_point_chooses_between_two_arches():
    image, truth, _ = planted()
    upper = np.roll(truth, -35, axis=0)
    for near, wanted in (((115, 56), upper), ((115, 91), truth)):
        assert dice(find_corpus_callosum(np.where(upper, 0.8, image), near=near).mask, wanted) > 0.85


def test_a_head_without_an_arch_is_called_a_poor_fit():
    y, x = np.mgrid[:230, :240]
    assert "poor" in find_corpus_callosum(1.0 * (np.hypot(x - 120, y - 110) < 90)).stop_reason


@pytest.mark.parametrize(
    "image",
    [np.zeros((99, 99)), np.eye(5), np.full((99, 99), np.nan), np.ones((9, 9, 9)), np.ones((0, 0))],
)
def test_refuses_what_is_no_head(image):
    with pytest.raises(InputError):
        find_corpus_callosum(image)


def test_refuses_a_point_outside():
    with pytest.raises(InputError, match="outside"):
        find_corpus_callosum(planted()[0], near=(-4, 10))


def test_mid_sagittal_finds_an_off_centre_mirror():
    half = np.random.default_rng(0).random((12, 20, 20))
    values = np.pad(np.concatenate([half, half[-2::-1]]), ((3, 17), (0, 0), (0, 0)))
    assert mid_sagittal(Volume.of(values, (2, 1, 1))).position == 28
