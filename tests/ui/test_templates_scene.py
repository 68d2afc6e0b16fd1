from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest

from engine.data.bottles import cluttered_scene, portraits
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.rasters.mask_stacks import encode_mask_stack
from morphoscope.scenes.unsupervised import UnsupervisedScene
from morphoscope.scenes.unsupervised.template_sets import read_set
from morphoscope.widgets.charts import rectangle
from tests.gifts import unlabelled
from tests.scenes import Driver
from tests.ui.own_files import saved


def zipped(mask_name, level=255, masks=6):
    pictures, truth = portraits(6, seed=4)
    file = BytesIO()
    with ZipFile(file, "w") as archive:
        for index, picture in enumerate(pictures):
            archive.writestr(f"set/photos/b{index}.png", encode_png(picture))
        for index, mask in enumerate(truth[:masks]):
            archive.writestr(mask_name.format(index), encode_png(mask * np.uint8(level)))
    return [NamedFile("set.zip", file.getvalue())]


def test_learning_follows_its_controls_and_its_link():
    driver = Driver(UnsupervisedScene, "tab=templates").sweep(skip=("aam.data", "aam.views"))
    assert float(driver.panels["template"].caption[-4:]) > float(driver.panels["mean"].caption[-4:]) + 0.2
    driver.change("aam.step", 3).drag("modes", (10, 10)).assert_link_restores()


@pytest.mark.parametrize(
    ("name", "level"), [("set/mask_train/b{}.png", 1), ("set/photos/maps/b{}-map.png", 255)]
)
def test_masks_are_paired_and_not_learned_from(name, level):
    read = read_set(zipped(name, level))
    assert len(read.pictures) == len(read.masks) == 6
    assert read.masks.mean() == pytest.approx(portraits(6, seed=4)[1].mean(), rel=0.05)


def test_own_pictures_with_some_masks_teach_a_template_to_find(tmp_path, monkeypatch):
    driver = Driver(UnsupervisedScene, "tab=templates")
    (file,) = zipped("set/b{}_mask.png", masks=2)
    monkeypatch.chdir(tmp_path)
    saved("your-photos.zip", file.data)
    driver.upload("", (file.name, file.data))
    assert encode_mask_stack(driver.run_script()["result"].masks) == driver.export("segmentations.tif")
    assert driver.panels["pictures"].caption.startswith("6 pictures")
    assert any("Passed over 2 masks" in control["label"] for control in driver.controls.values())
    picture, mask = cluttered_scene(2)
    saved("your-picture.png", encode_png(picture))
    driver.upload("", ("shelf.png", encode_png(picture)))
    np.testing.assert_array_equal(
        rectangle(*driver.run_script()["result"].rigid.box), driver.panels["found"].marks[0].points
    )
    driver.shared().assert_shows_the_same_as(driver)
    centre = np.nanmean(np.concatenate([mark.points for mark in driver.panels["found"].marks[1:]]), axis=0)
    assert mask[round(centre[1]), round(centre[0])]


def test_photos_replace_the_set_unless_they_are_added_and_the_search_stays_open():
    driver = Driver(UnsupervisedScene, "tab=finding&aam.where=new").upload("", *unlabelled.photos(0, "a"))
    assert driver.controls["aam.scene"]["high"] == 3
    assert driver.upload("", *unlabelled.photos(1, "b")).controls["aam.scene"]["high"] == 3
    assert driver.upload("+aam.data", *unlabelled.photos(2, "c")[:1]).controls["aam.scene"]["high"] == 4
