import io

import numpy as np
import tifffile

from engine.data.dendrite_phantom import dendrite_phantom
from engine.metrics import dice
from morphoscope.scenes.sections import SectionsScene
from tests.gifts.sections import sections as gift
from tests.scenes import Driver


def exported_masks(driver):
    return tifffile.imread(io.BytesIO(driver.export("masks.tif"))) > 0


def with_own(sections, folder=None):
    file = io.BytesIO()
    tifffile.imwrite(file, sections, photometric="minisblack")
    if folder:
        (folder / "your-sections.tif").write_bytes(file.getvalue())
    return Driver(SectionsScene, "data=own").upload("data", ("stack.tif", file.getvalue()))


def test_opens_on_the_traced_phantom_and_a_link_restores_the_turned_volume():
    driver = Driver(SectionsScene)
    assert "phantom" in driver.frame.stage.credit
    assert dice(exported_masks(driver), dendrite_phantom().truth) > 0.85
    before = driver.change("look", "volume").image("volume")
    assert not np.array_equal(driver.drag("volume", (200, 200), (300, 220)).image("volume"), before)
    driver.assert_link_restores()


def test_a_cell_is_clicked_branched_ended_and_undone(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phantom = dendrite_phantom()
    driver = with_own(phantom.sections[:5], tmp_path).change("section", 0).drag("section", (124, 142))
    whole = exported_masks(driver)
    assert dice(whole, phantom.truth[:5]) > 0.85
    driver.change("section", 2).change("tool", "branch").drag("section", (52, 52))
    assert exported_masks(driver)[2].sum() > whole[2].sum() + 200
    driver.press("Undo").change("section", 3).press("End the cell here")
    assert exported_masks(driver).any(axis=(1, 2)).tolist() == [True, True, True, False, False]
    np.testing.assert_array_equal(driver.run_script()["result"], exported_masks(driver))
    driver.assert_shows_the_same_as(driver.shared())
    assert len(driver.export("measurements.csv").splitlines()) == 6
    np.testing.assert_array_equal(exported_masks(driver.press("Undo")), whole)


def test_masks_traced_on_the_registered_stack_fit_the_sections_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phantom = dendrite_phantom(shifted=True)
    driver = with_own(phantom.sections[:5], tmp_path).change("tab", "register").sweep(idle=["registered"])
    before, _, after = (float(panel.caption.split()[3]) for panel in driver.panels.values())
    assert after < 0.8 * before
    assert round(driver.run_script()["result"].errors[2], 1) == after
    driver.change("registered", 1).change("tab", "trace").change("section", 0).drag("section", (124, 142))
    assert dice(exported_masks(driver), phantom.truth[:5]) > 0.85
    assert driver.panels["section"].caption.startswith(f"{driver.run_script()['result'][0].sum():,} px²")


def test_a_second_stack_is_shown_also_after_a_refused_one_and_the_first_keeps_its_cell():
    driver = Driver(SectionsScene, "data=own").upload("", *gift(0, "first")).drag("section", (31, 30))
    first = exported_masks(driver)
    assert "two sections" in driver.upload("", gift(1, "lone")[0]).frame.notices[0]
    driver.upload("", *gift(3, "second"))
    driver.assert_shows_the_same_as(Driver(SectionsScene, "data=own").upload("", *gift(3, "second")))
    np.testing.assert_array_equal(exported_masks(driver.pick("data", "first0.png and 2 more")), first)
