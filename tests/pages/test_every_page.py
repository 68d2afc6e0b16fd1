import pytest
from playwright.sync_api import expect

from tests.browsing import StagePage
from ui.contents import PAGES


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


@pytest.mark.parametrize("path", PAGES)
def test_a_page_opens_on_a_picture_that_fits_a_projector_and_a_phone(visit, path):
    visitor = visit(f"/{path}", color_scheme="dark")
    box = visitor.root.bounding_box()
    assert box["y"] + box["height"] <= 720
    expect(visitor.root.locator(".message")).to_have_count(0)
    expect(visitor.root.locator(".credit")).not_to_be_empty()
    visitor.page.set_viewport_size({"width": 375, "height": 700})
    visitor.page.wait_for_timeout(300)
    assert visitor.root.evaluate("stage => stage.scrollWidth <= stage.clientWidth + 12")
    assert visitor.root.locator(".solid, .area").first.bounding_box()["y"] < 400
