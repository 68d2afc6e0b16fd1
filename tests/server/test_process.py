"""What needs a process of its own: being killed."""

import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

from morphoscope.server.housekeeping import sweep_leftovers
from morphoscope.sharing import store

ROOT = Path(__file__).parents[2]
WRITER = """
import hashlib, os, signal, sys
import numpy as np
from engine.caching.arrays import cached_arrays
from engine.data import catalogue
from engine.formats.public_sets import registry
from engine.formats.containers.files import NamedFile
from engine.jit import kernel
from morphoscope.sharing import store
from morphoscope.sharing.saved import SavedScene

@kernel
def double(number):
    return 2 * number

def install():
    tiny = registry.CATALOGUE["tiny"] = registry.Download("tiny", *[""] * 5)
    vars(tiny)["files"] = (registry.ListedFile("a.txt", 1, hashlib.sha256(b"a").hexdigest()),)
    assert not registry.is_installed("tiny")
    catalogue.install_from("tiny", [NamedFile("a.txt", b"a")])
    return (catalogue.installed_folder("tiny") / "a.txt").read_bytes() == b"a"

def die_half_way(event, arguments):
    if event == "os.rename" and str(arguments[0]).startswith(os.path.dirname(__file__)):
        for folder, _, files in os.walk(arguments[0]) if os.path.isdir(arguments[0]) else [("", [], arguments[:1])]:
            for file in files:
                os.truncate(os.path.join(folder, file), os.path.getsize(os.path.join(folder, file)) // 2)
        os.kill(os.getpid(), signal.SIGKILL)

WRITES = [
    lambda: cached_arrays("ramp", lambda: {"ramp": np.arange(1000)})["ramp"].sum() == 499500,
    lambda: store.load(store.id_of(store.save(SavedScene("snakes", "v=1"), 1))).page == "snakes",
    install,
    lambda: double(21) == 42,
]
for write in WRITES:
    if not os.fork():
        sys.addaudithook(die_half_way)
        write()
        os._exit(0)
    assert os.waitstatus_to_exitcode(os.wait()[1]) == -signal.SIGKILL
    assert write()
"""


def run_script(folder, text):
    (folder / "script.py").write_text(text)
    environment = os.environ | {"PYTHONPATH": str(ROOT), "OPENBLAS_NUM_THREADS": "1"}
    subprocess.run([sys.executable, folder / "script.py"], env=environment, check=True, timeout=120)


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="needs fork and SIGKILL")
def test_a_kill_during_any_write_damages_nothing_and_its_leftovers_are_swept(tmp_path, monkeypatch):
    def leftovers():
        sweep_leftovers()
        assert len(store.entries()) == 1
        return list(tmp_path.rglob("*partial-*"))

    for name in ("CACHE", "DATA", "SCENES"):
        monkeypatch.setenv(f"MORPHOSCOPE_{name}", str(tmp_path / name))
    run_script(tmp_path, WRITER)
    assert len(leftovers()) == 4, "they could be another replica's work in progress"
    later = time.time() + 4_000
    monkeypatch.setattr(time, "time", lambda: later)
    assert leftovers() == []
    assert all(list(tmp_path.rglob(pattern)) for pattern in ("ramp.npy", "a.txt", "*.nbc"))
