import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import zscore

from matinee.models.selection import best, standardised


@given(
    rows=st.integers(1, 30),
    columns=st.integers(1, 50) | st.integers(3_000, 9_000),
    n=st.integers(1, 120),
    levels=st.sampled_from([1, 3, 10**6]),
    barred=st.sampled_from([0, 0.5, 0.999]),
)
def test_the_best_are_the_top_of_a_sort_despite_ties_and_bars(rows, columns, n, levels, barred):
    rng = np.random.default_rng(columns)
    scores = rng.integers(levels, size=(rows, columns)).astype("f4")
    scores[rng.random(scores.shape) < barred] = -np.inf
    np.testing.assert_array_equal(best(scores, n), np.argsort(-scores, kind="stable")[:, :n])


def test_standardising_gives_z_scores_and_zero_for_a_flat_row():
    scores = np.random.default_rng(0).gamma(2, size=(3, 40))
    np.testing.assert_allclose(standardised(scores), zscore(scores, axis=1), atol=1e-6)
    assert not standardised(np.ones((1, 5))).any()
