"""The parts of `hybrid` against dense statements of their maths, and the whole against its aims."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import matinee
from benchmarks import synthetic
from matinee.data.ratings import Rows, starts_of
from matinee.models.base import Histories
from matinee.models.hybrid import fitting, practice, ranker
from matinee.models.hybrid.neighbours import Ease
from matinee.models.hybrid.trends import PERIODS, Trends
from matinee.models.kernels import pairs


def sparse(dense, times=None):
    owners, columns = dense.nonzero()
    values = dense[owners, columns].astype("f4")
    return Rows(starts_of((dense != 0).sum(axis=1)), columns.astype("i4"), values, times)


@given(st.integers(0, 999), st.integers(1, 30), st.integers(1, 150))
def test_gram_is_the_upper_triangle_of_the_dense_product(seed, rows, columns):
    dense = np.random.default_rng(seed).integers(-4, 3, (rows, columns)).clip(0)
    table = sparse(dense)
    found = pairs.gram(table.starts, table.columns, table.values, columns)
    np.testing.assert_array_equal(found, np.triu(dense.T @ dense))


@given(st.lists(st.lists(st.integers(0, 7), unique=True), min_size=1, max_size=6))
def test_nearby_counts_pairs_by_their_gap(histories):
    closeness, expected = np.array([4, 2, 1], "f4"), np.zeros((8, 8))
    for history in histories:
        for i, a in enumerate(history):
            for j, b in enumerate(history):
                expected[a, b] += closeness[abs(i - j) - 1] if 0 < abs(i - j) <= 3 else 0
    columns = np.array([film for history in histories for film in history], "i4")
    starts = starts_of([len(history) for history in histories])
    np.testing.assert_array_equal(pairs.nearby(starts, columns, closeness, 8), expected)


@pytest.mark.parametrize("users", [8, 200], ids=["dual", "primal"])
def test_ease_is_a_ridge_regression_of_each_film_on_the_others(users):
    dense = (np.random.default_rng(0).random((users, 31)) < 0.3).astype("f4")
    rows = sparse(dense)
    ease = Ease.fit(rows, rows.values, 31, penalty=5)
    for film in range(30):
        others = np.delete(np.arange(30), film)  # The last slot takes no part.
        design = dense[:, others]
        expected = np.linalg.solve(design.T @ design + 5 * np.eye(29), design.T @ dense[:, film])
        found = ease.weights[film, others, 1] * ease.units[film, 1]
        np.testing.assert_allclose(found, expected, atol=np.abs(expected).max() / 200 + 1e-6)


def test_trends_tell_an_early_film_from_a_late_one():
    times = np.arange(1, 10 * PERIODS + 1, dtype="u4")
    rows = Rows(np.arange(len(times) + 1), (times > 5 * PERIODS).astype("i4"), 0.0 * times, times)
    trends = Trends.fit(rows, times, films=2)
    people = replace(rows.between(0, 3), times=np.array([3, 4_000_000_000, 0], "u4"))
    found = trends.popularity(trends.moment(people), 1)
    np.testing.assert_allclose(found, [[1, 0], [0, 1], [0.5, 0.5]], atol=1e-4)


def test_the_rankers_gradients_match_finite_differences():
    random = np.random.default_rng(0)
    weights = [random.normal(size=shape) for shape in [(5, 3), 3, 3, 5]]
    real = (random.random((4, 9)) < 0.8) * 1.0
    lessons = ranker.Lessons(
        random.normal(size=(4, 9, 5)), (random.random((4, 9)) < 0.3) * real, real
    )
    loss, slopes = ranker.gradients(weights, lessons)
    for weight, slope in zip(weights, slopes, strict=True):
        for place in np.ndindex(weight.shape):
            weight[place] += 1e-6
            change = ranker.gradients(weights, lessons)[0] - loss
            weight[place] -= 1e-6
            assert change / 1e-6 == pytest.approx(slope[place], abs=1e-3)


def test_what_is_held_back_is_later_than_what_is_shown(trained):
    rows, random = trained("hybrid").data.ratings, np.random.default_rng(0)
    shown, held = practice.hold_back(rows, random.random(len(rows)), random)
    assert shown.counts.min() >= 1
    assert 0.15 < len(held.values) / len(shown.values) < 0.35
    for user in np.flatnonzero(held.counts):
        assert shown.times[shown.span(user)].max() <= held.times[held.span(user)].min()
        assert not set(shown.columns[shown.span(user)]) & set(held.columns[held.span(user)])


def test_a_newcomer_with_a_known_users_ratings_gets_much_the_same_list(trained, ratings):
    model, shared = trained("hybrid"), []
    for user in range(1, 30):
        own = ratings.filter(pl.col("userId") == user).drop("userId")
        known, new = model.recommend(user)["movieId"], model.recommend(ratings=own)["movieId"]
        shared.append(len(set(known) & set(new)))
    assert np.mean(shared) > 17


def test_removing_a_named_reason_costs_more_than_removing_another_liked_film(trained):
    recommender, random = trained("hybrid"), np.random.default_rng(0)
    model, wins = recommender.model, []

    def ranking(rows, films):
        return model.rerank(model.taste(Histories.of_newcomers(rows)), films)

    for user in range(80):
        rows = recommender.data.ratings.between(user, user + 1)
        films = np.setdiff1d(np.arange(400), rows.columns)[None]
        whole = ranking(rows, films)
        top = whole.scores.argmax()
        named = whole.reasons(np.array([[top]]))[0, 0]
        liked = rows.columns[rows.values >= 4]
        assert set(named) <= {*liked, -1}
        if len(rest := np.setdiff1d(liked, named)):
            without = [rows.keep(rows.columns != film) for film in (named[0], random.choice(rest))]
            after_named, after_other = (ranking(part, films).scores[0, top] for part in without)
            wins.append(after_named < after_other)
    assert len(wins) > 40
    assert np.mean(wins) > 0.9


def test_a_low_rating_pushes_similar_films_down(trained):
    model = trained("hybrid")
    famous = model.recommend(ratings={}, n=12)["movieId"].to_list()
    moves = []
    for film in famous[2:]:
        alike = model.similar(film, 5)["movieId"].implode()
        before, after = (
            model.recommend(like=famous[:2], dislike=disliked, n=400)
            .filter(pl.col("movieId").is_in(alike))["rank"]
            .mean()
            for disliked in ([], [film])
        )
        moves.append(after - before)
    assert np.mean(np.array(moves) > 0) >= 0.8


def test_it_learns_a_ranker_where_it_can_and_says_when_it_cannot(trained, ratings):
    assert trained("hybrid").info()["ranker"].startswith("learned")
    small = matinee.train(ratings.head(200))
    assert small.info()["ranker"].startswith("plain blend")
    assert small.recommend(1, 5)["predicted"].is_between(0.5, 5).all()


@pytest.mark.parametrize("frugal", [False, True], ids=["default", "as on large data"])
def test_it_beats_als_on_later_ratings(monkeypatch, frugal):
    if frugal:
        for name, value in {
            "NEIGHBOUR_RATINGS": 40_000,
            "LESSON_RATINGS": 25_000,
            "MOST_SLOTS": 400,
        }.items():
            monkeypatch.setattr(fitting, name, value)
    ratings, movies = synthetic.generate(80_000, users=1_000, films=800)
    result = matinee.evaluate(ratings, movies=movies, algorithm=["hybrid", "als"])
    ndcg = dict(result.scores.select("algorithm", "ndcg").rows())
    assert ndcg["hybrid"] > (1.01 if frugal else 1.03) * ndcg["als"]
