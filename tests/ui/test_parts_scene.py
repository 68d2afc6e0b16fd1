import numpy as np
import pytest
from skimage import data

from engine.formats.images import encode_png
from morphoscope.scenes.parts import PartsScene
from tests.gifts.faces import hold_a_part, part_model, portrait
from tests.scenes import Driver
from tests.ui.own_files import saved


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
    middle = np.nanmean(start, axis=0)
    driver.drag("template", middle, middle + np.array([-30, 30]))
    moved, again = (mark.points for mark in driver.panels["template"].marks)
    assert np.nanmean(abs(moved - start)) > 20
    assert np.nanmean(abs(again - end)) < 5
    rows = driver.change("hand.step", 5).export("template.csv").decode("utf-8-sig").splitlines()[1:]
    shown = np.array([row.split(",")[1:] for row in rows], float)
    np.testing.assert_allclose(np.concatenate(driver.run_script()["result"]), shown, atol=0.006)


def test_a_photo_without_a_face_is_said_to_have_none(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    driver = Driver(PartsScene)
    driver.upload("photo", saved("your-photo.png", encode_png(data.chelsea())))
    assert driver.panels["springs"].caption.startswith("No face")
    np.testing.assert_allclose(driver.run_script()["result"], positions(driver.shared()), atol=0.006)


def test_a_held_part_stays_with_its_photo_until_it_is_undone():
    driver = Driver(PartsScene).upload("", *portrait(0, "ann"))
    free = positions(driver)
    hold_a_part(driver, np.random.default_rng(0))
    held = positions(driver)
    assert abs(held - free).max() > 3
    driver.drag("springs", (-200, -200), (5, 5)).change("part", "right-eye").upload("", *part_model(1, "own"))
    assert driver.chosen("data") == "own.npz"
    assert "held" not in driver.upload("", *portrait(1, "bob")).panels["springs"].title
    driver.pick("photo", "ann.png")
    for each in (driver, driver.reloaded(), driver.shared()):
        np.testing.assert_array_equal(positions(each), held)
    np.testing.assert_array_equal(positions(driver.press("Undo")), free)
    np.testing.assert_array_equal(positions(driver.press("Redo")), held)


def test_a_start_moves_only_when_it_is_held_and_undo_ends_settled():
    driver = Driver(PartsScene, "tab=templates")
    start, end = (mark.points for mark in driver.panels["template"].marks)
    driver.drag("template", (0, 0), (40, 40))
    assert "hand.start=0_0" in driver.frame.link
    middle = np.nanmean(start, axis=0)
    driver.drag("template", middle, middle + 12).change("feature", "mouth")
    assert "hand.start=0_0" in driver.frame.link
    assert "hand.start=2_2" in driver.change("feature", "left-eye").change("hand.step", 2).frame.link
    np.testing.assert_array_equal(driver.press("Undo").panels["template"].marks[1].points, end)
