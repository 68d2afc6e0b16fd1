import numpy as np
from playwright.sync_api import expect

from engine.formats.images import encode_png


def outline(visitor, key="image"):
    return visitor.panel(key).locator("path.bright").first.get_attribute("d")


def test_a_snake_is_drawn_pulled_and_restored_on_a_large_picture(visit):
    y, x = np.indices((1500, 2000))
    visitor = visit("/snakes").upload(
        "data", ("disc.png", disc := encode_png(1.0 * (np.hypot(x - 1200, y - 750) < 300)))
    )
    visitor.drag(
        "image", *((0.6 + 0.2 * np.cos(turn), 0.5 + 0.26 * np.sin(turn)) for turn in np.linspace(0, 6.2, 12))
    )
    area = float(visitor.panel("measures").locator("td").nth(1).inner_text())
    assert abs(area / (np.pi * 300**2) - 1) < 0.01
    resting = outline(visitor)
    visitor.drag("image", (0.75, 0.5), (0.9, 0.5), release=False)
    expect(visitor.panel("image").locator("path.bright").first).not_to_have_attribute("d", resting)
    visitor.page.mouse.up()
    other = visit(visitor.settle().page.url).upload("data", ("disc.png", disc))
    assert outline(other) == outline(visitor)


def test_a_click_grows_through_the_vessels(visit):
    visitor = visit("/topology")
    before = visitor.settings["flow.start"]
    visitor.drag("image", (0.3, 0.72))
    expect(visitor.panel("image")).to_contain_text("come to rest")
    assert visitor.settings["flow.start"] != before
    assert visit(visitor.page.url).panel("measures").inner_text() == visitor.panel("measures").inner_text()
