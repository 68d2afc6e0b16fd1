"""Scene files as releases wrote them, each beside the figures that its release showed."""

import json
from pathlib import Path

import numpy as np
import pytest

from morphoscope.contents import PAGES
from morphoscope.sharing.scene_file import read_scene
from tests.scenes import Driver

SCENES = sorted(Path(__file__).parent.glob("scenes-v*/*.morphoscope"))


def figures(panel):
    points = [mark.points for mark in getattr(panel, "marks", ()) if hasattr(mark, "points")]
    return {
        "mean": float(np.mean(panel.image)) if hasattr(panel, "image") else None,
        "marks": sum(float(np.nansum(each)) for each in points) if points else None,
    }


@pytest.mark.parametrize("path", SCENES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_scene_shows_what_its_release_showed(path):
    page = read_scene(path).page
    driver = Driver(PAGES[page].scene, "v=1&stored=gone", page).upload("", (path.name, path.read_bytes()))
    assert not driver.frame.notices and not {"own", "problem"} & driver.panels.keys()
    for key, shown in json.loads(path.with_suffix(".json").read_text("utf-8")).items():
        assert driver.panels[key].caption == shown["caption"]
        for name, figure in figures(driver.panels[key]).items():
            assert shown[name] is None or figure == pytest.approx(shown[name], rel=0.01), f"{key} {name}"
