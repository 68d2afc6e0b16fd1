"""The server's memory behind a stand-in for Community Cloud: python -m benchmarks.hosted_memory

It starts with an empty cache and no data sets, as a host does, and so compiles as it goes.
"""

import re
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from morphoscope.contents import PAGES
from morphoscope.locations import ROOT
from morphoscope.tours.tour import shipped_tours
from tests.browsing import chromium
from tests.hosts import FramedStagePage, running_hosts

MAIN_PAGES = ("tensorfaces", "tensortextures", "snakes", "deformable-surfaces", "morphable-faces")
LIMITS = f"--secrets.files={ROOT / 'hosting' / 'small-host.toml'}"
RESTED = "[data-stage][data-frame]:is([data-state=rest], [data-state=moving])"


def report(name, server):
    status = Path(f"/proc/{server.pid}/status").read_text()
    sizes = (int(re.search(rf"{field}:\s*(\d+)", status)[1]) for field in ("VmRSS", "RssFile", "VmHWM"))
    print(f"| {name} |", *(f"{size * 1024 / 1e6:.0f} |" for size in sizes), flush=True)


def look(visitor):
    visitor.page.wait_for_timeout(500)
    visitor.window.wait_for_selector(RESTED)
    visitor.page.wait_for_timeout(1000)


def arrive(browser):
    visitor = FramedStagePage(browser, viewport={"width": 1920, "height": 1080})
    visitor.context.set_default_timeout(400_000)
    return visitor


def take_the_tour(visitors, address):
    for visitor in visitors:
        visitor.page.goto(f"{address}/tours?v=1&tour=highlights")
    for stop in range(1, len(shipped_tours()["highlights"].stops)):
        for visitor in visitors:
            visitor.root.get_by_role("button", name="Next", exact=True).click()
        for visitor in visitors:
            visitor.page.wait_for_url(re.compile(rf"stop={stop}\b"))
        look(visitors[-1])


def measure(browser, address, server):
    visitor = arrive(browser)
    print("| after | resident MB | of it, files mapped from disk | peak so far |\n|---|---|---|---|")
    for page in MAIN_PAGES:
        visitor.page.goto(f"{address}/{page}")
        look(visitor)
        for tab in visitor.root.locator("nav.tabs button").all():
            tab.click()
            look(visitor)
        report(f"each tab of `/{page}`", server)
    take_the_tour([visitor], address)
    report("each stop of `highlights`", server)
    for page in (page for page in PAGES if page not in MAIN_PAGES):
        visitor.page.goto(f"{address}/{page}")
        look(visitor)
    report("opening every other page", server)
    assert not visitor.errors
    take_the_tour([arrive(browser) for _ in range(3)], address)
    report("three more visitors take `highlights` together", server)


def main():
    with TemporaryDirectory() as folder:
        folders = {f"MORPHOSCOPE_{name}": f"{folder}/{name}" for name in ("CACHE", "DATA", "SCENES")}
        with running_hosts(LIMITS, **folders) as hosts, chromium("--disable-gpu-compositing") as browser:
            server = next(child for child in psutil.Process().children() if "app.py" in child.cmdline())
            measure(browser, hosts.cloud, server)


if __name__ == "__main__":
    main()
