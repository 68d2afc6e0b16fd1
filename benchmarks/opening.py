"""How soon pages open, in Chromium: `python -m benchmarks.opening`, after `morphoscope prepare`.

Each page is opened by its link in a new browser profile, so the time includes loading Streamlit's own code.
"""

import sys
import time
from collections.abc import Iterator
from tempfile import TemporaryDirectory
from typing import Any

from benchmarks.timing import print_table
from morphoscope.contents import PAGES
from tests.browsing import StagePage, chromium, running_app

_WARMED_UP = 45  # seconds
_MAIN = ("tensorfaces", "tensortextures", "morphable-faces", "snakes", "deformable-surfaces")
# Timed in the page, at the refresh that shows the first frame.
_WATCH = """window.drawnAt = new Promise(resolve => new MutationObserver(
    () => requestAnimationFrame(() => resolve(performance.now()))
).observe(document, { subtree: true, attributeFilter: ["data-frame"] }))"""


def seconds_to_draw(browser: Any, link: str) -> float:
    visitor = StagePage(browser)
    visitor.page.add_init_script(_WATCH)
    visitor.page.goto(link)
    seconds = visitor.page.evaluate("drawnAt") / 1000
    visitor.context.close()
    return seconds


def page_rows(browser: Any) -> Iterator[tuple[str, ...]]:
    columns = []
    for pause in (2, _WARMED_UP):
        with running_app() as address:
            time.sleep(pause)
            columns.append([f"{seconds_to_draw(browser, f'{address}/{path}'):.1f}" for path in PAGES])
    return zip((f"`/{path}`" for path in PAGES), *columns, strict=True)


def first_use_rows(browser: Any) -> Iterator[tuple[str, ...]]:
    """From empty caches. Each page is opened as soon as the one before has drawn."""
    columns = []
    with TemporaryDirectory() as nothing:
        for more in ({"MORPHOSCOPE_DATA": nothing}, {}, {"MORPHOSCOPE_PREPARE": "0"}):
            with (
                TemporaryDirectory(ignore_cleanup_errors=True) as cache,
                running_app(MORPHOSCOPE_CACHE=cache, **more) as address,
            ):
                columns.append([f"{seconds_to_draw(browser, f'{address}/{path}'):.1f}" for path in _MAIN])
    return zip((f"`/{path}`" for path in _MAIN), *columns, strict=True)


def main() -> None:
    with chromium() as browser:
        header = ("first use", "seconds", "with the public sets", "and not preparing itself")
        print_table(header, first_use_rows(browser))
        if "--first-use" not in sys.argv:
            header = ("page", "seconds, on a server just started", f"on one idle for {_WARMED_UP} s")
            print_table(header, page_rows(browser))


if __name__ == "__main__":
    main()
