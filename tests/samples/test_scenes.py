"""Scene files as releases wrote them, each beside the figures that its release showed."""

import json
from pathlib import Path

import pytest

from morphoscope.contents import PAGES
from morphoscope.sharing.scene_file import read_scene
from tests.figures import assert_shows
from tests.scenes import Driver

SCENES = sorted(Path(__file__).parent.glob("scenes-v*/*.morphoscope"))


@pytest.mark.parametrize("path", SCENES, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_scene_shows_what_its_release_showed(path):
    page = read_scene(path).page
    driver = Driver(PAGES[page].scene, "v=1&stored=gone", page).upload("", (path.name, path.read_bytes()))
    assert not driver.frame.notices and not {"own", "problem"} & driver.panels.keys()
    assert_shows(driver.panels, json.loads(path.with_suffix(".json").read_text("utf-8")))
