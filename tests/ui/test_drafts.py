"""What is too slow to answer at once is drafted, and ends as it would have without the draft."""

import numpy as np
import pytest

from engine.progress import report
from morphoscope.contents import PAGES
from morphoscope.stage.request import Change, Press, Request
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder
from morphoscope.widgets.refined import Refined
from tests.scenes import Driver


class Squares:
    def __init__(self, _settings):
        self.solved = []
        self._square = Refined(self._solve, lambda _last, _number: "draft")

    def _solve(self, number):
        report("Squaring", 0.5)
        self.solved.append(number)
        return str(number**2)

    def draw(self, stage):
        stage.caption = self._square(stage, int(stage.choice("number", "Number", {n: n for n in "234"})))
        stage.run("step", "Step", 0 if self._square.is_draft else int(stage.caption), 1)
        stage.export("The square", "square.txt", stage.caption.encode)


def answer(visit, *events, **request):
    frame = visit.respond(Request(list(events), **request))
    return frame.stage.caption, FrameEncoder().describe(frame, lossless=True)["rough"]


def test_a_browser_s_choice_is_drafted_and_a_change_of_mind_ends_its_solve():
    visit = Visit("test", Squares)
    assert answer(visit, drafts=True) == ("4", False)
    assert answer(visit, Change("number", "3"), drafts=True) == ("draft", True)
    assert answer(visit, drafts=True, is_superseded=lambda: True) == ("draft", True)
    assert answer(visit, Change("number", "4"), drafts=True) == ("draft", True)
    assert answer(visit, drafts=True) == ("16", False)
    assert answer(visit, Change("number", "2")) == ("4", False)  # a client that would not ask again
    assert visit.view.scene.solved == [2, 4, 2]


def test_a_leap_ahead_runs_there_over_several_frames_and_ends_exactly(monkeypatch):
    monkeypatch.setattr("morphoscope.scenes.elastic_bodies._SECONDS_A_FRAME", 0)
    leaping, exact = (Driver(PAGES["elastic-bodies"].scene, "v=1&scene=spring") for _ in range(2))
    step = str(exact.controls["step"]["value"] + 5)
    frames = [leaping.visit.respond(Request([Change("step", step)], moving=True))]
    while frames[-1].stage.animating:
        frames.append(leaping.visit.respond(Request(moving=True)))
    assert len(frames) == 5 and frames[0].stage.panels[0].title.startswith("Simulating")
    pictures = (each.frame.stage.panels[0].image for each in (leaping.send(), exact.change("step", step)))
    np.testing.assert_array_equal(*pictures)


@pytest.mark.parametrize("at_once", [False, True])
def test_an_export_is_exact_and_of_the_latest_choice(at_once):
    visit, choice, export = Visit("test", Squares), Change("number", "3"), Press("export:square.txt")
    answer(visit)
    if not at_once:
        assert answer(visit, choice, drafts=True) == ("draft", True)
    frame = visit.respond(Request([choice, export] if at_once else [export], is_superseded=lambda: True))
    assert frame.files == [("square.txt", b"9")]


def test_a_step_past_the_end_of_a_draft_leaves_the_run_at_its_own_end():
    driver = Driver(Squares)
    assert answer(driver.visit, Change("number", "3"), drafts=True)[0] == "draft"
    assert driver.send(Press("step:step")).controls["step"]["value"] == 9


def test_a_step_chosen_during_a_draft_is_kept():
    driver = Driver(PAGES["deformable-surfaces"].scene)
    for change in (Change("flow.smoothness", "0.25"), Change("flow.step", "7")):
        stage = driver.visit.respond(Request([change], moving=True)).stage
    assert stage.is_draft and "draft" in stage.panels[0].title
    assert driver.send().controls["flow.step"]["value"] == 7


def test_a_script_made_during_a_leap_goes_to_the_chosen_step(monkeypatch):
    monkeypatch.setattr("morphoscope.scenes.elastic_bodies._SECONDS_A_FRAME", 0)
    driver = Driver(PAGES["elastic-bodies"].scene, "v=1&scene=spring")
    change = Change("step", str(driver.controls["step"]["value"] + 5))
    stage = driver.visit.respond(Request([change], moving=True)).stage
    assert stage.is_draft and stage.script() == driver.send().frame.stage.script()
