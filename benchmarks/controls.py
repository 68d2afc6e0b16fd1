"""The server's time for every control, slowest first: `python -m benchmarks.controls [PAGE ...]`.

Each figure is one frame drawn and encoded, after `morphoscope prepare`. A slider is taken through values that it has
not had, and a panel is dragged; a menu or a switch counts its slowest choice. Only the ten slowest of each kind are
printed, unless pages are named.
"""

import sys
import time
from collections.abc import Iterator

import numpy as np

from benchmarks.timing import print_table
from morphoscope.commands.rehearsal import drags, drawn, other_values, tab_links
from morphoscope.contents import PAGES
from morphoscope.stage.frame import Frame
from morphoscope.stage.view import View
from morphoscope.stage.wire import FrameEncoder


def timings(path: str) -> Iterator[tuple[float, str, str, str]]:
    view, encoder = View(path, PAGES[path].scene), FrameEncoder()
    for link in tab_links(view):
        opening = drawn(view, link)
        where = f"`/{path}?{link.removeprefix('v=1').lstrip('&')}`"
        for control in opening.controls:
            if control["place"] == "tabs" or control["key"] in opening.ready_data:
                continue
            values = other_values(control)
            if slides := "low" in control:
                steps = (float(values[0]) - control["value"]) / control["step"] * np.linspace(0.1, 0.6, 6)
                values = [
                    f"{control['value'] + step * control['step']:g}" for step in dict.fromkeys(steps.round())
                ]
            stage, seconds = drawn(view, link), []
            for value in values:
                began = time.perf_counter()
                stage.change(control["key"], value)
                encoder.encode(Frame(drawn(view, moving=True)), lossless=False)
                seconds.append(time.perf_counter() - began)
            if seconds:
                typical = np.median(seconds) if slides else max(seconds)
                yield 1000 * float(typical), where, control["key"], "drag" if slides else "choice"
        for key, frames in drags(view, link):
            seconds, began = [], time.perf_counter()
            for stage in frames:
                encoder.encode(Frame(stage), lossless=False)
                seconds.append(time.perf_counter() - began)
                began = time.perf_counter()
            yield 1000 * float(np.median(seconds)), where, key, "drag"


def main() -> None:
    rows = sorted((row for path in sys.argv[1:] or PAGES for row in timings(path)), reverse=True)
    for kind in ("drag", "choice"):
        times = [row[0] for row in rows if row[3] == kind]
        median, high = np.percentile(times or [0], (50, 90))
        print(f"{len(times)} {kind}s: median {median:.0f} ms, 90th percentile {high:.0f} ms.")
        slowest = [(where, key, f"{ms:.0f}") for ms, where, key, found in rows if found == kind]
        print_table(("page", kind, "ms"), slowest[: None if sys.argv[1:] else 10])


if __name__ == "__main__":
    main()
