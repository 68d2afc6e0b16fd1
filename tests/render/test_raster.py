import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine.errors import InputError
from engine.geometry.triangles import grid_triangles, vertex_normals
from engine.render.camera import Camera, direction
from engine.render.raster import rasterise

SQUARE = np.array([[-1, -1, 0], [1, -1, 0], [-1, 1, 0], [1, 1, 0]], float)
HALVES = grid_triangles(np.arange(4).reshape(2, 2)).reshape(-1, 3)
FRONT = Camera.looking_at(np.zeros(3), np.array([0, 0, 5]), 4, (40, 60))


def test_the_origin_is_the_centre_of_the_top_left_pixel():
    corner, middle = FRONT.project(np.array([[-3, 2, 0], [0, 0, 0]]))
    assert corner == pytest.approx([-0.5, -0.5, 5])
    assert middle == pytest.approx([29.5, 19.5, 5])
    assert FRONT.magnified(3).project(np.array([[-3, 2, 0]]))[0, :2] == pytest.approx([-0.5, -0.5])


def test_a_square_covers_exactly_its_pixels():
    expected = np.zeros(FRONT.size, bool)
    expected[10:30, 20:40] = True
    assert np.array_equal(rasterise(SQUARE, HALVES, FRONT).covered, expected)


@given(st.floats(-180, 180).filter(lambda angle: abs(abs(angle) - 90) > 20), st.floats(-60, 60))
def test_interpolated_points_project_back_to_their_pixels(azimuth, elevation):
    camera = Camera.looking_at(np.zeros(3), 2.5 * direction(azimuth, elevation), 3, (32, 32))
    seen = rasterise(SQUARE, HALVES, camera)
    rows, columns = np.nonzero(seen.covered)
    assert len(rows) > 30
    projected = camera.project(seen.interpolate(SQUARE)[seen.covered])
    assert np.allclose(projected, np.column_stack([columns, rows, seen.depth[seen.covered]]), atol=1e-3)


@given(st.integers(0, 1000))
def test_no_pixel_falls_between_triangles(seed):
    x, y = np.meshgrid(np.linspace(-4.05, 3.95, 41), np.linspace(-4.05, 3.95, 41))  # on pixel centres
    points = np.column_stack([x.ravel(), y.ravel(), np.zeros(x.size)])
    points[::3] += np.random.default_rng(seed).uniform(-0.05, 0.05, points[::3].shape)
    triangles = grid_triangles(np.arange(x.size).reshape(x.shape)).reshape(-1, 3)
    assert rasterise(points, triangles, FRONT).covered.all()


@pytest.mark.parametrize("depths", [(0, 1), (1, 0)])
def test_the_nearer_surface_wins_in_either_order(depths):
    points = np.concatenate([SQUARE + np.array([0, 0, z]) for z in depths])
    seen = rasterise(points, np.concatenate([HALVES, HALVES + 4]), FRONT)
    assert seen.triangle_ids[20, 30] // 2 == depths.index(1)
    assert seen.depth[20, 30] == pytest.approx(4)


@pytest.mark.parametrize("corner", [(np.nan, 0, 0), (np.inf, 0, 0), (0, 0, 5), (0, 0, 9)])
def test_a_corner_that_cannot_be_projected_loses_only_its_triangle(corner):
    points = SQUARE.copy()
    points[1] = corner
    assert set(rasterise(points, HALVES, FRONT).triangle_ids.flat) == {-1, 1}


def test_grids_face_the_viewer():
    assert np.allclose(vertex_normals(SQUARE, HALVES), [0, 0, 1])


def test_bad_meshes_are_refused():
    with pytest.raises(InputError, match="0 to 3"):
        rasterise(SQUARE, HALVES + 1, FRONT)
    with pytest.raises(InputError, match="Split"):
        rasterise(SQUARE, np.array([[0, 1, 3, 2]]), FRONT)
    with pytest.raises(InputError, match="one for each"):
        rasterise(SQUARE, HALVES, FRONT).interpolate(np.ones(3))
