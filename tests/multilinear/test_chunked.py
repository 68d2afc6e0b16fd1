import subprocess
import sys

import dask.array as da
import numpy as np
import pytest
from distributed import Client, LocalCluster

from engine.errors import InputError
from engine.multilinear import chunked
from engine.multilinear.tucker import n_mode_svd, tucker


def planted(shape, noise):
    random = np.random.default_rng(0)
    factors = [random.normal(size=(size, 3)) for size in shape]
    return np.einsum("ia,ja,ka->ijk", *factors) + noise * random.normal(size=shape)


def assert_same(model, expected):
    assert type(model.core) is np.ndarray
    assert model.error == pytest.approx(expected.error, abs=1e-9)
    np.testing.assert_allclose(model.reconstruct(), expected.reconstruct(), atol=1e-7)
    for factor, wanted in zip(model.factors, expected.factors, strict=True):
        np.testing.assert_allclose(factor[:, :2], wanted[:, :2], atol=1e-7)


def test_two_workers_give_the_model_found_in_memory():
    tensor = planted((12, 10, 200), 0.3)
    with (
        LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        ) as cluster,
        Client(cluster) as client,
    ):
        model = tucker(da.from_array(tensor, (6, 10, 70)), (3, 3, 3))
        assert all(client.run(lambda dask_worker: dask_worker.state.executed_count).values())
    assert_same(model, tucker(tensor, (3, 3, 3)))


@pytest.mark.parametrize(
    ("ranks", "noise", "dtype"),
    [((3, 3, 3), 0, float), ((6, 5, 3), 0.3, float), ((3, 2, 6), 0.3, np.int16), ((2, 5, 10), 0.3, float)],
)
def test_the_whole_tensor_is_never_gathered(ranks, noise, dtype, monkeypatch):
    tensor = planted((6, 5, 120), noise).astype(dtype)
    gathered, compute = [], da.Array.compute
    monkeypatch.setattr(chunked, "GATHERED_BYTES", 0)
    monkeypatch.setattr(da.Array, "compute", lambda array: gathered.append(array.size) or compute(array))
    assert_same(tucker(da.from_array(tensor, (4, 5, 50)), ranks), tucker(tensor, ranks))
    assert max(gathered) <= tensor.size / 3


def test_what_a_dask_array_cannot_do_is_refused():
    tensor = da.ones((4, 4, 4), chunks=2)
    with pytest.raises(InputError, match="missing"):
        tucker(tensor * np.nan, (1, 1, 1))
    with pytest.raises(InputError, match="compute_chunk_sizes"):
        tucker(tensor[tensor[:, 0, 0] > 0], (1, 1, 1))
    with pytest.raises(InputError, match="Only `tucker`"):
        n_mode_svd(tensor)


def test_dask_is_not_imported_otherwise():
    script = "import engine, sys; engine.tucker([[1, 2], [3, 4]], (1, 1)); sys.exit('dask' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", script]).returncode == 0
