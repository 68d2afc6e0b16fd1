"""hosting/nginx.conf as it is shipped, with only its ports changed, before two real replicas."""

import socket
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pytest
import requests
from playwright.sync_api import expect

from engine.formats.images import encode_png
from tests.browsing import PATIENCE, PROGRAMS, free_port, running_app
from tests.hosts import NGINX, running_nginx

CONFIGURATION = Path(__file__).parents[2] / "hosting" / "nginx.conf"


def replica(port):
    flags = ["--no-browser", "--public-name", "lab.test", "--base-path", "/morphoscope"]
    return running_app(port, lambda port: [PROGRAMS / "morphoscope", "--port", str(port), *flags])


@pytest.mark.skipif(not NGINX, reason="needs nginx")
def test_a_page_behind_nginx_outlives_its_replica(visit):
    front, ports = free_port(), {"first": free_port(), "second": free_port()}
    text = CONFIGURATION.read_text()
    for shipped, port in {":8080": front, ":8501": ports["first"], ":8502": ports["second"]}.items():
        text = text.replace(shipped, f":{port}")
    address = f"http://127.0.0.1:{front}/morphoscope"
    y, x = np.indices((90, 120))
    disc = encode_png(np.hypot(x - 60, y - 45) < 25)
    with ExitStack() as stack:
        http = stack.enter_context(requests.Session())
        http.trust_env = False
        replicas = {name: stack.enter_context(ExitStack()) for name in ports}
        for name, port in ports.items():
            replicas[name].enter_context(replica(port))
        folder = stack.enter_context(running_nginx(text, front))
        (folder / "temporary").chmod(0)  # so an upload that nginx spooled would fail

        long_link = f"{address}/snakes?v=1&unknown={'7' * 64_000}"
        answers = []
        for _ in ports:
            http.cookies.clear()
            answers.append(http.get(long_link, headers={"Referer": long_link}))
        assert {answer.cookies["morphoscope_replica"] for answer in answers} == set(ports), (
            "one IP, both replicas"
        )
        assert all(answer.ok and answer.headers["Referrer-Policy"] == "no-referrer" for answer in answers)

        visitor = visit(long_link).upload("data", ("disc.png", disc + bytes(2_000_000)))
        visitor.drag("image", (0.2, 0.1), (0.8, 0.1), (0.8, 0.9), (0.2, 0.9), (0.2, 0.1))
        visitor.press("Share").press("Store on this server").press("Close").slide("snake.step", 2)
        view, pixels = visitor.settings, visitor.pixels("image")

        def home(browser=visitor):
            cookies = browser.context.cookies(address)
            return next(each["value"] for each in cookies if each["name"] == "morphoscope_replica")

        (elsewhere,) = ports.keys() - {home()}
        cookie = {
            "name": "morphoscope_replica",
            "value": elsewhere,
            "domain": "127.0.0.1",
            "path": "/morphoscope",
        }
        listener = visit(visitor.let_follow(), storage_state={"cookies": [cookie]})
        assert "files of their own" in listener.root.inner_text() and home(listener) == elsewhere
        listener.page.goto("about:blank")
        visitor.press("Stop")

        replicas[killed := home()].close()
        expect(visitor.root).to_have_attribute("data-state", "offline", timeout=PATIENCE)
        now = visitor.settle().settings | {"data.items": view["data.items"]}  # the stored copy has its own id
        assert (now, visitor.pixels("image")) == (view, pixels) and home() != killed

        stack.enter_context(
            socket.create_server(("127.0.0.1", ports[killed]))
        )  # back, but without the session
        visitor.upload("data", ("dark.png", encode_png(x < 60)))
        assert visitor.pixels("image") != pixels and home() != killed

        logs = (folder / "access.log").read_text() + (folder / "error.log").read_text()
        assert "GET /morphoscope/snakes 200" in logs and "PUT /morphoscope/stage/files 204" in logs
        assert "?" not in logs and view["stored"] not in logs
        (folder / "temporary").chmod(0o700)
