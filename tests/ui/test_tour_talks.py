"""Slides, notes, sweeps, real data and embedding."""

import html
import json
import re
from itertools import count
from types import SimpleNamespace
from urllib.parse import parse_qs

import numpy as np
import pytest

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from morphoscope.contents import PAGES
from morphoscope.scenes.snakes import SnakesScene
from morphoscope.scenes.tours import ToursScene
from morphoscope.stage.panels import Picture
from morphoscope.stage.request import Change, Press
from morphoscope.tours.stop import Real, Stop, Sweep
from morphoscope.tours.sweeping import value_at
from morphoscope.tours.tour import Tour
from morphoscope.workspace.sources import Source, SourceMenu
from tests.leaks import opened_up
from tests.recordings import Played
from tests.samples import sample
from tests.scenes import Driver
from tests.ui.test_tours import THREE, tours

PICTURE = ("Smith.png", encode_png(np.full((20, 30), 70, np.uint8)))
NOTED = Tour("T", (Stop(kind="title", title="One", notes="hush"), Stop(kind="text", text="$x^2$ <b>")))


class GreyScene:
    def __init__(self, settings):
        sources = {
            "made": Source("Made", lambda: 1.0),
            "yaleb": Source("Real", lambda: 0.5, download="yaleb"),
        }
        self.menu = SourceMenu(settings, sources, "Own")

    def draw(self, stage):
        if (grey := self.menu.choose(stage, "Data")) is not None:
            for key in ("a", "b", "level"):
                level = stage.count(key, key, 2, 0, 10)
            stage.show(
                Picture(key="grey", image=np.full((4, 4), grey * level / 10), on_gesture=lambda _: None)
            )


@pytest.fixture
def installed(monkeypatch):
    """A page of one grey, a clock that gains 0.25 s a reading, and the names of the installed sets."""
    names, ticks = set(), count()
    monkeypatch.setitem(PAGES, "grey", SimpleNamespace(title="Grey", scene=GreyScene))
    monkeypatch.setattr("morphoscope.stage.playback.time", SimpleNamespace(monotonic=lambda: next(ticks) / 4))
    for module in ("tours.showing", "workspace.sources"):
        monkeypatch.setattr(f"morphoscope.{module}.is_ready", names.__contains__)
    return names


def kept_tour(driver):
    return Tour.from_text(driver.frame.stage.kept["tour"])


def linked_tour(link):
    return Tour.from_text(parse_qs(link)["stops"][0])


def replayed(driver):
    (file,) = driver.press("Share").press("HTML replay").frame.files
    return [frame for stop in Played.stops_of(file[1]) for frame in stop.frames]


def test_a_text_slide_has_equations_and_no_other_markup():
    driver = tours("tour=mine").press("Text").change("text.0", "[a](https://a.b) **b** <i>\n$$x\n+y$$")
    first, second = json.loads(driver.header)["rows"][0]["panels"][0]["paragraphs"]
    assert first == ["[a](https://a.b) **b** <i>"] and second[1][0] == "math"


def test_slides_come_after_the_stop_on_screen_and_the_list_jumps_while_presenting():
    driver = tours(kept=THREE.to_text()).press("Title").change("title.1", "The $N$-mode SVD").press("Present")
    assert [text for _, text in driver.controls["stop"]["options"][:2]] == [
        "1. Snakes: a",
        "2. The N-mode SVD",
    ]
    assert driver.change("stop", 3).frame.stage.caption == "c"


def test_a_picture_is_private_until_its_file_is_sent():
    speaker = tours().upload("", PICTURE)
    assert "no longer here" in tours(speaker.frame.link).messages[0]
    file = speaker.export("tour.morphoscope")
    assert b"Smith" not in opened_up(file)
    colleague = tours().upload("", ("tour.morphoscope", file))
    np.testing.assert_array_equal(colleague.image("slide-picture"), speaker.image("slide-picture"))
    tomorrow = tours(kept=speaker.frame.stage.kept["tour"]).upload("", PICTURE)
    assert "slide-picture" in tomorrow.panels and len(kept_tour(tomorrow).stops) == 1


def test_a_file_that_is_no_picture_adds_no_stop():
    driver = tours(kept=NOTED.to_text()).upload("picture", ("a.png", b"nothing"))
    assert driver.frame.notices and kept_tour(driver) == NOTED


@pytest.mark.parametrize("is_opened", [False, True])
def test_notes_leave_only_in_the_export_that_names_them(is_opened):
    speaker = tours().upload("", ("t.json", NOTED.to_file())) if is_opened else tours(kept=NOTED.to_text())
    assert speaker.frame.stage.prompts["notes"] == [["hush"]]
    assert linked_tour(speaker.frame.link) == NOTED.without_notes()
    assert b"hush" not in speaker.export("tour.json") and b"hush" in speaker.export("tour-with-notes.json")
    assert speaker.shared().frame.stage.prompts["notes"] == []
    assert "hush" not in str(replayed(speaker))
    again = Driver(type(speaker.scene), speaker.frame.link, "tours", speaker.frame.stage.kept.texts)
    assert again.frame.stage.prompts["notes"] == [["hush"]]
    assert "hush" not in str(again.press("Present").frame.stage.controls)


def test_notes_travel_with_the_pictures_when_asked():
    speaker = tours().upload("", PICTURE).change("notes.0", "hush")
    for name, notes in (("tour", []), ("tour-with-notes", [["hush"]])):
        lectern = tours().upload("", ("t.morphoscope", speaker.export(f"{name}.morphoscope")))
        assert lectern.send().frame.stage.prompts["notes"] == notes and "slide-picture" in lectern.panels
        assert not linked_tour(lectern.frame.link).has_notes


def test_a_replay_has_every_slide_of_a_long_tour():
    tour = Tour(stops=tuple(Stop(kind="text", text=f"$x_{{{at}}}$") for at in range(60)))
    frames = replayed(tours(kept=tour.to_text()))
    assert len({str(frame["rows"]) for frame in frames}) == len(frames) == 60
    assert frames[59]["rows"][0]["panels"][0]["paragraphs"][0][1][0] == "math"


def test_text_that_comes_late_or_has_no_room_is_not_lost(monkeypatch):
    driver = tours(kept=NOTED.to_text()).press("Next").send(Change("title.0", "Late"))
    assert kept_tour(driver).stops[0].title == "Late"
    monkeypatch.setattr("morphoscope.tours.tour.MAX_TEXT", 300)
    long = np.random.default_rng(0).bytes(400).hex()
    assert driver.change("text.1", long).frame.notices and driver.controls["text.1"]["value"] == long


def test_what_a_browser_kept_in_version_1_is_still_its_own():
    link = sample("tour-link-v1.txt").data.decode().strip().partition("?")[2]
    driver = tours(f"{link}&tour=mine", parse_qs(link)["stops"][0]).change("notes.0", "New")
    assert [(stop.page, stop.notes) for stop in kept_tour(driver).stops] == [
        ("snakes", "New"),
        ("topology", ""),
    ]


def sweeping(sweep):
    return tours("tour=mine&present=1", Tour(stops=(Stop("grey", "v=1", sweep=sweep),)).to_text())


def test_a_sweep_runs_through_its_values_and_leaves_the_link_alone(installed):
    driver = sweeping(Sweep("level", ((10,), (0,)), 2))
    link, seen = driver.frame.link, [driver.controls["level"]["value"]]
    while driver.frame.stage.animating:
        seen.append(driver.send().controls["level"]["value"])
    assert seen == [10, 10, 8, 7, 5, 3, 2, 0, 0] and driver.frame.link == link
    assert driver.press("Sweep again").controls["level"]["value"] == 10


@pytest.mark.parametrize("touch", [lambda each: each.change("a", 1), lambda each: each.drag("grey", (1, 1))])
def test_the_hand_ends_a_sweep(installed, touch):
    driver = sweeping(Sweep("level", ((10,), (0,)), 2)).send().send()
    assert not touch(driver).frame.stage.animating and driver.send().controls["level"]["value"] == 8


def test_a_sweep_with_no_values_returns_to_the_saved_view():
    slider = {"kind": "slider", "value": 0.2, "low": 0, "high": 1, "step": 0.01}
    assert [value_at(Sweep("a"), slider, at) for at in (0, 0.5, 1)] == ["0.2", "1", "0.2"]
    disc = [value_at(Sweep("a"), {"kind": "disc", "value": [0.1, 0]}, at) for at in (0.5, 1)]
    assert [[float(each) for each in text.split("_")] for text in disc] == [[-0.6, 0], [0.1, 0]]


def test_a_sweep_of_no_such_control_says_so(installed):
    assert "cannot sweep gone" in sweeping(Sweep("gone")).frame.notices[0]


def test_the_editor_sets_a_sweep_and_refuses_bad_values(installed):
    driver = tours(kept=Tour(stops=(Stop("grey", "v=1"),)).to_text()).change("sweep", "level")
    driver.change("through.0", "9, 1").change("seconds.0", "3")
    assert all(driver.change("through.0", bad).frame.notices for bad in ("x", "1", "nan 1", "1 2/3"))
    assert kept_tour(driver).stops[0].sweep == Sweep("level", ((9,), (1,)), 3)


@pytest.mark.parametrize(("start", "other"), [("made", "yaleb"), ("yaleb", "made")])
def test_a_stop_uses_real_data_only_where_it_is_installed(installed, start, other):
    installed.add("yaleb")
    driver = tours(kept=Tour(stops=(Stop("grey", f"v=1&data={start}"),)).to_text()).change("real", other)
    driver.change("caption.0", other).press(f"Show the {'real' if other == 'made' else 'built-in'} data")
    link = driver.change("caption.0", start).frame.link
    for caption, grey in (("yaleb", 0.1), ("made", 0.2)):
        reader = tours(link)
        assert reader.frame.stage.caption == caption and reader.image("grey")[0, 0] == grey
        installed.clear()


def test_a_set_that_this_release_does_not_know_falls_back(installed):
    stop = Stop("grey", "v=1", "made", real=Real(("future",), "v=1&data=future"))
    assert tours(kept=Tour(stops=(stop,)).to_text()).frame.stage.caption == "made"


@pytest.mark.parametrize(
    "fault",
    [
        {"kind": []},
        {"kind": "film"},
        {"notes": 3},
        {"text": "x" * 1201},
        {"sweep": {"control": "a", "seconds": 0}},
        {"sweep": {"control": "a", "through": [1, "2"]}},
        {"sweep": {"control": "a", "through": [1, 10**400]}},
        {"real": {"sets": "yaleb", "link": "v=1"}},
        {"real": {"sets": [1], "link": "v=1"}},
    ],
)
def test_a_bad_field_names_its_stop(fault):
    whole = {"version": 2, "title": "", "stops": [{"page": "a", "link": "", **fault}]}
    with pytest.raises(InputError, match="Stop 1 of t"):
        Tour.from_file(NamedFile("t.json", json.dumps(whole).encode()))


def test_the_iframe_shows_the_view_with_no_way_to_send_or_take_files():
    page = Driver(SnakesScene, page="snakes").change("snake.step", 3).press("Present").press("Share")
    (snippet,) = (each["value"] for each in page.frame.dialog.controls if each["key"] == "share.embed")
    guest = Driver(SnakesScene, html.unescape(re.search(r'src="[^?]*\?([^"]*)', snippet)[1]), "snakes")
    guest.assert_shows_the_same_as(page)
    assert {each["place"] for each in guest.controls.values()} == {"under"}
    assert not guest.send(Press(":Share")).frame.dialog and not guest.frame.stage.exports
    assert guest.upload("", PICTURE).frame.notices and not guest.workspace.items


def test_an_embedded_view_offers_no_download(installed, monkeypatch):
    monkeypatch.setattr("morphoscope.workspace.sources.is_personal", lambda: True)
    assert any("Download" in key for key in Driver(GreyScene, "data=yaleb&present=1").controls)
    assert not Driver(GreyScene, "data=yaleb&embedded=1").controls


def test_an_embedded_tour_lets_the_keys_go_at_its_ends():
    driver = tours(f"tour=given&stops={NOTED.to_text()}&embedded=1")
    assert set(driver.frame.stage.keys.values()) == {"step:Next"} and not driver.frame.stage.prompts
    assert set(driver.press("Next").frame.stage.keys.values()) == {"step:Back"}


def test_a_lesson_in_a_tour_names_its_subject_and_leads_to_its_page():
    driver = Driver(ToursScene, "v=1&tour=highlights&edition=2&stop=7", page="tours")
    assert driver.frame.stage.heading == "Snakes"
    page, link = driver.press("Open this view on its page").frame.go.split("?")
    lesson = Driver(PAGES[page].scene, link, page=page)
    assert "explanation" in lesson.panels and lesson.controls["lesson"]["value"] == "energy"


def test_a_stop_offers_no_upload_that_the_tour_would_refuse():
    stops = Tour("T", (Stop(page="tensortextures", link="v=1&tab=shapes"),)).to_text()
    driver = Driver(ToursScene, f"v=1&tour=given&stops={stops}", page="tours")
    assert driver.controls["shape"]["opener"] is None
