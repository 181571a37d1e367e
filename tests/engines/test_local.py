import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays
from scipy.sparse import csr_array

from matinee.data.ratings import Rows
from matinee.engines.local import LocalShards, transpose
from matinee.engines.shards import cuts


def rows_of(matrix):
    sparse = csr_array(matrix.astype("f4"))
    return Rows(sparse.indptr.astype("i8"), sparse.indices.astype("i4"), sparse.data)


def dense(rows, columns):
    return csr_array((rows.values, rows.columns, rows.starts), (len(rows), columns)).toarray()


@pytest.fixture(scope="module")
def matrix():
    return np.random.default_rng(0).integers(-4, 6, (900, 500)).clip(0)


@given(arrays(int, array_shapes(min_dims=2, max_dims=2, max_side=7), elements=st.integers(0, 2)))
def test_transposing_agrees_with_numpy(matrix):
    assert (dense(transpose(rows_of(matrix), matrix.shape[1]), len(matrix)) == matrix.T).all()


@given(st.lists(st.integers(0, 300_000), min_size=1, max_size=60))
def test_cuts_give_each_row_to_one_block(counts):
    bounds = cuts(np.array(counts))
    assert (bounds[0], bounds[-1]) == (0, len(counts))
    assert (np.diff(bounds) > 0).all()


def test_blocks_hold_about_equal_work():
    counts = np.random.default_rng(0).lognormal(4, 1.2, 20_000).astype(int)
    work = np.add.reduceat(counts, cuts(counts)[:-1])
    assert len(work) > 8
    assert work.max() < 1.5 * work.min()


@pytest.mark.parametrize("side", ["users", "films"])
def test_a_map_over_blocks_equals_the_whole_product(matrix, side):
    shards, whole = LocalShards(rows_of(matrix), 500), matrix if side == "users" else matrix.T
    table = np.random.default_rng(1).random((whole.shape[1], 3))

    def step(block, table, *, scale):
        return scale * dense(block.rows, len(table)) @ table, np.array([block.first])

    product, firsts = shards.map(side, step, table, scale=2)
    assert len(firsts) > 1
    np.testing.assert_allclose(product, 2 * whole @ table)
    assert (shards.counts[side] == np.count_nonzero(whole, axis=1)).all()


def test_a_failing_step_reaches_the_caller(matrix):
    with pytest.raises(ZeroDivisionError):
        LocalShards(rows_of(matrix), 500).map("users", lambda block: (1 / block.first,))
