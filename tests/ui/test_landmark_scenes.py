import io
import zipfile
from dataclasses import astuple

import numpy as np
import pytest

import engine
from engine.data.synthetic_portraits import COVERED_FRAMES, portraits_set
from engine.formats.files import NamedFile
from engine.formats.images import encode_png, resize
from engine.formats.landmark_files import encode_landmarks
from tests.scenes import Driver
from tests.ui.own_files import reopened, saved
from ui.scenes.appearance_models import AppearanceModelsScene
from ui.scenes.landmarked.fitting import error_of
from ui.scenes.shape_models import ShapeModelsScene

PAGES = [(ShapeModelsScene, "shape-model.npz"), (AppearanceModelsScene, "appearance-model.npz")]


@pytest.fixture(autouse=True)
def in_scratch_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def assert_script_gives_the_result(driver):
    result, panels = driver.run_script()["result"], driver.panels
    if key := next((key for key in ("warped", "face", "morph", "dense-morph") if key in panels), None):
        np.testing.assert_allclose(result.astype(float), driver.image(key), atol=1e-3 * result.max() + 1e-3)
    elif "shape" in panels:
        np.testing.assert_allclose(result, panels["shape"].marks[-2].points)
    else:
        drawn = panels["search"].marks[1] if "search" in panels else panels["frame"].marks[0]
        distances = np.linalg.norm(drawn.points[:, None] - result, axis=-1).min(1)
        assert np.nanmax(distances) < 0.01


def files(indices, landmarks=True):
    faces = portraits_set()
    pictures = [NamedFile(f"face{index}.png", encode_png(faces.images[index])) for index in indices]
    return pictures + [
        NamedFile(f"face{index}.pts", encode_landmarks(faces.shapes[index], "pts"))
        for index in indices
        if landmarks
    ]


def exported(driver):
    archive = zipfile.ZipFile(io.BytesIO(driver.export("landmarks-pts.zip")))
    return {name: engine.read_landmarks(NamedFile(name, archive.read(name))) for name in archive.namelist()}


@pytest.mark.parametrize(
    ("scene", "tab"),
    [
        *((ShapeModelsScene, tab) for tab in ("grids", "modes", "fit")),
        *((AppearanceModelsScene, tab) for tab in ("fit", "modes", "morph", "track", "dense")),
    ],
)
def test_every_control_works_and_the_link_restores_the_result(scene, tab):
    driver = Driver(scene, f"tab={tab}").sweep(skip=("data", "video", "dense", "track.size"))
    if driver.frame.stage.animating:
        driver.press("play")
    assert not driver.messages and driver.frame.stage.hint and "Synthetic" in driver.frame.stage.credit
    driver.assert_link_restores()
    if tab not in ("dense", "track") and (scene, tab) != (AppearanceModelsScene, "fit"):
        assert_script_gives_the_result(driver)


def test_a_dragged_point_goes_where_it_is_put_and_others_follow():
    driver = Driver(ShapeModelsScene, "tab=modes")
    before = driver.panels["shape"].marks[-2].points
    tip = int(before[:, 0].argmin())
    after = driver.drag("shape", before[tip], before[tip] - (0.15, 0)).panels["shape"].marks[-2].points
    assert np.hypot(*(after[tip] - before[tip] + (0.15, 0))) < 0.02
    assert (np.hypot(*(after - before).T) > 0.05).sum() > 5


@pytest.mark.parametrize(("scene", "model"), PAGES)
def test_own_landmarks_train_a_model_that_is_saved_and_fits_a_large_bare_portrait(scene, model):
    first, second, faces = Driver(scene, "tab=modes"), Driver(scene), portraits_set()
    first.post(first.scene.collection.receive, files(range(3, 48)))
    assert "data=own" in first.frame.link and not first.messages
    second.upload("model", saved("your-model.npz", first.export(model)))
    second.upload(
        "picture", ("me.png", saved("your-picture.png", encode_png(resize(faces.images[0], (1000, 1000))))[1])
    )
    assert error_of(exported(second)["me.pts"], (faces.shapes[0] + 0.5) * 5 - 0.5) < 0.04
    assert second.export("shape-scores.csv").count(b"\n") == 2
    assert_script_gives_the_result(second.change("turn", 5).change("step", 4))
    assert "me.png" not in second.frame.stage.script()
    reopened(second)


def test_landmarks_are_clicked_corrected_and_survive_another_upload():
    driver = Driver(ShapeModelsScene)
    driver.upload("landmarked", *map(astuple, files((0, 3, 6), landmarks=False))).change("tab", "label")
    clicks = [(70, 90), (130, 90), (100, 120), (80, 150), (120, 150)]
    for click in clicks:
        driver.drag("labelling", click)
    driver.press("Accept").drag("labelling", (70, 90), (66, 88)).press("Accept")
    driver.drag("labelling", (100, 120), (101, 125)).press("Accept")
    driver.upload("landmarked", *map(astuple, files((0, 3, 6, 9), landmarks=False))).change("tab", "label")
    np.testing.assert_allclose(driver.change("labelling", 0).run_script()["result"], clicks)
    driver.drag("labelling", (70, 90), (50, 50)).press("Undo")
    placed = exported(reopened(driver))
    np.testing.assert_allclose(placed["face0.pts"], clicks)
    np.testing.assert_allclose(placed["face3.pts"], [(66, 88), *clicks[1:]])
    assert len(placed) == 3 and not driver.press("Train on them").messages
    reopened(driver)


def test_a_stored_scene_keeps_a_loaded_model_beside_corrected_landmarks():
    driver = Driver(ShapeModelsScene, "tab=modes")
    model = driver.export("shape-model.npz")
    driver.upload("landmarked", *map(astuple, files((0, 3, 6)))).change("tab", "label")
    driver.drag("labelling", (100, 100), (104, 102)).upload("model", ("hands.npz", model))
    reopened(driver)
    reopened(driver.change("tab", "modes"))


def test_a_short_landmark_file_is_named_and_nothing_is_lost():
    driver = Driver(ShapeModelsScene, "tab=modes")
    driver.post(driver.scene.collection.receive, files((0, 3, 6)))
    short = NamedFile("face9.pts", encode_landmarks(portraits_set().shapes[9][:67], "pts"))
    driver.post(driver.scene.collection.receive, [*files((0, 3, 6)), *files([9], landmarks=False), short])
    assert "face9.pts" in driver.frame.notices[0] and "67" in driver.frame.notices[0]
    assert len(driver.scene.collection.items) == 3 and "shape" in driver.panels
    with zipfile.ZipFile("your-landmarks.zip", "w") as archive:
        for file in files((0, 3, 6)):
            archive.writestr(*astuple(file))
    assert_script_gives_the_result(driver.change("amount", 2))


def test_the_tracker_says_when_the_face_is_hidden():
    driver = Driver(AppearanceModelsScene, f"tab=track&track.frame={COVERED_FRAMES[2]}")
    assert driver.panels["frame"].caption.startswith("Lost")
    assert not driver.change("track.frame", COVERED_FRAMES[-1] + 5).panels["frame"].caption


@pytest.mark.parametrize("scene", [ShapeModelsScene, AppearanceModelsScene])
def test_left_out_imm_people_are_fitted_with_no_clicks(scene, real_data):
    real_data("imm_faces")
    driver = Driver(scene, "tab=fit&data=imm_faces")
    errors = [driver.change("picture", at).panels["error"].marks[0].points[-1, 1] for at in range(0, 36, 5)]
    assert np.median(errors) < 3.5
