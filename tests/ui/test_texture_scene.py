import numpy as np
import pytest

from engine import bare
from engine.formats.clips import read_clip
from engine.formats.containers.files import NamedFile
from morphoscope.commands.rehearsal import drawn
from morphoscope.scenes.tensortextures import TensorTexturesScene
from morphoscope.stage.request import Zoom
from morphoscope.stage.view import View
from morphoscope.widgets.mosaic import signed
from tests.gifts import materials
from tests.scenes import Driver

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
SQUARE = b"v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 0\nvt 1 1\nvt 0 1\nf 1/1 2/2 3/3 4/4\n"


@pytest.mark.parametrize("link", ["tool=light", "tool=turn&shape=plane", "tab=swatch", "tab=basis"])
def test_every_control_works_and_the_link_restores_the_result(link):
    driver = Driver(TensorTexturesScene, link).sweep(skip=("data", "shape", "left"))
    assert not driver.messages and "Synthetic" in driver.frame.stage.credit
    driver.assert_link_restores()


def test_the_light_follows_the_hand_whatever_the_camera():
    driver = Driver(TensorTexturesScene, "shape=sphere&wipe=0&orbit=120_30")
    image = driver.drag("render", (60, 256)).image("render")
    assert image[:, :256].mean() > 1.5 * image[:, 256:].mean()


def test_only_a_moving_camera_or_rank_makes_the_picture_rough():
    view = View("test", TensorTexturesScene)
    drawn(view)
    for link, rough in ("light=0.5_0", False), ("orbit=40_10", True):
        moving, resting = (drawn(view, link, moving=each).panels[0].image for each in (True, False))
        assert (moving != resting).any() == rough and np.abs(moving.astype(int) - resting).mean() < 8


def test_the_divider_and_the_wheel():
    driver = Driver(TensorTexturesScene, "shape=plane&wipe=0.5")
    before = driver.image("render")
    after = driver.drag("render", (256, 100), (128, 100)).image("render")
    changed = np.flatnonzero((before != after).any((0, 2)))
    assert changed.min() >= 128 and changed.max() < 256
    assert driver.send(Zoom("render", 2)).controls["zoom"]["value"] == 2


def test_the_btf_is_nearer_the_truth_than_texture_mapping_and_the_page_admits_pca():
    panels = Driver(TensorTexturesScene, "tab=swatch").panels
    assert float(panels["tensortexture"].caption.split()[1]) > float(panels["flat"].caption.split()[1]) + 3
    ours, pca = (float(row[2]) for row in panels["figures"].rows)
    assert panels["figures"].caption.startswith("PCA has") == (pca > ours)


def test_a_saved_model_renders_the_same_on_an_own_mesh_and_sweeps(tmp_path):
    first, second = (Driver(TensorTexturesScene, "rank.view=3&rank.light=4&wipe=0") for _ in range(2))
    saved = first.export("tensortexture.npz")
    second.upload("data", ("model.npz", saved))
    for driver in (first, second):
        driver.upload("shape", ("square.obj", SQUARE))
    assert np.abs(first.image("render").astype(int) - second.image("render")).max() <= 2
    assert len(read_clip(NamedFile("sweep.mp4", second.export("tensortextures-sweep.mp4"))).frames) == 90
    (tmp_path / "your-material.npz").write_bytes(saved)
    (tmp_path / "your-mesh.obj").write_bytes(SQUARE)
    second.change("wipe", 0.3).change("left", "pca").change("rank.light", 2).drag("render", (90, 300))
    assert np.abs(second.run_script()["result"].astype(int) - second.image("render")).max() <= 1
    second.shared().assert_shows_the_same_as(second)
    assert not second.change("tab", "swatch").messages
    np.testing.assert_allclose(second.run_script()["result"], second.image("tensortexture"), atol=1e-3)
    np.testing.assert_array_equal(
        signed(second.change("tab", "basis").run_script()["result"]), second.image("term")
    )


def test_a_material_is_traced_from_a_height_map_once_the_hand_rests(tmp_path):
    heights, colours = materials.height_map(0, "your-heights"), materials.colours(0, "your-colours")
    driver = (
        Driver(TensorTexturesScene, "tab=swatch&data=own").upload("", *heights).upload("colours", *colours)
    )
    before = driver.image("tensortexture")
    assert before[..., 0].mean() > 2 * before[..., 1].mean()
    driver.frame.stage.change("relief.depth", "0.1")
    np.testing.assert_array_equal(drawn(driver.visit.view, moving=True).panels[1].image, before)
    assert np.abs(driver.send().image("tensortexture") - before).mean() > 0.01
    driver.shared().assert_shows_the_same_as(driver)
    for name, data in heights + colours:
        (tmp_path / name).write_bytes(data)
    np.testing.assert_allclose(driver.run_script()["result"], driver.image("tensortexture"), atol=1e-3)


def test_a_second_material_is_shown_even_after_a_refusal_and_is_shared_as_its_samples():
    driver = Driver(TensorTexturesScene, "tab=basis").upload("", *materials.capture(0, "Ann"))
    first, name = (
        driver.change("tab", "shapes").change("rank.light", 2).image("render"),
        driver.chosen("data"),
    )
    assert driver.chosen("shape") == "Plane" and driver.upload("data", ("broken.zip", b"no")).frame.notices
    assert (driver.upload("", *materials.capture(3, "Bob")).image("render") != first).any()
    np.testing.assert_array_equal(driver.pick("data", name).image("render"), first)
    other = driver.shared()
    other.assert_shows_the_same_as(driver)
    assert [bare.SAMPLES.holds(item.files[0]) for item in other.workspace.items.values()] == [True]


def test_a_one_view_capture_opens_on_the_plane(real_data):
    folder = sorted(path for path in real_data("realrti").iterdir() if path.is_dir())[0]
    driver = Driver(TensorTexturesScene)
    driver.upload("data", *((path.name, path.read_bytes()) for path in folder.iterdir()))
    assert driver.controls["shape"]["value"] == "plane" and "rank.view" not in driver.controls
    assert not driver.change("left", "pca").change("right", "samples").messages
    assert float(driver.change("tab", "swatch").panels["tensortexture"].caption.split()[1]) > 28
