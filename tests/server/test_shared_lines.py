import gzip
from collections import OrderedDict

from morphoscope.contents import PAGES
from morphoscope.server import ahead, jobs
from morphoscope.stage.request import Request
from morphoscope.stage.visit import Visit
from tests.recordings import unpacked


def on_screen(size):
    visit = Visit("tensorfaces", PAGES["tensorfaces"].scene)
    panels = visit.respond(Request(link="v=1&data=lights")).stage.panels
    visit.respond(Request(sizes={panel.key: size for panel in panels}))
    return visit


def line_of(visit, line="", part=0):
    return unpacked(gzip.decompress(ahead._record(visit, "rank.light", line, part)))["line"]


def test_only_in_a_crowd_does_a_screen_of_another_size_join_a_line_and_carry_it_on(monkeypatch):
    monkeypatch.setattr(ahead, "_public", OrderedDict())
    monkeypatch.setattr("morphoscope.recording.ahead._PART_BYTES", 0)
    begun, phone = line_of(on_screen((900, 900))), on_screen((200, 200))
    monkeypatch.setattr(jobs, "is_crowded", lambda: True)
    visitors = [on_screen((900, 900)), phone]
    assert [line_of(visit) for visit in visitors] == [begun, begun] and line_of(phone, begun, 1) == begun
    monkeypatch.setattr(jobs, "is_crowded", lambda: False)
    assert line_of(phone) != begun
