import numpy as np
import pytest

from engine.data import pictures
from engine.pixels import to_float


@pytest.mark.parametrize("name", pictures.CREDITS)
def test_each_picture_is_visible_and_credited(name):
    frames = getattr(pictures, name)().frames
    assert frames.dtype in (np.uint8, np.float32)
    assert 0 <= to_float(frames).min() < 0.1 and 0.8 < to_float(frames).max() <= 1
    assert pictures.CREDITS[name].startswith(("Measured: ", "Synthetic: "))


def test_the_brain_has_the_size_of_one():
    clip = pictures.brain_slice()
    brain = clip.frames[0] > 0.2
    width, length = (brain.any(axis=axis).sum() * clip.spacing[axis] for axis in (0, 1))
    assert 130 < width < 155 < length < 190


def test_the_u_matches_its_mask():
    assert ((pictures.u_shape().frames[0] > 0.5) == pictures.u_shape_mask()).mean() > 0.995
