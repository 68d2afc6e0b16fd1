import numpy as np
import pytest
from scipy import ndimage

from engine.alignment.sections import register_sections
from engine.errors import InputError
from engine.metrics import dice

SIDE = 192
INNER = np.s_[:, 48:-48, 48:-48]


def tissue(seed):
    field = ndimage.gaussian_filter(np.random.default_rng(seed).normal(size=(SIDE, SIDE)), 5)
    return np.tanh(np.abs(field) / field.std() * 3)


def moved(image, degrees, shift):
    turned = ndimage.rotate(image.astype(float), degrees, reshape=False, order=1, mode="nearest")
    return ndimage.shift(turned, shift, order=1, mode="nearest")


def spread(stack):
    return np.abs(np.diff(stack[INNER], axis=0)).mean()


def test_planted_turns_and_shifts_are_undone_and_masks_go_back():
    motions = [(0, (0, 0)), (6, (19, -12)), (-5, (-15, 19)), (2, (3.5, 8))]
    mark = np.hypot(*(np.indices((SIDE, SIDE)) - [[[80]], [[110]]])) < 20
    stack = np.array([moved(tissue(0) + mark * 2, *motion) for motion in motions])
    result = register_sections(stack)
    assert result.errors[1] < 0.15 * result.errors[0]
    angles = np.degrees(np.arctan2(result.poses[:, 1, 0], result.poses[:, 0, 0]))
    assert angles - angles[0] == pytest.approx([0, 6, -5, 2], abs=0.2)
    for index, motion in enumerate(motions):
        assert dice(result.to_original(index, result.elastic[0] > 1.5), moved(mark, *motion) > 0.5) > 0.96


def test_wrinkles_are_removed():
    rng, (y, x) = np.random.default_rng(1), np.indices((SIDE, SIDE))
    phases = rng.uniform(0, 7, (6, 2))
    places = [(y + 3 * np.sin(x / 35 + down), x + 3 * np.sin(y / 35 + across)) for down, across in phases]
    result = register_sections([ndimage.map_coordinates(tissue(0), at, mode="nearest") for at in places])
    assert spread(result.elastic) < 0.5 * spread(result.rigid)


def test_a_growing_cell_keeps_growing():
    distance = np.hypot(*(np.indices((SIDE, SIDE)) - SIDE / 2))
    stack = np.array([np.where(distance < radius, 2, tissue(0)) for radius in range(14, 32, 3)])
    areas = (register_sections(stack).elastic > 1.5).sum(axis=(1, 2))
    assert areas == pytest.approx((stack > 1.5).sum(axis=(1, 2)), rel=0.08)


def test_a_blank_section_is_stepped_over():
    stack = np.array([tissue(0), np.zeros((SIDE, SIDE)), moved(tissue(0), 3, (9, -7))])
    assert spread(register_sections(stack).rigid[::2]) < 0.2 * spread(stack[::2])


def test_one_section_stays_as_it_is():
    assert register_sections(tissue(0)[None]).elastic[0] == pytest.approx(tissue(0), abs=1e-5)


@pytest.mark.parametrize("stack", [np.zeros((64, 64)), np.zeros((3, 8, 8)), np.full((2, 64, 64), np.nan)])
def test_what_is_no_stack_is_refused(stack):
    with pytest.raises(InputError):
        register_sections(stack)
