"""Drags and players in Chromium, over 150 ms and 2 Mbit/s: `python -m benchmarks.slow_link [WORD ...]`.

A WORD keeps the rows whose link holds it, and `all` takes every drag of `benchmarks.pages`.
"""

import sys
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.pages import DRAG, DRAGS
from benchmarks.timing import print_table
from engine.formats.public_sets.registry import CATALOGUE, is_installed
from tests.browsing import StagePage, chromium, running_app
from tests.slow_link import slow_link

# A link, and the control or panel that is dragged on it, or the player that is started.
CASES = [
    ("tensorfaces?data=lights", "lead", "rank.light"),
    ("tensortextures?shape=torus&wipe=0&tool=light", "panel", "render"),
    ("optical-flow?tab=dense", "control", "level"),
    ("snakes?data=coins", "control", "snake.tension"),
    ("topology?data=retina", "lead", "flow.step"),
    ("shape-models?tab=grids", "panel", "warped"),
    ("morphable-faces?tab=edit", "panel", "edited"),
    ("deformable-surfaces?data=brain", "panel", "flow.camera"),
    ("kernels?tab=manifolds", "panel", "curved"),
    ("heart?data=phantom", "player", "phase"),
    ("topology?data=retina", "player", "flow.step"),
    ("tours?tour=highlights&edition=2&stop=3", "lead", "rank.light"),
    ("tours?tour=highlights&edition=2&stop=6", "disc", "light"),
    ("tours?tour=highlights&edition=2&stop=6", "panel", "render"),
    ("tours?tour=highlights&edition=2&stop=10", "lead", "flow.step"),
    ("tours?tour=highlights&edition=2&stop=10", "player", "flow.step"),
]

PLAY = """async (button) => {
    const stage = document.querySelector("[data-stage]"), pause = (ms) => new Promise((end) => setTimeout(end, ms));
    button.click();
    for (let waits = 0; button.title !== "Pause"; waits++) {
        if (waits > 2000) throw new Error("It does not play.");
        await pause(5);
    }
    const [first, start] = [+stage.dataset.frame, performance.now()];
    while (button.title === "Pause" && performance.now() - start < 4000) await pause(5);
    const rate = (1000 * (stage.dataset.frame - first)) / (performance.now() - start);
    if (button.title === "Pause") button.click();
    return rate;
}"""


def measured(visitor: StagePage, kind: str, key: str) -> tuple[str, ...]:
    fetched = ""
    if kind == "player":
        rate, lags = visitor.control(key).locator(".play").evaluate(PLAY), ["", ""]
    else:
        is_slider, holder = (
            kind in ("control", "lead"),
            visitor.panel(key) if kind == "panel" else visitor.control(key),
        )
        target = holder.locator({"disc": "[role=application]", "panel": ".area"}.get(kind, "input"))
        if kind in ("lead", "disc"):
            began = time.monotonic()
            visitor.page.wait_for_selector(f'[data-ahead~="{key}"]', timeout=20_000)
            fetched = f"{time.monotonic() - began:.1f}"
        visitor.drag(target, (0.5, 0.5), (0.8, 0.5), release=False)
        rate, delays = visitor.page.evaluate(DRAG, [target.element_handle(), is_slider])
        lags = [f"{delay:.0f}" for delay in np.percentile(delays, (50, 95))]
        visitor.page.mouse.up()
    stopped = time.monotonic()
    visitor.settle()
    return fetched, f"{rate:.0f}", *lags, f"{time.monotonic() - stopped:.1f}"


def rows(browser: Any, words: list[str]) -> Iterator[tuple[str, ...]]:
    missing = [f"data={name}" for name in CATALOGUE if not is_installed(name)]
    cases = [case for case in DRAGS if "data=own" not in case[0]] if "all" in words else CASES
    words = [word for word in words if word != "all"] or [""]
    visitor = StagePage(browser)  # one for all, so that Streamlit's scripts cross the link once
    with running_app() as near, slow_link(near) as address:
        for link, kind, key in cases:
            if any(word in link for word in words) and not any(word in link for word in missing):
                visitor.open(f"{address}/{link}")
                yield f"`/{link}`", key + ", playing" * (kind == "player"), *measured(visitor, kind, key)
    assert not visitor.errors, visitor.errors


def main() -> None:
    with chromium() as browser:
        header = (
            "page",
            "moved",
            "s to fetch ahead",
            "frames/s",
            "median ms",
            "95th percentile ms",
            "s until sharp",
        )
        print_table(header, rows(browser, sys.argv[1:]))


if __name__ == "__main__":
    main()
