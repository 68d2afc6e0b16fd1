"""What a listener's socket receives, from a speaker who is driven without a browser."""

import json
import socket
import time
import zlib
from contextlib import ExitStack
from io import BytesIO
from secrets import token_hex
from threading import Thread

import numpy as np
import pytest
import uvicorn
from PIL import Image
from starlette.applications import Starlette
from starlette.routing import WebSocketRoute
from websockets.exceptions import ConnectionClosed
from websockets.sync.client import connect

from engine.formats.images import encode_png
from morphoscope.following import hall as halls
from morphoscope.following.issues import Issuer
from morphoscope.following.speaker import PRIVATE
from morphoscope.scenes.snakes import SnakesScene
from morphoscope.scenes.tours import ToursScene
from morphoscope.server import listeners, visitors
from morphoscope.server.limits import MOST_HALLS, SPEAKER_ABSENCE
from morphoscope.sharing import reach
from morphoscope.stage.panels import Dots, Label, Lines, Picture
from morphoscope.stage.request import Change, Press, Request
from morphoscope.tours.stop import Stop
from morphoscope.tours.tour import Tour
from tests.scenes import Driver

PATIENCE = 30
STILL = np.full((20, 20), 0.5)


class Greys:
    """One picture that changes, and one that does not."""

    def __init__(self, settings):
        pass

    def draw(self, stage):
        grey = stage.count("grey", "Grey", 0, 0, 255)
        stage.choice("menu", "A menu", {"only": "Its option"})
        stage.show(
            Picture(key="grey", image=np.full((20, 20), grey, np.uint8)), Picture(key="still", image=STILL)
        )


def unpacked(data):
    end = 4 + int.from_bytes(data[:4], "little")

    def attach(value):
        if span := value.get("$bytes") or value.get("$floats"):
            blob = data[end + span[0] : end + span[1]]
            return blob if "$bytes" in value else np.frombuffer(blob, "<f4")
        return value

    return json.loads(data[4:end], object_hook=attach)


class Listener:
    def __init__(self, connection, hall):
        self.socket, self.heard, self.pictures = connection, b"", {}
        self.socket.send(hall)

    def next(self, *, acknowledge=True, patience=PATIENCE):
        message = self._opened(self.socket.recv(patience))
        self.frame, self.new = unpacked(message["header"]), set(message["images"])
        self.panels = {panel["key"]: panel for row in self.frame["rows"] for panel in row["panels"]}
        self.pictures |= {
            key: np.asarray(Image.open(BytesIO(each))) for key, each in message["images"].items()
        }
        if acknowledge:
            self.socket.send("seen")
        return self

    def _opened(self, data):
        message = unpacked(data)
        message["header"] = zlib.decompress(message["header"])
        self.heard += data + message["header"]
        return message

    def until(self, condition):
        while not condition(self.next()):
            pass
        return self

    def is_told(self, text):
        return self.until(lambda _: self.panels.get("hall", {}).get("paragraphs") == [text])

    def sees(self, key, grey):
        return self.until(lambda _: key in self.panels and (self.pictures[key] == grey).all())

    def where(self):
        self.socket.send("where")
        while not isinstance(place := self.socket.recv(PATIENCE), str):
            self._opened(place)
        self.heard += place.encode()
        return place

    def farewell(self):
        with pytest.raises(ConnectionClosed) as closing:
            self.until(lambda _: False)
        return closing.value.rcvd.reason


@pytest.fixture(scope="module")
def address():
    app = Starlette(routes=[WebSocketRoute("/", listeners.serve_listener)])
    server = uvicorn.Server(uvicorn.Config(app, log_config=None))
    with socket.create_server(("127.0.0.1", 0)) as port:
        (thread := Thread(target=server.run, args=([port],))).start()
        yield f"ws://127.0.0.1:{port.getsockname()[1]}/"
        server.should_exit = True
        thread.join()


@pytest.fixture
def listen(address):
    with ExitStack() as stack:
        yield lambda hall: Listener(stack.enter_context(connect(address, proxy=None)), hall)


@pytest.fixture(autouse=True)
def no_halls(monkeypatch, tmp_path):
    monkeypatch.setattr(halls, "_halls", {})
    monkeypatch.setenv("MORPHOSCOPE_SCENES", str(tmp_path))


def followed(speaker):
    """Gives the hall's id."""
    return speaker.press("Share").press("Let listeners follow").press("Close").visit.speaker.hall.id


def snakes(**options):
    return Driver(SnakesScene, page="snakes", **options)


def own(grey):
    return f"Smith {grey}.png", encode_png(np.full((40, 40), grey, np.uint8))


def test_a_listener_gets_the_view_at_once_and_then_only_the_images_that_change(listen):
    speaker = Driver(Greys, "grey=7")
    listener = listen(hall := followed(speaker)).sees("grey", 7)
    assert listener.new == {"grey", "still"}
    speaker.change("grey", 9).press("Share")
    assert listener.sees("grey", 9).new == {"grey"}
    assert listen(hall).next().new == {"grey", "still"}
    assert [(each["key"], each["value"]) for each in listener.frame["controls"]] == [("grey", 9)]
    assert not any(listener.frame[part] for part in ("link", "dialog", "exports", "keys", "keep", "prompts"))
    assert b"Its option" not in listener.heard
    assert speaker.send().controls["hall:Stop"]["label"] == "Live: 2 following"


def test_a_slow_listener_skips_to_the_last_frame_and_holds_up_nobody(listen):
    speaker = Driver(Greys)
    slow, quick = listen(hall := followed(speaker)).next(acknowledge=False), listen(hall)
    for grey in range(1, 6):
        speaker.change("grey", grey)
        quick.sees("grey", grey)
    assert slow.next(acknowledge=False).pictures["grey"].max() == 1
    with pytest.raises(TimeoutError):
        slow.next(patience=0.1)
    slow.socket.send("seen")
    assert slow.next().pictures["grey"].max() == 5


def test_a_frame_is_encoded_once_for_all_and_never_for_nobody(listen, monkeypatch):
    made, issue = [], Issuer.issue
    monkeypatch.setattr(Issuer, "issue", lambda issuer, frame: made.append(frame) or issue(issuer, frame))
    speaker = Driver(Greys)
    hall = followed(speaker)
    speaker.change("grey", 3)
    time.sleep(2 / listeners.RATE)
    assert not made
    for listener in [listen(hall) for _ in range(3)]:
        listener.sees("grey", 3)
    assert len(made) == 1


def test_a_hall_follows_its_tab_to_other_pages_and_no_other_tab(listen):
    first = Driver(Greys, "grey=1", tab="talk")
    listener = listen(followed(first)).sees("grey", 1)
    other = Driver(Greys, "grey=2", workspace=first.workspace, tab="mail")
    stranger = Driver(Greys, "grey=3", tab="talk")
    assert "hall:Stop" not in other.controls | stranger.controls
    assert listener.where() == "test?v=1&grey=1&menu=only"
    second = Driver(Greys, "grey=4", page="next", workspace=first.workspace, tab="talk")
    assert listener.next().pictures["grey"].max() == 4 and "hall:Stop" in second.controls
    first.visit.speaker.show(first.frame.stage, {})  # as a long job does that ends after its page was left
    assert listener.where().startswith("next?")


@pytest.mark.parametrize("message", [json.dumps({"events": [["change", "grey", "9"]]}), b"seen", ""])
def test_a_listener_cannot_steer(listen, message):
    speaker = Driver(Greys)
    listener = listen(followed(speaker)).next()
    listener.socket.send(message)
    assert listener.farewell() == "A listener can only watch."
    assert speaker.send().controls["grey"]["value"] == 0


def test_stopping_is_told_and_ends_the_link_for_good(listen):
    speaker = Driver(Greys)
    listener = listen(hall := followed(speaker)).next()
    assert "hall:Stop" not in speaker.press("Stop").controls
    assert "has stopped" in listener.farewell()
    assert followed(speaker) != hall and "Nobody is sharing" in listen(hall).farewell()


def test_a_hall_ends_once_its_speaker_has_been_gone_for_a_while(listen, monkeypatch):
    monkeypatch.setattr(visitors, "_visitors", {})
    visit = visitors.admit(visitors.Ticket(token_hex(), f"{token_hex()}/{token_hex()}", "snakes"))
    for events in ([], [Press(":Share")], [Press("hall:Let listeners follow")]):
        visit.respond(Request(events))
    listener, watchers = listen(visit.speaker.hall.id).next(), visitors.watchers_of(visit)
    watchers.left -= 60
    watchers.sockets.add("open")
    visitors.note_absent_speakers()
    assert "image" in listen(visit.speaker.hall.id).next().panels
    watchers.sockets.clear()
    visitors.note_absent_speakers()
    assert "page is closed" in listener.next().panels["hall"]["paragraphs"][0]
    watchers.left -= SPEAKER_ABSENCE
    visitors.note_absent_speakers()
    assert "has left" in listener.farewell() and not visit.speaker.hall


def test_listeners_and_halls_past_the_limits_are_refused(listen, address, monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_FOLLOWERS", "2")
    monkeypatch.setattr(listeners, "_sockets", set())
    hall, *_ = [followed(Driver(Greys)) for _ in range(MOST_HALLS)]
    assert listen(hall).next() and listen(hall).next()
    with connect(address, proxy=None) as third, pytest.raises(ConnectionClosed, match="lets 2 listeners"):
        third.recv(PATIENCE)
    assert "speakers" in Driver(Greys).press("Share").press("Let listeners follow").frame.notices[0]


def test_own_files_are_shown_only_while_they_are_chosen(listen):
    speaker = snakes()
    listener = listen(hall := followed(speaker)).next()
    speaker.upload("data", own(60))
    assert listener.is_told(PRIVATE).where() == "snakes"
    latecomer = listen(hall).next()
    assert not latecomer.pictures and not latecomer.frame["controls"] and not latecomer.frame["credit"]

    (earlier_button,) = (key for key in speaker.frame.stage.on_press if key.endswith("Show my files"))
    speaker.press("Show my files")
    assert "data=own" in listener.sees("image", 60).where()
    speaker.upload("data", own(200)).send(Press(earlier_button))
    assert not listen(hall).next().pictures and listener.is_told(PRIVATE)
    speaker.press("Show my files")
    listener.sees("image", 200)
    speaker.press("Hide my files")
    assert not listen(hall).next().pictures
    listener.is_told(PRIVATE)
    assert b"The sender's own data" in listener.heard
    assert not any(secret.encode() in listener.heard for secret in ["Smith", *speaker.workspace.items])


def test_an_unticked_file_is_never_shown_and_a_stored_one_is_not_handed_over(listen):
    speaker = snakes().upload("data", own(60))
    listener = listen(followed(speaker)).is_told(PRIVATE)
    speaker.press("Share").press("Store on this server").press("Show my files")
    assert "stored=" in speaker.frame.link and "stored" not in listener.sees("image", 60).where()
    speaker.send(Change("share.item.0", "0"))
    listener.is_told(PRIVATE)
    assert not any(key.endswith("Show my files") for key in speaker.press("Close").frame.stage.on_press)


def test_a_tour_shows_its_public_stops_and_neither_its_notes_nor_its_other_stops(listen):
    page = snakes().upload("data", own(60)).press("Share").press("Store on this server").press("Close")
    (item,) = page.workspace.items
    stops = (
        Stop("snakes", "v=1&data=coins", "Coins", notes="Smith is late"),
        Stop("snakes", f"v=1&data=own&data.items={item}", "Smith's scan", title="Smith"),
        Stop(kind="text", text="Thank you"),
        Stop(kind="picture", link=f"v=1&picture.items={item}", title="Smith"),
        Stop("snakes", page.frame.link, "Smith's scan, stored"),
    )
    kept = {"tour": Tour("A talk", stops).to_text()}
    speaker = Driver(ToursScene, page="tours", kept=kept, workspace=page.workspace)
    listener = listen(followed(speaker)).until(lambda listener: "image" in listener.panels)
    assert listener.where().startswith("snakes?") and "data=coins" in listener.where()
    for private in (1, 3, 4):
        speaker.change("stop", private)
        listener.is_told(PRIVATE)
        speaker.change("stop", 2)
        listener.until(lambda _: "slide-text" in listener.panels)
    assert listener.where() == ""
    assert not any(each.encode() in listener.heard for each in ("Smith", item, page.frame.link[-32:]))
    speaker.press("Share").press("Show my files").press("Close").change("stop", 1)
    listener.sees("image", 60)


def test_what_is_zoomed_out_of_sight_does_not_leave(listen):
    class Scan:
        def __init__(self, settings):
            pass

        def draw(self, stage):
            image = np.full((100, 100), 255, np.uint8)
            image[50:, 50:] = 0
            outline = np.array([[3, 7], [7, 3], [9, 9], [70, 70], [80, 80]])
            marks = [Label(9, 9, "Smith"), Label(70, 70, "Liver"), Dots(outline), Lines(outline)]
            stage.show(Picture(key="scan", image=image, marks=marks))

    listener = listen(followed(Driver(Scan, "look.100x100=0.75_0.75_2"))).next()
    dots, line, label = listener.panels["scan"]["marks"]
    assert listener.pictures["scan"].shape == (50, 50) and not listener.pictures["scan"].any()
    assert b"Smith" not in listener.heard and label["text"] == "Liver"
    assert dots["points"].tolist() == [70, 70, 80, 80]
    assert line["points"].tolist()[2:] == [47, 47, 9, 9, 70, 70, 80, 80]


def test_the_qr_code_is_the_follow_link_and_on_loopback_there_is_advice_instead(monkeypatch):
    def shown(speaker):
        return [each["label"] for each in speaker.frame.dialog.controls if each["place"] == "picture"]

    speaker = Driver(Greys).press("Share")
    assert "no QR code" in shown(speaker)[0] and "--host 0.0.0.0" in shown(speaker)[1]
    monkeypatch.setattr(reach.st, "get_option", {"server.address": "0.0.0.0"}.get)
    monkeypatch.setattr(reach, "_network_address", lambda: "192.168.1.9")
    assert shown(speaker.press("Close").press("Share")) == ["QR code of the link"]
    assert shown(speaker.press("Let listeners follow"))[0] == "QR code of the follow link"
    assert f"http://192.168.1.9:8501/stage/follow.html#{speaker.visit.speaker.hall.id}" in speaker.header
