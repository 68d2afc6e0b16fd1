"""Zoom, the pixels that are sent for it, and exports of what is on screen."""

import io
import json
import re

import numpy as np
import pytest
from PIL import Image, ImageColor
from scipy.ndimage import center_of_mass

from engine import InputError
from engine.formats.clips import read_clip
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.image.crop import Crop
from engine.render.camera import Camera
from morphoscope.locations import ASSETS
from morphoscope.scenes.snakes import SnakesScene
from morphoscope.stage.painting import COLOURS
from morphoscope.stage.panels import Dots, Label, Lines, Picture
from morphoscope.stage.request import Change, Press, Request, parse_request
from morphoscope.stage.sight import Pace
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder
from tests.recordings import Played, panel_of
from tests.scenes import Driver

PHOTO = np.random.default_rng(0).integers(0, 256, (1600, 2400), np.uint8)
SQUARE = np.array([(20, 20), (60, 20), (60, 60), (20, 60), (20, 20)], float)


def showing(draw):
    return type(
        "Scene", (), {"__init__": lambda self, settings: None, "draw": lambda self, stage: draw(stage)}
    )


def picture_of(data):
    return np.array(Image.open(io.BytesIO(data)))


class Browser:
    def __init__(self, draw, size=(400, 600)):
        self.visit, self.encoder = Visit("test", showing(draw)), FrameEncoder()
        self.send(sizes={"p": size})

    def send(self, *events, moving=False, sizes=None):
        self.frame = self.visit.respond(Request(list(events), moving=moving, sizes=sizes))
        self.panel = self.encoder.describe(self.frame, lossless=not moving)["rows"][0]["panels"][0]
        return self

    def look(self, text, **more):
        return self.send(Change(self.panel["sight"]["setting"], text), **more)


def test_a_large_picture_travels_at_the_panels_size_and_a_zoomed_part_as_it_is():
    browser = Browser(lambda stage: stage.show(Picture(key="p", image=PHOTO)))
    assert picture_of(browser.panel["image"]).shape == (400, 600)
    left, top, right, bottom = (round(edge + 0.5) for edge in browser.look("0.75_0.25_20").panel["covers"])
    assert left <= 1740 < 1860 <= right < left + 200 and top <= 360 < 440 <= bottom
    np.testing.assert_array_equal(picture_of(browser.panel["image"]), PHOTO[top:bottom, left:right])
    assert browser.look("0.752_0.25_20").panel["image"] is None  # within the margin
    assert "look.2400x1600=0.752_0.25_20" in browser.frame.link
    assert "look" not in browser.look("0.5_0.5_1").frame.link and browser.panel["image"]


def test_the_original_is_fetched_once_when_a_copy_is_zoomed_past():
    fetched, copy = [], PHOTO[::4, ::4]
    browser = Browser(
        lambda stage: stage.show(Picture(key="p", image=copy, whole=lambda: fetched.append(1) or PHOTO))
    )
    assert not browser.look("0.5_0.5_8", moving=True).frame.originals and not fetched
    left, top, right, bottom = (round(4 * (edge + 0.5)) for edge in browser.send().panel["covers"])
    np.testing.assert_array_equal(picture_of(browser.panel["image"]), PHOTO[top:bottom, left:right])
    assert browser.look("0.2_0.2_8", moving=True).frame.originals and fetched == [1]
    assert not browser.look("0.5_0.5_1").frame.originals


def ball(stage):
    """A disc of radius 30 about (70, 50), at any size."""
    sight = stage.sight("p", (100, 100), fills=True)
    y, x = np.indices(sight.crop.size)
    centre = sight.crop.placed((70, 50))
    stage.show(
        Picture(
            key="p",
            image=1.0 * (np.hypot(x - centre[0], y - centre[1]) < 30 * sight.crop.scale[0]),
            sight=sight,
        )
    )


def test_a_rendering_has_its_panels_shape_at_rest_and_is_smaller_in_motion():
    browser = Browser(ball, (800, 1600))
    drawn = browser.frame.stage.panels[0].image
    assert drawn.shape == (800, 1600) and drawn.sum() == pytest.approx(np.pi * 240**2, rel=0.01)
    assert browser.panel["covers"] == (-50.5, -0.5, 149.5, 99.5)
    assert browser.send(moving=True).frame.stage.panels[0].image.shape == (362, 724)
    (file,) = browser.send(Press("export:test-p.png", 3840)).frame.files
    assert (picture_of(file[1])[..., 0] > 0).sum() == pytest.approx(np.pi * 576**2, rel=0.01)


def test_a_cropped_camera_sees_points_where_the_crop_places_them():
    camera, crop = (
        Camera.looking_at(np.zeros(3), np.array([1, 2, 5.0]), 3, (512, 512)),
        Crop(90, 40, 390, 190, (450, 900)),
    )
    points = np.random.default_rng(0).normal(size=(20, 3))
    assert camera.cropped(crop).project(points)[:, :2] == pytest.approx(
        crop.placed(camera.project(points)[:, :2]), abs=0.01
    )


@pytest.mark.parametrize("seconds_a_megapixel", [0.01, 0.03, 0.06])
def test_the_pace_settles_at_the_size_that_can_be_drawn_in_time(seconds_a_megapixel):
    pace = Pace()
    for _ in range(60):
        pace.note(pace.pixels * seconds_a_megapixel / 1e6, round(pace.pixels))
    assert 0.007 <= pace.pixels * seconds_a_megapixel / 1e6 <= 0.013


def marked(stage):
    step = stage.player("step", "Step", 0, 5, 10, text=str)
    marks = [
        Lines(SQUARE, "warm", 2, fill=0.5),
        Dots(np.array([[100 + 10 * step, 50.0]]), "cool"),
        Label(150, 30, "é 1"),
    ]
    stage.show(Picture(key="p", image=np.zeros((100, 200)), marks=marks, spacing=0.001))


def centre_of(picture, colour):
    return np.argwhere(np.abs(picture.astype(int) - ImageColor.getrgb(COLOURS[colour])).max(-1) < 40).mean(0)[
        ::-1
    ]


def test_an_export_shows_the_marks_and_the_zoom():
    driver = Driver(showing(marked))
    whole = picture_of(driver.export("test-p.png"))
    assert whole.shape == (640, 1280, 3) and whole[256, 256].tolist() == [127, 46, 46]
    assert center_of_mass(np.maximum(whole[..., 0].astype(int) - whole[..., 1], 0)) == pytest.approx(
        [258.7] * 2, abs=1
    )
    assert centre_of(whole, "cool") == pytest.approx([642.7, 322.7], abs=1)
    assert whole[150:190, 930:1000].min(-1).max() == 255  # the label
    assert (whole[613].min(-1) == 255).sum() == pytest.approx(50 * 6.4, abs=3)  # the bar of 50 µm
    zoomed = picture_of(driver.change("look.200x100", "0.25_0.5_2").export("test-p.png"))
    assert np.flatnonzero(zoomed[300, :, 0] > 100)[[0, -1]] == pytest.approx([260, 776], abs=1)


@pytest.mark.parametrize(
    ("spacing", "text"),
    [(5e-6, "200 nm"), (0.001, "50 µm"), (0.011, "500 µm"), (1.4, "50 mm"), (3e4, "1 km")],
)
def test_the_scale_bar_is_a_round_length(spacing, text):
    picture = Picture(key="p", image=np.zeros((100, 200)), spacing=spacing)
    assert picture.scale_bar(picture.home)[1] == text


def test_a_film_shows_what_play_shows_and_leaves_the_view_as_it_was():
    driver = Driver(showing(marked)).change("step", 2)
    link, frames = driver.frame.link, read_clip(NamedFile("film.mp4", driver.export("test.mp4"))).frames
    assert [centre_of(frame, "cool")[0] for frame in frames] == pytest.approx(
        642.7 + 64 * np.arange(6), abs=2
    )
    assert driver.frame.link == link


def test_a_picture_with_nothing_over_it_is_exported_as_its_own_pixels():
    driver = Driver(showing(lambda stage: stage.show(Picture(key="p", image=PHOTO[:40, :30]))))
    np.testing.assert_array_equal(picture_of(driver.export("test-p.png")), PHOTO[:40, :30])


def test_exports_have_the_stylesheets_colours():
    styled = dict(
        re.findall(r"\.stage \.(\w+) \{ color: (#\w+); \}", (ASSETS / "stage.css").read_text("utf-8"))
    )
    assert len(styled) == 7
    assert all(
        ImageColor.getrgb(COLOURS[role]) == ImageColor.getrgb(colour) for role, colour in styled.items()
    )


def sizes_of(sizes):
    return parse_request(json.dumps({"events": [], "link": None, "moving": False, "sizes": sizes})).sizes


@pytest.mark.parametrize(
    "sizes", [[], {"p": [0, 5]}, {"p": ["5", 5]}, {"p": [float("nan"), 5]}, dict.fromkeys(range(101), (5, 5))]
)
def test_impossible_sizes_are_refused(sizes):
    with pytest.raises(InputError):
        sizes_of(sizes)


def test_a_huge_panel_is_drawn_smaller_in_its_shape():
    assert sizes_of({"p": [16000, 25600], "q": [10, 1e6]}) == {"p": (1600, 2560), "q": (1, 4096)}


def test_crowded_labels_come_with_the_zoom():
    labels = [Label(x, y, "1") for x in range(0, 2400, 100) for y in range(0, 1600, 100)]
    browser = Browser(lambda stage: stage.show(Picture(key="p", image=PHOTO, marks=labels)))
    assert not browser.panel["marks"]
    assert len(browser.look("0.5_0.5_4").panel["marks"]) == 6 * 4


def test_a_zoomed_film_is_as_sharp_as_the_screen():
    fetched, copy = [], np.full((40, 60), 0.5)
    stripes = np.tile(np.arange(600) // 5 % 2 * 1.0, (400, 1))

    def draw(stage):
        stage.run("step", "Step", 2, 10)
        stage.show(Picture(key="p", image=copy, whole=lambda: fetched.append(1) or stripes))

    driver = Driver(showing(draw)).change("look.60x40", "0.5_0.5_8")
    fetched.clear()
    frames = read_clip(NamedFile("film.mp4", driver.export("test.mp4"))).frames
    assert min(np.std(frame) for frame in frames) > 100 and fetched == [1]


def test_a_replay_holds_only_the_part_in_sight():
    driver = Driver(showing(lambda stage: stage.show(Picture(key="p", image=PHOTO[:400, :600]))))
    driver.change("look.600x400", "0.75_0.25_4").press("Share")
    (stop,) = Played.stops_of(driver.press("HTML replay").frame.files[0][1])
    np.testing.assert_array_equal(stop.picture(stop.frames[0], "p")[..., 0], PHOTO[50:150, 375:525])
    panel = panel_of(stop.frames[0], "p")
    assert panel["x_range"] == [374.5, 524.5] and panel["sight"]["look"] == [0.5, 0.5, 1]


def test_other_data_of_the_same_size_opens_whole():
    first, second = ((f"{at}.png", encode_png(PHOTO[at : at + 60, :80])) for at in (0, 60))
    driver = Driver(SnakesScene, page="snakes").upload("data", first).change("look.80x60", "0.3_0.3_4")
    assert "look." in driver.change("data.read.pixel_size", "2 mm").frame.link
    assert "look." not in driver.upload("data", second).frame.link
    assert "look." not in driver.change("look.80x60", "0.3_0.3_4").pick("data", "0.png").frame.link


def test_pictures_that_are_made_from_each_other_are_exported_at_full_size():
    def draw(stage):
        stage.run("step", "Step", 1, 10)
        sights = {key: stage.sight(key, (100, 100)) for key in ("photo", "model", "error")}
        image = np.zeros(sights["model"].crop.size)
        stage.show(*(Picture(key=key, image=image, sight=sight) for key, sight in sights.items()))

    driver = Driver(showing(draw))
    assert picture_of(driver.export("test-error.png")).shape == (1920, 1920, 3)
    assert Image.open(io.BytesIO(driver.export("test.gif"))).size == (640, 213)  # no three equal widths


def test_the_film_of_a_loop_holds_each_step_once_at_the_players_rate():
    def draw(stage):
        step = stage.player("step", "Step", 0, 4, 4, text=str, loops=True)
        stage.show(Picture(key="p", image=np.full((8, 8), step % 4 / 4)))

    film = Image.open(io.BytesIO(Driver(showing(draw)).export("test.gif")))
    assert (film.n_frames, film.info["duration"]) == (4, 250)
