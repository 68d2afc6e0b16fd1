import numpy as np
import pytest

from engine.data.schemes import scheme_for
from engine.data.synthetic_hands import radiographs_set
from engine.data.synthetic_portraits import COVERED_FRAMES, portraits_set, talking_clip
from engine.data.thompson_forms import thompson_forms
from engine.deformable.contours import mask_of
from engine.errors import InputError
from engine.formats.public_sets.landmarked import (
    has_imm_hands,
    imm_faces_set,
    imm_hands_set,
    london_landmarks_set,
)
from engine.records.schemes import IBUG68, IMM58, IMM_HAND56, LONDON189


@pytest.mark.parametrize(
    ("name", "load", "scheme", "count", "people"),
    [
        ("imm_faces", imm_faces_set, IMM58, 180, 30),
        ("london", london_landmarks_set, LONDON189, 102, 102),
        ("imm_hands", imm_hands_set, IMM_HAND56, 40, 4),
    ],
)
def test_public_sets(real_data, monkeypatch, name, load, scheme, count, people):
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(real_data(name).parent))
    found = load()
    assert (found.scheme, len(found.images), len(set(found.subjects))) == (scheme, count, people)
    assert not any("swapped" in note for note in found.notes)
    if scheme.mirror:
        mean = found.shapes.mean(axis=0) - found.shapes.mean(axis=(0, 1))
        assert np.abs(mean[list(scheme.mirror)] * (-1, 1) - mean).max() < 0.06 * np.ptp(mean)


def test_missing_hands_are_explained(monkeypatch, tmp_path):
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(tmp_path))
    assert not has_imm_hands()
    with pytest.raises(InputError, match="not installed"):
        imm_hands_set()


@pytest.mark.parametrize("count", [56, 58, 68, 189])
def test_an_outline_is_not_taken_for_a_known_scheme_by_its_count(count):
    angles = np.linspace(0, 2 * np.pi, count, endpoint=False)
    ellipse = np.column_stack([2 * np.cos(angles), np.sin(angles)])
    assert scheme_for(ellipse[None]).paths == ((*range(count), 0),)


def test_separate_runs_become_separate_paths():
    line = np.column_stack([np.arange(6.0), np.zeros(6)])
    assert scheme_for(np.vstack([line, line + 9])[None]).paths == (tuple(range(6)), tuple(range(6, 12)))


def test_every_portrait_is_in_view_and_is_known_for_a_face():
    shapes = portraits_set().shapes
    assert 0 < shapes.min() < shapes.max() < 199
    assert all(scheme_for(shape[None]) is IBUG68 for shape in shapes)


def test_the_speaker_is_hidden_only_in_the_covered_frames():
    clip, shapes = talking_clip()
    x, y = shapes[:, 30].round().astype(int).T
    noses = clip.frames[np.arange(len(shapes)), y, x].astype(int)
    assert np.flatnonzero(noses[:, 0] - noses[:, 2] < 25).tolist() == list(COVERED_FRAMES)


def test_the_outlines_hold_the_bones():
    hands = radiographs_set()
    for image, shape in zip(hands.images[::8], hands.shapes[::8], strict=True):
        bones = mask_of([shape[list(path[:-1])] for path in hands.scheme.paths], image.shape)[:220]
        assert np.percentile(image[:220][bones], 10) > np.percentile(image[:220][~bones], 97)


def test_thompsons_landmarks_lie_on_the_drawings():
    for picture, landmarks, target in thompson_forms().values():
        assert target.shape == landmarks.shape
        for x, y in landmarks.astype(int):
            assert (picture[y - 2 : y + 3, x - 2 : x + 3] != picture[0, 0]).any()
