import io
import zipfile

import numpy as np
import pytest

import engine
from engine.data.synthetic_portraits import COVERED_FRAMES, portraits_set
from engine.formats.files import NamedFile
from engine.formats.images import encode_png, resize
from engine.formats.landmark_files import encode_landmarks
from tests.scenes import Driver
from ui.scenes.appearance_models import AppearanceModelsScene
from ui.scenes.landmarked.fitting import error_of
from ui.scenes.shape_models import ShapeModelsScene

PAGES = [(ShapeModelsScene, "shape-model.npz"), (AppearanceModelsScene, "appearance-model.npz")]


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
    second.post(second.scene.collection.receive_model, NamedFile(model, first.export(model)))
    second.post(
        second.scene.collection.receive_picture,
        NamedFile("me.png", encode_png(resize(faces.images[0], (1000, 1000)))),
    )
    assert error_of(exported(second)["me.pts"], (faces.shapes[0] + 0.5) * 5 - 0.5) < 0.04
    assert second.export("shape-scores.csv").count(b"\n") == 2


def test_landmarks_are_clicked_corrected_and_survive_another_upload():
    driver = Driver(ShapeModelsScene)
    driver.post(driver.scene.collection.receive, files((0, 3, 6), landmarks=False)).change("tab", "label")
    clicks = [(70, 90), (130, 90), (100, 120), (80, 150), (120, 150)]
    for click in clicks:
        driver.drag("labelling", click)
    driver.press("Accept").drag("labelling", (70, 90), (66, 88)).press("Accept")
    driver.drag("labelling", (100, 120), (101, 125)).press("Accept")
    driver.post(driver.scene.collection.receive, files((0, 3, 6, 9), landmarks=False)).change("tab", "label")
    saved = exported(driver)
    np.testing.assert_allclose(saved["face0.pts"], clicks)
    np.testing.assert_allclose(saved["face3.pts"], [(66, 88), *clicks[1:]])
    assert len(saved) == 3 and not driver.press("Train on them").messages


def test_a_short_landmark_file_is_named_and_nothing_is_lost():
    driver = Driver(ShapeModelsScene, "tab=modes")
    driver.post(driver.scene.collection.receive, files((0, 3, 6)))
    short = NamedFile("face9.pts", encode_landmarks(portraits_set().shapes[9][:67], "pts"))
    driver.post(driver.scene.collection.receive, [*files((0, 3, 6)), *files([9], landmarks=False), short])
    assert "face9.pts" in driver.frame.notices[0] and "67" in driver.frame.notices[0]
    assert len(driver.scene.collection.items) == 3 and "shape" in driver.panels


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
