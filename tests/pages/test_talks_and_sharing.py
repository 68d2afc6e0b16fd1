import numpy as np
from playwright.sync_api import expect

from engine.formats.images import encode_png
from tests.browsing import StagePage


def with_own_picture(visit):
    y, x = np.indices((90, 120))
    visitor = visit("/snakes").upload("data", ("<b>disc.png", encode_png(np.hypot(x - 60, y - 45) < 25)))
    return visitor.drag("image", (0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.2, 0.9), (0.2, 0.1))


def outline(visitor):
    return visitor.pixels("image"), visitor.panel("image").locator("svg").inner_html()


def saved(visitor, button, folder):
    with visitor.page.expect_download() as download:
        visitor.press(button)
    download.value.save_as(path := folder / download.value.suggested_filename)
    return path


def test_a_view_of_an_upload_travels_as_a_stored_link_a_scene_file_and_a_replay(visit, browser, tmp_path):
    owner = with_own_picture(visit).press("Share")
    expect(owner.root.locator("dialog")).to_contain_text("<b>disc.png")
    expect(owner.root.locator("dialog")).to_contain_text("morphoscope --host 0.0.0.0")
    scene, replay = (saved(owner, name, tmp_path) for name in ("Scene file", "HTML replay"))
    owner.root.get_by_role("button", name="Store on this server").press("Enter")
    expect(owner.root.get_by_role("button", name="Copy link")).to_be_focused()
    link = owner.settle().root.get_by_label("Copy link").input_value()
    reader = visit(link)
    assert outline(reader) == outline(owner)

    reader.open(link.split("/snakes")[0] + "/elastic-bodies")
    reader.give("drop", scene)
    reader.page.wait_for_url("**/snakes?*data=own*")
    assert outline(reader.settle()) == outline(owner)

    offline = StagePage(browser, offline=True).open(replay.as_uri())
    assert outline(offline) == outline(owner)
    offline.press("Reset")
    expect(offline.control("snake.step").locator("input")).to_have_value("0")
    assert outline(offline) != outline(owner) and not offline.errors
    offline.context.close()

    owner.press("Close").page.reload()
    owner.settle().press("Share").press("Delete it from the server")
    expect(reader.open(link).root).to_contain_text("was deleted")


def test_a_tour_outlasts_a_reload_and_is_stepped_by_a_clicker(visit):
    speaker = visit("/snakes").press("Add to tour").slide("snake.step", 2).press("Add to tour")
    speaker.open(speaker.page.url.split("/snakes")[0] + "/tours").press("Next")
    speaker.control("caption.1").locator("textarea").fill("Two steps in")
    speaker.settle().press("Back").press("Present")
    speaker.control("snake.step").locator(
        "input"
    ).click()  # the mouse leaves no focus behind to catch the arrows
    speaker.settle().page.keyboard.press("ArrowRight")
    expect(speaker.root.locator(".caption")).to_have_text("Two steps in")
    expect(speaker.control("snake.step").locator("input")).to_have_value("2")
    assert speaker.root.bounding_box()["y"] == 0
    speaker.page.keyboard.press("Escape")
    expect(speaker.root.locator(".side")).to_be_visible()
