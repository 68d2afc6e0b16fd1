"""A hall on one server: `python -m benchmarks.following [SECONDS] [FOLLOWERS]`, by default 10 s a row and 100.

The speaker has a real Streamlit session and the stage's socket, but no browser. In the presenter view, with panels of a
1920 × 1080 screen, they move a page's lead control up to 60 times a second: first alone, and then with the followers.
Those run in one other process on the same cores, and acknowledge each frame without decoding it.
"""

import asyncio
import os
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context

import numpy as np
import psutil
from websockets.asyncio.client import connect

from benchmarks.timing import print_table
from tests.browsing import running_app
from tests.visitors import LightVisitor

PAGES = ("tensorfaces", "tensortextures", "snakes", "morphable-faces", "deformable-surfaces")
REFRESH = 1 / 60
JOINING = 2.0  # seconds before the clock starts


def moved(control, number):
    """To and fro in two seconds of refreshes, or round a disc."""
    if control["kind"] == "disc":
        return f"{0.7 * np.cos(number / 19):.3f}_{0.7 * np.sin(number / 19):.3f}"
    steps = round((control["high"] - control["low"]) / control["step"])
    stride = max(steps // 60, 1)
    return f"{control['low'] + abs(number * stride % (2 * steps) - steps) * control['step']:g}"


def speak(speaker, seconds):
    """Frames a second."""
    control = next(each for each in speaker.frame["controls"] if each["place"] == "under")
    began, number = time.monotonic(), 0
    while (asked := time.monotonic()) < began + seconds:
        number += 1
        speaker.send(["change", control["key"], moved(control, number)], moving=True)
        time.sleep(max(asked + REFRESH - time.monotonic(), 0))
    return number / (asked - began)


def follow(address, hall, followers, start, stop):
    """The frames and the bytes that each received between two times."""

    async def listen():
        frames = size = 0
        url = address.replace("http", "ws", 1) + "/stage/follow-socket"
        async with connect(url, proxy=None, compression=None, max_size=None) as socket:
            await socket.send(hall)
            try:
                async with asyncio.timeout(stop - time.time()):
                    async for data in socket:
                        if time.time() > start:
                            frames, size = frames + 1, size + len(data)
                        await socket.send("seen")
            except TimeoutError:
                pass
        return frames, size

    async def everyone():
        return await asyncio.gather(*(listen() for _ in range(followers)))

    return asyncio.run(everyone())


def measure(address, server, pool, page, seconds, followers):
    with LightVisitor(address) as speaker:
        speaker.open(page, "v=1&present=1")
        pictures = [panel["key"] for panel in speaker.panels if panel["kind"] == "picture"]
        speaker.sizes = dict.fromkeys(pictures, (800, 1800 // len(pictures)))
        speak(speaker, 1)
        alone = speak(speaker, min(seconds, 3))
        for key in (":Share", "hall:Let listeners follow", ":Close"):
            speaker.send(["press", key])
        (hall,) = (control["hall"] for control in speaker.frame["controls"] if "hall" in control)
        start = time.time() + JOINING
        following = pool.submit(follow, address, hall, followers, start, start + seconds)
        speak(speaker, JOINING)
        used = sum(server.cpu_times()[:2])
        followed = speak(speaker, seconds)
        cores, memory = (sum(server.cpu_times()[:2]) - used) / seconds, server.memory_info().rss / 1e6
        frames, size = np.array(following.result()).T / seconds
        speaker.send(["press", "hall:Stop"])
    rates = (f"{rate:.0f}" for rate in (alone, followed))
    heard = (f"{rate:.1f}" for rate in (frames.min(), np.median(frames), np.median(size) * 8e-6, cores))
    return f"`/{page}`", *rates, *heard, f"{memory:.0f}"


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 10.0
    followers = int(sys.argv[2]) if sys.argv[2:] else 100
    print(f"Load average before: {psutil.getloadavg()[0]:.1f} on {os.cpu_count()} cores")
    with running_app() as address, ProcessPoolExecutor(1, get_context("spawn")) as pool:
        (server,) = (child for child in psutil.Process().children() if "--no-browser" in child.cmdline())
        pool.submit(follow, address, "", 0, 0, 0).result()
        print_table(
            (
                "page",
                "speaker alone, frames/s",
                f"with {followers} followers",
                "slowest follower",
                "median follower",
                "Mbit/s to each",
                "cores used",
                "server's MB",
            ),
            (measure(address, server, pool, page, seconds, followers) for page in PAGES),
        )


if __name__ == "__main__":
    main()
