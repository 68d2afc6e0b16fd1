import json
import time
from contextlib import ExitStack

import numpy as np
import pytest
import requests
from streamlit.proto.BackMsg_pb2 import BackMsg

from engine.formats.images import encode_png
from morphoscope.locations import ROOT
from tests.browsing import PROGRAMS, running_app
from tests.visitors import LightVisitor

TABS = 3
PICTURE = ("secret.png", encode_png(np.eye(40)))


@pytest.fixture(scope="module")
def data_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("data")


@pytest.fixture(scope="module")
def public(data_folder):
    with running_app(
        command=lambda port: [
            PROGRAMS / "morphoscope",
            f"--port={port}",
            "--no-browser",
            "--public-name=lab.test",
        ],
        MORPHOSCOPE_DATA=str(data_folder),
        MORPHOSCOPE_TABS=str(TABS),
        MORPHOSCOPE_UPLOADS_MB="4",
    ) as address:
        yield address


def get(address, **headers):
    with requests.Session() as http:
        http.trust_env = False
        return http.get(address, headers={"Accept": "text/html"} | headers, timeout=60)


@pytest.mark.parametrize(
    "header", [{"Host": "lab.test"}, {"X-Forwarded-For": "127.0.0.1"}, {"Via": "1.1 proxy"}]
)
def test_a_personal_server_refuses_a_proxy_and_names_the_flag(address, public, header):
    answer = get(f"{address}/snakes", **header)
    assert not answer.ok and "--public-name" in answer.text
    assert get(f"{public}/snakes", **header).ok


def test_a_proxy_s_other_mistakes_are_named(public):
    assert "--public-name" in get(public, Host="other.test").text
    assert "--base-path" in get(f"{public}/morphoscope/").text
    assert "$http_host" in get(f"{public}/_stcore/health", Referer="http://lab.test/").text
    for route in ("stream", "health"):
        assert "WebSockets" in get(f"{public}/_stcore/{route}", Cookie="_streamlit_xsrf=1").text
    assert get(f"{public}/_stcore/health", Cookie="_streamlit_xsrf=2").ok


def test_a_visitor_learns_no_path_installs_nothing_and_sees_only_their_own_files(public, data_folder):
    with LightVisitor(public) as owner, LightVisitor(public) as other:
        owner.open("snakes").upload("data", PICTURE).send()
        assert "Your own data" in owner.frame["credit"]
        other.open("snakes", owner.frame["link"])
        assert [panel["key"] for panel in other.panels] == ["own"]

        other.open("eigenfaces", "v=1&data=yaleb")
        assert "morphoscope install yaleb" in json.dumps(other.frame)
        assert "Download" not in json.dumps(other.frame["controls"]).replace("(download)", "")
        assert "takes no files" in other.upload("copy-yaleb", PICTURE).send().frame["notices"][0]
        assert not list(data_folder.iterdir())

        owner.upload("data", ("damaged.png", PICTURE[1][:50])).send()
        assert "damaged.png" in owner.frame["notices"][0]
        heard = owner.heard + other.heard + json.dumps([owner.frame, other.frame]).encode()
        assert not any(str(secret).encode() in heard for secret in (ROOT, data_folder, "shell.py"))


def test_streamlit_tells_nothing_of_the_server(public):
    with LightVisitor(public) as visitor:
        visitor.stream.send(BackMsg(load_git_info=True).SerializeToString())
        heard = visitor.open("snakes").heard
    assert visitor.session and str(ROOT).encode() not in heard and b"shell.py" not in heard
    assert get(f"{public}/_stcore/metrics").status_code == 404


def test_streamlit_s_upload_route_is_closed(address, public):
    for server in (address, public):
        with LightVisitor(server) as visitor:
            answer = visitor.http.put(
                f"{server}/_stcore/upload_file/{visitor.open('snakes').session}/1",
                files={"file": PICTURE},
                headers={"X-Xsrftoken": visitor.http.cookies["_streamlit_xsrf"]},
                timeout=60,
            )
        assert (answer.status_code, answer.text) == (404, "Not Found")


def test_uploads_are_bounded_before_they_are_sent(public):
    with ExitStack() as stack:
        first, second, third = (stack.enter_context(LightVisitor(public)).open("snakes") for _ in range(TABS))
        large = ("a.png", bytes(1_500_000))
        assert first.put("data", large).ok and second.put("data", large).ok
        assert "2 MB for one visitor" in first.put("data", large, asking=True).text
        assert "taken by other visitors" in third.put("data", large, asking=True).text
        first.send()  # which finds that it is no picture, and lets it go
        assert third.put("data", large, asking=True).ok
        second.send()


def test_tabs_are_bounded_and_a_closed_one_makes_room(public):
    with ExitStack() as stack:
        first, *_ = (stack.enter_context(LightVisitor(public)).open("snakes") for _ in range(TABS))
        assert "is full" in get(public).text
        first.close()
        assert any(get(public).ok or time.sleep(0.05) for _ in range(100))


@pytest.mark.parametrize("method", ["PUT", "POST", "DELETE", "PATCH", "OPTIONS"])
def test_another_site_s_page_can_send_nothing(address, public, method):
    def is_refused(server, origin):
        with requests.Session() as http:
            http.trust_env = False
            answer = http.request(method, f"{server}/stage/files", headers={"Origin": origin}, timeout=120)
        return answer.status_code == 400 and "the name and port that the browser used" in answer.text

    for server in (address, public):
        assert is_refused(server, "http://localhost:1") and is_refused(server, "null")
        assert not is_refused(server, server)
        assert get(f"{server}/snakes", Origin="http://localhost:1").ok
