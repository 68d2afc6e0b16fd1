import json
import zipfile
from io import BytesIO
from urllib.parse import parse_qsl

import numpy as np
import pytest

from engine.errors import InputError
from engine.formats.public_sets.registry import CATALOGUE
from morphoscope.commands.publish import publish
from morphoscope.contents import PAGES
from morphoscope.recording.dials import Axis
from morphoscope.recording.document import Ways
from morphoscope.recording.planning import Budget
from morphoscope.recording.publishing import Studio, live_address
from morphoscope.recording.reel import Reel, record
from morphoscope.recording.shows import Show, tour_show
from morphoscope.stage.panels import Dots, Picture
from morphoscope.stage.request import Change
from morphoscope.stage.view import View
from morphoscope.tours.stop import Real, Stop
from morphoscope.tours.tour import Tour
from morphoscope.widgets.solid import Solid
from morphoscope.workspace import sources
from morphoscope.workspace.sources import Source, SourceMenu
from morphoscope.workspace.workspace import Workspace
from tests.recordings import Played, panel_of, show_in
from tests.scenes import Driver


class Mixer:
    """Its picture states its settings: red, green and blue, each 0 to 250."""

    def __init__(self, settings):
        self.settings = settings

    def draw(self, stage):
        red, green = stage.count("red", "Red", 2, 0, 10), stage.count("green", "Green", 0, 0, 5)
        blue = stage.count("blue", "Blue", 1, 0, 5)

        def click(gesture):
            self.settings["blue"] = int(np.clip((gesture.x + 0.5) // 10, 0, 5))

        image = np.full((20, 60, 3), (25 * red, 50 * green, 50 * blue), np.uint8)
        stage.show(Picture(key="mix", image=image, on_gesture=click))


class Noise:
    def __init__(self, settings):
        pass

    def draw(self, stage):
        seed = stage.count("a", "A", 0, 0, 99) + 100 * stage.count("b", "B", 0, 0, 99)
        stage.show(Picture(key="noise", image=np.random.default_rng(seed).random((110, 110))))


class Runner:
    """A run that is longer at a higher pace, and a picture to draw on."""

    def __init__(self, settings):
        self.settings = settings
        settings.desk.by_hand("dot")

    def draw(self, stage):
        pace = stage.count("pace", "Pace", 1, 1, 3)
        step, dot = stage.run("step", "Run", 4 * pace, 10), self.settings.numbers("dot", (1, 1))

        def draw_dot(gesture):
            self.settings["dot"] = gesture.x, gesture.y

        marks = [Dots(np.array([dot]))]
        stage.show(
            Picture(key="run", image=np.full((8, 8), step, np.uint8), marks=marks, on_gesture=draw_dot)
        )


class Turned:
    def __init__(self, settings):
        self.solid = Solid(settings, angles=(170, 60))

    def draw(self, stage):
        x, y, z = self.solid.camera().position
        caption = json.dumps(np.degrees([np.arctan2(x, z), np.arctan2(y, np.hypot(x, z))]).tolist())
        stage.show(self.solid.panel(stage, render=lambda camera: np.zeros((4, 4, 3)), caption=caption))


def played(scene, size=1e6):
    packs = record(
        Reel("", lambda: View("test", scene), Stop("test")), Budget(size), "", with_links=True
    ).packs
    assert sum(map(len, packs.values())) <= size
    return Played(packs, next(iter(packs)))


def test_three_controls_combine_and_each_frame_is_the_view_at_its_position():
    mixer = played(Mixer)
    assert mixer.dials == ["red", "green", "blue"] and len(mixer.positions) == 11 * 6 * 6
    for (red, green, blue), frame in mixer.positions.items():
        assert mixer.picture(frame, "mix")[0, 0].tolist() == [25 * red, 50 * green, 50 * blue]
        assert [control["value"] for control in frame["controls"]] == [red, green, blue]
        assert dict(parse_qsl(frame["link"]))["blue"] == f"{blue:g}"


def test_a_click_is_recorded_as_a_table_of_what_it_sets():
    index = played(Mixer, 3e4).index
    cells = np.reshape(index["gestures"]["mix"]["sets"]["blue"], (-1, index["columns"]))
    assert (cells == np.repeat(range(6), index["columns"] // 6)).all()


@pytest.mark.parametrize("size", [1.2e5, 5e5])
def test_a_recording_fills_most_of_its_size_and_never_passes_it(size):
    noise = played(Noise, size)
    assert sum(map(len, noise.images)) > 0.6 * size and len(set(noise.images)) == len(noise.images)
    assert {(0, 0), (99, 0), (0, 99)} <= noise.positions.keys()


def test_a_player_keeps_its_share_of_a_run_that_grows_and_hand_work_is_left_to_the_live_app():
    runner = played(Runner)
    assert runner.index["live_only"] == ["run"] and runner.index["rate"] == 10 and len(runner.positions) == 15
    for (step, pace), frame in runner.positions.items():
        assert runner.picture(frame, "run").flat[0] == step * pace
        assert panel_of(frame, "run")["marks"][0]["points"].tolist() == [1, 1]


def test_a_solid_is_recorded_all_round_and_never_over_the_pole():
    turned = played(Turned)
    assert len({azimuth for azimuth, _ in turned.positions}) == 72
    for (across, up), frame in turned.positions.items():
        azimuth, elevation = json.loads(panel_of(frame, "camera")["caption"])
        assert abs((azimuth - 170 - across + 180) % 360 - 180) < 0.5
        assert elevation == pytest.approx(60 + up, abs=0.5) and elevation < 85.5


@pytest.mark.parametrize("count", [2, 3, 7, 30])
def test_an_axis_keeps_its_ends_and_its_start(count):
    for start in range(20):
        assert {0, start, 19} <= set(values := Axis.of(start, range(20)).spread(count)) and len(
            values
        ) <= count + 1


class Licensed:
    def __init__(self, settings):
        examples = {
            name: Source(
                name,
                lambda: np.ones((4, 4)),
                download=name if name in CATALOGUE else None,
                is_local=name == "pie",
            )
            for name in ("london", "yaleb", "pie")
        }
        self.menu = SourceMenu(settings, examples, "Own")

    def draw(self, stage):
        stage.show(Picture(key="face", image=self.menu.choose(stage, "Data")))


@pytest.mark.parametrize("name", ["yaleb", "pie", "london"])
def test_only_sets_whose_terms_allow_it_are_recorded_and_with_those_terms(name, monkeypatch):
    monkeypatch.setattr(sources, "is_ready", lambda _: True)
    driver = Driver(Licensed, f"data={name}").press("Share")
    assert (":HTML replay" in driver.frame.dialog.on_press) == (name == "london")
    alone, in_a_tour = (Reel("", lambda: driver.visit.view, Stop("test"), guided) for guided in (False, True))
    (stop,) = Played.stops_of(Studio().single_file(Show("", [in_a_tour]), 1e6))
    assert bool(stop.images) == ("CC BY 4.0" in stop.frames[0]["credit"]) == (name == "london")
    if name != "london":
        with pytest.raises(InputError, match="do not allow"):
            Studio().single_file(Show("", [alone]), 1e6)


def test_a_tour_falls_back_from_real_data_that_may_not_be_passed_on(monkeypatch):
    monkeypatch.setattr("morphoscope.tours.showing.is_ready", lambda _: True)
    stops = [
        Stop("eigenfaces", "data=crowd", real=Real((name,), f"data={name}")) for name in ("yaleb", "london")
    ]
    reels = tour_show(Tour(stops=tuple(stops)), Workspace()).reels
    assert [reel.stop.link for reel in reels] == ["data=crowd", "data=london"]


def test_every_example_that_comes_from_the_data_folder_is_known_as_such(monkeypatch, tmp_path):
    def examples():
        menus = ((path, menu) for path, entry in PAGES.items() for menu in View(path, entry.scene).desk.menus)
        return {(path, menu.key, name): each for path, menu in menus for name, each in menu.sources.items()}

    here = examples()
    monkeypatch.setenv("MORPHOSCOPE_DATA", str(tmp_path))
    built_in = examples()
    assert {key for key, each in here.items() if each.is_local} == here.keys() - built_in.keys()


def test_share_gives_a_site_within_the_chosen_size_that_names_a_live_app_only_if_asked():
    driver = Driver(Mixer).press("Share").send(Change("share.size", "2"))
    _, page = driver.press("HTML replay").frame.files[0]
    assert show_in(page)["live"] == "" and not any(frame["link"] for frame in Played.stops_of(page)[0].frames)
    _, data = driver.send(Change("share.live", "lab.example.org/m")).press("Site (zip)").frame.files[0]
    site = zipfile.ZipFile(BytesIO(data))
    assert show_in(site.read("index.html"))["live"] == "https://lab.example.org/m/" and len(data) < 2e6


def test_a_title_stays_text():
    title = "</script></title><script>alert(1)</script>"
    show = tour_show(Tour(title, (Stop(kind="title", title=title),)), Workspace())
    page = Studio(Ways()).single_file(show, 1e6)
    assert b"<script>alert" not in page and show_in(page)["stops"][0]["label"] == title


@pytest.mark.parametrize(
    ("typed", "address"),
    [("", ""), (" a.org ", "https://a.org/"), ("http://a.org:8501/m/?v=1#x", "http://a.org:8501/m/")],
)
def test_a_live_address_is_taken_as_people_type_it(typed, address):
    assert live_address(typed) == address


@pytest.mark.parametrize(
    "typed", ["javascript:alert(1)", "ftp://a.org", "https://me:pw@a.org", "a b", "http://["]
)
def test_anything_else_is_no_live_address(typed):
    with pytest.raises(InputError, match="needs an address"):
        live_address(typed)


def test_publishing_again_replaces_the_site_and_nothing_else(tmp_path):
    def tour(word):
        (path := tmp_path / f"{word}.json").write_bytes(
            Tour(word, (Stop(kind="text", text=word, notes="hush"),)).to_file()
        )
        return str(path)

    def files():
        return {
            path.relative_to(out).as_posix(): path.read_bytes() for path in out.rglob("*") if path.is_file()
        }

    out = tmp_path / "site"
    publish(out, [tour("one"), tour("two")])
    assert b'href="tour-2.html">two<' in files()["index.html"]
    (out / "CNAME").write_text("mine")
    before = files()
    with pytest.raises(InputError, match="needs its scene file"):
        publish(out, views=["/snakes?v=1&data=own"])
    assert files() == before
    publish(out, [tour("three")])
    assert len(files()) == 4 and files()["CNAME"] == b"mine"
    packs = {name.removeprefix("frames/"): data for name, data in files().items()}
    assert "hush" not in str(Played.stops_of(files()["index.html"], packs)[0].frames)
    with pytest.raises(InputError, match="already holds"):
        publish(tmp_path, [tour("four")])
