import gzip
import io

import nibabel
import numpy as np
import pytest
import trimesh

from tests.scenes import Driver
from tests.ui.reproducing import assert_scene_file_restores, upload_and_save
from ui.rehearsal import drawn
from ui.scenes.deformable_surfaces import DeformableSurfacesScene
from ui.stage.wire import FrameEncoder


def assert_script_gives_the_surface(driver):
    variables = driver.run_script()
    vertices, triangles = variables["result"]
    volume = variables.get("volume", variables.get("data"))
    mesh = trimesh.load_mesh(io.BytesIO(driver.export("surface.ply")), "ply", process=False)
    placed = vertices if isinstance(volume, np.ndarray) else volume.to_scanner(vertices)
    np.testing.assert_allclose(placed, mesh.vertices, atol=1e-3)
    np.testing.assert_array_equal(triangles, mesh.faces)


@pytest.mark.parametrize(
    ("link", "key", "value"),
    [
        ("data=rings&flow.cell=2.5", "flow.low", "0.6"),
        ("tab=dynamic&target=sheet&dynamic.tool=pull", "dynamic.tension", "0.01"),
    ],
)
def test_every_control_works_and_the_link_restores_the_result(link, key, value):
    driver = Driver(DeformableSurfacesScene, link).sweep(
        skip=("data", "target", "flow.cell", "flow.mode", "dynamic.tool")
    )
    assert not driver.messages and "Synthetic" in driver.frame.stage.credit
    driver.frame.stage.change(key, value)
    drawn(driver.visit.view, moving=True)  # a draft, which must leave no trace
    player = driver.send().controls[key.split(".")[0] + ".step"]
    assert player["value"] == player["high"]
    driver.assert_link_restores()
    assert_script_gives_the_surface(driver)


def test_the_surface_goes_on_from_the_inner_to_the_outer_cortex():
    driver = Driver(DeformableSurfacesScene, "flow.outer=1")
    volumes = driver.panels["volume"].marks[0].points[:, 1]
    assert volumes[-1] > 1.6 * Driver(DeformableSurfacesScene).panels["volume"].marks[0].points[-1, 1] > 700
    assert_script_gives_the_surface(driver)


def test_a_click_in_an_own_flipped_scan_gives_a_mesh_and_a_mask_in_its_space(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    affine = np.array([[0, -1.0, 0, 30], [1, 0, 0, -5], [0, 0, 2, 7], [0, 0, 0, 1]])
    centre = (affine @ (26, 21, 13, 1))[:3]
    places = nibabel.affines.apply_affine(affine, np.moveaxis(np.indices((50, 44, 26)), 0, -1))
    ball = np.linalg.norm(places - centre, axis=-1) < 14
    driver = Driver(DeformableSurfacesScene)
    upload_and_save(
        driver,
        "volume",
        ("your-volume.nii", nibabel.Nifti1Image(100 * ball.astype(np.int16), affine).to_bytes()),
    )
    driver.drag("axial", np.array(driver.image("axial").shape[1::-1]) / 2)
    driver.change("flow.step", driver.controls["flow.step"]["high"])
    mesh = trimesh.load_mesh(io.BytesIO(driver.export("surface.ply")), "ply", process=False)
    assert mesh.is_watertight and mesh.volume == pytest.approx(4 / 3 * np.pi * 14**3, rel=0.08)
    np.testing.assert_allclose(mesh.center_mass, centre, atol=0.5)
    assert_script_gives_the_surface(driver)
    assert_scene_file_restores(driver)
    mask = nibabel.Nifti1Image.from_bytes(gzip.decompress(driver.export("mask.nii.gz")))
    assert (
        np.allclose(mask.affine, affine) and (mask.get_fdata().astype(bool) != ball).sum() < 0.08 * ball.sum()
    )


def test_a_pull_holds_the_surface_until_it_is_undone():
    driver = Driver(DeformableSurfacesScene, "tab=dynamic&dynamic.tool=pull")
    before = driver.image("dynamic.camera-cover")
    pulled = driver.drag("dynamic.camera-cover", (256, 256), (380, 200), (470, 150)).image(
        "dynamic.camera-cover"
    )
    assert pulled[140:160, 440:475].max() > 60 > before[140:160, 440:475].max()
    assert_script_gives_the_surface(driver)
    np.testing.assert_array_equal(driver.press("Undo").image("dynamic.camera-cover"), before)


def test_a_balloon_wraps_own_points(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    points = np.random.default_rng(0).normal(size=(1500, 3))
    points = 1000 + points / np.linalg.norm(points, axis=1, keepdims=True) * (3, 2, 2)
    driver = Driver(DeformableSurfacesScene)
    upload_and_save(
        driver, "cloud", ("your-points.xyz", "\n".join(" ".join(map(str, row)) for row in points).encode())
    )
    assert_script_gives_the_surface(driver)
    assert_scene_file_restores(driver)
    assert trimesh.load_mesh(io.BytesIO(driver.export("surface.ply")), "ply").volume == pytest.approx(
        16 * np.pi, rel=0.06
    )


def test_a_fine_surface_is_sent_coarser_and_exported_whole():
    driver = Driver(DeformableSurfacesScene, "v=1&data=brain&flow.cell=2")
    (trace,) = driver.panels["flow.camera"].traces
    assert len(FrameEncoder().encode(driver.frame, lossless=True)) < 3_300_000
    assert len(driver.run_script()["result"][1]) > 2 * len(trace["i"])
    assert_script_gives_the_surface(driver)
