import os
from pathlib import Path

import pytest
from hypothesis import settings

# Each worker has one core, on which a second BLAS thread only spins. The workers inherit these.
os.environ.update(OPENBLAS_NUM_THREADS="1", OMP_NUM_THREADS="1")
os.environ["MORPHOSCOPE_PREPARE"] = "0"

QUICK = (
    "appearance/",
    "formats/",
    "multilinear/",
    "server/test_guard",
    "test_cache",
    "test_conventions",
    "test_layers",
    "test_packaging",
    "ui/test_settings",
    "ui/test_stage",
    "workspace/test_workspace",
)

settings.register_profile("quick", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session")
def real_data():
    """Gives the folder of an installed data set, or skips the test."""
    root = os.environ.get("MORPHOSCOPE_DATA")

    def find(name):
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs the {name} data set in MORPHOSCOPE_DATA")
        return Path(root) / name

    return find


@pytest.fixture(scope="session", autouse=True)
def _keep_servers_out_of_the_user_s_scenes(tmp_path_factory):
    os.environ["MORPHOSCOPE_SCENES"] = str(tmp_path_factory.mktemp("scenes"))


@pytest.fixture
def in_scratch_folder(tmp_path, monkeypatch):
    """For the pages' scripts, which read and write files in the working folder."""
    monkeypatch.chdir(tmp_path)


def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.removeprefix("tests/").startswith(QUICK):
            item.add_marker("quick")


def pytest_addoption(parser):
    parser.addoption("--story", type=int, default=0, help="the seed of the stories in tests/workspace")
