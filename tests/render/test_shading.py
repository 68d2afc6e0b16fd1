from dataclasses import replace

import numpy as np
import pytest

from engine.geometry.triangles import grid_triangles
from engine.render.camera import Camera, direction
from engine.render.mesh import Mesh
from engine.render.shading import MeshView, to_display, to_linear
from engine.render.shadows import ambient_openness, lit_fraction

FRONT = Camera.looking_at(np.zeros(3), np.array([0, 0, 200]), 4, (80, 80))  # 20 pixels to the unit


def sheets(*grids):
    vertices, triangles = np.empty((0, 3)), []
    for grid in grids:
        indices = len(vertices) + np.arange(grid.size // 3).reshape(grid.shape[:2])
        triangles.append(grid_triangles(indices).reshape(-1, 3))
        vertices = np.concatenate([vertices, grid.reshape(-1, 3)])
    return Mesh(vertices, np.concatenate(triangles), np.full(3, 0.5), shine=0)


def square(half_side, z=0):
    x, y = np.meshgrid(*[np.linspace(-half_side, half_side, 61)] * 2)
    return np.stack([x, y, np.full_like(x, z)], -1)


def ball():
    return np.array([[direction(a, e) for a in np.linspace(-180, 180, 97)] for e in np.linspace(-89, 89, 49)])


@pytest.mark.parametrize("angle", [0, 30, 60, 80])
@pytest.mark.parametrize("facing", [1, -1])
def test_either_side_of_a_plane_obeys_lambert_without_acne(angle, facing):
    light = direction(angle, 10)
    radiance = MeshView(sheets(square(3)[::facing]), FRONT).direct(light)
    assert np.allclose(radiance, 0.5 * light[2], rtol=0.01)


def test_a_ball_does_not_shadow_its_own_lit_side():
    mesh, light = sheets(ball()), direction(50, 25)
    lit = lit_fraction(mesh, light, mesh.vertices, mesh.normals)
    assert lit[mesh.normals @ light > 0.15].min() > 0.98
    assert lit[mesh.normals @ light < -0.2].max() < 0.02


@pytest.mark.parametrize("per_vertex", [False, True])
def test_a_shadow_falls_where_geometry_says_with_a_soft_edge(per_vertex):
    mesh, light = sheets(square(3), square(0.4, z=1)), direction(45, 0)
    lit = lit_fraction(mesh, light, mesh.vertices, mesh.normals) if per_vertex else None
    darkness = 1 - MeshView(mesh, FRONT).direct(light, lit)[40, :, 0] / (0.5 * light[2])
    assert darkness.sum() == pytest.approx(16, abs=1)
    assert np.average(np.arange(80), weights=darkness) == pytest.approx(39.5 - 20, abs=0.6)
    assert ((darkness > 0.05) & (darkness < 0.95)).sum() >= 2


def test_the_highlight_lies_halfway_between_light_and_camera():
    mesh = replace(sheets(ball()), colours=np.zeros(3), shine=1, gloss=200)
    radiance = MeshView(mesh, FRONT).direct(direction(60, 0))[..., 0]
    row, column = np.unravel_index(radiance.argmax(), radiance.shape)
    assert (column, row) == pytest.approx((39.5 + 20 * np.sin(np.radians(30)), 39.5), abs=0.6)


def test_an_edge_pixel_mixes_in_linear_light():
    radiance = MeshView(sheets(square(1.025)), FRONT).ambient(2, background=0.2)
    assert radiance[40, 59:62, 0] == pytest.approx([1, 0.6, 0.2])


def test_a_roof_shuts_out_the_sky_by_its_form_factor():
    openness = ambient_openness(sheets(square(1), square(1, z=1)), directions=200).reshape(2, 61, 61)
    form_factor = 4 / np.pi * np.arctan(2**-0.5) * 2**-0.5
    assert openness[0, 30, 30] == pytest.approx(1 - form_factor, abs=0.04)
    assert openness[1].min() > 0.97


def test_srgb():
    assert to_display(np.array([-1, 0.18, 7])) == pytest.approx([0, 0.4614, 1], abs=1e-4)
    levels = np.linspace(0, 1, 256)
    assert np.allclose(to_display(to_linear(levels)), levels, atol=1e-6)
