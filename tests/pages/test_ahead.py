import gzip

import numpy as np
import pytest

from engine.formats.images import encode_png
from tests.recordings import unpacked
from tests.slow_link import slow_link
from tests.visitors import LightVisitor

RANKS = "v=1&tab=compress&data=lights&rank.person=7"


def whole_line(visitor, key):
    parts = []
    while not parts or not parts[-1]["is_last"]:
        answer = visitor.ahead(key, parts[0]["line"] if parts else "", len(parts))
        parts.append(unpacked(gzip.decompress(answer.content)))
    return parts


def shown(visitor):
    return visitor.frame["link"], visitor.frame["controls"], [panel["title"] for panel in visitor.panels]


def test_a_line_of_public_data_serves_all_who_differ_only_in_its_control_and_moves_no_view(address):
    with LightVisitor(address) as first, LightVisitor(address) as second:
        before = shown(first.open("tensorfaces", RANKS + "&rank.light=2"))
        assert "rank.light" in first.frame["ahead"]
        parts = whole_line(first, "rank.light")
        ranks = {frame["controls"][0]["value"] for part in parts for frame in part["frames"]}
        assert ranks == set(range(1, parts[0]["frames"][0]["controls"][0]["high"] + 1))
        assert shown(first.send()) == before

        opening = first.ahead("rank.light").content
        assert second.open("tensorfaces", RANKS + "&rank.light=3").ahead("rank.light").content == opening
        other = whole_line(second.send(["change", "rank.person", "3"]), "rank.light")
        assert other[0]["line"] != parts[0]["line"] and other[0]["images"] != parts[0]["images"]


def test_a_line_of_an_upload_is_given_to_nobody_else(address):
    y, x = np.indices((90, 120))
    with LightVisitor(address) as owner, LightVisitor(address) as other:
        owner.open("topology").upload("data", ("a.png", encode_png(np.hypot(x - 60, y - 45) < 25))).send()
        for phase in "down", "up":
            owner.send([phase, owner.panels[0]["key"], 60, 45, 0.2])
        owner.send(["change", key := "flow.step", "3"])
        line = whole_line(owner, key)[0]["line"]
        assert owner.ahead(key, line).status_code == 200
        for link in "v=1", owner.frame["link"]:
            assert other.open("topology", link).ahead(key, line).status_code == 204


@pytest.mark.parametrize(
    "body", [b"", b"[]", b"[" * 1500, b"x" * 5000, b'{"key": "a", "line": "", "part": -1}']
)
def test_a_bad_request_is_refused(address, body):
    with LightVisitor(address) as visitor:
        assert visitor.http.post(f"{address}/stage/ahead", body, timeout=30).status_code == 422


def test_on_a_slow_link_a_lead_control_is_looked_up_and_ends_on_the_live_frame(visit, address):
    with slow_link(address, delay=0.1, bits=1e8) as distant:
        far = visit(f"{distant}/tensorfaces?{RANKS}")
        far.slide("rank.light", 2).page.wait_for_selector("[data-ahead~='rank.light']")
        key = far.root.locator("[data-panel]:has(canvas)").last.get_attribute("data-panel")
        before = far.pixels(key)
        far.drag(far.control("rank.light").locator("input"), (0.3, 0.5), (0.6, 0.5), (0.9, 0.5))
        assert int(far.root.get_attribute("data-previews")) > 0
        near = visit(far.page.url.replace(distant, address))
        assert far.pixels(key) == near.pixels(key) != before
