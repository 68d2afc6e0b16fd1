import io

import numpy as np
import tifffile

from engine.data.dendrite_phantom import dendrite_phantom
from engine.metrics import dice
from tests.scenes import Driver
from tests.ui.own_files import reopened
from ui.scenes.sections import SectionsScene


def exported_masks(driver):
    return tifffile.imread(io.BytesIO(driver.export("masks.tif"))) > 0


def with_own(sections, folder=None):
    file = io.BytesIO()
    tifffile.imwrite(file, sections, photometric="minisblack")
    if folder:
        (folder / "your-sections.tif").write_bytes(file.getvalue())
    return Driver(SectionsScene, "data=own").upload("stack", ("stack.tif", file.getvalue()))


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
    reopened(driver)
    assert len(driver.export("measurements.csv").splitlines()) == 6
    np.testing.assert_array_equal(exported_masks(driver.press("Undo")), whole)


def test_masks_traced_on_the_registered_stack_fit_the_sections_as_given(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    phantom = dendrite_phantom(shifted=True)
    driver = with_own(phantom.sections[:5], tmp_path).change("tab", "register").sweep()
    before, _, after = (float(panel.caption.split()[3]) for panel in driver.panels.values())
    assert after < 0.8 * before
    assert round(driver.run_script()["result"].errors[2], 1) == after
    driver.change("registered", 1).change("tab", "trace").change("section", 0).drag("section", (124, 142))
    assert dice(exported_masks(driver), phantom.truth[:5]) > 0.85
    assert driver.panels["section"].caption.startswith(f"{driver.run_script()['result'][0].sum():,} px²")


def test_one_picture_is_no_stack():
    assert "two sections" in with_own(dendrite_phantom().sections[0]).frame.notices[0]
