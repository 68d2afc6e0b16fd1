"""The cache of arrays, whatever has happened to its folder."""

import errno
import logging
import shutil
from pathlib import Path

import numpy as np
import pytest

from engine.caching import array_files, fingerprint
from engine.caching.arrays import cached_arrays
from tests.damage import DAMAGE

RAMP = np.arange(6000.0).reshape(60, 100)


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHOSCOPE_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def builds_after_use(cache):
    """Checks the arrays, and says how often they have been built."""
    builds = []

    def build():
        builds.append(1)
        return {"ramp": RAMP[:, ::2], "total": np.asarray(7)}

    def use():
        arrays = cached_arrays("ramp", build)
        ramp = arrays.pop("ramp")
        assert np.array_equal(ramp, RAMP[:, ::2]) and arrays == {"total": 7}
        assert ramp.flags.c_contiguous and not ramp.flags.writeable
        return len(builds)

    return use


def refuse(monkeypatch, owner, name, code):
    """Mode bits do not stop root."""

    def fail(*_, **__):
        raise OSError(code, errno.errorcode[code])

    monkeypatch.setattr(owner, name, fail)


@pytest.mark.parametrize("file", ["ramp.npy", "checksums.json"])
@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_rebuilt_once(cache, builds_after_use, file, damage):
    assert builds_after_use() == builds_after_use() == 1
    DAMAGE[damage](next(cache.rglob(file)))
    assert builds_after_use() == builds_after_use() == 2
    assert np.array_equal(np.load(next(cache.rglob("ramp.npy"))), RAMP[:, ::2])


def test_an_entry_that_became_a_file_is_rebuilt(cache, builds_after_use):
    builds_after_use()
    entry = next(cache.rglob("ramp.npy")).parent
    shutil.rmtree(entry)
    entry.write_text("in the way")
    assert builds_after_use() == 2 and (entry / "ramp.npy").is_file()


def test_a_file_manager_s_hidden_file_is_no_damage(cache, builds_after_use):
    builds_after_use()
    next(cache.rglob("ramp.npy")).with_name(".DS_Store").write_text("icons")
    assert builds_after_use() == 1


def test_a_cache_that_is_a_file_is_left_alone_and_reported_once(cache, builds_after_use, caplog):
    cache.write_text("mine")
    with caplog.at_level(logging.WARNING):
        assert builds_after_use() == builds_after_use() == 1
        cached_arrays("other", lambda: {"ramp": RAMP})
    assert cache.read_text() == "mine" and caplog.text.count("MORPHOSCOPE_CACHE") == 1


def test_a_full_disk_costs_one_build_and_keeps_no_remains(cache, builds_after_use, monkeypatch):
    refuse(monkeypatch, Path, "write_bytes", errno.ENOSPC)
    assert builds_after_use() == builds_after_use() == 1
    assert not list(cache.glob("arrays/ramp/*"))


def test_a_read_only_cache_is_used_until_it_is_damaged(cache, builds_after_use, monkeypatch):
    builds_after_use()
    refuse(monkeypatch, Path, "mkdir", errno.EROFS)
    assert builds_after_use() == 1
    DAMAGE["truncated"](next(cache.rglob("ramp.npy")))
    assert builds_after_use() == builds_after_use() == 2


def test_the_arrays_of_older_source_are_removed(cache, builds_after_use):
    (older := cache / "arrays" / "ramp" / "0123456789abcdef").mkdir(parents=True)
    builds_after_use()
    assert not older.exists()


@pytest.mark.parametrize(
    ("edited", "matters"),
    [
        ("data/materials/__init__.py", True),
        ("data/materials/objects.py", True),
        ("data/materials/surfaces.py", True),
        ("shape/asm/model.py", False),
    ],
)
def test_a_material_s_model_goes_stale_with_the_source_behind_it(edited, matters, monkeypatch):
    engine, read = Path(fingerprint.__file__).parents[1], Path.read_bytes
    digest = fingerprint.fingerprint.__wrapped__
    before = digest(engine / "data/materials/models.py")
    monkeypatch.setattr(Path, "read_bytes", lambda path: read(path) + b"#" * (path == engine / edited))
    assert (digest(engine / "data/materials/models.py") != before) == matters


@pytest.mark.parametrize("kind", ["uint8", "int8", "int16", "int64", "float16", "float32", "float64", "bool"])
@pytest.mark.parametrize("shape", [(600_000,), (3, 250, 240, 3), (200_000, 3)])
def test_a_large_array_is_kept_exactly(cache, kind, shape):
    values = np.random.default_rng(0).normal(0, 3, shape).astype(np.float32)
    if "float" in kind:
        values.flat[:2] = np.nan, -np.inf
    values = (np.abs(values) if kind == "uint8" else values).astype(kind)
    for build in (lambda: {"values": np.asfortranarray(values)}, lambda: pytest.fail("built again")):
        kept = cached_arrays("large", build)["values"]
        np.testing.assert_array_equal(kept, values, strict=True)
        assert not kept.flags.writeable


def test_a_smooth_picture_takes_little_room_and_needs_none_to_be_unpacked(cache, monkeypatch):
    picture = np.indices((900, 900, 3)).sum(0).astype(np.uint8)
    refuse(monkeypatch, array_files, "TemporaryFile", errno.ENOSPC)
    np.testing.assert_array_equal(cached_arrays("smooth", lambda: {"picture": picture})["picture"], picture)
    assert sum(path.stat().st_size for path in cache.rglob("*.*")) < picture.nbytes / 20
