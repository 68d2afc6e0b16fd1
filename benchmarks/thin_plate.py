"""The thin plate beside PyAMG for speed, and beside SciPy's cubic griddata for accuracy."""

from functools import partial

import numpy as np
import pyamg
from scipy import sparse
from scipy.interpolate import griddata

from benchmarks.timing import best_time, print_table
from engine.data.depth_examples import motorcycle_disparity, sampled, stepped_shape
from engine.deformable.plate.breaks import find_breaks
from engine.deformable.plate.energy import assemble
from engine.deformable.plate.spline import thin_plate
from engine.deformable.plate.stencils import INSIDE, upper_entries


def waves(side):
    y, x = np.indices((side, side)) / 512
    return np.sin(9 * x + 2 * y) * np.cos(7 * y) + np.exp(-60 * ((x - 0.3) ** 2 + (y - 0.4) ** 2))


def speed(side, tolerance):
    survey = sampled(waves(side), 0.05, seed=11)
    ours, result = best_time(
        lambda: thin_plate(survey.points, survey.values, survey.shape, tolerance=tolerance), 3, 3
    )
    row = [f"{side} x {side}", tolerance, f"{ours:.3f}", result.steps, f"{1e9 * ours / side**2:.0f}"]
    if side > 512:
        return [*row, "", ""]
    centred = survey.values - survey.values.mean()
    stencil, load = assemble(survey.points, centred, np.ones(survey.shape), np.zeros(survey.shape))
    values, rows, columns = upper_entries(stencil)
    upper = sparse.csr_matrix((values, (rows, columns)))
    matrix = (upper + sparse.triu(upper, 1).T).tocsr()

    def peer():
        solver = pyamg.smoothed_aggregation_solver(matrix)
        return solver.solve(load[INSIDE].ravel(), tol=tolerance, accel="cg", maxiter=500)

    theirs, solution = best_time(peer, 2, 4)
    assert np.abs(solution + survey.values.mean() - result.surface.ravel()).mean() < 1e-3
    return [*row, f"{theirs:.2f}", f"{theirs / ours:.1f}x"]


def accuracy(name, truth):
    survey = sampled(truth, 0.05, seed=11)
    solve = partial(thin_plate, survey.points, survey.values, survey.shape)
    tension, rigidity = find_breaks(survey.points, survey.values, survey.shape).maps(0.1)
    cubic = griddata(survey.points, survey.values, tuple(np.indices(truth.shape)[::-1]), method="cubic")
    known = np.isfinite(cubic + truth)
    surfaces = cubic, solve().surface, solve(tension=tension, rigidity=rigidity).surface
    errors = [np.abs(surface - truth)[known] for surface in surfaces]
    return [name, *(f"{np.sqrt(np.mean(error**2)):.3g} / {error.mean():.3g}" for error in errors)]


def main():
    thin_plate([(1, 1)], [1], (32, 32))
    print_table(
        [
            "5% samples",
            "tolerance",
            "ours with assembly, s",
            "steps",
            "ns a pixel",
            "PyAMG set-up and CG, s",
            "speed-up",
        ],
        (speed(*case) for case in ((256, 1e-8), (512, 1e-6), (512, 1e-8), (1024, 1e-8))),
    )
    cases = {"waves": waves(512), "motorcycle": motorcycle_disparity(), "stepped shape": stepped_shape()}
    print_table(
        ["RMS / mean error in the points' hull", "cubic griddata", "plate", "detected breaks, tension 0.1"],
        (accuracy(*case) for case in cases.items()),
    )


if __name__ == "__main__":
    main()
