import shutil

import numpy as np
import pytest

from engine import InputError
from engine.alignment.eyes import find_eyes
from engine.data.real_faces import london_set, yaleb_set


@pytest.mark.parametrize(("load", "name"), [(yaleb_set, "yaleb"), (london_set, "london")])
def test_a_missing_set_says_how_to_get_it(monkeypatch, tmp_path, load, name):
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(tmp_path))
    with pytest.raises(InputError, match=f"{name}.*not installed.*Download"):
        load()


def test_yale_lights_point_where_the_pictures_are_bright(real_data):
    real_data("yaleb")
    photos = yaleb_set()
    azimuth, elevation = photos.factors[1].angles.T
    assert photos.images.shape == (38, 16, 192, 168)
    assert (azimuth[0], elevation[0]) == (0, 0)
    means = photos.images.mean(axis=0)
    right_over_left = np.log(means[..., 84:].mean(axis=(1, 2)) / means[..., :84].mean(axis=(1, 2)))
    under_the_nose = means[:, 118:128, 70:98].mean(axis=(1, 2)) / means.mean(axis=(1, 2))
    assert np.corrcoef(azimuth, right_over_left)[0, 1] > 0.95
    assert np.corrcoef(elevation, under_the_nose)[0, 1] < -0.7


def test_yale_with_more_lights_and_ambient_frames(real_data, monkeypatch, tmp_path):
    folder = shutil.copytree(real_data("yaleb"), tmp_path / "yaleb") / "yaleB01"
    for name in ("yaleB01_P00A+130E+20.pgm", "yaleB01_P00_Ambient.pgm", "yaleB01_P00A+120E+00.pgm.bad"):
        shutil.copy(folder / "yaleB01_P00A+070E+00.pgm", folder / name)
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(tmp_path))
    assert yaleb_set().factors[1].levels[16:] == ("130° left, 20° up",)


def test_london_alignment_puts_the_eyes_together(real_data):
    real_data("london")
    aligned, loose = london_set(), london_set(aligned=False)
    assert aligned.images.shape == loose.images.shape == (102, 240, 200, 3)
    np.testing.assert_allclose(find_eyes(aligned.images.mean(axis=0) / 255), aligned.eyes, atol=2)
    spread, loose_spread = (
        photos.images[:, 108:124, 60:140].std(axis=0).mean() for photos in (aligned, loose)
    )
    assert spread < 0.85 * loose_spread
