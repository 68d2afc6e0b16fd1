import numpy as np
import pytest

from engine.geometry.gauss_newton import Damping, damped_step, descend


@pytest.mark.parametrize(("most_x", "lowest"), [(np.inf, (1, 1)), (0.5, (0.5, 0.25))])
def test_the_floor_of_rosenbrocks_valley_is_found_within_bounds(most_x, lowest):
    def residuals(x, y):
        return np.array([10 * (y - x * x), 1 - x])

    def attempt(point, damping):
        jacobian = np.array([[-20 * point[0], 10], [-1, 0]])
        bounds = np.full(2, -np.inf), (most_x, np.inf) - point
        moved = point + damped_step(jacobian.T @ jacobian, residuals(*point) @ jacobian, 0, damping, bounds)
        return moved, (residuals(*moved) ** 2).sum()

    points, energies = zip(*descend(np.array([-1.2, 1]), 24.2, attempt, Damping(1e-3, 80)), strict=True)
    assert points[-1] == pytest.approx(lowest)
    assert (np.diff(energies) < 0).all()
