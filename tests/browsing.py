"""Start the app and drive its stage in Chromium. The page benchmarks use this too."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from base64 import b64encode
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

from playwright.sync_api import sync_playwright

# The shell has no toolbar to draw, and so opens a page for half the work.
_BROWSERS = ("chromium-headless-shell", "chromium", "chromium-browser", "google-chrome")
CHROMIUM = next(filter(None, map(shutil.which, _BROWSERS)), None)
PROGRAMS = Path(sys.executable).parent
PATIENCE = 90_000  # ms; a first start compiles and renders
_FLAGS = [
    "--enable-unsafe-swiftshader",
    *(f"--use-fake-{part}-for-media-stream" for part in ("device", "ui")),
]
_GIVE = """(root, [how, files]) => {
  const transfer = new DataTransfer();
  for (const [name, text] of files)
    transfer.items.add(new File([Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0))], name));
  const options = { dataTransfer: transfer, clipboardData: transfer, bubbles: true, cancelable: true };
  root.dispatchEvent(how === "drop" ? new DragEvent(how, options) : new ClipboardEvent(how, options));
}"""


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def running_app(port=None, command=None, cwd=None, **environment):
    """Yields the address. `command` is given the port; by default it runs `morphoscope`."""
    port = port or free_port()
    words = command(port) if command else [PROGRAMS / "morphoscope", "--port", str(port), "--no-browser"]
    server = subprocess.Popen(words, env=os.environ | environment, cwd=cwd, stdout=subprocess.DEVNULL)
    try:
        for _ in range(3000):
            assert server.poll() is None, "the server stopped"
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.02)
        yield f"http://127.0.0.1:{port}"
    finally:
        server.send_signal(getattr(signal, "SIGKILL", signal.SIGTERM))
        server.wait()


@contextmanager
def chromium(*flags):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=[*_FLAGS, *flags])
        yield browser
        browser.close()


class StagePage:
    """One visitor, in a browser profile of their own."""

    def __init__(self, browser, **options):
        self.context = browser.new_context(**{"viewport": {"width": 1280, "height": 720}} | options)
        self.context.set_default_timeout(PATIENCE)
        self.page = self.context.new_page()
        self.errors, self.requests = [], []
        self.page.on("pageerror", lambda error: self.errors.append(str(error)))
        self.page.on("request", lambda request: self.requests.append(request.url))
        self.root = self.page.locator("[data-stage]")

    def open(self, url):
        self.page.goto(url)
        return self.settle()

    def settle(self):
        self.window.wait_for_selector("[data-stage][data-frame][data-state=rest]")
        return self

    @property
    def window(self):
        """That holds the stage."""
        return self.page

    @property
    def frame(self):
        return int(self.root.get_attribute("data-frame"))

    @property
    def settings(self):
        return dict(parse_qsl(urlsplit(self.page.url).query))

    def control(self, key):
        return self.root.locator(f'[data-control="{key}"]')

    def panel(self, key):
        return self.root.locator(f'[data-panel="{key}"]')

    def press(self, name):
        self.root.get_by_role("button", name=name, exact=True).click()
        return self.settle()

    def let_follow(self):
        """Gives the follow link."""
        link = (
            self.press("Share")
            .press("Let listeners follow")
            .root.get_by_label("Copy follow link")
            .input_value()
        )
        self.press("Close")
        return link

    def choose(self, key, value):
        self.control(key).locator("select").select_option(value)
        return self.settle()

    def slide(self, key, value):
        self.control(key).locator("input").fill(str(value))
        return self.settle()

    def spot(self, target, x, y):
        """The screen point at fractions of a locator, or of the panel with that key."""
        box = (self.panel(target).locator(".area") if isinstance(target, str) else target).bounding_box()
        return box["x"] + x * box["width"], box["y"] + y * box["height"]

    def drag(self, target, *points, release=True):
        self.page.mouse.move(*self.spot(target, *points[0]))
        self.page.mouse.down()
        for point in points[1:]:
            self.page.mouse.move(*self.spot(target, *point), steps=4)
        if release:
            self.page.mouse.up()
            self.settle()
        return self

    def pixels(self, key):
        return self.panel(key).locator("canvas").evaluate("canvas => canvas.toDataURL()")

    def upload(self, slot, *files):
        """Files are paths or (name, bytes). `slot` is that of a button, or "" for a drop."""
        given = [
            {"name": file[0], "mimeType": "application/octet-stream", "buffer": file[1]}
            if isinstance(file, tuple)
            else file
            for file in files
        ]
        before = self.frame
        if slot:
            with self.page.expect_file_chooser() as chooser:
                self.root.locator(f'[data-slot="{slot}"]').first.evaluate("button => button.click()")
            chooser.value.set_files(given)
        else:
            self.give("drop", *files)
        self.window.wait_for_function(f"+document.querySelector('[data-stage]').dataset.frame > {before}")
        return self.settle()

    def give(self, how, *files):
        """By "drop" or "paste"."""
        pairs = [
            file if isinstance(file, tuple) else (Path(file).name, Path(file).read_bytes()) for file in files
        ]
        self.root.evaluate(_GIVE, [how, [(name, b64encode(data).decode()) for name, data in pairs]])

    def export(self, label):
        self.root.locator(".export summary").click()
        with self.page.expect_download() as download:
            self.root.locator(".choices").get_by_text(label).first.click()
        self.settle()
        return Path(download.value.path()).read_bytes()
