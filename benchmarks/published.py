"""The `highlights` tour as a static site, in Chromium over 150 ms and 2 Mbit/s: `python -m benchmarks.published [SITE]`.

SITE is a folder that the tour has been published in already. Each stop is opened by its address in a new profile.
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.pages import DRAG, main_handle
from benchmarks.timing import print_table
from morphoscope.commands.publish import publish
from morphoscope.tours.tour import shipped_tours
from tests.browsing import StagePage, chromium
from tests.slow_link import slow_link
from tests.static_host import static_host

SCREEN = {"width": 1920, "height": 1080}


def row(browser, near, far, number, stop):
    distant, reader = StagePage(browser, viewport=SCREEN), StagePage(browser, viewport=SCREEN)
    began = time.monotonic()
    distant.page.goto(f"{far}/#stop={number}", wait_until="commit")
    distant.page.wait_for_function("document.querySelector('[data-frame]')")
    first = time.monotonic() - began
    distant.context.close()

    reader.page.goto(f"{near}/#stop={number}")
    reader.page.wait_for_selector("[data-loaded]")
    moved = [""] * 3
    if handle := main_handle(reader):
        key, target, is_slider = handle
        reader.drag(target, (0.5, 0.5), (0.8, 0.5), release=False)
        rate, delays = reader.page.evaluate(DRAG, [target.element_handle(), is_slider])
        moved = [key, f"{rate:.0f}", f"{np.percentile(delays, 95):.0f}"]
    reader.context.close()
    assert not reader.errors, reader.errors
    return number, f"`/{stop.page}`", f"{first:.1f}", *moved


def main() -> None:
    with TemporaryDirectory() as scratch:
        site = Path(sys.argv[1]) if sys.argv[1:] else Path(scratch) / "site"
        if not sys.argv[1:]:
            began = time.monotonic()
            publish(site, ["highlights"])
            print(f"Published in {time.monotonic() - began:.0f} s")
        print(f"{sum(path.stat().st_size for path in site.rglob('*')) / 1e6:.1f} MB")
        stops = enumerate(shipped_tours()["highlights"].stops, 1)
        with static_host(site) as near, slow_link(near) as far, chromium() as browser:
            print_table(
                ("stop", "page", "first picture, s", "dragged", "frames/s", "95th percentile ms"),
                (row(browser, near, far, number, stop) for number, stop in stops if stop.kind == "view"),
            )


if __name__ == "__main__":
    main()
