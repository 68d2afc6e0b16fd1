"""A class on one server: `python -m benchmarks.load [SECONDS]`, 300 by default, after `morphoscope prepare`.

Twenty visitors on loopback, each with a real Streamlit session and the stage's socket, but no browser. Nineteen drag
panels and sliders without pause, and move on to the next page, on a random tab, every 15 s; so in five minutes each
opens every page. The twentieth keeps uploading large pairs of frames for optical flow. All arrive at once on a new
server, and the clock starts when all have a frame. Numba's threading layer is workqueue.
"""

import random
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import count, cycle
from tempfile import TemporaryDirectory
from threading import Barrier, BrokenBarrierError

import numpy as np
import psutil
from scipy.ndimage import zoom

from benchmarks.timing import print_table
from engine.formats.images import encode_png
from morphoscope.contents import PAGES
from morphoscope.stage.view import FAULT
from tests.browsing import PROGRAMS, running_app
from tests.visitors import LightVisitor

VISITORS = 20
STAY = 15.0  # seconds on a page
STROKE = 12  # frames of one drag


@dataclass
class Record:
    gaps: list[tuple[float, str]] = field(default_factory=list)  # for each frame of a drag, and where
    openings: list[tuple[float, str]] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)

    def time(self, waits, where, step, *arguments, **options):
        began = time.monotonic()
        visitor = step(*arguments, **options)
        waits.append((time.monotonic() - began, where))
        texts = [
            *visitor.frame["notices"],
            *(text for panel in visitor.panels for text in panel.get("paragraphs", ())),
        ]
        if FAULT in texts:
            self.errors.append(f"a fault in {where}: {visitor.frame['link'][:200]}")


def stroke(visitor, chance):
    """The events of one drag, on a panel or a slider."""
    panels = [panel for panel in visitor.panels if panel.get("handled")]
    sliders = [control for control in visitor.frame["controls"] if "low" in control]
    if panels and (not sliders or chance.random() < 0.5):
        panel = chance.choice(panels)
        xs, ys = (
            np.interp(
                np.linspace(chance.uniform(0.3, 0.7), chance.uniform(0.3, 0.7), STROKE), (0, 1), panel[axis]
            )
            for axis in ("x_range", "y_range")
        )
        pixel = abs(np.diff(panel["x_range"])[0]) / 500
        phases = ["down", *["move"] * (STROKE - 2), "up"]
        return [[phase, panel["key"], x, y, pixel] for phase, x, y in zip(phases, xs, ys, strict=True)]
    if not sliders:
        return []
    slider = chance.choice(sliders)
    steps = (
        np.linspace(slider["value"], chance.uniform(slider["low"], slider["high"]), STROKE) - slider["low"]
    ) // slider["step"]
    return [["change", slider["key"], f"{slider['low'] + max(step, 0) * slider['step']:g}"] for step in steps]


def drag_through_the_pages(visitor, record, number, begin):
    chance, pages = random.Random(number), list(PAGES)
    visitor.open(pages[number % len(pages)])
    end = begin()
    for page in cycle(pages[number:] + pages[:number]):
        leaving, where = min(time.monotonic() + STAY, end), f"/{page}"
        record.time(record.openings, where, visitor.open, page)
        for tabs in [control for control in visitor.frame["controls"] if control["place"] == "tabs"]:
            tab = chance.choice(tabs["options"])[0]
            where += f"?{tabs['key']}={tab}"
            record.time(record.openings, where, visitor.send, ["change", tabs["key"], tab])
        while time.monotonic() < leaving:
            for event in stroke(visitor, chance):
                if time.monotonic() < leaving:
                    record.time(
                        record.gaps, f"{where}, {event[1]}", visitor.send, event, moving=event[0] != "up"
                    )
            record.time(record.gaps, f"{where}, at rest", visitor.send)
        if time.monotonic() >= end:
            return


def keep_uploading(visitor, record, _number, begin):
    scene = zoom(np.random.default_rng(0).random((140, 250)), 8, order=1)
    frames = [encode_png(scene[shift : shift + 1080, 2 * shift : 2 * shift + 1920]) for shift in range(4)]
    visitor.open("optical-flow")
    end = begin()
    for number in count():
        visitor.upload("data", ("a.png", frames[0]), ("b.png", frames[1 + number % 3]))
        record.time(record.gaps, "the heavy job", visitor.send)
        if time.monotonic() >= end:
            return


def attend(address, number, arrivals, seconds):
    def begin():
        arrivals.wait()
        return time.monotonic() + seconds

    record = Record()
    try:
        with LightVisitor(address) as visitor:
            (drag_through_the_pages if number < VISITORS - 1 else keep_uploading)(
                visitor, record, number, begin
            )
    except Exception as error:
        record.errors.append(f"visitor {number} lost the server: {error!r}")
        arrivals.abort()
    return record


def main() -> None:
    seconds = float(sys.argv[1]) if sys.argv[1:] else 300.0

    def command(port):
        return [PROGRAMS / "morphoscope", "--port", str(port), "--no-browser", "--public-name", "localhost"]

    with (
        TemporaryDirectory() as scenes,
        running_app(command=command, NUMBA_THREADING_LAYER="workqueue", MORPHOSCOPE_SCENES=scenes) as address,
        ThreadPoolExecutor(VISITORS) as pool,
    ):
        (server,) = (child for child in psutil.Process().children() if "--no-browser" in child.cmdline())
        started, arrivals = time.monotonic(), Barrier(VISITORS + 1)
        running = [pool.submit(attend, address, number, arrivals, seconds) for number in range(VISITORS)]
        try:
            arrivals.wait()
        except BrokenBarrierError:
            sys.exit("\n".join(error for future in running for error in future.result().errors))
        began, used_before, memory, mapped = time.monotonic(), sum(server.cpu_times()[:2]), [], []
        while time.monotonic() < began + seconds:
            time.sleep(1)
            memory.append(server.memory_info().rss / 1e6)
            mapped.append(getattr(server.memory_info(), "shared", 0) / 1e6)
        processor = sum(server.cpu_times()[:2]) - used_before
        *draggers, heavy = records = [future.result() for future in running]

    errors = [error for record in records for error in record.errors]
    rates = [len(record.gaps) / seconds for record in draggers]
    gaps = sorted(gap for record in draggers for gap in record.gaps)
    openings = sorted(opening for record in draggers for opening in record.openings)
    print_table(
        (f"{VISITORS} visitors, {seconds:.0f} s", "measured"),
        [
            ("errors", len(errors)),
            ("from a cold start until all have a first frame", f"{began - started:.0f} s"),
            ("frames/s, slowest visitor", f"{min(rates):.1f}"),
            ("frames/s, median visitor", f"{np.median(rates):.1f}"),
            ("gap between frames, median", f"{gaps[len(gaps) // 2][0]:.2f} s"),
            ("gap, 99th percentile", f"{gaps[len(gaps) * 99 // 100][0]:.2f} s"),
            ("longest gap", "{:.1f} s, `{}`".format(*gaps[-1])),
            ("opening a page or tab, median", f"{openings[len(openings) // 2][0]:.1f} s"),
            ("longest opening", "{:.1f} s, `{}`".format(*openings[-1])),
            ("heavy jobs done", len(heavy.gaps)),
            ("cores that the server used", f"{processor / seconds:.1f}"),
            ("frames for each second of its processor time", f"{len(gaps) / processor:.0f}"),
        ],
    )
    minutes = [memory[start : start + 60] for start in range(0, len(memory), 60)]
    print_table(
        ("minute", "the server's memory at its end, MB", "peak", "of it, files mapped from disk"),
        [
            (number, f"{minute[-1]:.0f}", f"{max(minute):.0f}", f"{max(mapped[: 60 * number]):.0f}")
            for number, minute in enumerate(minutes, 1)
        ],
    )
    sys.exit("\n".join(dict.fromkeys(errors)) or None)


if __name__ == "__main__":
    main()
