import numpy as np
import pytest
from scipy import ndimage

from benchmarks.sections import load, scores
from engine.deformable.sections.carrying import Tracer
from engine.errors import InputError
from engine.metrics import dice

SIDE = 160


def disc(x, y, radius):
    rows, columns = np.indices((SIDE, SIDE))
    return np.hypot(columns - x, rows - y) < radius


def stained(cells):
    """Each mask within a dark membrane, among fixed neighbours, with noise."""
    rng = np.random.default_rng(0)
    pixels = np.indices((SIDE, SIDE)).reshape(2, -1).T
    nearest = np.sort(np.linalg.norm(pixels[:, None] - rng.uniform(0, SIDE, (14, 2)), axis=2))
    others = (nearest[:, 1] - nearest[:, 0] < 4).reshape(SIDE, SIDE)
    dark = np.array([(others | ndimage.binary_dilation(cell, iterations=4)) & ~cell for cell in cells])
    return ndimage.gaussian_filter(0.8 - 0.5 * dark, (0, 1, 1)) + rng.normal(0, 0.06, dark.shape)


@pytest.mark.parametrize(("zoom", "gain"), [(1, 1), (3, 4000)])
def test_a_moving_cell_is_followed_both_ways_at_any_scale(zoom, gain):
    cells = np.array([disc(55 + 7 * index, 80, 20 + index) for index in range(7)])
    sections = gain * ndimage.zoom(stained(cells), (1, zoom, zoom), order=1)
    cells = ndimage.zoom(cells, (1, zoom, zoom), order=0)
    assert min(map(dice, Tracer(sections).trace({3: cells[3]}), cells)) > 0.92


def test_a_click_or_a_rough_outline_becomes_the_cell():
    cell = disc(70, 80, 26) | disc(95, 80, 18)
    tracer = Tracer(stained([cell]))
    assert dice(tracer.settle(0, (60, 85)), cell) > 0.95
    assert dice(tracer.settle(0, disc(80, 84, 28)), cell) > 0.95


def test_both_branches_are_followed():
    cells = np.array([disc(80 - gap, 80, 18) | disc(80 + gap, 80, 18) for gap in range(5, 36, 5)])
    last = Tracer(stained(cells)).trace({0: cells[0]})[-1]
    assert ndimage.label(last)[1] == 2
    assert dice(last, cells[-1]) > 0.9


def test_a_cell_that_ends_stays_ended():
    cells = np.array([disc(80, 80, radius) for radius in (20, 16, 11, 6, 0, 0, 0, 20)])
    traced = Tracer(stained(cells)).trace({0: cells[0]})
    assert traced[2].any()
    assert not traced[5:].any()


def test_corrections_are_kept_and_carried_past_a_blank_section():
    left, right = disc(45, 80, 22), disc(115, 80, 22)
    sections = stained([left | right] * 6)
    sections[3] = 0
    traced = Tracer(sections).trace({0: left, 2: right, 5: np.zeros_like(left)})
    assert (traced[2] == right).all()
    assert min(dice(traced[1], left), dice(traced[4], right)) > 0.95
    assert not traced[5].any()


def test_unusable_requests_are_refused():
    tracer = Tracer(stained([disc(80, 80, 20)]))
    with pytest.raises(InputError, match="no section"):
        tracer.settle(1, (5, 5))
    with pytest.raises(InputError, match="off the section"):
        tracer.settle(0, (500, 5))
    with pytest.raises(InputError, match="shape"):
        tracer.trace({0: np.ones((9, 9))})


def test_real_cells_are_carried_five_sections(real_data):
    traced, copied = np.median(scores(*load(real_data("isbi2012")), range(10, 15)), axis=0)
    assert traced > max(0.85, copied)
