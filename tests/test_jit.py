"""Compiled kernels outlive their process, whatever has happened to the cache."""

import errno
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numba
import pytest
from numba.core import event

from engine.caching import fingerprint
from tests.damage import DAMAGE

KERNELS = """
from engine.jit import kernel

@kernel
def double(number):
    return 2 * number

@kernel
def quadruple(number):
    return double(double(number))
"""


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def start(tmp_path, cache, monkeypatch):
    """Gives the kernels as a new process would find them: declared, with nothing loaded."""
    (source := tmp_path / "planted.py").write_text(KERNELS)
    monkeypatch.setitem(sys.modules, "planted", type(sys)("planted"))

    def declare(name="double"):
        names = {"__name__": "planted"}
        exec(compile(source.read_text(), source, "exec"), names)
        return names[name]

    return declare


def compilations(function, number, expected):
    with event.install_recorder("numba:compile") as recorder:
        assert function(number) == expected
    return sum(happening.is_start for _, happening in recorder.buffer)


def test_kernels_that_call_kernels_are_each_kept(start):
    assert compilations(start("quadruple"), 3, 12) == 2
    assert compilations(start("quadruple"), 3, 12) == compilations(start(), 3, 6) == 0


def test_a_loaded_kernel_is_called_without_the_cache(start):
    double = start()
    double(1)
    with event.install_recorder("numba:compiler_lock") as recorder:
        assert double(21) == 42
    assert not recorder.buffer and numba.extending.is_jitted(double)


@pytest.mark.parametrize("file", ["*.nbi", "*.nbc", "checksums.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_compiled_again_once(start, cache, file, damage):
    start()(1)
    DAMAGE[damage](next(cache.rglob(file)))
    assert [compilations(start(), 21, 42) for _ in range(2)] == [1, 0]


def test_two_processes_add_to_each_other_s_signatures(start):
    first, second = start(), start()

    class Meanwhile(event.Listener):
        def on_start(self, happening):
            if happening.data["dispatcher"] is first:
                second(0.25)

        def on_end(self, _):
            pass

    with event.install_listener("numba:compile", Meanwhile()):
        first(1)
    third = start()
    assert compilations(third, 21, 42) == compilations(third, 0.25, 0.5) == 0


def test_threads_compile_side_by_side(start):
    numbers = [3, 0.25, 2j, True]
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(start("quadruple"), numbers)) == [12, 1, 8j, 4]
    again = start("quadruple")
    assert [compilations(again, number, 4 * number) for number in numbers] == [0] * 4


def test_an_edit_to_a_kernel_in_another_file_is_seen(start, tmp_path, monkeypatch):
    callee, read = Path(fingerprint.__file__).parents[1] / "jit.py", Path.read_bytes
    start()(1)
    monkeypatch.setattr("engine.jit.fingerprint", fingerprint.fingerprint.__wrapped__)
    assert compilations(start(), 21, 42) == 0
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path == callee))
    assert compilations(start(), 21, 42) == 1


def test_a_cache_that_is_a_file_is_left_alone(start, cache, tmp_path):
    cache.write_text("mine")
    assert compilations(start("quadruple"), 3, 12) == 2
    assert cache.read_text() == "mine" and not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("code", [errno.EROFS, errno.ENOSPC])
def test_a_cache_that_takes_no_more_is_still_read(start, cache, monkeypatch, code):
    start()(1)
    make = os.mkdir

    def refuse(path, *rest):  # mode bits do not stop root
        if Path(path).is_relative_to(cache):
            raise OSError(code, errno.errorcode[code])
        make(path, *rest)

    monkeypatch.setattr(os, "mkdir", refuse)
    double = start()
    assert [compilations(double, 0.25, 0.5), compilations(double, 21, 42)] == [1, 0]


def test_the_temporary_files_can_be_cleared_under_a_running_process(start):
    start()(1)
    double = start()
    start("quadruple")(0.25)
    shutil.rmtree(Path(double.stats.cache_path).parents[1])
    assert compilations(double, 21, 42) == 0


def run_script(tmp_path, text, **environment):
    (tmp_path / "temporary").mkdir(exist_ok=True)
    (tmp_path / "script.py").write_text(text)
    environment |= {"PYTHONPATH": str(Path(__file__).parents[1]), "TMPDIR": str(tmp_path / "temporary")}
    command = [sys.executable, "-B", tmp_path / "script.py"]
    subprocess.run(command, env=os.environ | environment, check=True, timeout=120)


def test_kernels_run_when_no_file_at_all_can_be_written(tmp_path, cache):
    pytest.importorskip("resource")
    limit = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))\n"
    run_script(tmp_path, f"{limit}{KERNELS}assert quadruple(3) == 12")
    assert not list(tmp_path.rglob("*.nb?"))


def test_a_process_clears_its_temporary_files_and_those_of_the_killed(tmp_path, cache):
    for name in ("killed", "busy"):
        (files := tmp_path / "temporary" / f"morphoscope-kernels-{name}" / "files").mkdir(parents=True)
        (files / f"{name}.nbc").touch()
    os.utime(tmp_path / "temporary" / "morphoscope-kernels-killed", (1, 1))
    run_script(tmp_path, f"{KERNELS}assert double(3) == 6")
    assert [path.name for path in (tmp_path / "temporary").rglob("*") if path.is_file()] == ["busy.nbc"]
    assert list(cache.rglob("*.nbc"))


def test_kernels_are_plain_functions_for_a_debugger(tmp_path, cache):
    run_script(tmp_path, f"{KERNELS}assert quadruple('a') == 'aaaa'", NUMBA_DISABLE_JIT="1")
