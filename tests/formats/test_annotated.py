from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from engine.data.synthetic_portraits import portraits_set
from engine.errors import InputError
from engine.formats.annotated import read_annotated
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.landmark_files import LANDMARK_FORMATS, encode_landmark_batch, encode_landmarks
from engine.records.schemes import IBUG68

BLANK = encode_png(np.zeros((200, 220), np.uint8))


@pytest.fixture
def shapes():
    return portraits_set().shapes[:4].copy()


def files(shapes):
    return [
        NamedFile(f"{number}.{suffix}", data)
        for number, shape in enumerate(shapes)
        for suffix, data in (("png", BLANK), ("pts", encode_landmarks(shape, "pts")))
    ]


@pytest.mark.parametrize("format", LANDMARK_FORMATS)
@pytest.mark.parametrize(
    "names", [("a.png", "b.1.png", "ç d.png", "e.png"), ("a/1.png", "b/1.png", "1.jpg", "1.png")]
)
def test_an_exported_batch_reads_back(shapes, format, names):
    batch = encode_landmark_batch(names, shapes, [(200, 220)] * 4, format)
    extras = [
        NamedFile("new.png", BLANK),
        NamedFile("ages.csv", b"file,age\na.png,3"),
        NamedFile("._a.pts", b"\0"),
    ]
    found, others = read_annotated([batch, *extras, *(NamedFile(name, BLANK) for name in names)])
    np.testing.assert_allclose(found.shapes[[found.names.index(name) for name in names]], shapes, atol=1e-3)
    assert found.scheme is IBUG68
    assert [name for name, _ in others] == ["new.png"]


def test_images_alone_give_no_set():
    found, others = read_annotated([NamedFile("a.png", BLANK)])
    assert (found, others[0][1].shape) == (None, (200, 220))


def test_a_large_sideways_photo_keeps_its_landmarks_on_their_spots():
    points = np.array([[200.0, 300], [900, 400], [500, 1400]])
    upright = np.zeros((1600, 1200), np.uint8)
    for x, y in points.astype(int):
        upright[y - 4 : y + 5, x - 4 : x + 5] = 255
    exif, photo = Image.Exif(), BytesIO()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(upright)).save(photo, "JPEG", exif=exif)
    marks = NamedFile("a.tps", encode_landmarks(points, "tps", upright.shape))
    found, _ = read_annotated([NamedFile("A.JPG", photo.getvalue()), marks])
    x, y = found.shapes[0].round().astype(int).T
    assert found.images[0].shape == (800, 600)
    assert found.images[0][y, x].min() > 200
    np.testing.assert_allclose(found.original_shapes()[0], points)


def test_a_short_empty_or_misplaced_file_is_named(shapes):
    with pytest.raises(InputError, match=r"3\.pts has 67 points.*68"):
        read_annotated(files([*shapes[:3], shapes[3, :67]]))
    with pytest.raises(InputError, match=r"0\.pts declares 0 points"):
        read_annotated([NamedFile("0.png", BLANK), NamedFile("0.pts", b"n_points: 0\n{\n}")])
    with pytest.raises(InputError, match=r"0\.pts do not lie across"):
        read_annotated(files(shapes / 200))


def test_swapped_sides_are_mended_where_the_mirror_is_known(shapes):
    swapped = shapes.copy()
    swapped[2] = shapes[2, list(IBUG68.mirror)]
    found, _ = read_annotated(files(swapped))
    np.testing.assert_allclose(found.shapes, shapes, atol=1e-3)
    assert "swapped in 2.pts" in found.notes[0]


def test_five_landmarks_load_and_a_swap_among_them_is_noticed(shapes):
    five = shapes[:, [36, 45, 30, 48, 54]]
    found, _ = read_annotated(files(five))
    assert (found.shapes.shape, found.notes) == ((4, 5, 2), ())
    five[1] = five[1, [1, 0, 2, 4, 3]]
    assert "swapped in 1.pts," in read_annotated(files(five))[0].notes[0]
