import io
import json
import os
import time
import zipfile
from urllib.parse import parse_qs

import numpy as np
import pytest

from engine.errors import InputError
from engine.formats.files import NamedFile
from engine.formats.images import encode_png
from tests.scenes import Driver
from ui.scenes.snakes import SnakesScene
from ui.scripts import literal, script
from ui.sharing import reach, store
from ui.sharing.scene_file import SavedScene, read_scene, write_scene
from ui.stage.request import Change, Keepsake
from ui.stage.slots import Upload


@pytest.fixture(autouse=True)
def scenes_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_SCENES", str(tmp_path))
    return tmp_path


def disc(radius):
    y, x = np.indices((90, 120))
    return encode_png((np.hypot(x - 60, y - 45) < radius).astype(float))


def snakes(link=""):
    return Driver(SnakesScene, link, page="snakes")


def outlined():
    driver = snakes().upload("picture", ("Ann Smith.png", disc(25)))
    return driver.drag("image", (25, 10), (95, 10), (95, 80), (25, 80), (25, 10)).change("snake.step", 20)


def dialog_text(driver):
    return json.dumps(driver.frame.dialog.controls, ensure_ascii=False)


def scene_of(size):
    return SavedScene("snakes", "v=1", (Upload("picture", (NamedFile("a.png", bytes(size)),)),))


def test_opening_share_stores_nothing_and_names_what_it_would(scenes_folder):
    driver = outlined().press("Share")
    assert not list(scenes_folder.glob("*"))
    assert "Ann Smith.png" in dialog_text(driver) and "--host 0.0.0.0" in dialog_text(driver)
    assert "Smith" not in driver.frame.link and snakes(driver.frame.link).messages


def test_a_stored_view_has_a_short_link_until_its_owner_deletes_it():
    owner = outlined().press("Share").press("Store on this server")
    link, keys = owner.frame.link, owner.frame.keep["stored"]
    assert parse_qs(link).keys() == {"v", "stored"}
    owner.assert_link_restores()
    reader = snakes(link).press("Share")
    assert reader.frame.link == link and "Delete" not in dialog_text(reader)
    snakes(link).send(Keepsake("stored", keys)).press("Share").press("Delete it from the server")
    late = snakes(link)
    assert "deleted" in late.messages[0] and "image" not in late.panels
    assert "image" in late.press("Open this page's example").panels


def test_a_reader_s_changes_travel_with_the_stored_files_but_not_with_new_ones():
    reader = snakes(outlined().press("Share").press("Store on this server").frame.link)
    reader.change("snake.tension", reader.controls["snake.tension"]["high"]).assert_link_restores()
    assert "stored" not in reader.upload("picture", ("other.png", disc(10))).frame.link


def test_a_scene_holds_only_files_that_are_in_use_and_ticked():
    def names(driver):
        scene = read_scene(NamedFile(*driver.press("Scene file").frame.files[0]))
        return [file.name for upload in scene.uploads for file in upload.files]

    driver = snakes().upload("frames", ("old.png", disc(5))).upload("start", ("its-mask.png", disc(9)))
    driver.upload("picture", ("new.png", disc(25)))
    driver.upload("picture", ("broken.png", b"?")).upload("reference", ("mask.png", disc(24))).press("Share")
    assert names(driver) == ["new.png", "mask.png"]
    assert names(driver.send(Change("share.upload.1", "0"))) == ["new.png"]
    assert names(driver.press("Close").change("data", "coins").press("Share")) == []


def test_a_scene_file_gives_the_same_view_with_its_mask():
    first = outlined().upload("reference", ("mask.png", disc(24)))
    scene = read_scene(NamedFile(*first.press("Share").press("Scene file").frame.files[0]))
    second = snakes()
    second.post(second.visit.view.open, scene).assert_shows_the_same_as(first)
    assert "Dice" in str(second.frame.stage.panels)


def test_scenes_expire(monkeypatch, scenes_folder):
    stored, now = store.id_of(store.save(scene_of(10), days=1)), time.time()
    assert store.load(stored).uploads[0].size == 10
    monkeypatch.setattr(time, "time", lambda: now + store.DAY + 1)
    with pytest.raises(InputError, match="expired"):
        store.load(stored)
    assert not list(scenes_folder.iterdir())


def test_the_quota_refuses_new_scenes_and_keeps_the_old(monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_SCENES_MB", "1")
    stored = store.id_of(store.save(scene_of(600_000), 1))
    with pytest.raises(InputError, match="used up"):
        store.save(scene_of(600_000), 1)
    assert [entry.id for entry in store.entries()] == [stored]


def test_a_write_cut_short_is_no_scene_and_is_swept_away(monkeypatch, scenes_folder):
    def die(_):
        raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", die)
    with pytest.raises(KeyboardInterrupt):
        store.save(scene_of(10), 1)
    assert store.entries() == []
    os.utime(*scenes_folder.iterdir(), (0, 0))
    assert store.entries() == [] == list(scenes_folder.iterdir())


@pytest.mark.parametrize("stored", ["*", "../x", "[0-9a-f]" * 4, "a" * 5000])
def test_an_id_is_no_pattern_or_path(stored):
    store.save(scene_of(10), 1)
    assert "not on this server" in snakes(f"v=1&stored={stored}").messages[0]


@pytest.mark.parametrize(
    ("header", "cause"),
    [({"version": 2}, "newer"), ({"version": 1, "page": "snakes"}, "damaged"), (None, "not a scene")],
)
def test_a_bad_scene_file_is_refused_with_its_cause(header, cause):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("scene.json" if header else "other", json.dumps(header))
    with pytest.raises(InputError, match=cause):
        read_scene(NamedFile("x.morphoscope", file.getvalue()))


def test_a_scene_that_fails_half_way_leaves_the_visitor_s_work():
    driver, before = outlined(), outlined()
    good, bad = (Upload("picture", (NamedFile("a.png", data),)) for data in (disc(9), b"?"))
    scene = read_scene(NamedFile("x", write_scene(SavedScene("snakes", "v=1&data=own", (good, bad)))))
    assert "a.png" in driver.post(driver.visit.view.open, scene).frame.notices[0]
    driver.assert_shows_the_same_as(before)


def test_a_replay_changes_nothing_and_holds_no_link():
    driver = outlined().press("Share").press("Store on this server")
    link = driver.frame.link
    name, page = driver.press("HTML replay").frame.files[0]
    assert name == "snakes.html" and driver.frame.link == link and link[-32:].encode() not in page
    assert b'", 12);</script>' in page  # the steps a second of the page's own player


@pytest.mark.parametrize(
    ("address", "listening", "shared", "audience"),
    [
        ("http://localhost:8501/a", "127.0.0.1", "http://localhost:8501/a", "Only this computer"),
        ("http://127.0.0.1:8501/a", "0.0.0.0", "http://192.168.1.9:8501/a", "same network"),
        ("https://example.org/m/a", "127.0.0.1", "https://example.org/m/a", "can reach example.org"),
    ],
)
def test_the_link_is_one_that_others_can_reach(monkeypatch, address, listening, shared, audience):
    monkeypatch.setattr(reach.st, "get_option", lambda _: listening)
    monkeypatch.setattr(reach, "_network_address", lambda: "192.168.1.9")
    assert reach.reachable(address)[0] == shared and audience in reach.reachable(address)[1]


@pytest.mark.parametrize(
    "value", [np.array([[0.1, np.nan], [-np.inf, 3]]), np.arange(999, dtype="f4").reshape(3, -1)]
)
def test_a_script_holds_values_exactly(value):
    exec(script(f"result = {literal((value,))}"), variables := {})
    np.testing.assert_array_equal(variables["result"][0], value, strict=True)
