import json
import threading

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from engine import InputError
from engine.progress import listening, report
from morphoscope.stage import wire
from morphoscope.stage.once import Once
from morphoscope.stage.panels import Picture, Table
from morphoscope.stage.request import MAX_MESSAGE, Change, Gesture, Request, parse_request
from morphoscope.stage.view import FAULT
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder
from tests.scenes import Driver


class Grey:
    def __init__(self, settings):
        pass

    def draw(self, stage):
        level = stage.count("level", "Level", 10, 0, 255)
        if level == 13:
            raise ZeroDivisionError("/a/server/path")
        stage.player("step", "Step", 0, 5, 1e9, text=str)
        stage.show(
            Picture(key="grey", image=np.full((8, 8), level, np.uint8)),
            Table(key="names", header=["name"], rows=[["=1+1"]]),
        )


def sent_image(encoder, visit, *events, lossless):
    data = encoder.encode(visit.respond(Request(list(events))), lossless=lossless)
    length = int.from_bytes(data[:4], "little")
    image = json.loads(data[4 : 4 + length])["rows"][0]["panels"][0]["image"]
    return image and data[4 + length + image["$bytes"][0] :][:3]


def test_images_go_as_jpeg_in_motion_as_png_at_rest_and_not_again():
    encoder, visit = FrameEncoder(), Visit("grey", Grey)
    assert sent_image(encoder, visit, lossless=True) == b"\x89PN"
    assert sent_image(encoder, visit, lossless=False) is None
    assert sent_image(encoder, visit, Change("level", "20"), lossless=False) == b"\xff\xd8\xff"
    assert sent_image(encoder, visit, lossless=True) == b"\x89PN"


def test_a_fault_shows_no_detail_and_leaves_the_controls():
    stage = Visit("grey", Grey).respond(Request(link="level=13")).stage
    assert stage.panels[0].paragraphs == [FAULT]
    assert "level" in stage.on_change


def test_only_declared_settings_can_be_changed():
    assert "other" not in Driver(Grey).send(Change("other", "1")).frame.link


def test_the_player_steps_plays_to_the_end_and_stops():
    driver = Driver(Grey).press("step").press("step").press("back")
    assert driver.controls["step"]["value"] == 1
    driver.press("play").send()
    assert driver.controls["step"]["value"] == 5 and not driver.frame.stage.animating
    assert driver.press("reset").controls["step"]["value"] == 0


def test_an_exported_table_holds_no_formula():
    assert b"\n=1+1" not in (table := Driver(Grey).export("test-names.csv")) and b"1+1" in table


def test_a_request_is_parsed():
    text = '{"events": [["move", "face", 1, 2.5, 1]], "link": null, "moving": true}'
    assert parse_request(text) == Request([Gesture("face", "move", 1, 2.5, 1)], None, True)


@pytest.mark.parametrize(
    "event", ['["move","a",NaN,0,1]', '["move","a",1e999,0,1]', '["change","a",3]', "[" * 9999]
)
def test_a_bad_event_is_refused(event):
    with pytest.raises(InputError):
        parse_request(f'{{"events": [{event}], "link": null, "moving": false}}')


@given(st.text() | st.just(" " * (MAX_MESSAGE + 1)))
def test_other_text_is_refused(text):
    with pytest.raises(InputError):
        parse_request(text)


def test_a_second_caller_waits_for_the_one_build_and_sees_its_progress():
    started, seen, builds = threading.Event(), threading.Event(), []

    def build():
        builds.append(report("Rendering", 0.5))
        started.set()
        seen.wait(10)
        return object()

    once, heard = Once(build), []
    threading.Thread(target=once).start()
    started.wait(10)
    with listening(lambda *progress: (heard.append(progress), seen.set())):
        assert once() is once()
    assert len(builds) == 1 and heard[0] == ("Rendering", 0.5)


class Solver:
    """It stops after as many steps as this machine takes."""

    steps = 30

    def __init__(self, settings):
        pass

    def draw(self, stage):
        stage.player("step", "Step", self.steps, self.steps, 1, text=str)


@pytest.mark.parametrize("elsewhere", [29, 30, 31])
def test_a_link_to_a_finished_run_opens_finished_however_many_steps_it_takes(monkeypatch, elsewhere):
    finished, half_way = (Driver(Solver).change("step", step).frame.link for step in (30, 12))
    monkeypatch.setattr(Solver, "steps", elsewhere)
    for link, step in [(finished, elsewhere), ("v=1&step=31", elsewhere), (half_way, 12)]:
        driver = Driver(Solver, link)
        assert driver.controls["step"]["value"] == step and not driver.frame.notices
        assert driver.press("back").controls["step"]["value"] == step - 1


def test_a_frame_over_the_limit_is_refused_and_keeps_its_controls(monkeypatch):
    monkeypatch.setattr(wire, "MAX_FRAME_BYTES", 500)
    data = FrameEncoder().encode(Driver(Grey).frame, lossless=True)
    header = json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])
    assert "too large" in header["rows"][0]["panels"][0]["paragraphs"][0]
    assert header["controls"][0]["key"] == "level"


def test_notices_go_when_the_visitor_does_something_new():
    driver = Driver(Grey, "v=1&level=999")
    assert driver.frame.notices and not driver.frame.clears
    assert not driver.send().frame.clears and not driver.send(Gesture("grey", "up", 0, 0)).frame.clears
    assert driver.change("level", 3).frame.clears
