import numpy as np

from engine.data.still_lifes import squash
from engine.data.superquadric_clouds import banana
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.point_clouds import read_point_cloud
from morphoscope.scenes.deformable_surfaces import DeformableSurfacesScene
from tests.gifts import solids
from tests.scenes import Driver
from tests.ui.own_files import saved


def exported(driver, name):
    return read_point_cloud(NamedFile(name, driver.export(name)))


def test_superquadric_controls_and_link():
    driver = Driver(DeformableSurfacesScene, "tab=superquadrics").sweep(skip=())
    driver.change("quadric.data", "block")
    _, fitted, planted = driver.panels["quadric.parameters"].rows[0]
    assert fitted == planted
    driver.change("quadric.step", 3).assert_link_restores()
    np.testing.assert_allclose(
        driver.run_script()["result"][0], exported(driver, "superquadric.ply"), atol=1e-5
    )


def test_own_points_are_exported_in_their_units(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = banana().points * 50 + 1000
    file = ("your-points.xyz", "\n".join(" ".join(map(str, row)) for row in points).encode())
    driver = Driver(DeformableSurfacesScene, "tab=superquadrics")
    vertices = exported(driver.upload("", saved(*file)).change("quadric.stiffness", -2), "superquadric.ply")
    np.testing.assert_allclose(driver.run_script()["result"][0], vertices, atol=1e-3)
    driver.shared().assert_shows_the_same_as(driver)
    np.testing.assert_allclose([vertices.min(0), vertices.max(0)], [points.min(0), points.max(0)], atol=2)


def test_tube_controls_and_link():
    driver = Driver(DeformableSurfacesScene, "tab=photos")
    assert float(driver.panels["tube.photo"].caption.split()[1]) > 0.98
    driver.sweep(skip=("tube.azimuth3",)).press("Undo").change("tube.step", 9).assert_link_restores()


def test_own_photos_wait_for_a_spine(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    life = squash((0, 90))
    files = [(f"your-photo-{at}.jpg", encode_png(view.image)) for at, view in enumerate(life.views, 1)]
    driver = Driver(DeformableSurfacesScene, "tab=superquadrics")
    driver.upload("", *(saved(*file) for file in files))
    assert "Draw a line" in driver.messages[0]
    driver.drag("tube.photo", *life.spine)
    assert driver.frame.stage.animating
    driver.change("tube.step", driver.controls["tube.step"]["high"])
    vertices = exported(driver.change("tube.stiffness", 3), "tube.ply")
    np.testing.assert_allclose(driver.run_script()["result"].vertices, vertices, atol=1e-3)
    driver.shared().assert_shows_the_same_as(driver)
    np.testing.assert_allclose(np.ptp(vertices, axis=0), np.ptp(life.truth.vertices, axis=0), rtol=0.05)


def test_the_spine_outlasts_an_added_photo_and_a_stray_click_and_is_not_shared_without_its_photo():
    driver = Driver(DeformableSurfacesScene, "tab=photos&tube.data=own").upload("", *solids.views(0, "z"))
    (first,) = driver.workspace.items
    solids.draw_spine(driver, np.random.default_rng(0))
    spine = driver.visit.view.settings.texts("tube.spine")
    driver.upload("+tube.data", *solids.views(1, "a")).drag("tube.photo", (2, 2))
    assert "tube.photo1" in driver.panels and driver.visit.view.settings.texts("tube.spine") == spine
    assert "differ in size" in driver.upload("+tube.data", ("b.png", encode_png(np.eye(9)))).frame.notices[0]
    assert "tube.spine" not in driver.visit.view.link({first})
    assert "Draw a line" in driver.press("Undo").messages[0]
