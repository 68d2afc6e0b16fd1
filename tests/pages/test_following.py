import numpy as np
import pytest
from playwright.sync_api import expect
from websockets.exceptions import InvalidStatus
from websockets.sync.client import connect

from engine.formats.images import encode_png
from tests.browsing import PATIENCE

PHONE = {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True}


def test_a_listener_follows_explores_and_comes_back(visit):
    speaker = visit("/snakes")
    listener = visit(speaker.let_follow(), **PHONE)
    assert all("/stage/" in url for url in listener.requests)
    expect(speaker.control("hall:Stop")).to_contain_text("1 following", timeout=PATIENCE)

    speaker.page.reload()
    speaker.settle().slide("snake.step", 3)
    expect(listener.control("snake.step")).to_contain_text("Step 3 of", timeout=PATIENCE)
    assert listener.root.evaluate("root => root.scrollWidth <= innerWidth")

    listener.page.get_by_role("button", name="Explore").click()
    listener.page.wait_for_url("**/snakes?*snake.step=3*")
    listener.settle().slide("snake.step", 5)
    speaker.upload("data", ("mine.png", encode_png(np.eye(40))))
    listener.page.get_by_role("link", name="Back to the speaker").click()
    expect(listener.root).to_contain_text("files of their own", timeout=PATIENCE)
    speaker.press("Show my files")
    expect(listener.panel("image").locator("canvas")).to_have_attribute("width", "40", timeout=PATIENCE)
    speaker.press("Stop")
    expect(listener.root).to_contain_text("The speaker has stopped", timeout=PATIENCE)


@pytest.mark.parametrize(
    "headers", [{"Origin": "http://other.test"}, {"X-Forwarded-For": "127.0.0.1"}], ids=["site", "proxy"]
)
def test_the_listeners_socket_has_the_guards_of_the_others(address, headers):
    with pytest.raises(InvalidStatus, match="403"):
        connect(f"ws{address[4:]}/stage/follow-socket", additional_headers=headers, proxy=None)
