"""The mechanism, on a toy page whose right answers are easy to keep track of."""

import gc
import weakref
from collections import defaultdict

import numpy as np
import pytest

from engine.formats.containers.files import NamedFile
from morphoscope.kinds import all_kinds
from morphoscope.stage.request import Change, Press
from morphoscope.workspace.weighing import weight
from tests.leaks import sent_by
from tests.recordings import record_only_stills
from tests.scenes import Driver
from tests.workspace.toy import TEXT, ToyScene, item, text

WORDS = ["alder", "birch", "cedar", "damson", "elder"]


@pytest.fixture(autouse=True)
def toy_kind(monkeypatch):
    monkeypatch.setitem(all_kinds(), TEXT.name, TEXT)
    record_only_stills(monkeypatch)


def rows(driver):
    return {word: (marks, remark) for word, marks, remark in driver.panels["all"].rows}


def press_like(driver, beginning):
    keys = [key for key in driver.frame.stage.on_press if key.partition(":")[2].startswith(beginning)]
    return bool(keys) and driver.send(Press(keys[0]))


@pytest.mark.parametrize("seed", range(25))
def test_work_follows_its_item_through_any_order_of_events(seed):
    rng, driver = np.random.default_rng(seed), Driver(ToyScene).upload("", text("alder"))
    done = []  # (word, "mark" or "remark", x), as far as it has not been undone

    def expected(word):
        kinds = defaultdict(list)
        for _, kind, x in (deed for deed in done if deed[0] == word):
            kinds[kind].append(x)
        return kinds["mark"], f"remark-{kinds['remark'][-1]}" if kinds["remark"] else None

    for x in range(1000, 1060):
        shown, word = list(rows(driver)), WORDS[rng.integers(len(WORDS))]
        is_own, at = shown != ["example"], rng.integers(len(shown))
        match rng.choice(
            ["open", "add", "mark", "remark", "undo", "switch", "remove", "take out", "away", "share"]
        ):
            case "open":
                assert list(rows(driver.upload("data", text(word)))) == [word]
                if rng.random() < 0.5 and press_like(driver, "Add it to"):
                    assert list(rows(driver)) == [*shown, word]
            case "add" if is_own:
                assert list(rows(driver.upload("+data", text(word)))) == [*dict.fromkeys([*shown, word])]
            case "mark" | "remark" as kind if is_own:
                driver.change("member", at).drag(kind, (0, 0), (x, 0))
                done.append((shown[at], kind, x))
            case "undo" if is_own:
                last = [deed for deed in done if deed[0] in shown][-1:]
                assert bool(press_like(driver, "Undo")) == bool(last)
                done = [deed for deed in done if deed not in last]
            case "switch":
                options = [
                    name for name, label in driver.controls["data"]["options"] if label != "Your texts"
                ]
                driver.change("data", rng.choice(options))
            case "remove" | "take out" as how if is_own:
                pressed = (
                    driver.send(Press("data.files:Remove"))
                    if how == "remove"
                    else press_like(driver, "Remove this")
                )
                if pressed and rng.random() < 0.5:
                    assert list(rows(press_like(driver, "Put back"))) == shown
            case "away":
                driver.upload("data", ("bad.txt", b"?")).visit.rest()
                driver = driver.send() if rng.random() < 0.5 else driver.reloaded()
                assert list(rows(driver)) == shown
            case "share" if is_own:
                ticks = rng.random(len(shown)) < 0.6
                driver.press("Share").send(
                    *(Change(f"share.item.{n}", str(int(on))) for n, on in enumerate(ticks))
                )
                sent, kept = sent_by(driver), [word for word, on in zip(shown, ticks, strict=True) if on]
                assert b"name-of" not in sent and b"header-of" not in sent
                assert [word for word in WORDS if word.encode() in sent] == sorted(kept)
                assert not any(f"remark-{x}".encode() in sent for word, _, x in done if word not in kept)
                if kept:
                    assert rows(driver.press("Close").shared()) == {word: expected(word) for word in kept}
                else:
                    driver.press("Close")
        assert rows(driver) == {word: expected(word) for word in rows(driver)}


def test_a_link_waits_for_its_own_files_and_gives_no_other_file_its_work():
    link = Driver(ToyScene).upload("", text("alder")).drag("mark", (7, 0)).frame.link
    reader = Driver(ToyScene, link)
    assert "files that are not here" in reader.messages[0]
    assert rows(reader.upload("", ("renamed by mail.txt", text("alder")[1]))) == {"alder": ([7], None)}
    assert rows(Driver(ToyScene, link).upload("", text("birch"))) == {"birch": ([], None)}


def test_a_link_that_names_no_item_shows_none_of_the_visitor_s():
    driver = Driver(ToyScene).upload("", text("alder"))
    assert "all" not in Driver(ToyScene, "v=1&data=own", workspace=driver.workspace).panels


def test_an_older_link_takes_the_place_of_newer_work_which_undo_brings_back():
    driver = Driver(ToyScene).upload("", text("alder")).drag("mark", (1, 0))
    older = driver.frame.link
    driver.drag("mark", (2, 0))
    second = Driver(ToyScene, older, workspace=driver.workspace)
    assert rows(second)["alder"][0] == [1] and rows(driver.send())["alder"][0] == [1, 2]
    assert rows(second.press("Undo"))["alder"][0] == [1, 2]


def test_work_on_an_example_stays_with_its_tab():
    driver = Driver(ToyScene).drag("mark", (3, 0)).upload("", text("alder"))
    assert rows(Driver(ToyScene, workspace=driver.workspace))["example"][0] == []
    assert rows(driver.change("data", "example"))["example"][0] == [3]
    assert rows(driver.press("Undo"))["example"][0] == []


def test_closing_asks_until_the_work_on_the_visitor_s_items_is_saved_or_removed():
    driver = Driver(ToyScene).drag("mark", (3, 0)).upload("", text("alder"))
    assert not driver.frame.unexported and driver.drag("remark", (1, 0)).frame.unexported
    driver.export("test-mark.png")
    assert driver.change("data", "example").frame.unexported
    assert not driver.change("data", "own").press("Share").press("Scene file").press("Close").frame.unexported
    assert driver.drag("mark", (4, 0)).frame.unexported and not driver.press("Remove").frame.unexported


def test_a_folder_s_clutter_is_passed_over():
    driver = Driver(ToyScene).upload("", ("texts/.DS_Store", b"?"), text("alder"), ("texts/Thumbs.db", b"?"))
    assert list(rows(driver)) == ["alder"] and not driver.frame.notices


def test_equal_items_are_one_object_but_never_show_another_visitor_s_name():
    first, second = (Driver(ToyScene).upload("", text("fir")) for _ in range(2))
    third = Driver(ToyScene).upload("", ("mine.txt", text("fir")[1]))
    assert first.workspace.held() == second.workspace.held() != third.workspace.held()
    assert "name-of" not in third.header


def test_an_item_goes_with_its_last_holder():
    driver = Driver(ToyScene).upload("", text("gorse"))
    held = weakref.ref(item("gorse"))
    driver.press("Remove").workspace.drop_spares()
    gc.collect()
    assert held() is None
    assert "let go" in press_like(driver, "Put back").frame.notices[0]


def test_an_item_weighs_its_files_and_all_that_was_made_from_them_once():
    def blown_up(_value, size):
        array = np.zeros(size, np.uint8)
        return {"whole": array, "part": [array[:10]]}

    (heavy,) = TEXT.items([NamedFile("a.txt", bytes(100))])
    assert heavy.derived(blown_up, 5000) is heavy.derived(blown_up, 5000)
    assert heavy.weight == 5100 == weight([heavy.files, heavy.derived(blown_up, 5000)])
