from concurrent.futures import ThreadPoolExecutor

import numpy as np
import psutil
import pytest
from scipy import sparse

from engine.geometry.sparse_factors import SparseFactors

LINE = sparse.diags_array([-1, 2.1, -1], offsets=[-1, 0, 1], shape=(48, 48))
PLATE = sparse.kronsum(LINE, LINE) @ sparse.kronsum(LINE, LINE)


@pytest.mark.parametrize("shape", [(48 * 48,), (48 * 48, 3)])
def test_a_planted_solution_is_found(shape):
    planted = np.random.default_rng(0).normal(size=shape)
    np.testing.assert_allclose(SparseFactors(PLATE).solve(PLATE @ planted), planted, atol=1e-9)


def test_factors_made_in_one_thread_are_freed_in_another():
    with ThreadPoolExecutor(1) as other:
        sizes = []
        for _ in range(30):
            other.submit(SparseFactors, PLATE).result()
            sizes.append(psutil.Process().memory_info().rss)
    assert sizes[-1] - sizes[4] < 25e6
