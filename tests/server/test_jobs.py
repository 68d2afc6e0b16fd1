"""The stage's socket, with scenes whose jobs last until the test lets them end."""

import asyncio
import gc
import json
import threading
import time
import weakref
from concurrent.futures import ThreadPoolExecutor
from secrets import token_hex

import numpy as np
import pytest

from engine.formats.containers.files import NamedFile
from engine.formats.images import encode_png
from engine.image.crop import Crop
from engine.progress import report
from engine.shape.surfaces import plane
from morphoscope.contents import PAGES
from morphoscope.scenes.tensortextures import rendering
from morphoscope.server import housekeeping, jobs, visitors
from morphoscope.server.connection import serve_stage
from morphoscope.server.limits import STAGES_OF_A_VISIT, warm_visits
from morphoscope.server.turns import Turns
from morphoscope.stage.once import Once
from morphoscope.stage.slots import Slot
from morphoscope.stage.visit import Visit
from tests.scenes import Driver

TICKETS = weakref.WeakKeyDictionary()


class Socket:
    """Like Starlette's, it shows that the visitor has left only on a send or a receive."""

    def __init__(self, visit):
        self.incoming, self.frames, self.is_gone = asyncio.Queue(), asyncio.Queue(), False
        for text in (
            json.dumps(vars(TICKETS[visit])),
            json.dumps({"events": [], "link": "", "moving": False}),
        ):
            self.incoming.put_nowait({"type": "websocket.receive", "text": text})
        self.receive, self.send_bytes = self.incoming.get, self.frames.put
        self.served = asyncio.create_task(serve_stage(self))

    async def accept(self):
        pass

    async def send_json(self, _):
        if self.is_gone:
            raise RuntimeError

    async def close(self, _code, reason):
        await self.frames.put(reason.encode())

    async def leave(self):
        self.is_gone = True
        self.incoming.put_nowait({"type": "websocket.disconnect"})
        await self.served


class Job:
    def __init__(self):
        self.may_end, self.starts = threading.Event(), 0

    def __call__(self):
        self.starts += 1
        for step in range(2000):
            report("Working", step / 2000)
            if self.may_end.wait(0.005):
                return "done"
        raise AssertionError("neither ended nor cancelled")


def visit_of(draw=lambda: "", read=lambda: None):
    class Scene:
        def __init__(self, settings):
            self.names = []

        def slots(self):
            return {"file": Slot(lambda files: (self.names.append(files[0].name), read()))}

        def draw(self, stage):
            stage.credit = f"{draw()}{self.names}"

    ticket = visitors.Ticket(token_hex(), token_hex(), "tours")
    visitors.admit(ticket)
    visitor, _ = visitors.find(ticket)
    visit = visitor.visits[ticket.visit, "tours"] = Visit("tours", Scene, visitor.workspace)
    TICKETS[visit] = ticket
    return visit


async def until(condition):
    while not condition():
        await asyncio.sleep(0.005)


@pytest.fixture
def run(monkeypatch):
    monkeypatch.setattr(jobs, "TURN", 0.01)
    monkeypatch.setattr(jobs, "GRACE", 0.0)
    monkeypatch.setattr(jobs, "_turns", Turns(2))
    # In a thread, because Playwright leaves a loop running in this one.
    with ThreadPoolExecutor(1) as thread:
        yield lambda story: thread.submit(asyncio.run, asyncio.wait_for(story(), 8)).result()


def test_long_jobs_leave_room_for_frames_and_stop_when_their_visitors_leave(run):
    async def story():
        job = Job()
        deserted = [visit_of(job) for _ in range(45)]  # more than Starlette has threads
        heavy = [Socket(visit) for visit in deserted]
        await until(lambda: job.starts == 45)
        light = Socket(visit := visit_of(lambda: "quick"))
        assert b"quick" in await light.frames.get() and not visit.is_resting
        await asyncio.gather(*(socket.leave() for socket in [*heavy, light]))
        assert all(visit.is_resting for visit in deserted)

    run(story)


@pytest.mark.parametrize(("grace", "readings"), [(0, 2), (60, 1)])
def test_an_upload_being_read_survives_a_reconnection(run, monkeypatch, grace, readings):
    async def story():
        visit = visit_of(read=(job := Job()))
        visit.arrived.append(("file", [NamedFile("scan", b"")]))
        first = Socket(visit)
        await until(lambda: job.starts)
        leaving = asyncio.create_task(first.leave())
        await until(lambda: leaving.done() if grace == 0 else not jobs.watchers_of(visit).sockets)
        second = Socket(visit)
        job.may_end.set()
        assert b"['scan']" in await second.frames.get() and job.starts == readings

    monkeypatch.setattr(jobs, "GRACE", grace)
    run(story)


def test_a_shared_build_goes_on_while_anyone_waits_and_starts_again_after_a_cancellation(run):
    async def story():
        once = Once(job := Job())
        visits = [visit_of(once) for _ in range(3)]
        alone = Socket(visits[0])
        await until(lambda: job.starts == 1)
        await alone.leave()
        builder = Socket(visits[1])
        await until(lambda: job.starts == 2)
        waiter = Socket(visits[2])
        await until(lambda: jobs.watchers_of(visits[2]).progress)
        leaving = asyncio.create_task(builder.leave())
        await until(lambda: jobs.watchers_of(visits[1]).is_deserted)
        await asyncio.sleep(0.05)
        job.may_end.set()
        assert b"done" in await waiter.frames.get() and job.starts == 2
        await leaving

    run(story)


def test_a_job_that_takes_too_long_is_stopped_and_says_so(run, monkeypatch):
    async def story():
        assert b"gives one job 0.05 seconds" in await Socket(visit_of(Job())).frames.get()

    monkeypatch.setenv("MORPHOSCOPE_JOB_SECONDS", "0.05")
    run(story)


def test_a_visit_has_few_sockets(run):
    async def story():
        visit = visit_of()
        sockets = [Socket(visit) for _ in range(STAGES_OF_A_VISIT + 1)]
        assert [b"is full" in await socket.frames.get() for socket in sockets].count(True) == 1

    run(story)


def test_the_longest_idle_visits_rest(monkeypatch):
    visits = [visit_of() for _ in range(warm_visits() + 2)]
    assert housekeeping.due_to_rest(visits) == []
    later = time.monotonic() + 30
    monkeypatch.setattr(time, "monotonic", lambda: later)
    assert housekeeping.due_to_rest(visits) == visits[1::-1]


def test_a_resting_visit_frees_its_scene_and_wakes_with_its_upload_and_controls():
    y, x = np.indices((60, 80))
    driver = Driver(PAGES["snakes"].scene, page="snakes")
    driver.upload("data", ("disc.png", encode_png(np.hypot(x - 40, y - 30) < 15)))
    driver.drag("image", (10, 5), (70, 5), (70, 55), (10, 55), (10, 5)).change("snake.step", 1)
    scene, link, picture = weakref.ref(driver.scene), driver.frame.link, driver.frame.stage.panels[0].image
    driver.frame = None
    driver.visit.rest()
    gc.collect()
    assert scene() is None
    assert driver.send().frame.link == link and np.array_equal(driver.frame.stage.panels[0].image, picture)
    driver.visit.rest()
    assert "snake.step=2&" in driver.change("snake.step", 2).frame.link + "&"
    driver.visit.rest()
    assert driver.press("play").frame.stage.animating


def test_visitors_of_a_material_keep_only_so_many_views_between_them(monkeypatch):
    monkeypatch.setattr(rendering, "_KEPT_BY_ALL", 2.5 * 40 * 40)
    framing = rendering.Framing(plane(1), (0, 0), 1, 1, True, 0)
    crop, visitors = Crop(0, 0, 512, 512, (40, 40)), [rendering.Rendering() for _ in range(4)]
    views = [weakref.ref(each._view(framing, crop)) for each in visitors]
    assert [view() is not None for view in views] == [False, False, True, True]
    assert visitors[2]._view(framing, crop) is views[2]()
