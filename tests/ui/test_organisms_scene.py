import csv
import io

import numpy as np
import pytest

from engine.deformable.starts import ellipse
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from morphoscope.kinds.sections import HEAD_SCAN
from morphoscope.scenes.organisms import OrganismsScene
from tests.formats.test_dicom import scan as dicom
from tests.gifts.sections import scan
from tests.scenes import Driver
from tests.ui.own_files import saved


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
        "1 Ann Smith.png": image,
        "2 mirrored.png": image[:, ::-1],
        "3 blank.png": np.zeros((99, 99)),
        "4 cropped.png": image[1:],
    }
    driver.upload("data", *((name, encode_png(scan)) for name, scan in scans.items()))
    monkeypatch.chdir(tmp_path)
    saved("your-scan.png", encode_png(image))
    driver.drag("organism", np.nanmean(driver.panels["organism"].marks[1].points[10:20], axis=0))
    result = driver.run_script()["result"]
    np.testing.assert_array_equal(result, driver.panels["organism"].marks[0].points[: len(result)])
    driver.press("Clear corrections").change("scan", 3).drag("organism", *ellipse((100, 90), 20), pixel=0.3)
    result = driver.run_script()["result"]
    np.testing.assert_array_equal(result, driver.panels["organism"].marks[0].points[: len(result)])
    driver.assert_shows_the_same_as(driver.shared())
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


def outlined_by(driver):
    return [row.split(",")[1] for row in driver.export("corpus-callosum.csv").decode().splitlines()[1:]]


def test_an_outline_stays_with_its_scan_through_a_click_an_added_scan_and_a_removed_one():
    driver = Driver(OrganismsScene, "data=own").upload("", *scan(0, "a"), *scan(1, "b")).change("scan", 1)
    link = driver.drag("organism", *ellipse((30, 24), 12), pixel=0.3).frame.link
    assert "outline stays" in driver.drag("organism", (5, 5)).frame.notices[0]
    assert "encloses nothing" in driver.drag("organism", (5, 5), (40, 5)).frame.notices[0]
    assert driver.frame.link == link
    assert outlined_by(driver.upload("+data", *scan(2, "c"))) == ["not found", "by hand", "not found"]
    assert driver.controls["scan"]["text"] == "3: c0.png"
    driver.change("scan", 0).press("Remove this one from the set")
    assert outlined_by(driver.reloaded()) == ["by hand", "not found"]
    assert outlined_by(driver.press("Undo")) == ["not found", "not found"]


def test_the_dicom_files_of_one_series_are_one_scan():
    series = {"a1": "1.2", "b1": "1.3", "a2": "1.2", "c1": "1.4"}
    pixels = np.zeros((8, 8), np.uint8)
    files = [NamedFile(name, dicom(pixels, SeriesInstanceUID=uid).data) for name, uid in series.items()]
    items = HEAD_SCAN.items([*files, NamedFile(".DS_Store", b"?"), NamedFile(*scan(0, "d")[0])])
    assert [[file.name for file in item.files] for item in items] == [
        ["a1", "a2"],
        ["b1"],
        ["c1"],
        ["d0.png"],
    ]
