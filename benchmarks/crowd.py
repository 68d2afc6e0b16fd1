"""Fifty visitors who all drag one stop of `highlights`: `python -m benchmarks.crowd [STOP ...]`.

One is Chromium, and its rate is reported. Two cores cannot run fifty browsers, so the others are clients that ask for what
a browser would: live frames without pause until they have fetched enough ahead, and then one whenever the hand rests,
which it does every two seconds. All arrive together, on one server, a stop after another. The server and the other
clients give way to Chromium, as a visitor's browser has a processor of its own.
"""

import gzip
import json
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import count
from multiprocessing import get_context

import numpy as np
import psutil

from benchmarks.following import moved
from benchmarks.pages import DRAG, main_handle
from benchmarks.timing import print_table
from tests.browsing import PROGRAMS, StagePage, chromium, running_app
from tests.visitors import LightVisitor

VISITORS, STAY, STROKE = 50, 24.0, 2.0
STOPS = (3, 6, 8, 10, 11, 12, 13)  # counted from 0, as in a link
LINK = "v=1&tour=highlights&edition=2&present=1&stop={}"


def fetch_ahead(visitor, key, fetched, ends):
    """Notes in `fetched` when the line is of use."""
    line, part, frames, needed, wait = "", 0, 0, np.inf, 0.1
    while time.time() < ends and (answer := visitor.ahead(key, line, part)).status_code != 204:
        if answer.status_code == 202:
            time.sleep(wait := min(1.5 * wait, 4))
            continue
        data = gzip.decompress(answer.content)
        pack = json.loads(data[4 : 4 + int.from_bytes(data[:4], "little")])
        if blocks := pack.get("index", {}).get("blocks"):
            needed = max(blocks[0]["frames"])
        line, part, frames, wait = pack["line"], part + 1, frames + len(pack["frames"]), 0.1
        if frames > needed:
            fetched.append(time.time())
        if pack["is_last"]:
            return


def drag(address, stop, number, ends):
    """When its frames could first be looked up."""
    fetched = []
    with LightVisitor(address) as visitor, ThreadPoolExecutor(1) as beside:
        visitor.open("tours", LINK.format(stop))
        control = next(each for each in visitor.frame["controls"] if each["key"] in visitor.frame["ahead"])
        key, fetching = control["key"], None
        pictures = [panel["key"] for panel in visitor.panels if panel["kind"] == "picture"]
        visitor.sizes = dict.fromkeys(pictures, (500, 1200 // len(pictures)))
        for step in count(7 * number):
            if time.time() > ends:
                break
            if fetched:
                time.sleep(STROKE)
            visitor.send(["change", key, moved(control, step)], moving=not fetched)
            if visitor.frame["crowded"] and not fetching:
                fetching = beside.submit(fetch_ahead, visitor, key, fetched, ends)
        if fetching:
            fetching.result()
    return min(fetched, default=np.inf)


def crowd(address, stop, ends):
    with ThreadPoolExecutor(VISITORS - 1) as pool:
        return [*pool.map(lambda number: drag(address, stop, number, ends), range(VISITORS - 1))]


def row(address, server, pool, browser, stop):
    visitor = StagePage(browser).open(f"{address}/tours?{LINK.format(stop)}")
    key, target, is_slider = main_handle(visitor)
    began, rates, memory = time.time(), [], 0
    others = pool.submit(crowd, address, stop, began + STAY)
    while time.time() < began + STAY - 4:
        visitor.drag(target, (0.5, 0.5), (0.8, 0.5), release=False)
        rates.append(visitor.page.evaluate(DRAG, [target.element_handle(), is_slider])[0])
        visitor.page.mouse.up()
        memory = max(memory, server.memory_info().rss)
    waits = np.array(others.result()) - began
    visitor.context.close()
    assert not visitor.errors, visitor.errors
    rated = ", ".join(f"{rate:.0f}" for rate in rates)
    return (
        stop,
        key,
        rated,
        f"{np.sort(waits)[len(waits) // 2]:.0f}",
        f"{max(waits):.0f}",
        f"{memory / 1e6:.0f}",
    )


def _giving_way(port):
    return ["nice", "-n", "15", PROGRAMS / "morphoscope", "--port", str(port), "--no-browser"]


def main() -> None:
    with (
        running_app(command=_giving_way) as address,
        ProcessPoolExecutor(1, get_context("spawn"), os.nice, (15,)) as pool,
        chromium() as browser,
    ):
        (server,) = (child for child in psutil.Process().children() if "--no-browser" in child.cmdline())
        print_table(
            (
                "stop",
                "dragged",
                "frames/s in each 4 s",
                "s until half look frames up",
                "until all do",
                "server's MB",
            ),
            (row(address, server, pool, browser, stop) for stop in [*map(int, sys.argv[1:])] or STOPS),
        )


if __name__ == "__main__":
    main()
