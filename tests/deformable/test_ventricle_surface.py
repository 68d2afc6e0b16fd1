import numpy as np
import pytest

from engine.data.cardiac_study import ejection_fraction
from engine.deformable.ventricle.surface import fit_ventricle
from engine.geometry.triangles import vertex_normals
from engine.records.cardiac_study import CardiacStudy


@pytest.mark.parametrize("way", [1, -1])
def test_the_surface_recovers_a_contracting_half_ellipsoid(way):
    depths, scales = np.arange(4, 80, 8), np.array([1, 0.85, 0.7, 0.9])
    angles = np.linspace(0, 2 * np.pi, 64, endpoint=False)
    radii = np.outer(30 * np.sqrt(1 - (depths / 80) ** 2), scales)
    contours = (50 + radii[..., None, None] * np.column_stack([np.cos(angles), np.sin(angles)])) / (1, 2)
    contours = np.concatenate([contours, contours[:1] * np.nan])[::way]
    ventricle = fit_ventricle(CardiacStudy(np.zeros((11, 4, 50, 100)), (1, 2), 8.0 * np.arange(11)), contours)
    np.testing.assert_allclose(ventricle.volumes, 2 / 3 * np.pi * 0.9 * 80 * scales**2, rtol=0.01)
    assert ejection_fraction(ventricle.volumes) == pytest.approx(0.51)
    assert ventricle.base_first == (way == 1)
    x, y, z = ventricle.vertices[0].T
    depth = (z if way == 1 else 80 - z) + 4
    wall, true = depth < 72, 30 * np.sqrt(np.maximum(0, 1 - (depth / 80) ** 2))
    assert np.abs(np.hypot(x - 50, y - 50) - true)[wall].max() < 0.8
    assert np.abs(ventricle.wall_motion[2] - 0.3 * true)[wall].max() < 0.3
    normals = vertex_normals(ventricle.vertices[0], ventricle.triangles)
    assert (normals[:, 0] * (x - 50) + normals[:, 1] * (y - 50))[wall].min() > 0
