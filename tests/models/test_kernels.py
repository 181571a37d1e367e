"""Each kernel against its maths, written plainly in double precision."""

import numpy as np
import pytest
from scipy import stats
from scipy.sparse import csr_array

from matinee.models.kernels.als import descend
from matinee.models.kernels.bayes import OVERSHOOT, normal, sample_rows, sample_weights
from matinee.models.kernels.sparse import add_partners

ROWS, PARTNERS = 12, 70
KEY = np.uint64(20_240_131)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def matrix(rng):
    """Ratings whose rows run from empty to full."""
    rated = rng.random((ROWS, PARTNERS)) < np.linspace(0, 1, ROWS)[:, None]
    return (rated * rng.integers(1, 6, rated.shape)).astype("f4")


def entries(matrix):
    sparse = csr_array(matrix)
    return sparse.indptr.astype("i8"), sparse.indices.astype("i4"), sparse.data


def over_relaxed(value, mean, variance, noise):
    return mean - OVERSHOOT * (value - mean) + np.sqrt((1 - OVERSHOOT**2) * variance) * noise


def test_adding_partners_is_a_matrix_product(matrix, rng):
    table = rng.standard_normal((PARTNERS, 19), "f4")
    sums = add_partners(*entries(matrix)[:2], table)
    np.testing.assert_allclose(sums, (matrix > 0) @ table, atol=1e-4)


@pytest.mark.parametrize("factors", [1, 5, 33])
@pytest.mark.parametrize("stride", [1, 1.4])
def test_descent_is_a_preconditioned_step_with_exact_line_search(matrix, rng, factors, stride):
    partners = np.linalg.qr(rng.standard_normal((PARTNERS, factors)))[0] * np.arange(1, factors + 1)
    before, penalty = rng.normal(0, 0.1, (ROWS, factors)), rng.uniform(1, 3, ROWS)
    confidence = (matrix - 2).clip(0)
    expected, loss = np.zeros_like(before), 0
    for row in np.flatnonzero(confidence.any(axis=1)):
        x, weight, liked = before[row], 1 + confidence[row], confidence[row] > 0
        loss += weight @ (liked - partners @ x) ** 2 + penalty[row] * x @ x
        hessian = partners.T * weight @ partners + penalty[row] * np.eye(factors)
        downhill = partners.T @ (weight * liked) - hessian @ x
        way = downhill / hessian.diagonal()
        expected[row] = x + stride * (downhill @ way) / (way @ hessian @ way) * way

    starts, columns, values = entries(matrix)
    rows, spectrum = before.astype("f4"), np.square(partners).sum(axis=0).astype("f4")
    reported = descend(
        starts, columns, (values - 2).clip(0), rows, partners.astype("f4"), spectrum,
        penalty.astype("f4"), np.float32(stride),
    )  # fmt: skip
    np.testing.assert_allclose(rows, expected, atol=1e-4)
    assert reported == pytest.approx(loss, rel=1e-4)


def test_noise_is_standard_normal_and_unrelated_to_its_neighbours():
    draws, others = (np.array([normal(key, i) for i in range(20_000)]) for key in (KEY, KEY + 1))
    assert stats.kstest(draws, "norm").pvalue > 0.01
    assert abs(np.corrcoef(draws[1:], draws[:-1])[0, 1]) < 0.03
    assert abs(np.corrcoef(draws, others)[0, 1]) < 0.03


@pytest.mark.parametrize("width", [2, 17])
def test_rows_are_drawn_from_their_conditionals(matrix, rng, width):
    current, prior = 0.3 * rng.standard_normal((2, ROWS, width), "f4")
    partners = 0.3 * rng.standard_normal((PARTNERS, width), "f4")
    precision, trust, partner_trust = (1 + rng.random(n, "f4") for n in (width, ROWS, PARTNERS))
    mean, first = np.float32(3), 40
    deviation, errors = sample_rows(
        *entries(matrix),
        mean,
        current,
        prior,
        precision,
        trust,
        partners,
        partner_trust,
        KEY,
        first,
    )

    assert not deviation[0].any()
    for row in range(1, ROWS):
        rated, x = matrix[row] > 0, current[row].astype(float)
        design = np.column_stack([np.ones(rated.sum()), partners[rated, 1:]])
        targets = matrix[row, rated] - mean - partners[rated, 0]
        weighted = design.T * (trust[row] * partner_trust[rated]) ** 2
        joint = weighted @ design + np.diag(precision)
        pull = weighted @ targets + precision * prior[row]
        for d in range(width):
            centre = x[d] + (pull[d] - joint[d] @ x) / joint[d, d]
            noise = normal(KEY, (first + row) * width + d)
            x[d] = over_relaxed(x[d], centre, 1 / joint[d, d], noise)
        np.testing.assert_allclose(prior[row] + deviation[row], x, atol=1e-4)
        squares = np.square(partner_trust[rated] * (targets - design @ x))
        assert errors[row] == pytest.approx(squares.sum(), rel=1e-3)


def test_a_chain_of_weights_has_the_posterior_of_bayesian_regression(rng):
    features, rows = rng.standard_normal((30, 4)) + 0.5, rng.standard_normal((30, 2))
    precision, shrink = np.array([1.0, 4.0]), rng.uniform(1, 9, (4, 2))
    gram, chain = features.T @ features, [np.zeros((4, 2))]
    for noise in rng.standard_normal((20_000, 4, 2)):
        pull = features.T @ (rows - features @ chain[-1])
        chain.append(sample_weights(chain[-1], gram, pull, precision, shrink, noise))
    for d, draws in enumerate(np.array(chain).transpose(2, 1, 0)):
        covariance = np.linalg.inv(precision[d] * gram + np.diag(shrink[:, d]))
        mean = covariance @ (precision[d] * features.T @ rows[:, d])
        np.testing.assert_allclose(draws.mean(axis=1), mean, atol=0.005)
        np.testing.assert_allclose(np.cov(draws), covariance, atol=0.05 * covariance.max())
