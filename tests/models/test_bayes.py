import numpy as np
import polars as pl
import pytest

import matinee


@pytest.fixture(scope="module")
def planted():
    """A model of a rank-3 matrix whose odd users are twice as noisy, and cells it never saw."""
    rng = np.random.default_rng(0)
    truth = 0.5 * rng.standard_normal((300, 3)) @ rng.standard_normal((3, 200))
    truth += rng.normal(0, 0.5, (300, 1)) + rng.normal(0, 0.5, 200)
    users, films = np.indices(truth.shape).reshape(2, -1)
    stars = truth.ravel() + rng.normal(0, 0.25 * (1 + users % 2))
    cells = pl.DataFrame(
        {"userId": users, "movieId": films, "rating": stars, "truth": truth.ravel()}
    )
    given = rng.random(len(cells)) < 0.3
    model = matinee.train(cells.filter(given).drop("truth"), algorithm="bayes", iterations=200)
    hidden = cells.filter(~given)
    return model, hidden.hstack(model.predict(hidden).select("predicted", "low", "high"))


def test_planted_factors_are_recovered_to_within_the_noise(planted):
    _, hidden = planted
    assert hidden["truth"].std() > 1
    assert ((hidden["predicted"] - hidden["truth"]) ** 2).mean() ** 0.5 < 0.2


def test_intervals_hold_four_in_five_and_are_wider_for_erratic_users(planted):
    _, hidden = planted
    held = hidden["rating"].is_between(hidden["low"], hidden["high"])
    assert 0.77 < held.mean() < 0.83
    width, erratic = hidden["high"] - hidden["low"], hidden["userId"] % 2 == 1
    assert width.filter(erratic).mean() > 1.3 * width.filter(~erratic).mean()


@pytest.mark.parametrize("count", [0, 1, 60])
def test_fold_in_is_the_mean_of_a_gaussian_process(planted, count):
    model, rng = planted[0].model, np.random.default_rng(count)
    films, stars = rng.permutation(200)[:count], rng.standard_normal(count, "f4")
    pattern = model.basis[films].sum(axis=0) / np.sqrt(count or 1)
    features = np.array([*pattern, model.count_feature.take(count, mode="clip"), 1])
    folded = model.fold_in(films, stars)[:-1].reshape(model.films.shape[1:])
    for snapshot, row in enumerate(folded):
        prior = features @ model.prior_weights[:, snapshot]
        design = np.column_stack([np.ones(count), model.films[films, snapshot, 1:]])
        surprise = stars - model.mean - model.films[films, snapshot, 0] - design @ prior
        shared = (design / model.prior_precision[snapshot]).T
        covariance = design @ shared + np.diag(model.noise + model.film_doubt[films])
        expected = prior + shared @ np.linalg.solve(covariance, surprise)
        np.testing.assert_allclose(row, expected, atol=1e-3)


def test_a_film_without_ratings_is_predicted_from_its_genre():
    rng, genres = np.random.default_rng(0), np.array(["Drama", "Horror"])
    users, films = (rng.random((80, 60)) < 0.5).nonzero()
    stars = (4 - 2 * (films % 2) + rng.normal(0, 0.5, len(films))).round().clip(1, 5)
    ratings = pl.DataFrame({"userId": users, "movieId": films, "rating": stars})
    movies = pl.DataFrame({"movieId": range(62), "genres": genres[np.arange(62) % 2]})
    model = matinee.train(ratings, movies=movies, algorithm="bayes")
    unrated = model.predict(pl.DataFrame({"userId": 0, "movieId": [60, 61]}))
    drama, horror = unrated["predicted"]
    assert drama - horror > 0.8


def test_the_unit_of_the_scale_changes_nothing(trained, ratings, movies):
    percent = ratings.with_columns(pl.col("rating") * 20)
    scaled = matinee.train(percent, movies=movies, algorithm="bayes").predict(ratings)
    usual = trained("bayes").predict(ratings)
    for column in ("predicted", "low", "high"):
        assert (scaled[column] / 20 - usual[column]).abs().mean() < 0.03
