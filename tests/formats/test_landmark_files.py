import json

import numpy as np
import pytest

from engine.errors import InputError
from engine.formats.annotated import read_pictures
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.formats.landmark_files import LANDMARK_FORMATS, encode_landmark_batch, encode_landmarks
from engine.formats.tabular.landmarks import read_landmarks, read_specimens

POINTS = np.array([[0, 0], [10.25, 3.5], [79, 59]])


def read(name, text, image_shape=(60, 80)):
    return read_landmarks(NamedFile(name, text.encode()), image_shape)


@pytest.mark.parametrize("format", LANDMARK_FORMATS)
def test_each_format_round_trips_beside_its_image(format, tmp_path):
    (tmp_path / "a.PNG").write_bytes(encode_png(np.zeros((60, 80), np.uint8)))
    (tmp_path / f"a.{format}").write_bytes(encode_landmarks(POINTS, format, (60, 80)))
    np.testing.assert_allclose(read_landmarks(tmp_path / f"a.{format}"), POINTS, atol=1e-4)


@pytest.mark.parametrize("format", LANDMARK_FORMATS)
def test_guessed_landmarks_do_not_come_back_as_training_data(format):
    names, sources = ["a.png", "b.png", "c.png"], ["measured", "guessed", "accepted"]
    batch = encode_landmark_batch(names, [POINTS] * 3, [(60, 80)] * 3, format, sources)
    pictures = [NamedFile(name, encode_png(np.zeros((60, 80), np.uint8))) for name in names]
    annotated, others = read_pictures([*pictures, batch])
    assert annotated.names == ("a.png", "c.png") and [other.name for other in others] == ["b.png"]
    assert "guessed" in annotated.notes[0]
    np.testing.assert_allclose(annotated.shapes, [POINTS] * 2, atol=1e-4)


def test_pts_counts_from_one():
    assert b"{\n1 1\n" in encode_landmarks(POINTS, "pts")


def test_asf_holds_fractions_and_needs_the_size():
    text = "# points\r\n1\r\n0 \t4 \t0.5 \t0.25 \t0 \t0 \t0\r\n# host image\r\nmy face.jpg"
    assert read("a.asf", text).tolist() == [[40, 15]]
    with pytest.raises(InputError, match="image's size"):
        read("a.asf", text, None)


@pytest.mark.parametrize(
    "content",
    [
        {
            "version": 1,
            "groups": [{"landmarks": [{"point": [2, 1]}]}, {"landmarks": [{"point": [None, None]}]}],
        },
        {"version": 2, "landmarks": {"points": [[2, 1], [None, None]]}},
        {"version": 3, "groups": {"face": {"landmarks": {"points": [[2, 1], None]}}}},
    ],
)
def test_ljson_has_y_first_and_nulls(content):
    np.testing.assert_array_equal(read("a.ljson", json.dumps(content)), [[1, 2], [np.nan, np.nan]])


def test_tps_runs_upwards_in_pixels_whatever_its_scale():
    text = "lm=2\n1,5 0,0\n-1 -1\nCURVES=1\nPOINTS=1\n4 59\nIMAGE=C:\\fish\\a b.JPG\nSCALE=0,01\n"
    np.testing.assert_array_equal(read("a.TPS", text), [[1.5, 59], [np.nan, np.nan], [4, 0]])
    assert [one.stem for one in read_specimens(NamedFile("a.tps", 2 * text.encode()))] == ["a b"] * 2
    with pytest.raises(InputError, match="2 images"):
        read("a.tps", 2 * text)


@pytest.mark.parametrize(
    "text",
    [
        "image,x1,y1,x2,y2,x3,y3\na.png,1,2,3,4,5,6\nb.png,7,8,9,10,11,12",
        "Study\nage;File;x_0;x_1;x_2;y_0;y_1;y_2\n30;a;1,0;3;5;2;4;6\n31;b;7;9;11;8;10;12",
        "id,eye_x,eye_y,ear_x,ear_y,tip_x,tip_y\na,1,2,3,4,5,6\nb,7,8,9,10,11,12",
        "y10,x10,y9,x9,y8,x8,image\n6,5,4,3,2,1,a\n12,11,10,9,8,7,b",
        "a.png 1 2 3 4 5 6\nb.png 7 8 9 10 11 12",
        "Label,Y (px),X (px)\na.png,2,1\nb.png,8,7\na.png,4,3\nb.png,10,9\na.png,6,5\nb.png,12,11",
    ],
)
def test_tables_of_several_images(text):
    specimens = read_specimens(NamedFile("all.csv", text.encode()))
    assert [one.stem for one in specimens] == ["a", "b"]
    assert np.ravel([one.points for one in specimens]).tolist() == list(range(1, 13))


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.asf", "2\n0 4 0.5 0.5 0 0 0", "declares 2 points and holds 1"),
        ("a.tps", "LM=2\n1 2", "declares 2 points and holds 1"),
        ("a.tps", "LM=0\nIMAGE=a.png", "0 points"),
        ("a.tps", "LM3=1\n1 2 3", "3D"),
        ("a.ljson", '{"version": 2, "landmarks": {"points": []}}', "0 points"),
        ("a.csv", "x1,y1,x2,y2,x3\n1,2,3,4,5", "landmark 3"),
        ("a.ljson", "[1]", "not an .ljson"),
        ("a.csv", "image,x1,y1,x2,y2\na.png,1,2,3", "line 2"),
        ("a.csv", "image,x1,y1,z1,x2,y2,z2\na.png,1,2,3,4,5,6", "3D"),
    ],
)
def test_faulty_files_are_named(name, text, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(name, text)
