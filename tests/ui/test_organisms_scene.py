import csv
import io

import numpy as np
import pytest

from engine.formats.images import encode_png
from tests.scenes import Driver
from tests.ui.own_files import reopened, saved
from ui.scenes.organisms import OrganismsScene
from ui.scenes.sketch import ellipse


def test_every_step_is_explained_and_the_link_restores_it():
    driver = Driver(OrganismsScene)
    assert 450 < float(driver.panels["measures"].rows[0][1]) < 950, "mm², as in adults"
    for step in range(0, driver.controls["step"]["high"], 4):
        controls = driver.change("step", step).controls.values()
        assert any(control["kind"] == "note" and control["label"] for control in controls)
    driver.assert_link_restores()


def test_a_batch_gives_one_table_with_corrections_failures_and_no_names(tmp_path, monkeypatch):
    driver = Driver(OrganismsScene)
    image = driver.image("organism")
    scans = {
        "Ann Smith.png": image,
        "mirrored.png": image[:, ::-1],
        "blank.png": np.zeros((99, 99)),
        "again.png": image,
    }
    driver.upload("scans", *((name, encode_png(scan)) for name, scan in scans.items()))
    monkeypatch.chdir(tmp_path)
    saved("your-scan.png", encode_png(image))
    driver.drag("organism", np.nanmean(driver.panels["organism"].marks[1].points[10:20], axis=0))
    result = driver.run_script()["result"]
    np.testing.assert_array_equal(result, driver.panels["organism"].marks[0].points[: len(result)])
    driver.press("Clear corrections").change("scan", 3).drag("organism", *ellipse((100, 90), 20), pixel=0.3)
    reopened(driver)
    table = driver.export("corpus-callosum.csv")
    rows = list(csv.DictReader(io.StringIO(table.decode("utf-8-sig"))))
    assert [row["outlined by"] for row in rows] == ["organism", "organism", "not found", "by hand"]
    assert float(rows[1]["area"]) == pytest.approx(float(rows[0]["area"]), rel=0.1)
    assert float(rows[3]["area"]) == pytest.approx(400 * np.pi, rel=0.03)
    assert (
        b"Smith" not in table
        and "Smith" not in driver.frame.link + driver.change("scan", 0).frame.stage.script()
    )


def test_abide_slices_are_upright_with_their_masks(real_data):
    real_data("abide_cc")
    driver = Driver(OrganismsScene, "data=abide")
    assert (
        np.median([float(driver.change("scan", at).panels["measures"].rows[0][-1]) for at in (0, 20, 40)])
        > 0.8
    )
