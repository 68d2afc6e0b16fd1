"""The room that workspaces share, and how long they last."""

import gc
import time
import weakref
from secrets import token_hex

import numpy as np
import pytest

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from morphoscope.server import visitors
from morphoscope.server.limits import SECOND_THOUGHTS, VISITS_OF_A_VISITOR, absence_seconds
from morphoscope.stage.request import Press, Request


@pytest.fixture(autouse=True)
def small_server(monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_UPLOADS_MB", "1")
    monkeypatch.setattr(visitors, "_visitors", {})


@pytest.fixture
def wait(monkeypatch):
    def let_pass(seconds):
        later = time.monotonic() + seconds
        monkeypatch.setattr(time, "monotonic", lambda: later)

    return let_pass


def ticket(workspace=None):
    return visitors.Ticket(workspace or token_hex(), token_hex(), "snakes")


def notices_for(who, side, grey):
    """A file of a few hundred bytes, which decodes to `side` squared."""
    visit = visitors.admit(who)
    visitors.watchers_of(visit)
    visit.arrived.append(("data", [NamedFile("flat.png", encode_png(np.full((side, side), grey, np.uint8)))]))
    return visit.respond(Request()).notices


def test_the_limit_counts_what_files_decode_to():
    visitor = ticket()
    assert "for one visitor" in notices_for(visitor, 800, 1)[0]
    assert not notices_for(visitor, 600, 1) and "for one visitor" in notices_for(visitor, 600, 2)[0]


def test_equal_items_count_once_and_those_who_left_make_way(wait):
    hall, other, late = [ticket() for _ in range(4)], ticket(), ticket()
    assert not any(notices_for(visitor, 600, 1) for visitor in hall) and not notices_for(other, 600, 2)
    assert "taken by other visitors" in notices_for(late, 600, 3)[0]
    wait(60)
    assert not notices_for(late, 600, 3)
    assert visitors.find(other) and visitors.find(late)


def test_a_workspace_outlasts_its_pages_but_not_for_ever(wait):
    first = ticket()
    notices_for(first, 40, 1)
    wait(absence_seconds() - 30)
    assert visitors.dismiss_expired() == 0 and visitors.find(first)[0].workspace.items
    wait(31)
    assert visitors.dismiss_expired() == 1 and not visitors.admit(first).view.desk.workspace.items


def test_removed_files_leave_the_server_s_memory_after_a_while(wait):
    first = ticket()
    notices_for(first, 40, 7)
    visitor, visit = visitors.find(first)
    picture = weakref.ref(*visitor.workspace.held())
    visit.respond(Request([Press("data.files:Remove")]))
    assert visitors.let_go_of_removed_files() == []
    wait(SECOND_THOUGHTS + 1)
    for stale in visitors.let_go_of_removed_files():
        stale.rest()
    gc.collect()
    assert picture() is None


def test_a_visitor_s_oldest_visit_gives_way_and_their_items_stay():
    first = ticket()
    notices_for(first, 40, 1)
    visits = [visitors.admit(ticket(first.workspace)) for _ in range(VISITS_OF_A_VISITOR)]
    assert visitors.all_visits() == visits and visits[-1].view.desk.workspace.items


@pytest.mark.parametrize("field", [{"workspace": "short"}, {"visit": 7}, {"page": "../app"}])
def test_a_bad_ticket_is_refused(field):
    with pytest.raises(InputError):
        visitors.Ticket.parse(vars(ticket()) | field)
