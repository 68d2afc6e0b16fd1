import os
import subprocess
import sys
from random import Random

import pytest

from engine.errors import InputError
from morphoscope.locations import ROOT
from tests.fuzz.running import fuzz

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="forks, and caps the address space")


def test_a_short_run_finds_nothing():
    """In a process of its own, since this one may have threads, which do not survive a fork."""
    command = [sys.executable, "-m", "tests.fuzz", "0.8", "mixed", "/snakes+files", "--patient"]
    run = subprocess.run(command, cwd=ROOT, capture_output=True, text=True, check=False)
    assert run.returncode == 0 and "mixed: " in run.stdout, run.stdout + run.stderr


def test_the_fuzzer_tells_each_kind_of_fault_and_goes_on():
    def refuse(text):
        raise InputError(text)

    attempts = [lambda: refuse("Bad."), lambda: os._exit(3), lambda: 1 / 0, lambda: refuse(f"{ROOT} is bad.")]
    attempts += [lambda: bytes(2**40), lambda: any(False for _ in iter(int, 1)), int]
    by_draw = {Random(case).random(): attempt for case, attempt in enumerate(attempts)}
    outcome = fuzz(lambda random: [([], by_draw[random.random()])], range(len(attempts)), 9, 0.05)
    found = {case: finding.split()[0] for finding, case in outcome.findings.items()}
    assert found == {1: "hung", 2: "ZeroDivisionError", 3: "InputError", 4: "MemoryError", 5: "_Overdue"}
