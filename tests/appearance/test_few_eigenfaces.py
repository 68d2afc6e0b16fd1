"""A fit of a few components leaves the others out, and must be the whole fit, truncated."""

import numpy as np
import pytest

from engine import Eigenfaces


def photos(count, rank=400):
    random = np.random.default_rng(count)
    values = random.normal(size=(count, rank)) / np.arange(1, rank + 1) @ random.normal(size=(rank, 900))
    return (0.5 + values / (2.1 * np.abs(values).max())).reshape(count, 30, 30).astype(np.float32)


@pytest.mark.parametrize("count", [250, 600])  # through the images' products, and without them
def test_it_is_the_whole_fit_truncated(count, tmp_path):
    images = photos(count)
    few, whole = Eigenfaces.fit(images, 8), Eigenfaces.fit(images)
    assert few.span.rest > 0
    few.save(tmp_path / "few.npz")
    for model in (few, few.truncated(3), few.truncated(20), Eigenfaces.load(tmp_path / "few.npz")):
        cut = whole.truncated(model.count)
        np.testing.assert_allclose(model.coefficients, cut.coefficients, atol=2e-3 * cut.deviations[-1])
        assert model.rmse() == pytest.approx(cut.rmse(), rel=1e-3)
    assert few.truncated(20).count == 20
    assert few.recognise(images[:40]) == whole.truncated(8).recognise(images[:40])


def test_it_keeps_no_more_components_than_the_images_have():
    assert Eigenfaces.fit(photos(600, rank=3), 8).count == 3
