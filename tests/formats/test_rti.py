from io import BytesIO
from zipfile import ZipFile

import numpy as np
import pytest
from scipy.interpolate import RBFInterpolator

from engine import InputError, TensorTexture
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.rti import WORKING_PIXELS, read_rti
from engine.metrics import psnr

CLEAN = "2\nshot b.png 0 1.2 1.6\nshot a.png -0.6 0 0.8\n"


def photo(name, value, shape=(6, 8, 3)):
    return NamedFile(name, encode_png(np.full(shape, value, np.uint8)))


def capture(text=CLEAN, *extra):
    return [
        NamedFile("dirs.LP", text.encode()),
        photo("shot a.png", 10),
        photo("Shot B.PNG", 200, (6, 8)),
        *extra,
    ]


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", " \r\n\r\n"),
        CLEAN.replace("shot", "C:\\My captures\\jpeg-exports\\SHOT"),
        CLEAN.replace(".png ", ".tif\t"),
        CLEAN[2:],
        '2\n"shot b.png" 0 0,6 0,8\n"shot a.png" -6e-1 0 0,8',
    ],
)
def test_light_files_as_people_save_them(text):
    samples = read_rti(capture(text))
    assert samples.images.shape == (1, 2, 6, 8, 3)
    assert samples.images[0, :, 0, 0].tolist() == [[200] * 3, [10] * 3]
    assert samples.lights == pytest.approx(np.array([[0, 0.6, 0.8], [-0.6, 0, 0.8]]))


def test_a_zip_uses_the_folder_that_the_light_file_names():
    files = [
        NamedFile("assembly/x.lp", b"1\nD:\\coin\\exports\\a.png 0 0 1"),
        NamedFile("__MACOSX/x.lp", b""),
    ]
    data = BytesIO()
    with ZipFile(data, "w") as archive:
        for file in (*files, photo("cropped/a.png", 1), photo("exports/a.png", 2, (600, 900))):
            archive.writestr(file.name, file.data)
    samples = read_rti(NamedFile("coin.zip", data.getvalue()))
    assert (samples.images == 2).all()
    assert samples.images.size <= 3 * WORKING_PIXELS
    assert "900 x 600" in samples.notes[0]
    assert "cropped/a.png" in samples.notes[1]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (capture()[1:], "No .lp file"),
        (capture()[:2], "shot b.png"),
        (capture(CLEAN, NamedFile("other.lp", b"")), "2 .lp files"),
        (capture("3" + CLEAN[1:]), "announces 3 lights but lists 2"),
        (capture(""), "0 lights"),
        (capture(CLEAN.replace(" 0.8", "")), "line 3"),
        (capture(CLEAN.replace("1.2 1.6", "0 0")), "line 2.*zero"),
        (capture("shot a.png 0 0 1\nc.png 0 1 1", photo("c.png", 0, (8, 6))), "c.png is 6 x 8"),
        (capture("c.png 0 0 1", photo("x/c.png", 0), photo("y/c.png", 0)), "could be"),
    ],
)
def test_unusable_captures_are_named(files, message):
    with pytest.raises(InputError, match=message):
        read_rti(files)


def test_a_coin_casts_its_shadow_away_from_the_light(real_data):
    samples = read_rti(real_data("realrti") / "item9")
    right, top = samples.images[0, samples.lights[:, :2].argmax(0)]
    assert right[:, -30:].mean() > right[:, :30].mean()
    assert top[:30].mean() > top[-30:].mean()


@pytest.mark.parametrize("name", ["item2", "item7", "item9"])
def test_unseen_lights_are_predicted_as_well_as_by_a_thin_plate(real_data, name):
    samples = read_rti(real_data("realrti") / name)
    photos, lights = samples.images[0, :, ::3, ::3] / 255, samples.lights
    gains = []
    for first in range(6):
        seen = np.arange(len(lights)) % 6 != first
        model = TensorTexture.fit(photos[None, seen], samples.views, lights[seen])
        weights = RBFInterpolator(lights[seen], np.eye(seen.sum()))(lights[~seen])
        splines = np.tensordot(weights, photos[seen], 1).clip(0, 1)
        for light, truth, spline in zip(lights[~seen], photos[~seen], splines, strict=True):
            gains.append(psnr(model.render([0, 0, 1], light), truth) - psnr(spline, truth))
        assert model.storage < 0.7 * photos[seen].size
    assert np.mean(gains) >= 0
