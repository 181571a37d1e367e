import numpy as np
import polars as pl
import pytest

import matinee
from matinee.models.als import PENALTY_GROWTH, confidence


@pytest.mark.parametrize("count", [3, 300])
def test_fold_in_is_the_dense_least_squares_solution(trained, count):
    model, rng = trained("als").model, np.random.default_rng(count)
    films, stars = rng.permutation(400)[:count], rng.choice(np.float32([2, 4, 4.5, 5]), count)
    extra = np.zeros(400)
    extra[films] = confidence(stars, model.scale, model.confidence)
    table = model.films.astype(float)
    ridge = model.penalty * (1 + count) ** PENALTY_GROWTH * np.eye(table.shape[1])
    weighted = table.T * (1 + extra)
    expected = np.linalg.solve(weighted @ table + ridge, weighted @ (extra > 0))
    np.testing.assert_allclose(model.fold_in(films, stars), expected, atol=1e-4)


def test_training_goes_downhill_to_the_point_that_fold_in_solves_for(folder):
    losses = []

    class Curve(matinee.Monitor):
        def figure(self, stage, name, step, value):
            losses.append(value)

    fitted = matinee.train(folder, algorithm="als", factors=8, iterations=150, monitor=Curve())
    assert len(losses) == 150
    assert (np.diff(losses) < 1e-5 * losses[-1]).all()
    rows, model = fitted.data.ratings, fitted.model
    folded = [model.fold_in(rows.columns[s], rows.values[s]) for s in map(rows.span, range(300))]
    assert np.linalg.norm(folded - model.users) < 0.01 * np.linalg.norm(model.users)


def test_planted_groups_are_recommended_their_own_films():
    rng = np.random.default_rng(0)
    own = np.arange(200)[:, None] % 5 == np.arange(150) % 5
    users, films = (rng.random(own.shape) < np.where(own, 0.4, 0.02)).nonzero()
    log = pl.DataFrame({"userId": users, "movieId": films})
    lists = matinee.train(log, algorithm="als", factors=5).recommend_all(10)
    assert (lists["userId"] % 5 == lists["movieId"] % 5).mean() > 0.98
