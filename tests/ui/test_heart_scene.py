import gzip

import nibabel
import numpy as np

from tests.scenes import Driver
from ui.scenes.heart import HeartScene
from ui.scenes.sketch import ellipse


def test_the_phantom_opens_tracked_and_exports_what_it_shows():
    driver = Driver(HeartScene)
    tracked, true = (float(row[-1].rstrip("%")) for row in driver.panels["measures"].rows)
    assert abs(tracked - true) < 5
    volumes = np.loadtxt(driver.export("volumes.csv").decode().splitlines()[1:], delimiter=",")[:, 1]
    masks = nibabel.Nifti1Image.from_bytes(gzip.decompress(driver.export("ventricle.nii.gz")))
    counted = masks.get_fdata().sum((0, 1, 2)) * np.linalg.det(masks.affine) / 1000
    np.testing.assert_allclose(counted, volumes, rtol=0.02)
    assert driver.export("ventricle.ply").startswith(b"ply")


def test_a_correction_is_kept_in_the_link_and_can_be_undone():
    driver = Driver(HeartScene).change("slice", 2)
    before = driver.panels["slice"].caption
    driver.drag("slice", *ellipse((64, 64), 16, count=24))
    area, how = driver.panels["slice"].caption.split(" cm², ")
    assert how == "drawn by hand" and abs(float(area) - np.pi * 2.25**2) < 0.8
    driver.assert_link_restores()
    assert driver.press("Undo").panels["slice"].caption == before


def test_a_stray_click_leaves_the_slice_on_screen():
    driver = Driver(HeartScene).drag("slice", (0, 0))
    assert "slice" in driver.panels
    assert "camera" in driver.press("Undo").panels


def test_playing_wraps_round_to_the_next_beat():
    driver = Driver(HeartScene).change("phase", 15).press("play")
    driver.frame.stage.playback.since -= 1
    assert driver.send().controls["phase"]["value"] < 15
    assert driver.controls["phase"]["playing"]


def test_slices_can_be_left_out():
    driver = Driver(HeartScene).change("from", 5)
    tracked, true = (float(row[1].removesuffix(" ml")) for row in driver.panels["measures"].rows)
    assert 0.2 * true < tracked < 0.5 * true
    assert "Widen" in driver.change("to", 2).messages[0]
