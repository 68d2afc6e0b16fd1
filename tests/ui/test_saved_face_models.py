"""The pages that take photo sets, on a model that was saved without its photos."""

import numpy as np
import pytest

from engine import Eigenfaces, TensorFaces
from engine.formats.containers.saved import unpack
from morphoscope.scenes.eigenfaces import EigenfacesScene
from morphoscope.scenes.kernels import KernelsScene
from morphoscope.scenes.tensorfaces import TensorFacesScene
from tests.scenes import Driver
from tests.ui.own_files import saved
from tests.ui.test_face_scenes import TABS, own_set

pytestmark = pytest.mark.usefixtures("in_scratch_folder")
PHOTOS = own_set(4, 5, missing=[(1, 1)])
NEED_PHOTOS = [(TensorFacesScene, "experiments"), (KernelsScene, "table")]


def opened(scene, data=None):
    if scene is EigenfacesScene:
        model = Eigenfaces.fit(PHOTOS.images[PHOTOS.present], 3)
    else:
        model = TensorFaces.fit(PHOTOS.images, (3, 2), present=PHOTOS.present)
    return Driver(scene).upload("data", ("model.npz", data or model.to_bytes()))


@pytest.mark.parametrize(
    ("scene", "tab"),
    [
        pair
        for pair in [*TABS, (KernelsScene, "kernels"), (KernelsScene, "manifolds")]
        if pair not in NEED_PHOTOS
    ],
)
def test_every_control_and_script_works_and_no_drawing_is_called_a_photo(scene, tab):
    driver = opened(scene).change("tab", tab).sweep(idle=["error"])
    assert "data=own" in driver.frame.link and driver.panels and not driver.messages
    titles = [panel.title for key, panel in driver.panels.items() if key != "photo"]
    assert not any(title.startswith(("Original", "Photo")) for title in titles)
    assert "export:your-photos.npz" not in driver.frame.stage.exports
    saved("your-model.npz", driver.export("your-model.npz"))
    assert "= load_" in driver.frame.stage.script() and "photos.images" not in driver.frame.stage.script()
    result = driver.run_script()["result"]
    if panel := {"compress": "tensorfaces", "data": "cell", "synthesise": "blend", "sum": "sum"}.get(tab):
        np.testing.assert_allclose(result, driver.image(panel), atol=1e-4)


def test_the_controls_stop_at_the_saved_ranks():
    driver = opened(TensorFacesScene).change("error", 1).press("Suggest ranks")
    assert [driver.controls[key]["high"] for key in ("rank.person", "rank.factor2")] == [3, 2]
    assert driver.drag("spectrum", (5, 0)).panels["tensorfaces"].title == "TensorFaces, 6"
    assert driver.change("tab", "basis").controls["basis.factor2"]["high"] == 1
    assert len(driver.change("tab", "coefficients").panels["coefficients"].numbers()[0]) == 1 + 2


@pytest.mark.parametrize(("scene", "tab"), NEED_PHOTOS)
def test_a_test_on_left_out_photos_asks_for_them(scene, tab):
    driver = opened(scene).change("tab", tab)
    assert "without its photos" in " ".join(driver.messages)


@pytest.mark.parametrize(
    ("scene", "link", "kind", "panel", "array", "shape"),
    [
        (TensorFacesScene, "rank.light=2", "tensorfaces", "tensorfaces", "basis", (11, 2)),
        (EigenfacesScene, "tab=sum&terms=4", "eigenfaces", "sum", "eigenimages", (4,)),
    ],
)
def test_the_export_is_the_model_on_screen(scene, link, kind, panel, array, shape):
    first = Driver(scene, link)
    data = first.export(f"{kind}.npz")
    arrays, _ = unpack(data, kind)
    assert "images" not in arrays and arrays[array].shape == shape + first.image(panel).shape
    second = opened(scene, data).change("tab", first.controls["tab"]["value"])
    np.testing.assert_allclose(second.image(panel), first.image(panel), atol=1e-4)
    np.testing.assert_array_equal(second.shared().image(panel), second.image(panel))


@pytest.mark.parametrize(
    ("scene", "link", "warned"),
    [
        (TensorFacesScene, "rank.light=2", False),
        (TensorFacesScene, "rank.light=15", True),
        (TensorFacesScene, "rank.light=16", True),
        (EigenfacesScene, "tab=sum&terms=0", False),
        (EigenfacesScene, "tab=sum&terms=90", True),
        (EigenfacesScene, "tab=modes", True),
    ],
)
def test_the_button_says_when_the_model_can_redraw_the_photos(scene, link, warned):
    labels = [export.label for export in Driver(scene, link).frame.stage.exports.values()]
    (label,) = (label for label in labels if label.startswith("The model"))
    assert ("can redraw the photos" in label) == warned
