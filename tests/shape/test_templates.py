import numpy as np
import pytest
from skimage.draw import polygon2mask

from engine.errors import InputError
from engine.image.filters import gaussian
from engine.shape.templates.descent import descend
from engine.shape.templates.eye import EYE
from engine.shape.templates.face import Feature
from engine.shape.templates.mouth import MOUTH


def inside(template, first, second):
    return polygon2mask(template.shape, np.concatenate([first, second[::-1]])[:, ::-1])


def painted(template, *layers):
    image = np.full((*template.shape, 3), (0.75, 0.58, 0.48))
    for mask, colour in layers:
        image[mask] = colour
    image += np.random.default_rng(0).normal(0, 0.02, image.shape)
    return np.stack([gaussian(channel, 0.8) for channel in image.transpose(2, 0, 1)], axis=-1)


@pytest.mark.parametrize("turn", [-1, 1])
def test_a_planted_eye_is_recovered(turn):
    truth = EYE.start(
        x=48 + 5 * turn,
        y=35,
        angle=2 * turn,
        half_width=23,
        upper=12,
        lower=7,
        iris_x=48 + 7 * turn,
        iris_y=33,
        radius=10,
    )
    upper, lower, iris = EYE.outline(truth)
    eye = inside(EYE, upper, lower)
    image = painted(EYE, (eye, 0.9), (eye & inside(EYE, iris, iris[:1]), 0.15))
    fit = descend(EYE, EYE.fields(image), EYE.start())
    np.testing.assert_allclose(fit.history[-1], truth, atol=2)
    assert fit.stop_reason == "converged"
    assert (np.diff(fit.energies)[np.diff(fit.epochs) == 0] < 0).all()


@pytest.mark.parametrize(("sag", "opening"), [(-3, 0), (4, 16)])
def test_a_planted_mouth_is_recovered(sag, opening):
    truth = MOUTH.start(
        x=75, y=42 - opening / 2, angle=1, half_width=45, sag=sag, opening=opening, upper=12, lower=16
    )
    top, upper, lower, bottom = MOUTH.outline(truth)
    rim = np.array([0, 1.2])  # of shadow: along the line of closed lips, or within open ones
    gap = inside(MOUTH, upper, lower) if opening else inside(MOUTH, upper - rim, lower + rim)
    teeth = inside(MOUTH, upper, lower) & inside(MOUTH, upper + rim, lower - rim) & (opening > 0)
    image = painted(
        MOUTH, (inside(MOUTH, top, bottom), (0.65, 0.35, 0.33)), (gap, (0.2, 0.1, 0.1)), (teeth, 0.9)
    )
    eyes = np.array([(22.0, -60), (122, -60)])
    fit = Feature.of(image, np.vstack([eyes, (72, 42)]), "mouth").fit()
    # Beside bright teeth the valley lies within the lips, which widens an opening by about 3 pixels.
    np.testing.assert_allclose(fit.history[-1], truth, atol=3.5 if opening else 2.5)


def test_eyes_in_one_place_are_refused():
    with pytest.raises(InputError, match="distinct eyes"):
        Feature.of(np.zeros((50, 50)), np.ones((3, 2)), "mouth")
