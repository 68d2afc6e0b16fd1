from dataclasses import replace

import numpy as np
import pytest

from engine.data.superquadric_clouds import parameter_error, pepper, random_superquadric, sampled
from engine.deformable.surfaces.superquadric_shape import Superquadric, locate
from engine.deformable.surfaces.superquadrics import fit_superquadric
from engine.errors import InputError
from engine.shape.mesh_measures import enclosed_volume, is_watertight


@pytest.mark.parametrize("seed", range(500, 508))
def test_planted_parameters_come_back(seed):
    planted = random_superquadric(seed)
    assert parameter_error(fit_superquadric(sampled(planted, 0.005, seed).points, None).shape, planted) < 0.02


@pytest.mark.parametrize(("scale", "offset"), [(1e-6, 0), (1e3, 4e7)])
def test_units_do_not_matter(scale, offset):
    shape = random_superquadric(600)
    planted = replace(shape, sizes=shape.sizes * scale, bend=shape.bend * scale, centre=np.full(3, offset))
    assert parameter_error(fit_superquadric(sampled(planted, 0).points).shape, planted) < 1e-3


def test_the_gap_is_the_distance_along_the_normal():
    coordinates = np.array([1, 2, 3, 0.3, -0.2, 0.5, 0.7, 0.9, 1.5, 0.6, 1.2, 0.3, -0.2, 0.3, 0.1])
    shape, rays = Superquadric.from_coordinates(coordinates), np.random.default_rng(0).normal(size=(50, 3))
    points = shape.surface(rays)
    normals = np.cross(*(shape.surface(rays + 1e-7 * step) - points for step in np.eye(3)[:2]))
    normals /= np.linalg.norm(normals, axis=1, keepdims=True)
    _, beyond, lengths = locate(coordinates[None], points + 1e-4 * normals)
    np.testing.assert_allclose(np.abs(beyond * lengths), 1e-4, rtol=0.01)


def test_local_displacements_take_the_ribs_and_stiffness_forbids_them():
    points = pepper().points
    soft, stiff = fit_superquadric(points, 0.003), fit_superquadric(points, 3)
    assert soft.distances[-1] < 0.25 * soft.distances[soft.global_steps]
    assert stiff.distances[-1] > 0.9 * stiff.distances[stiff.global_steps]
    assert (np.diff(soft.energies.sum(1)[soft.global_steps :]) < 0).all()


def test_a_sphere_is_watertight_and_has_its_volume():
    fit = fit_superquadric(sampled(Superquadric(np.full(3, 2.0)), 0).points)
    assert is_watertight(fit.triangles)
    assert enclosed_volume(fit.vertices(), fit.triangles) == pytest.approx(32 / 3 * np.pi, rel=0.01)


@pytest.mark.parametrize(
    ("points", "cause"),
    [
        (np.eye(3), "at least 30"),
        (np.zeros((50, 2)), "x, y and z"),
        (np.tile(np.eye(3), (20, 1)), "one plane"),
    ],
)
def test_unusable_points_are_refused(points, cause):
    with pytest.raises(InputError, match=cause):
        fit_superquadric(points)
