"""Behind stand-ins for Streamlit Community Cloud and Hugging Face Spaces."""

import re

import numpy as np
import pytest
from playwright.sync_api import expect

from engine.formats.images import encode_png
from tests.browsing import PATIENCE
from tests.hosts import NGINX, FramedStagePage, running_hosts

pytestmark = pytest.mark.skipif(not NGINX, reason="needs nginx")

PICTURE = ("mine.png", encode_png(np.eye(40)))


@pytest.fixture(scope="module")
def hosts():
    with running_hosts() as hosts:
        yield hosts


@pytest.fixture
def visitor(browser):
    visitor = FramedStagePage(browser)
    yield visitor
    visitor.context.close()
    assert not visitor.errors


def upload_reload_and_share(visitor):
    """Gives Share's link."""
    visitor.upload("data", PICTURE)
    expect(visitor.page).to_have_url(re.compile("data.items="))
    visitor.page.reload()
    expect(visitor.settle().root.locator(".credit")).to_contain_text("Your own data")
    return visitor.press("Share").control("share.link").locator("input, textarea").input_value()


def expect_an_embedded_view(visitor):
    expect(visitor.root.get_by_text("Open ↗")).to_be_visible()
    expect(visitor.root.get_by_role("button", name="Share")).to_have_count(0)
    assert visitor.window.evaluate("import('./stage/kept.js').then(({ storage }) => storage() === null)")


def test_behind_a_proxy_that_strips_a_prefix(hosts, visitor):
    link = upload_reload_and_share(visitor.open(f"{hosts.cloud}/snakes"))
    assert link.startswith(f"{hosts.cloud}/~/+/snakes?v=1")

    visitor.open(f"{hosts.cloud}/tours?tour=mine").press("Title")
    listener = visitor.context.new_page()
    listener.goto(visitor.let_follow())
    assert listener.url.startswith(f"{hosts.cloud}/~/+/stage/")
    expect(listener.locator("[data-panel=slide-title]")).to_have_text("Your tour", timeout=PATIENCE)
    listener.close()
    with visitor.page.expect_popup() as opening:
        visitor.press("Notes")
    expect(opening.value.locator("#now-name")).to_have_text("1. Your tour")

    visitor.page.route("**/stage/ticket.js", lambda route: route.fulfill(status=404))
    visitor.page.reload()
    expect(visitor.inside.get_by_text("/~/+/stage/ reaches Morphoscope")).to_be_visible(timeout=PATIENCE)


def test_in_the_frame_of_another_site_that_the_server_names(hosts, visitor):
    link = upload_reload_and_share(visitor.open(f"{hosts.hub}/?page=snakes"))
    assert link.startswith(f"{hosts.space}/snakes?v=1")
    expect_an_embedded_view(visitor.open(f"{hosts.hub}/?page=snakes&v=1&embedded=1"))
    expect_an_embedded_view(visitor.open(f"{hosts.stranger}/?page=snakes"))
    assert "v=1" not in visitor.page.url

    def drop_headers(route):
        route.fulfill(body=route.fetch().body(), content_type="text/html")

    visitor.context.route("**/frame-probe", drop_headers)
    expect_an_embedded_view(visitor.open(f"{hosts.stranger}/?page=snakes"))
