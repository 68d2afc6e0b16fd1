import numpy as np
import pytest

import engine
from engine.alignment.sketches.fields import SIZE, fields_on
from engine.alignment.sketches.framing import box_of, box_overlap, framed_masks, overlaps, pairwise_overlap
from engine.alignment.sketches.maps import ORIENTATIONS, sketch
from engine.data.bottles import cluttered_scene, portraits
from engine.formats.masked_photos import read_masked_photos


@pytest.fixture(scope="module")
def vessels():
    pictures, masks = portraits(20, 2, seed=3)
    return engine.LearnedTemplates.fit(pictures, views=2), framed_masks(masks, pictures)


def test_the_sketch_ignores_polarity_and_tells_a_bar_from_a_step():
    picture = np.zeros((60, 90), np.float32)
    picture[:, 18:23] = picture[:, 60:] = 1
    maps = sketch(picture)
    np.testing.assert_allclose(sketch(1 - picture), maps, atol=1e-3)
    assert maps[15, 30].argmax() == 0
    assert maps[15, 10, ORIENTATIONS] > 2 * maps[15, 24:, ORIENTATIONS].max()


def test_points_flows_and_forces_agree():
    random, fields = np.random.default_rng(0), fields_on((12, 18))
    weights, forces = random.normal(size=SIZE), random.normal(size=(1, 2, 12, 18))
    flow = fields.flow(weights)
    np.testing.assert_allclose(
        fields.moved(np.array([[5.0, 7.0]]), weights)[0], flow[7, 5] + (5, 7), atol=1e-3
    )
    assert fields.gather(forces)[0] @ weights == pytest.approx(
        np.einsum("ayx,yxa", forces[0], flow), rel=1e-4
    )


def test_kinds_are_told_apart_aligned_and_segmented(vessels):
    model, truth = vessels
    assert len(set(model.labels[::2])) == len(set(model.labels[1::2])) == 1
    warped = model.align(truth)
    assert pairwise_overlap(truth, model.labels) < 0.7 < 0.9 < pairwise_overlap(warped, model.labels)
    assert warped.mean() == pytest.approx(truth.mean(), rel=0.1)  # nothing collapsed or swelled
    assert np.diag(overlaps(model.masks, truth)).mean() > 0.9
    assert model.history.energies[-1] < 0.6 * model.history.energies[0]


def test_a_planted_bend_is_the_first_mode():
    y, x = np.mgrid[-1:1:126j, -1:1:126j]
    bends = np.random.default_rng(0).permutation(np.linspace(-0.25, 0.25, 10))
    pictures = [(np.abs(x - bend * (y / 0.7) ** 2) < 0.3) & (np.abs(y) < 0.7) for bend in bends]
    (template,) = engine.LearnedTemplates.fit(np.float32(pictures)).templates
    top, middle, bottom = fields_on((126, 126)).flow(template.modes[0])[[22, 63, 104], 44, 0]
    planted = bends.std() * 63 * (41 / 44) ** 2
    assert abs((top + bottom) / 2 - middle) == pytest.approx(planted, rel=0.25)


def test_a_saved_template_finds_a_new_bottle_in_clutter(vessels):
    model = engine.LearnedTemplates.load(vessels[0].packed())
    picture, mask = cluttered_scene(7)
    assert box_overlap(model.templates[model.labels[0]].find(picture).parts.box, box_of(mask)) > 0.8


@pytest.mark.parametrize(
    ("count", "options", "message"),
    [
        (2, {}, "from 3"),
        (5, {"views": 2}, "from 6"),
        (3, {"boxes": np.zeros((3, 4))}, "box"),
        (3, {}, "blank"),
    ],
)
def test_unusable_input_is_named(count, options, message):
    with pytest.raises(engine.InputError, match=message):
        engine.LearnedTemplates.fit(np.zeros((count, 40, 40)), **options)


def test_horses_align_better_than_their_boxes(real_data):
    horses = read_masked_photos(real_data("horses"), 25)
    boxes = np.array([box_of(mask) for mask in horses.masks])
    model = engine.LearnedTemplates.fit(horses.photos, boxes=boxes)
    truth = framed_masks(horses.masks, horses.photos, boxes)
    assert pairwise_overlap(model.align(truth), model.labels) > pairwise_overlap(truth, model.labels) + 0.08
