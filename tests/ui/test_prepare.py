import subprocess
import sys

import pytest

from morphoscope.commands import cli, prepare

COUNT_COMPILES = """
from numba.core import event
from morphoscope.contents import PAGES
from morphoscope.commands.rehearsal import drawn, use_controls
from morphoscope.stage.view import View
with event.install_recorder("numba:compile") as compiles:
    frames = list(use_controls(View("organisms", PAGES["organisms"].scene), "v=1"))
print(len(frames), len(compiles.buffer))
"""


def test_another_process_compiles_nothing_for_a_prepared_page():
    prepare.prepare_page("organisms")
    done = subprocess.run([sys.executable, "-c", COUNT_COMPILES], capture_output=True, text=True, check=True)
    frames, compiles = map(int, done.stdout.split())
    assert frames > 4 and compiles == 0


def test_a_set_that_cannot_be_fetched_is_reported_after_the_pages_are_prepared(monkeypatch, capsys):
    def refuse(name):
        raise cli.InputError(f"{name} is out of reach.")

    monkeypatch.setattr(cli, "install", refuse)
    monkeypatch.setattr(prepare, "prepare", lambda: iter(["every page"]))
    monkeypatch.setattr(sys, "argv", ["morphoscope", "prepare", "yaleb"])
    with pytest.raises(SystemExit, match="yaleb is out of reach"):
        cli.main()
    assert "every page" in capsys.readouterr().out


def test_preparing_in_the_background_ends_with_the_server():
    command = [sys.executable, "-m", prepare.__name__, "prepare", *["organisms"] * 10_000]
    done = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=120)
    assert done.returncode == 1 and not done.stderr


def test_an_upgrade_is_not_prepared(monkeypatch, tmp_path):
    monkeypatch.setenv("MORPHOSCOPE_CACHE", str(tmp_path))
    monkeypatch.setattr(prepare, "PAGES", {})
    monkeypatch.setattr(prepare, "_SLOW_TO_OPEN", ())
    assert not prepare.is_prepared()
    prepare.prepare_meanwhile()
    assert prepare.is_prepared()
    monkeypatch.setattr("engine.__version__", "99")
    assert not prepare.is_prepared()
