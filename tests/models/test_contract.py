"""What every entry of ALGORITHMS promises, and the faults that other recommenders are known for."""

import os
import subprocess
import sys
import tracemalloc
from dataclasses import fields

import numpy as np
import polars as pl
import pytest
from polars.testing import assert_frame_equal

import matinee
from benchmarks import synthetic
from matinee import MatineeError
from matinee.models import ALGORITHMS

PAIR = ["userId", "movieId"]
NEED_STARS = {"bayes", "classic"}
PERSONAL = sorted(set(ALGORITHMS) - {"popular", "classic"})  # classic learns too slowly


@pytest.fixture(params=ALGORITHMS)
def algorithm(request):
    return request.param


@pytest.fixture
def model(trained, algorithm):
    return trained(algorithm)


def table(*rows):
    return pl.DataFrame(rows, [*PAIR, "rating"], orient="row")


def assert_on_scale(answers, low, high):
    for name in ("predicted", "low", "high"):
        assert answers[name].is_between(low, high).all()
    assert (answers["low"] <= answers["predicted"]).all()
    assert (answers["predicted"] <= answers["high"]).all()


def test_everyone_gets_a_full_list_of_distinct_unseen_films(model, ratings):
    lists = model.recommend_all(15)
    assert lists["rank"].to_list() == list(range(1, 16)) * 300
    assert lists["userId"].n_unique() == 300
    assert not lists.select(PAIR).is_duplicated().any()
    assert lists.join(ratings, on=PAIR).is_empty()
    assert_on_scale(lists, 0.5, 5)


def test_a_list_is_the_same_alone_as_in_a_batch(model):
    batch = model.recommend_all(10).filter(userId=280)
    assert_frame_equal(model.recommend(280, 10), batch, abs_tol=1e-3)


def test_a_list_predicts_the_stars_that_predict_does(model):
    listed, columns = model.recommend(7), ["predicted", "low", "high"]
    if listed["predicted"].is_null().all():
        with pytest.raises(MatineeError, match="not predicted"):
            model.predict(listed)
    else:
        assert_frame_equal(model.predict(listed)[columns], listed[columns], abs_tol=1e-3)


def test_ids_as_text_are_the_same_ids(model, algorithm, train, ratings, movies):
    assert_frame_equal(model.recommend("7"), model.recommend(7))
    as_text = train(ratings.cast(dict.fromkeys(PAIR, pl.String)), algorithm, movies=movies)
    assert_frame_equal(as_text.recommend(7), model.recommend(7))


def test_a_filter_gives_exactly_the_films_that_fit(model, ratings, movies):
    unseen = movies.join(ratings.filter(userId=7), on="movieId", how="anti")
    westerns = unseen.filter(pl.col("genres").str.contains("Western"))["movieId"]
    assert sorted(model.recommend(7, 400, genre="Western")["movieId"]) == sorted(westerns)
    assert model.recommend(7, 5, genre="Western")["movieId"].is_in(list(westerns)).sum() == 5


@pytest.mark.parametrize("history", [{}, {1: 5}, {1: 0.5, 2: 0.5}, {1: None}, {400: 5}])
def test_a_newcomer_gets_a_full_list_however_little_they_tell(model, history):
    films = model.recommend(ratings=history)
    assert films["movieId"].n_unique() == 20
    assert not set(films["movieId"]) & set(history)
    assert_on_scale(films, 0.5, 5)


def test_a_saved_model_answers_as_before(model, tmp_path):
    model.save(tmp_path / "model")
    loaded = matinee.load(tmp_path / "model")
    assert loaded.info() == model.info()
    for question in ({"user": 3}, {"like": [1, 2]}, {"user": [1, 2], "together": True}):
        assert_frame_equal(loaded.recommend(**question), model.recommend(**question))


def test_neither_repeats_nor_the_order_of_rows_matter(model, algorithm, train, ratings, movies):
    earlier = ratings[::9].with_columns(pl.col("timestamp") - 1, rating=pl.lit(1, pl.Float32))
    muddled = pl.concat([ratings, earlier]).sample(fraction=1, shuffle=True, seed=0)
    again = train(muddled, algorithm, movies=movies)
    assert_frame_equal(again.recommend_all(5), model.recommend_all(5))


TINY = {
    "one film": table((1, 1, 5), (2, 1, 1)),
    "one user": table((1, 1, 5), (1, 2, 1)),
    "one rating each": table(*((user, user % 7, 1 + user % 5) for user in range(40))),
    "one has seen all": table((1, 1, 5), (1, 2, 3), (1, 3, 4), (2, 1, 4), (3, 2, 1)),
}


@pytest.mark.parametrize("shape", TINY)
def test_tiny_data_with_more_factors_than_users(algorithm, train, shape):
    ratings = TINY[shape]
    model = train(ratings, algorithm)
    lists = model.recommend_all()
    assert len(lists) == ratings["userId"].n_unique() * ratings["movieId"].n_unique() - len(ratings)
    assert_on_scale(lists, 1, 5)
    assert len(model.recommend(like=1)) == ratings["movieId"].n_unique() - 1


@pytest.mark.parametrize(("low", "high"), [(1, 10), (0, 100), (-10, 10), (0, 1), (-1, 1)])
def test_any_rating_scale(algorithm, train, ratings, movies, low, high):
    stretched = (low + (pl.col("rating") - 0.5) / 4.5 * (high - low)).round()
    model = train(
        ratings[:2_000].with_columns(rating=stretched).drop("timestamp"), algorithm, movies=movies
    )
    for films in (model.recommend(1), model.recommend(ratings={5: high, 6: low})):
        assert len(films) == 20
        assert_on_scale(films, low, high)


def test_a_watch_log_gives_lists_without_stars(algorithm, train, ratings, movies):
    log = ratings[:4_000].drop("rating")
    if algorithm in NEED_STARS:
        with pytest.raises(MatineeError, match="watch log"):
            train(log, algorithm)
        return
    model = train(log, algorithm, movies=movies)
    for films in (model.recommend(1), model.recommend(like=5, dislike=6)):
        assert films["predicted"].null_count() == 20
    with pytest.raises(MatineeError, match="watch log"):
        model.predict(log)


def test_settings_outside_their_limits_are_refused(algorithm, ratings):
    for name in ["colour", *(field.name for field in fields(ALGORITHMS[algorithm].Settings))]:
        for value in (-1, float("nan"), 1e30, "8"):
            with pytest.raises(MatineeError, match=name):
                matinee.train(ratings, algorithm=algorithm, **{name: value})


@pytest.mark.parametrize("algorithm", PERSONAL)
def test_people_get_their_own_lists_and_keep_them_as_newcomers(model, ratings):
    lists = model.recommend_all()
    assert lists.group_by("userId").agg(pl.col("movieId").sort())["movieId"].n_unique() > 270
    assert len(model.recommend(ratings=ratings).join(lists, on=PAIR)) > 0.7 * len(lists)


@pytest.mark.parametrize("algorithm", sorted(set(PERSONAL) - {"bayes"}))
def test_lists_beat_popularity_on_hidden_likes(algorithm, train, ratings, movies):
    hidden = np.random.default_rng(0).random(len(ratings)) < 0.2
    liked = ratings.filter(hidden, pl.col("rating") >= 4)

    def hits(name):
        lists = train(ratings.filter(~hidden), name, movies=movies).recommend_all(10)
        return len(lists.join(liked, on=PAIR))

    assert hits(algorithm) > 1.3 * hits("popular")


def test_lists_for_all_never_hold_a_score_for_every_pair(train):
    ratings, movies = synthetic.generate(60_000, users=20_000, films=5_000)
    model = train(ratings, "als", movies=movies, factors=4, iterations=1)
    tracemalloc.start()
    rows = len(model.recommend_all(1))
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert rows == 20_000
    assert peak < 20_000 * 5_000 * 4 * min(0.9, (1 + matinee.threads.count()) / 20)


def test_the_seed_alone_decides_the_model_whatever_the_threads(tmp_path):
    # Enough ratings for several blocks on each side.
    folder = synthetic.write(tmp_path, *synthetic.generate(90_000, users=700, films=500))
    script = f"""
import dataclasses, sys, matinee
from matinee.models import ALGORITHMS
for name, kind in ALGORITHMS.items():
    brief = {{f.name: 4 for f in dataclasses.fields(kind.Settings) if f.name == "iterations"}}
    matinee.train({str(folder)!r}, algorithm=name, out=f"{{name}}-{{sys.argv[1]}}", **brief)
"""
    for threads in "13":
        limits = dict.fromkeys(["MATINEE_THREADS", "OPENBLAS_NUM_THREADS"], threads)
        command = [sys.executable, "-c", script, threads]
        subprocess.run(command, cwd=tmp_path, env=os.environ | limits, check=True)
    for name in ALGORITHMS:
        one, three = (matinee.recommender.store.read(tmp_path / f"{name}-{n}") for n in "13")
        np.testing.assert_equal(one, three, err_msg=name)
