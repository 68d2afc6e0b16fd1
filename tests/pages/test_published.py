import math

import pytest
from playwright.sync_api import expect

from morphoscope.commands.publish import publish
from morphoscope.tours.stop import Stop
from morphoscope.tours.tour import Tour
from tests.browsing import StagePage
from tests.static_host import static_host

STOPS = (
    Stop("tensorfaces", "v=1&tab=compress&data=lights"),
    Stop("snakes", "v=1&data=coins"),
    Stop("deformable-surfaces", "v=1&tab=dynamic"),
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("host")
    (folder / "talk.json").write_bytes(Tour("A talk", STOPS).to_file())
    with pytest.MonkeyPatch.context() as patch:  # the size alone then decides, on any machine
        patch.setattr("morphoscope.recording.publishing._SECONDS_FOR_A_MB", math.inf)
        publish(folder / "lab" / "talk", [str(folder / "talk.json")], size=0.4, live="lab.example.org/app")
    return folder


@pytest.fixture
def site(folder, browser):
    """Opens a state of the site, which lies in a subfolder of its host."""
    readers = []
    with static_host(folder) as host:

        def open_state(state):
            readers.append(StagePage(browser))
            return readers[-1].open(f"{host}/lab/talk/#{state}")

        yield open_state
    for reader in readers:
        reader.context.close()
        assert not reader.errors
        assert all(url.startswith((f"{host}/lab/talk/", "blob:", "data:")) for url in reader.requests)


def seen(reader):
    return reader.root.locator("[data-panel] canvas, [data-panel] svg").evaluate_all(
        "all => all.map((each) => each.toDataURL?.() ?? each.innerHTML)"
    )


def after(reader, act):
    before = reader.frame
    act()
    reader.page.wait_for_function(f"+document.querySelector('[data-stage]').dataset.frame > {before}")
    return seen(reader.settle())


def test_a_rank_and_a_person_combine_and_the_address_restores_both(site):
    reader = site("stop=1")
    views = [seen(reader)]
    for key in (keys := ("person", "rank.light")):
        views.append(after(reader, lambda key=key: reader.control(key).locator("input").press("End")))
    ends = [f"{key}={reader.control(key).locator('input').get_attribute('max')}&" for key in keys]
    reader.page.wait_for_url(lambda url: all(end in url + "&" for end in ends))
    assert views[0] != views[1] != views[2]
    assert seen(site(reader.page.url.partition("#")[2])) == views[2]
    live = reader.root.get_by_role("link", name="Open this view live").get_attribute("href")
    assert live.startswith("https://lab.example.org/app/tensorfaces?")
    assert all(end in live + "&" for end in ends)


def test_a_snake_plays_to_its_end_and_what_needs_the_server_says_so(site):
    reader = site("stop=2")
    finished = seen(reader)
    assert after(reader, lambda: reader.press("Reset")) != finished
    reader.root.get_by_role("button", name="Play", exact=True).click()
    slider = reader.control("snake.step").locator("input")
    expect(slider).to_have_value(slider.get_attribute("max"), timeout=60_000)
    assert seen(reader.settle()) == finished
    reader.drag("image", (0.3, 0.3), (0.6, 0.6))
    expect(reader.root).to_contain_text("Handling this picture needs a running Morphoscope")


def test_a_mesh_turns_and_the_arrows_step_the_tour(site):
    reader = site("stop=2")
    front = after(reader, lambda: reader.page.keyboard.press("ArrowRight"))
    assert after(reader, lambda: reader.drag("dynamic.camera", (0.3, 0.5), (0.7, 0.5))) != front
    reader.page.wait_for_url("**#stop=3&*dynamic.camera=*")


def test_a_site_that_is_opened_from_disk_says_how_to_serve_it(folder, browser):
    reader = StagePage(browser)
    reader.page.goto((folder / "lab" / "talk" / "index.html").as_uri())
    expect(reader.root).to_contain_text("python -m http.server")
    reader.context.close()
