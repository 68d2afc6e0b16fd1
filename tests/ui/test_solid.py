"""The 3D view: its one look, its camera and tools, and the coarser meshes that stand in for large ones."""

from dataclasses import replace
from unittest.mock import Mock

import numpy as np
import pytest
from scipy.spatial import KDTree
from trimesh.creation import icosphere

from engine.geometry.triangles import grid_triangles
from engine.render.camera import direction
from engine.render.decimation import decimated
from engine.render.mesh import Mesh, joined
from engine.render.studio import GROUND
from engine.shape.mesh_measures import area, enclosed_volume
from morphoscope.stage.panels import Dots
from morphoscope.stage.request import Change, Gesture, Request
from morphoscope.stage.settings import Settings
from morphoscope.widgets import renderings
from morphoscope.widgets.solid import Solid
from tests.scenes import Driver

GREY = np.full(3, 0.5)
WIDE = (300, 600)


def ball(level, radius=1.0):
    sphere = icosphere(level, radius)
    return Mesh(np.array(sphere.vertices), np.array(sphere.faces), GREY)


def hills(side):
    y, x = np.mgrid[-1 : 1 : side * 1j, -1 : 1 : side * 1j]
    vertices = np.stack([x, y, 0.1 * np.sin(5 * x) * np.cos(4 * y)], -1).reshape(-1, 3)
    triangles = grid_triangles(np.arange(side**2).reshape(side, side)).reshape(-1, 3)
    return Mesh(vertices, triangles, (vertices + 1) / 2)


def showing(*meshes, link="", **panel):
    class Scene:
        def __init__(self, settings):
            self.solid = Solid(settings)

        def slots(self):
            return {}

        def draw(self, stage):
            stage.show(self.solid.panel(stage, meshes, **panel))

    return Driver(Scene, link)


def drawn(driver, *events, size=WIDE, moving=False):
    (panel,) = driver.visit.respond(Request(list(events), moving=moving, sizes={"camera": size})).stage.panels
    return panel


def turning(to):
    return Gesture("camera", "down", 256, 256), Gesture("camera", "move", to, 256)


def test_a_view_fills_its_panel_and_has_one_look_at_rest_and_in_motion():
    sphere = ball(3, 0.3)
    driver = showing(hills(40), replace(sphere, vertices=sphere.vertices + np.array([0, 0, 0.6]), shine=0.5))
    moving, resting = drawn(driver, *turning(300), moving=True).image, drawn(driver).image
    assert moving.shape == resting.shape == (*WIDE, 3)
    errors = np.abs(moving.astype(int) - resting)
    assert 0 < errors.mean() < 0.6 and np.percentile(errors, 97) <= 3  # but for the edges


def test_a_fine_picture_stays_while_something_else_moves():
    driver = showing(ball(2))
    fine = drawn(driver).image
    assert drawn(driver, moving=True).image is fine
    assert drawn(driver, Change("look.camera", "0.5_0.5_2"), moving=True).image is not fine


def test_reset_is_offered_once_the_view_is_turned_and_puts_it_back():
    driver = showing(hills(20))
    opening = driver.image("camera")
    assert not driver.panels["camera"].on_reset
    assert (driver.drag("camera", (256, 256), (300, 270)).image("camera") != opening).any()
    driver.assert_link_restores()
    np.testing.assert_array_equal(driver.press("home").image("camera"), opening)
    assert not driver.panels["camera"].on_reset


def test_a_camera_that_plotly_put_in_a_link_shows_the_same_view():
    # It stands 4 radii along x from the target (0, 0.4, 0), and sees 45 degrees.
    points = np.array([[0, 0.4, 0], [0, 0.4 + 4 * np.tan(np.pi / 8), 0], [0, 0.4, -4 * np.tan(np.pi / 8)]])
    driver = showing(ball(1), link="camera=1_0_0.1_0_0_0.1_0_0_1", handles=[Dots(points)])
    np.testing.assert_allclose(
        drawn(driver).marks[0].points, [(255.5, 255.5), (255.5, -0.5), (511.5, 255.5)], atol=0.05
    )


@pytest.mark.parametrize("look", ["0.5_0.5_1", "0.55_0.45_4"])
def test_a_mesh_hides_the_marks_behind_it_but_no_handle(look):
    front = direction(20, 10)
    dots = Dots(np.array([front, -front]))
    marks, handles = drawn(showing(ball(4), link=f"look.camera={look}", marks=[dots], handles=[dots])).marks
    assert np.isfinite(marks.points).all(axis=1).tolist() == [True, False]
    assert np.isfinite(handles.points).all()


@pytest.mark.parametrize(("size", "zoom"), [(WIDE, 1), ((600, 200), 0.5), (WIDE, 3)])
def test_a_vertex_follows_the_hand_to_the_panels_corner_and_no_farther(size, zoom):
    mesh = hills(21)
    driver = showing(mesh, link=f"look.camera=0.5_0.5_{zoom}")
    seen, solid = drawn(driver, size=size).sight.crop, driver.scene.solid
    grip = solid.grip(mesh.vertices, Gesture("camera", "down", 255.5, 255.5, 1 / seen.scale[0]))
    assert grip.vertex == 220
    for at in (seen.corner, seen.corner - 100):
        anchor = grip.anchor(Gesture("camera", "move", *at))
        np.testing.assert_allclose(solid.camera().project(anchor[None])[0, :2], seen.corner, atol=0.01)


def test_a_coarse_mesh_is_taken_by_its_front_between_vertices_at_a_high_zoom():
    mesh = ball(3)
    driver = showing(mesh, link="look.camera=0.5_0.5_20")
    seen, solid = drawn(driver).sight.crop, driver.scene.solid
    for at in seen.corner + seen.extent * np.random.default_rng(0).uniform(0.05, 0.95, (10, 2)):
        grip = solid.grip(mesh.vertices, Gesture("camera", "down", *at, 1 / seen.scale[0]))
        assert mesh.vertices[grip.vertex] @ direction(20, 10) > 0.98


def test_a_stand_in_is_drawn_only_while_a_very_large_mesh_is_turned(monkeypatch):
    monkeypatch.setattr(renderings, "VERY_LARGE", 5_000)
    monkeypatch.setattr(renderings, "STAND_IN", 3_000)
    spy = Mock(wraps=renderings.in_studio)
    monkeypatch.setattr(renderings, "in_studio", spy)
    mesh = replace(hills(80), shine=0.6)
    driver = showing(mesh)
    drawn(driver, *turning(280), moving=True)
    rough, fine = drawn(driver, *turning(280), moving=True).image, drawn(driver).image
    opening, first, second, resting = (call.args[0] for call in spy.call_args_list)
    assert opening is resting is mesh and first is second and len(first.triangles) <= 3_000
    assert np.median(np.abs(rough.astype(int) - fine)[fine != GROUND]) <= 1 and first.shine == 0.6


def test_any_vertex_of_the_full_mesh_can_be_taken():
    mesh = hills(500)
    solid = Solid(Settings())
    for vertex in (125_250, 125_251, 200_100):
        x, y, _ = solid.camera().project(mesh.vertices[[vertex]])[0]
        assert solid.grip(mesh.vertices, Gesture("camera", "down", x, y, 1.0)).vertex == vertex


def test_a_decimated_sheet_keeps_its_shape_its_area_and_its_colours():
    fine = hills(300)
    coarse = decimated(fine, 10_000, 20_000)
    x, y, z = coarse.vertices.T
    assert 7_000 < len(x) <= 10_000
    np.testing.assert_allclose(z, 0.1 * np.sin(5 * x) * np.cos(4 * y), atol=5e-4)
    np.testing.assert_allclose(coarse.colours, (coarse.vertices + 1) / 2, atol=1e-9)
    assert KDTree(coarse.vertices).query(fine.vertices)[0].max() < 0.025
    assert area(coarse.vertices, coarse.triangles) == pytest.approx(
        area(fine.vertices, fine.triangles), rel=0.03
    )


def test_a_wall_thinner_than_a_cell_keeps_both_sides():
    inner = ball(5, 0.99)
    shell = joined([ball(5), Mesh(inner.vertices, inner.triangles[:, ::-1], GREY)])
    coarse = decimated(shell, 3_000, 6_000)
    assert enclosed_volume(coarse.vertices, coarse.triangles) == pytest.approx(4 * np.pi * 0.01, rel=0.1)


def test_loose_triangles_join_up_and_those_at_no_place_are_left_out():
    sphere = ball(5)
    vertices = np.vstack([sphere.vertices[sphere.triangles].reshape(-1, 3), np.full((3, 3), np.nan)])
    coarse = decimated(Mesh(vertices, np.arange(len(vertices)).reshape(-1, 3), GREY), 2_000, 4_000)
    assert len(coarse.triangles) <= 4_000
    assert enclosed_volume(coarse.vertices, coarse.triangles) == pytest.approx(4 * np.pi / 3, rel=0.02)


@pytest.mark.parametrize("value", [0.0, np.nan])
def test_a_mesh_with_no_extent_leaves_nothing(value):
    sphere = ball(2)
    coarse = decimated(Mesh(np.full_like(sphere.vertices, value), sphere.triangles, GREY), 10, 20)
    assert coarse.vertices.shape == coarse.triangles.shape == (0, 3)
