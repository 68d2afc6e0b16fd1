import numpy as np
import pytest
from skimage import data

from engine import read_image, read_landmarks
from engine.alignment.eyes import align_by_eyes, find_eyes
from engine.formats.images import resize
from engine.pixels import to_grey

ASTRONAUT_EYES = np.array([[203.5, 101.0], [246.5, 103.5]])  # model-labelled
TARGET = np.array([[20.0, 25.0], [40.0, 25.0]])


@pytest.mark.parametrize("side", [256, 512, 2000])
@pytest.mark.parametrize("convert", [np.asarray, to_grey])
def test_the_astronauts_eyes_at_any_size(side, convert):
    eyes = find_eyes(convert(resize(data.astronaut(), (side, side))))
    np.testing.assert_allclose((eyes + 0.5) * 512 / side - 0.5, ASTRONAUT_EYES, atol=3)


@pytest.mark.parametrize("image", [np.zeros((200, 200)), np.ones((5, 900)), data.brick(), data.coins()])
def test_no_face(image):
    assert find_eyes(image) is None


def test_a_face_cut_at_brow_and_chin(real_data):
    eyes = find_eyes(read_image(real_data("yaleb") / "yaleB01" / "yaleB01_P00A+000E+00.pgm"))
    np.testing.assert_allclose(eyes, [[36, 45], [131, 44]], atol=5)  # model-labelled


def test_london_pupils(real_data):
    for path in sorted(real_data("london").glob("*.jpg"))[1::10]:
        pupils = read_landmarks(path.with_suffix(".tem"))[:2]
        assert np.abs(find_eyes(read_image(path)) - pupils).max() < 0.1 * np.ptp(pupils[:, 0])


@pytest.mark.parametrize("spacing", [15, 47, 300])
def test_the_eyes_land_on_their_targets(spacing):
    eyes = np.array([[300.3, 410.0], [300.3 + spacing, 410 - spacing / 4]])
    coordinates = np.dstack([*np.meshgrid(np.arange(900), np.arange(900)), np.zeros((900, 900))]) / 900
    aligned = align_by_eyes(coordinates, eyes, TARGET, (70, 60))
    np.testing.assert_allclose(aligned[25, [20, 40], :2] * 900, eyes, atol=0.1)


def test_shrinking_does_not_alias():
    stripes = np.zeros((1500, 1500), np.uint8)
    stripes[:, ::2] = 255
    aligned = align_by_eyes(stripes, np.array([[600, 600], [910, 640]]), TARGET, (60, 60))
    np.testing.assert_allclose(aligned, 0.5, atol=0.02)


def test_eyes_far_off_the_picture_give_its_edge():
    aligned = align_by_eyes(np.full((50, 50), 0.25), TARGET * 9 + 5000, TARGET, (60, 60))
    np.testing.assert_allclose(aligned, 0.25, atol=1e-6)
