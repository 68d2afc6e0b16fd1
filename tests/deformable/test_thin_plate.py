from functools import partial

import numpy as np
import pytest
from scipy import ndimage, sparse
from scipy.interpolate import griddata
from scipy.sparse.linalg import spsolve

import engine
from engine.data.depth_examples import motorcycle_disparity, sampled
from engine.deformable.plate.breaks import find_breaks
from engine.deformable.plate.energy import SPRING, assemble
from engine.deformable.plate.stencils import INSIDE, upper_entries

Y, X = np.indices((61, 80))


def solve(survey, **options):
    return engine.thin_plate(survey.points, survey.values, survey.shape, **options)


def matrix_of(stencil):
    values, rows, columns = upper_entries(stencil)
    upper = sparse.csr_matrix((values, (rows, columns)))
    return upper + sparse.triu(upper, 1).T


def test_the_stencil_has_the_energy_of_the_talk():
    grid = np.random.default_rng(0).normal(size=(9, 12))
    points = np.argwhere(np.ones(grid.shape))[:, ::-1].astype(float)
    stencil, _ = assemble(points, grid.ravel(), np.full(grid.shape, 2.0), np.full(grid.shape, 0.3))
    stretch = sum((np.diff(grid, 1, axis) ** 2).sum() for axis in (0, 1))
    bend = (
        sum((np.diff(grid, 2, axis) ** 2).sum() for axis in (0, 1))
        + 2 * (np.diff(np.diff(grid).T) ** 2).sum()
    )
    expected = 2 * (0.3 * stretch + 0.7 * bend) + SPRING * (grid**2).sum()
    assert grid.ravel() @ matrix_of(stencil) @ grid.ravel() == pytest.approx(expected)


@pytest.mark.parametrize("shape", [(1, 1), (1, 300), (2, 171), (200, 3), (33, 47), (40, 25)])
def test_multigrid_agrees_with_a_direct_solve(shape):
    random = np.random.default_rng(1)
    points, values = random.random((80, 2)) * shape[::-1] - 0.5, random.normal(size=80)
    tension, rigidity = random.random(shape), random.random(shape) + 0.1
    stencil, load = assemble(points, values, rigidity, tension)
    result = engine.thin_plate(points, values, shape, tension=tension, rigidity=rigidity, tolerance=1e-10)
    assert result.stop_reason == "converged"
    np.testing.assert_allclose(
        result.surface.ravel(), spsolve(matrix_of(stencil), load[INSIDE].ravel()), atol=1e-5
    )


def test_steps_do_not_grow_with_the_grid():
    for side in (65, 130, 259):
        result = solve(sampled(np.random.default_rng(2).normal(size=(side, side)), 0.05))
        assert result.steps <= 16 and result.residuals[-1] <= 1e-8


def test_collinear_and_repeated_points():
    line = engine.thin_plate([(10, 30), (40, 30), (70, 30)], [1, 4, 7], X.shape)
    np.testing.assert_allclose(line.surface, X / 10, atol=0.01)
    np.testing.assert_allclose(
        engine.thin_plate([(5.5, 5)] * 3, [1, 3, np.nan], X.shape).surface, 2, atol=1e-3
    )


def test_a_membrane_does_not_overshoot_and_a_plate_does():
    survey = sampled(1.0 * (X > 40), 0.03)
    assert solve(survey, tension=1).surface.max() < 1.001 < 1.03 < solve(survey).surface.max()


def test_planted_jump_and_crease_are_kept():
    step, roof = sampled(0.1 * Y + 9.0 * (X > 40), 0.05), sampled(-np.abs(X - 40.0), 0.05)
    cut = solve(step, rigidity=X != 40)
    assert cut.stop_reason == "converged" and np.abs(cut.surface - step.truth)[X != 40].max() < 1e-3
    assert np.abs(solve(roof, tension=X == 40).surface - roof.truth).max() < 1e-3
    assert np.abs(solve(roof).surface - roof.truth).max() > 0.5


def test_breaks_are_found_where_they_are_and_nowhere_else():
    def found(truth):
        survey = sampled(truth, 0.1, seed=3)
        return find_breaks(survey.points, survey.values, survey.shape)

    step, roof, hill = (
        found(0.1 * Y + 9.0 * (X > 40)),
        found(-np.abs(X - 40.0)),
        found(np.sin(X / 20 + Y / 30)),
    )
    assert ndimage.label(~step.jumps)[1] >= 2 and np.abs(X[step.jumps] - 40).max() <= 6
    assert roof.creases[:, 40].mean() > 0.8 and not roof.jumps.any()
    assert not hill.jumps.any() and hill.creases.mean() < 0.005


@pytest.mark.parametrize("truth", [motorcycle_disparity, lambda: np.sin(X / 13) * np.cos(Y / 17)])
def test_no_less_accurate_than_cubic_griddata(truth):
    survey = sampled(truth(), 0.05, seed=4)
    cubic = griddata(survey.points, survey.values, tuple(np.indices(survey.shape)[::-1]), method="cubic")
    ours = solve(survey).surface + 0 * cubic
    assert np.nanmean((ours - survey.truth) ** 2) < np.nanmean((cubic - survey.truth) ** 2)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"points": [(20, 1)]}, "outside the grid"),
        ({"values": [np.nan]}, "No point"),
        ({"values": [1, 2]}, "came with"),
        ({"shape": (9000, 9000)}, "coarser"),
        ({"tension": 2}, "within 0 to 1"),
        ({"rigidity": np.ones((3, 3))}, "map of shape"),
    ],
)
def test_unusable_input_is_named(change, message):
    with pytest.raises(engine.InputError, match=message):
        engine.thin_plate(**{"points": [(1, 1)], "values": [1], "shape": (8, 8)} | change)


def test_a_start_changes_the_way_but_not_the_surface():
    points = np.random.default_rng(0).random((30, 2)) * 39
    plate = partial(engine.thin_plate, points, np.sin(points / 9).sum(1), (40, 40), tension=0.1)
    cold = plate()
    np.testing.assert_allclose(plate(start=np.zeros((40, 40))).surface, cold.surface, atol=1e-4)
    assert plate(start=cold.surface).steps == 0 < cold.steps
    with pytest.raises(engine.InputError, match="start"):
        plate(start=np.zeros((4, 4)))
