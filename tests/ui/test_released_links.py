import json
from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from morphoscope.commands.rehearsal import drawn
from morphoscope.contents import PAGES
from morphoscope.stage.view import View
from tests.figures import assert_shows

SAMPLES = Path(__file__).parents[1] / "samples"
LINKS = (SAMPLES / "links-v1.txt").read_text(encoding="utf-8").split()
SHOWN = json.loads((SAMPLES / "links-v1.json").read_text(encoding="utf-8"))  # by the release, for each


@pytest.mark.parametrize("whole", LINKS, ids=lambda whole: whole[:45])
def test_a_link_from_the_first_release_keeps_every_setting_and_shows_the_same(whole):
    page, _, link = whole.lstrip("/").partition("?")
    view = View(page, PAGES[page].scene)
    stage = drawn(view, link)
    assert not view.settings.complaints
    assert set(parse_qsl(link)) <= set(parse_qsl(view.link()))
    assert_shows({panel.key: panel for panel in stage.panels}, SHOWN[LINKS.index(whole)])
