"""What all entry points and results have in common."""

from dataclasses import dataclass
from io import BytesIO

import numpy as np
import pytest
from PIL import Image

from engine.keywords import entry_point
from engine.results import Shown
from engine.stopping import Convergence


def test_a_stop_reason_is_its_text_and_knows_whether_all_is_well():
    assert [(reason, reason.is_settled) for reason in map(Convergence.of, (True, False))] == [
        ("converged", True),
        ("step limit", False),
    ]
    assert Convergence("converged") is Convergence.CONVERGED


@pytest.mark.parametrize(
    ("wrong", "advice"),
    [
        ("tenson", "Did you mean 'tension'"),
        ("alpha", "Did you mean 'tension'"),
        ("x", "It takes image, tension"),
    ],
)
def test_a_wrong_keyword_gets_the_right_one_suggested(wrong, advice):
    @entry_point(alpha="tension")
    def pull(image, *, tension=1):
        return image * tension

    assert pull(2, tension=3) == 6
    with pytest.raises(TypeError, match=advice):
        pull(2, **{wrong: 3})


def test_a_result_is_brief_and_has_a_picture():
    @dataclass(frozen=True, repr=False)
    class Found(Shown):
        mask: np.ndarray
        history: list
        stop_reason: Convergence
        _state: object = None

        def picture(self):
            return self.mask

    found = Found(np.eye(4, 8, dtype=bool), [np.zeros(3)] * 500, Convergence.CONVERGED)
    assert repr(found) == "Found(mask=<4 × 8 bool>, history=<500 items>, stop_reason='converged')"
    assert Image.open(BytesIO(found._repr_png_())).size == (256, 128)
