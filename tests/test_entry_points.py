"""What a newcomer meets: the entry points' help, their results at a prompt, and the example notebook."""

import doctest
import inspect
import json
import re
from io import BytesIO
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

import engine
from engine.records.volume import Volume
from engine.render.backdrop import Backdrop
from engine.results import Shown

NOTEBOOK = Path(__file__).parents[1] / "examples" / "tour.ipynb"


def orange_pixels(picture):
    """(n, 2) as (x, y): where an outline is drawn on a grey picture."""
    return np.argwhere(picture[..., 0] > picture[..., 2].astype(int) + 100)[:, ::-1]


@pytest.mark.usefixtures("in_scratch_folder")
@pytest.mark.parametrize("name", engine.__all__)
def test_the_examples_in_the_help_run_and_their_results_are_brief(name):
    examples = doctest.DocTestFinder().find(getattr(engine, name), name, globs={})
    runner, complaints = doctest.DocTestRunner(verbose=False), []
    for example in examples:
        runner.run(example, out=complaints.append, clear_globs=False)
    assert runner.tries and not runner.failures, "".join(complaints) or "There is no example."
    made = [value for example in examples for value in example.globs.values()]
    for result in (value for value in made if isinstance(value, Shown)):
        assert len(repr(result)) < 400
        if png := result._repr_png_():
            assert np.ptp(np.asarray(Image.open(BytesIO(png)))) > 0


@pytest.mark.parametrize("name", sorted(set(engine.__all__) - {"InputError"}))
def test_the_help_names_each_parameter_and_none_is_hidden(name):
    entry = getattr(engine, name)
    call = entry.fit if inspect.isclass(entry) else entry
    words = set(re.findall(r"\w+", f"{entry.__doc__} {call.__doc__}"))
    parameters = inspect.signature(call).parameters
    assert set(parameters) - words == set()
    assert [each.name for each in parameters.values() if each.kind is each.VAR_KEYWORD] == []
    with pytest.raises(TypeError, match="has no keyword 'qqq'"):
        call(qqq=1)


def test_a_backdrop_is_small_and_outlines_land_on_their_object():
    image = np.zeros((1024, 2048))
    image[200:600, 1200:1800] = 1
    backdrop = Backdrop.of(image)
    picture = backdrop.outlined([np.array([(1200, 200), (1800, 200), (1800, 600), (1200, 600)])])
    assert backdrop.pixels.shape == (256, 512)
    assert picture[100, 375].tolist() == [255, 255, 255]
    drawn = orange_pixels(picture)
    assert [*drawn.min(axis=0), *drawn.max(axis=0)] == [300, 50, 450, 150]


def test_a_t_surface_is_drawn_where_it_lies_on_its_slice():
    values = np.zeros((32, 16, 12))
    values[4:14, 8:14, 3:9] = 1
    picture = engine.t_surface(Volume.of(values, (1, 2, 2)), [(9, 22, 12)], band=(0.5, 1)).picture()
    drawn, bright = orange_pixels(picture), np.argwhere(picture[..., 2] > 127)[:, ::-1]
    assert np.allclose(
        [drawn.min(axis=0), drawn.max(axis=0)], [bright.min(axis=0), bright.max(axis=0)], atol=8
    )


def test_the_notebook_finds_what_its_text_says():
    cells = [cell for cell in json.loads(NOTEBOOK.read_bytes())["cells"] if cell["cell_type"] == "code"]
    assert not any(cell["outputs"] for cell in cells)
    names = {}
    for cell in cells:
        exec("".join(cell["source"]), names)
    assert names["coin"].mask.sum() == pytest.approx(np.pi * 29**2, rel=0.1)
    assert len(names["every_coin"].contours) == 24
    assert names["shift"] == pytest.approx((3, -2), abs=0.05)
    assert names["named"].tolist() == [2, 0, 3, 1]
