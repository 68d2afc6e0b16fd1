import numpy as np
import pytest
from skimage import data

from engine.formats.images import encode_png
from tests.scenes import Driver
from tests.ui.own_files import reopened, saved
from ui.scenes.parts import PartsScene


def positions(driver):
    rows = driver.export("parts.csv").decode("utf-8-sig").splitlines()[1:]
    return np.array([row.split(",")[1:3] for row in rows], float)


@pytest.mark.parametrize("tab", ["parts", "templates"])
def test_every_control_works_and_the_link_restores(tab):
    Driver(PartsScene, f"tab={tab}").sweep().assert_link_restores()


def test_stiff_springs_follow_a_held_part_until_it_is_let_go():
    driver = Driver(PartsScene, "stiffness=2")
    before = positions(driver)
    driver.drag("springs", before[5], before[5] + (60, 70))
    np.testing.assert_allclose(positions(driver), before + np.array([60, 70]), atol=12)
    driver.assert_link_restores()
    np.testing.assert_allclose(driver.run_script()["result"], positions(driver), atol=0.006)
    np.testing.assert_array_equal(positions(driver.press("Let go")), before)


def test_a_template_dragged_a_little_comes_back():
    driver = Driver(PartsScene, "tab=templates")
    start, end = (mark.points for mark in driver.panels["template"].marks)
    driver.drag("template", np.nanmean(start, axis=0) + np.array([-30, 30]))
    moved, again = (mark.points for mark in driver.panels["template"].marks)
    assert np.nanmean(abs(moved - start)) > 20
    assert np.nanmean(abs(again - end)) < 5
    rows = driver.change("hand.step", 5).export("template.csv").decode("utf-8-sig").splitlines()[1:]
    shown = np.array([row.split(",")[1:] for row in rows], float)
    np.testing.assert_allclose(np.concatenate(driver.run_script()["result"]), shown, atol=0.006)


def test_a_photo_without_a_face_is_said_to_have_none(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    driver = Driver(PartsScene)
    driver.upload("portrait", saved("your-photo.png", encode_png(data.chelsea())))
    assert driver.panels["springs"].caption.startswith("No face")
    np.testing.assert_allclose(driver.run_script()["result"], positions(reopened(driver)), atol=0.006)
