import errno
import io
import json
import os
import time
import zipfile
from urllib.parse import parse_qs

import numpy as np
import pytest
from PIL import ExifTags, Image

from engine.errors import InputError
from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from morphoscope.contents import PAGES
from morphoscope.kinds.pictures import CLIP
from morphoscope.scenes.snakes import SnakesScene
from morphoscope.scripts import literal, script
from morphoscope.sharing import reach, store
from morphoscope.sharing.saved import SavedScene
from morphoscope.sharing.scene_file import read_scene, write_scene
from morphoscope.stage.request import Change, KeptText, Press
from morphoscope.workspace.items import Item
from tests.leaks import opened_up, sent_by
from tests.recordings import Played
from tests.scenes import Driver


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
    driver = snakes().upload("data", ("Ann Smith.png", disc(25)))
    return driver.drag("image", (25, 10), (95, 10), (95, 80), (25, 80), (25, 10)).change("snake.step", 20)


def dialog_text(driver):
    return str(driver.frame.dialog.controls)


def scene_of(size):
    return SavedScene("snakes", "v=1", {"a": Item.of(CLIP, [NamedFile("a.png", bytes(size))])})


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
    snakes(link).send(KeptText("stored", keys)).press("Share").press("Delete it from the server")
    late = snakes(link)
    assert "deleted" in late.messages[0] and "image" not in late.panels
    assert "image" in late.press("Open this page's example").panels


def test_a_reader_s_changes_travel_with_the_stored_files_but_not_with_new_ones():
    reader = snakes(outlined().press("Share").press("Store on this server").frame.link)
    reader.change("snake.tension", reader.controls["snake.tension"]["high"]).assert_link_restores()
    assert "stored" not in reader.upload("data", ("other.png", disc(10))).frame.link


def test_a_scene_holds_only_files_that_are_in_use_and_ticked():
    def names(driver):
        scene = read_scene(NamedFile(*driver.press("Scene file").frame.files[0]))
        return [file.name for item in scene.items.values() for file in item.files]

    driver = (
        snakes().upload("data", ("old.png", disc(5))).upload("snake.reference", ("its-mask.png", disc(9)))
    )
    driver.upload("data", ("new.png", disc(25)))
    driver.upload("data", ("broken.png", b"?")).upload("snake.reference", ("mask.png", disc(24))).press(
        "Share"
    )
    assert names(driver) == ["Picture 1.bare", "Mask 2.bare"]
    assert names(driver.send(Change("share.originals", "1"))) == ["new.png", "mask.png"]
    assert names(driver.send(Change("share.item.1", "0"))) == ["new.png"]
    assert names(driver.press("Close").press("Share")) == ["Picture 1.bare"], "an untick is remembered"
    assert names(driver.press("Close").change("data", "coins").press("Share")) == []


@pytest.mark.parametrize("away", [("data", "coins"), ("tab", "tracking")])
def test_a_built_in_view_has_no_trace_of_an_earlier_upload(away):
    driver = outlined().press("Share").press("Store on this server").press("Close")
    (identity,) = driver.workspace.items
    driver.change(*away).press("Share")
    assert "stored" not in driver.frame.link and "Smith" not in dialog_text(driver)
    assert not any(
        trace in sent_by(driver, replay=False) for trace in (identity.encode(), b"stored=", b"=own")
    )


def test_by_default_a_photo_travels_without_its_name_and_its_exif():
    exif, file = Image.Exif(), io.BytesIO()
    exif[ExifTags.Base.ImageDescription] = "12 Acacia Avenue"
    Image.open(io.BytesIO(disc(25))).save(file, "JPEG", exif=exif)
    driver = snakes().upload("", ("Ann Smith.jpg", file.getvalue())).press("Share")
    assert not any(private in sent_by(driver) for private in (b"Acacia", b"Smith"))
    assert b"Acacia" in sent_by(driver.send(Change("share.originals", "1")), replay=False)


def test_unticking_after_storing_withdraws_the_stored_link():
    driver = outlined().press("Share").press("Store on this server")
    assert "stored=" in dialog_text(driver)
    assert "stored=" not in dialog_text(driver.send(Change("share.item.0", "0")))


def test_a_double_click_stores_one_copy_and_a_change_stores_another():
    driver = (
        outlined().press("Share").send(*[Press(":Store on this server")] * 2).press("Store on this server")
    )
    assert len(store.entries()) == 1
    assert driver.press("Delete it from the server") and store.entries() == []
    driver.press("Store on this server").press("Close").change("snake.step", 3)
    assert driver.press("Share").press("Store on this server") and len(store.entries()) == 2


def test_a_hall_shares_one_decoded_copy_of_a_stored_scene():
    link = outlined().press("Share").press("Store on this server").frame.link
    hall = [snakes(link) for _ in range(3)]
    assert len(set().union(*(visitor.workspace.held() for visitor in hall))) == 1
    assert all(visitor.image("image") is hall[0].image("image") for visitor in hall)


def test_a_scene_file_gives_the_same_view_with_its_mask():
    first = outlined().upload("snake.reference", ("mask.png", disc(24)))
    for second in (first.shared(), first.shared(originals=True)):
        second.assert_shows_the_same_as(first)
        assert "Dice" in str(second.frame.stage.panels)


def test_a_scene_file_for_another_page_sends_the_visitor_there():
    first = outlined()
    driver = Driver(PAGES["heart"].scene, "v=1&data=own", "heart")
    page, _, link = driver.upload(
        "", first.press("Share").press("Scene file").frame.files[0]
    ).frame.go.partition("?")
    Driver(PAGES[page].scene, link, page, workspace=driver.workspace).assert_shows_the_same_as(first)


def test_scenes_expire(monkeypatch, scenes_folder):
    stored, now = store.id_of(store.save(scene_of(10), days=1)), time.time()
    assert store.load(stored).size == 10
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


def test_a_store_that_fails_leaves_no_file(monkeypatch, scenes_folder):
    def fail(_):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", fail)
    driver = outlined().press("Share").press("Store on this server")
    assert "No space left" in driver.frame.notices[0] and "stored" not in driver.frame.link
    assert not list(scenes_folder.iterdir())


def test_what_a_killed_server_left_is_no_scene_and_is_swept_away(scenes_folder):
    (left := scenes_folder / "partial-1").touch()
    assert store.entries() == [] and left.exists()
    os.utime(left, (0, 0))
    assert store.entries() == [] == list(scenes_folder.iterdir())


@pytest.mark.parametrize("stored", ["*", "../x", "[0-9a-f]" * 4, "a" * 5000])
def test_an_id_is_no_pattern_or_path(stored):
    store.save(scene_of(10), 1)
    assert "not on this server" in snakes(f"v=1&stored={stored}").messages[0]


@pytest.mark.parametrize(
    ("header", "cause"),
    [({"version": 4}, "newer"), ({"version": 1, "page": "snakes"}, "damaged"), (None, "not a scene")],
)
def test_a_bad_scene_file_is_refused_with_its_cause(header, cause):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as archive:
        archive.writestr("scene.json" if header else "other", json.dumps(header))
    with pytest.raises(InputError, match=cause):
        read_scene(NamedFile("x.morphoscope", file.getvalue()))


def test_a_scene_that_fails_half_way_leaves_the_visitor_s_work():
    driver, before = outlined(), outlined()
    items = {at: Item.of(CLIP, [NamedFile("a.png", data)]) for at, data in {"a": disc(9), "b": b"?"}.items()}
    scene = write_scene(SavedScene("snakes", "v=1&data=own&data.items=a", items))
    assert (
        "a.png" in driver.upload("scene-file", ("x", scene)).frame.notices[0]
        and len(driver.workspace.items) == 1
    )
    driver.assert_shows_the_same_as(before)


def test_a_replay_changes_nothing_and_holds_no_link():
    driver = outlined().press("Share").press("Store on this server")
    link = driver.frame.link
    name, page = driver.press("HTML replay").frame.files[0]
    assert name == "snakes.html" and driver.frame.link == link and link[-32:].encode() not in opened_up(page)
    assert Played.stops_of(page)[0].index["rate"] == 12  # the steps a second of the page's own player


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
