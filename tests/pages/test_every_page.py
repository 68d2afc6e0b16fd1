import pytest
from playwright.sync_api import expect

from morphoscope.contents import PAGES
from tests.browsing import StagePage


def test_the_gallery_shows_every_page_and_its_cards_are_links(browser, address):
    visitor = StagePage(browser)
    visitor.page.goto(address)
    for entry in PAGES.values():
        card = visitor.page.locator(f".st-key-card-{entry.path}")
        expect(card).to_contain_text(entry.sentence, timeout=30_000)
        expect(card.locator("img")).not_to_have_js_property("naturalWidth", 0)
        assert card.locator("a").get_attribute("href").endswith(entry.path)
    visitor.page.locator(".st-key-card-tensorfaces").click()
    assert "/tensorfaces?v=1" in visitor.settle().page.url
    visitor.context.close()


PICTURE = """stage => [...stage.querySelectorAll(".panel")].map(panel => [
    panel.querySelector("figcaption").textContent,
    ...[...panel.querySelectorAll("figure > .area")].map(area =>
        [area.querySelector("canvas")?.toDataURL(), [...area.querySelectorAll("path")].map(at => at.getAttribute("d"))]),
])"""


def slid(visitor):
    """The presenter view's first slider, and then back to the whole page."""
    opening = visitor.page.url
    slider = visitor.root.locator(".under input[type=range]").first
    slider.click(position={"x": 0.3 * slider.bounding_box()["width"], "y": 5})
    visitor.settle().press("Leave")
    assert visitor.page.url != opening.removesuffix("&present=1")
    return visitor


# The other pages' own tests check their links after a gesture.
LINKED_HERE = ("eigenfaces", "heart", "organisms", "sections")


@pytest.mark.parametrize("path", PAGES)
def test_a_page_fits_a_projector_and_a_phone_and_its_link_gives_the_same_picture(visit, path):
    visitor = slid(visit(f"/{path}?present=1", color_scheme="dark"))
    if path in LINKED_HERE:
        picture, link = visitor.root.evaluate(PICTURE), visitor.page.url
        visitor.page.goto("about:blank")
        visitor = visit(link, color_scheme="dark")
        assert visitor.root.evaluate(PICTURE) == picture and visitor.page.url == link
    box = visitor.root.bounding_box()
    assert box["y"] + box["height"] <= 720
    expect(visitor.root.locator(".message")).to_have_count(0)
    expect(visitor.root.locator(".credit")).not_to_be_empty()
    visitor.page.set_viewport_size({"width": 375, "height": 700})
    visitor.page.wait_for_timeout(300)
    assert visitor.root.evaluate("stage => stage.scrollWidth <= stage.clientWidth + 12")
    assert visitor.root.locator(".solid, .area").first.bounding_box()["y"] < 400
