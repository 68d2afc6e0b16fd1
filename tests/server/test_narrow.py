"""What a browser on a slow link is sent."""

import asyncio
import io
import json
import zlib
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from PIL import Image
from scipy.ndimage import gaussian_filter

from engine.errors import InputError
from morphoscope.server.answering import Answering
from morphoscope.server.inbox import Inbox
from morphoscope.stage.panels import Lines, Picture, Table
from morphoscope.stage.request import Request, parse_request
from morphoscope.stage.visit import Visit
from morphoscope.stage.wire import FrameEncoder

RATE = 250_000
_NOISE = gaussian_filter(np.random.default_rng(0).normal(size=(500, 600, 3)), (1, 1, 0))
PHOTO = np.clip(128 + 150 * _NOISE, 0, 255).astype(np.uint8)


class Sliding:
    def __init__(self, settings):
        pass

    def draw(self, stage):
        shift = stage.count("shift", "Shift", 0, 0, 99)
        turn = np.linspace(0, 40, 3000)
        spiral = Lines(250 + shift + 5 * turn[:, None] * np.column_stack([np.cos(turn), np.sin(turn)]))
        stage.show(
            Picture(key="photo", image=np.roll(PHOTO, shift, 1), marks=[spiral]),
            Table(key="table", header=["name"], rows=[["constant"]]),
        )


class Line:
    """Both ends of a socket."""

    def __init__(self):
        self.incoming, self.sent, self.on_piece = asyncio.Queue(), [], lambda: None
        self.receive, self.visit = self.incoming.get, Visit("test", Sliding)
        self.visit.respond(Request())
        self.inbox = Inbox(self)
        self.answering = Answering(self, self.inbox)

    async def send_json(self, message):
        self.coming, self.sent = message["coming"], []

    async def send_bytes(self, data):
        self.sent.append(data)
        self.on_piece()

    def ask(self, *shifts, moving=False, rate=RATE):
        events = [["change", "shift", f"{shift}"] for shift in shifts]
        text = json.dumps({"events": events, "link": None, "moving": moving, "rate": rate})
        self.incoming.put_nowait({"type": "websocket.receive", "text": text})
        return self

    async def answer(self):
        request = await self.inbox.take()
        await self.answering.send(self.answering.make(self.visit, request), request.rate)
        data = b"".join(self.sent)
        return zlib.decompress(data) if len(data) == self.coming else None


def run(story):
    with ThreadPoolExecutor(1) as thread:  # Playwright leaves a loop running in this one
        thread.submit(asyncio.run, asyncio.wait_for(story(), 20)).result()


def picture_in(data, start):
    return np.asarray(Image.open(io.BytesIO(data[data.index(start) :])))


def test_a_moving_frame_fits_its_allowance_and_repeats_nothing():
    async def story():
        line = Line()
        assert b"constant" in await line.ask(rate=0).answer()
        for shift in range(1, 5):
            data = await line.ask(shift, moving=True).answer()
            assert b"constant" not in data and RATE / 40 < line.coming < 1.02 * RATE / 16
        await line.ask(9, moving=True, rate=1e8).answer()
        data = await line.ask(8, moving=True, rate=1e8).answer()
        assert picture_in(data, b"\xff\xd8\xff").shape == PHOTO.shape

    run(story)


def test_requests_that_have_gathered_get_one_frame():
    async def story():
        data = await Line().ask(1, moving=True).ask(2, moving=True).ask(3, moving=True).answer()
        assert b'"answered":3' in data and b"shift=3" in data

    run(story)


def test_sharpening_gives_way_to_the_next_request_and_is_done_later():
    async def story():
        line = Line()
        assert b'"rough":true' in await line.ask(5).answer()
        line.on_piece = lambda: line.ask(rate=1e8)
        assert await line.ask().answer() is None and sum(map(len, line.sent)) <= RATE / 25
        line.on_piece = lambda: None
        data = await line.answer()
        assert b'"rough":false' in data and b'"answered":3' in data
        np.testing.assert_array_equal(picture_in(data, b"\x89PNG"), np.roll(PHOTO, 5, 1))

    run(story)


@pytest.mark.parametrize("rate", ["-1", "NaN", '"fast"', "null", "[]"])
def test_a_rate_must_be_one(rate):
    with pytest.raises(InputError, match="rate"):
        parse_request(f'{{"events": [], "link": null, "moving": true, "rate": {rate}}}')


def test_a_crowded_server_sends_a_large_picture_at_rest_as_a_fine_jpeg():
    frame = Visit("test", Sliding).respond(Request(hurried=True))
    data = FrameEncoder().encode(frame, lossless=True, hurried=True)
    assert (
        b'"rough":false' in data and np.abs(picture_in(data, b"\xff\xd8\xff") - PHOTO.astype(int)).mean() < 3
    )
