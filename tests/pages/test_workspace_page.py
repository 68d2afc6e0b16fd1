"""Files and hand work in a real browser: how they come, and what they outlast."""

import numpy as np
from playwright.sync_api import expect

from engine.formats.images import encode_png

LOOP = (0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.2, 0.9), (0.2, 0.1)


def disc(name, radius):
    y, x = np.indices((90, 120))
    return name, encode_png(np.hypot(x - 60, y - 45) < radius)


def shown(visitor):
    visitor.settle()
    chosen = visitor.control("data").locator("option:checked").inner_text()
    return chosen, visitor.pixels("image"), visitor.panel("image").locator("svg").inner_html()


def test_work_outlasts_the_menu_back_a_reload_and_a_second_file(visit, address):
    visitor, asked = visit("/snakes").upload("", disc("first.png", 25)), []
    visitor.page.on("dialog", lambda dialog: (asked.append(dialog.type), dialog.accept()))
    blank = shown(visitor)
    drawn = shown(visitor.drag("image", *LOOP))
    visitor.page.get_by_role("link", name="Tours").click()
    visitor.control("tour").wait_for()
    visitor.page.go_back()
    visitor.control("data").wait_for()
    assert shown(visitor) == drawn and not asked
    visitor.page.reload()
    assert shown(visitor) == drawn and asked == ["beforeunload"]

    visitor.give("paste", disc("<b>second.png", 10))
    expect(visitor.control("data").locator("option:checked")).to_have_text("<b>second.png")
    visitor.upload("data", ("damaged.png", b"?"))
    expect(visitor.root.locator(".notice")).to_contain_text("damaged.png")
    visitor.control("data").locator("select").select_option(label="first.png")
    assert shown(visitor) == drawn and not visitor.root.locator(".notice").count()
    visitor.page.keyboard.press("Control+z")
    assert shown(visitor) == blank
    assert shown(visitor.press("Redo")) == drawn

    visitor.export("Contours (CSV)")
    visitor.open(f"{address}/topology")
    expect(visitor.control("data")).to_contain_text("first.png")
    assert asked == ["beforeunload"], "the work was exported"


def test_back_returns_to_the_link_that_was_there_and_the_next_session_finds_nothing(visit, address):
    visitor = visit("/snakes?v=1&data=cell").upload("data", disc("private.png", 25))
    visitor.open(f"{address}/snakes?v=1&data=coins").page.go_back()
    assert shown(visitor)[0] == "private.png"
    visitor.context.clear_cookies()
    visitor.page.reload()
    expect(visitor.settle().root).to_contain_text("files that are not here")


def test_a_folder_and_the_camera_give_files(visit, address, tmp_path):
    (folder := tmp_path / "cells").mkdir()
    for name, data in (disc("1.png", 20), disc("2.png", 22), (".DS_Store", b"?")):
        (folder / name).write_bytes(data)
    visitor = visit("/snakes?v=1&tab=tracking&video=own", permissions=["camera"])
    with visitor.page.expect_file_chooser() as chooser:
        visitor.root.get_by_role("button", name="Folder…").click()
    chooser.value.set_files(folder)
    expect(visitor.control("video").locator("option:checked")).to_have_text("cells (2 files)", timeout=60_000)

    visitor.open(f"{address}/morphable-faces?v=1&photo=own").root.get_by_role(
        "button", name="Camera…"
    ).click()
    visitor.root.get_by_role("button", name="Take the photo").click()
    expect(visitor.control("photo").locator("option:checked")).to_contain_text("Camera", timeout=60_000)
