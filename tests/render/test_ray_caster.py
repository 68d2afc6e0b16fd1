import numpy as np
import pytest

from engine.render.camera import Camera, direction
from engine.render.volume import RayCaster


def camera(azimuth):
    return Camera.looking_at(np.zeros(3), 400 * direction(azimuth, 15), 80, (96, 96))


def ball(centre, radius):
    to_world = np.column_stack([np.diag([1.0, 2, 1]), [-32, -32, -32]])
    points = np.moveaxis(np.indices((65, 33, 62)), 0, -1) @ to_world[:, :3] - 32
    return RayCaster(radius - np.linalg.norm(points - centre, axis=-1), (-0.1, 0.1), to_world)


@pytest.mark.parametrize("azimuth", [0, 70, 200])
def test_a_ball_appears_where_the_camera_projects_it(azimuth):
    view, centre = camera(azimuth), np.array([9.0, -6, 4])
    rows, columns = np.nonzero(ball(centre, 14).render(view, (0, 0, 0), (0, 0, 1))[..., 2] < 0.5)
    x, y, depth = view.project(centre[None])[0]
    np.testing.assert_allclose([columns.mean(), rows.mean()], [x, y], atol=0.3)
    assert len(rows) == pytest.approx(np.pi * (14 * view.focal / depth) ** 2, rel=0.04)


def test_skipping_changes_nothing_and_the_light_is_above_left():
    caster = ball(np.zeros(3), 20)
    image = caster.render(camera(40), (1, 1, 1))
    assert image[36, 38, 0] > 2 * image[62, 60, 0] > 0
    caster._clearance[:] = 0
    np.testing.assert_array_equal(caster.render(camera(40), (1, 1, 1)), image)
