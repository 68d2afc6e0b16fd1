import asyncio
import contextlib
import socket
import subprocess
import sys
import threading
import time
import zipfile
from pathlib import Path

import pytest
from playwright.sync_api import expect
from websockets.exceptions import ConnectionClosed, InvalidStatus
from websockets.sync.client import connect

from tests.browsing import PROGRAMS, free_port, running_app

ROOT = Path(__file__).parents[2]


def stage_socket(address, path="/stage/socket", **options):
    return connect(address.replace("http", "ws") + path, proxy=None, **options)


@pytest.mark.parametrize("path", ["/stage/socket", "/_stcore/stream"])
def test_another_sites_page_cannot_open_a_socket(address, path):
    with pytest.raises(InvalidStatus), stage_socket(address, path, origin="http://localhost:1"):
        pass


def test_a_foreign_name_for_loopback_is_refused(address):
    port = int(address.rpartition(":")[2])
    with socket.create_connection(("127.0.0.1", port)) as local, pytest.raises(InvalidStatus):
        connect(f"ws://other.test:{port}/stage/socket", sock=local, origin=f"http://other.test:{port}")


def test_a_socket_without_a_visit_gets_nothing(address):
    with (
        stage_socket(address, origin=address) as stage,
        pytest.raises(ConnectionClosed, match="names no visit"),
    ):
        stage.send("not a ticket")
        stage.recv(10)


def test_streamlit_run_from_elsewhere_is_private_and_serves_a_deep_link_under_a_base_path(visit, tmp_path):
    def command(port):
        return [
            PROGRAMS / "streamlit",
            "run",
            ROOT / "app.py",
            f"--server.port={port}",
            "--server.baseUrlPath=a/b",
        ]

    with running_app(command=command, cwd=tmp_path) as address:
        visitor = visit(f"{address}/a/b/tensorfaces?v=1&rank.light=5")
        expect(visitor.panel("tensorfaces")).to_contain_text("TensorFaces, 55")
        assert visitor.page.url.startswith(f"{address}/a/b/tensorfaces?")
        with socket.socket() as probe:  # a server on every interface would answer here too
            probe.settimeout(2)
            assert probe.connect_ex(("127.0.0.2", int(address.rpartition(":")[2]))) != 0


def test_an_open_page_returns_to_its_view_after_a_restart(visit):
    port = free_port()
    with running_app(port) as address:
        visitor = visit(f"{address}/tensorfaces").slide("rank.light", 7)
    expect(visitor.root).to_contain_text("Reconnecting")
    with running_app(port):
        visitor.settle().slide("person", 2)
        assert (visitor.settings["rank.light"], visitor.settings["person"]) == ("7", "2")


def test_the_wheel_runs_outside_the_checkout(visit, tmp_path):
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True
    )
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(site := tmp_path / "site")
    assert {path.name for path in site.iterdir() if path.suffix != ".dist-info"} == {"engine", "morphoscope"}
    script = (
        f"from morphoscope.commands import cli; assert cli.__file__.startswith({str(site)!r}); cli.main()"
    )
    with running_app(
        command=lambda port: [sys.executable, "-c", script, "--port", str(port), "--no-browser"],
        cwd=tmp_path,
        PYTHONPATH=str(site),
    ) as address:
        expect(visit(f"{address}/tensorfaces").panel("tensorfaces")).to_contain_text("TensorFaces, 11")


@contextlib.contextmanager
def delayed(address, seconds):
    """A loopback relay to `address` that holds everything for `seconds` each way."""
    loop = asyncio.new_event_loop()

    async def carry(reader, writer):
        with contextlib.suppress(OSError):
            while chunk := await reader.read(1 << 20):
                loop.call_later(seconds, writer.write, chunk)
        loop.call_later(seconds, writer.close)

    async def relay(reader, writer):
        far_reader, far_writer = await asyncio.open_connection("127.0.0.1", int(address.rpartition(":")[2]))
        await asyncio.gather(carry(reader, far_writer), carry(far_reader, writer))

    threading.Thread(target=loop.run_forever, daemon=True).start()
    server = asyncio.run_coroutine_threadsafe(asyncio.start_server(relay, "127.0.0.1", 0), loop).result()
    yield f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}"
    loop.call_soon_threadsafe(server.close)


REQUESTS = "stage => stage.parentNode.stage.connection.sent"


def test_a_slow_link_neither_blinks_nor_queues(visit, address):
    with delayed(address, 0.075) as slow:
        visitor = visit(f"{slow}/eigenfaces?tab=sum&terms=0")
        visitor.panel("sum").locator("canvas").evaluate("""canvas => {
            window.blinks = 0;
            const look = () => {
                const middle = canvas.getContext("2d").getImageData(80, 96, 1, 1).data;
                window.blinks += !canvas.isConnected || middle[0] === 0;
                requestAnimationFrame(look);
            };
            look();
        }""")
        visitor.root.get_by_title("Play").click()
        expect(visitor.panel("sum")).not_to_contain_text("+ 0 terms")
        time.sleep(1)
        visitor.root.get_by_title("Pause").click()
        assert 0 < int(visitor.settle().settings["terms"]) < 99
        visitor.drag("error", *((step / 40, 0.5) for step in range(1, 21)), release=False)
        sent = visitor.root.evaluate(REQUESTS)
        visitor.settle()
        assert visitor.root.evaluate(REQUESTS) - sent <= 3, "one for what had gathered, and two that sharpen"
        assert abs(int(visitor.settings["terms"]) - 50) <= 1
        assert visitor.page.evaluate("blinks") == 0
