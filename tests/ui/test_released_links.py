from pathlib import Path
from urllib.parse import parse_qsl

import pytest

from morphoscope.commands.rehearsal import drawn
from morphoscope.contents import PAGES
from morphoscope.stage.view import View

LINKS = (Path(__file__).parents[1] / "samples" / "links-v1.txt").read_text(encoding="utf-8").split()


@pytest.mark.parametrize("whole", LINKS, ids=lambda whole: whole[:45])
def test_a_link_from_the_first_release_keeps_every_setting(whole):
    page, _, link = whole.lstrip("/").partition("?")
    view = View(page, PAGES[page].scene)
    stage = drawn(view, link)
    assert not view.settings.complaints
    assert set(parse_qsl(link)) <= set(parse_qsl(view.link()))
    if "tab=label" not in link:  # it waits for the visitor's pictures
        assert "problem" not in [panel.key for panel in stage.panels]
        compile(stage.script(), "script", "exec")
