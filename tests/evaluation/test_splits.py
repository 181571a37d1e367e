from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from matinee import MatineeError
from matinee.data.dataset import Dataset
from matinee.data.sources import read_dataset
from matinee.evaluation.splits import Split

KINDS = ["time", "random", "k-fold", "cutoff", "newcomers"]


@pytest.fixture(scope="module")
def data(folder):
    return read_dataset(folder)


def table(data):
    """The ratings of a dataset in which every rating is different, and so names its row."""
    rows = data.ratings
    return pl.DataFrame({"user": rows.owners, "time": rows.times, "rating": rows.values})


@pytest.fixture(scope="module")
def numbered(data):
    values = np.arange(len(data.ratings.values), dtype="f4")
    return replace(data, ratings=replace(data.ratings, values=values))


@given(st.sampled_from(KINDS), st.integers(0, 1000))
def test_every_rating_is_on_exactly_one_side(kind, seed):
    random = np.random.default_rng(seed)
    cells = random.permutation(300)[:150]
    frame = {"userId": cells // 30, "movieId": cells % 30, "rating": np.arange(150.0)}
    data = Dataset.of(pl.DataFrame(frame | {"timestamp": random.integers(1, 20, 150)}))
    for fold in Split(kind).of(data, seed):
        shown = np.union1d(fold.train.ratings.values, fold.histories.rows.values)
        assert sorted([*shown, *fold.test["rating"]]) == list(range(150))
        for person, user in enumerate(fold.histories.users):
            if user >= 0:
                own = fold.train.ratings.values[fold.train.ratings.span(user)]
                assert list(own) == list(fold.histories.rows.take(np.array([person])).values)


def test_the_time_split_takes_each_users_latest_fifth(numbered):
    (fold,) = Split().of(numbered, 0)
    held, time = pl.col("rating").is_in(fold.test["rating"].implode()), pl.col("time")
    users = table(numbered).group_by("user")
    checks = users.agg(
        size=held.sum() == pl.len() // 5, order=time.filter(held).min() >= time.filter(~held).max()
    )
    assert checks["size"].all()
    assert checks["order"].all()


def test_the_cutoff_is_one_moment_for_everyone(numbered):
    (fold,) = Split("cutoff", held_out=0.3).of(numbered, 0)
    assert table(numbered).join(fold.test, "rating")["time"].min() > fold.train.ratings.times.max()
    assert len(fold.test) / len(numbered.ratings.values) == pytest.approx(0.3, abs=0.01)


def test_the_folds_test_every_rating_once(numbered):
    tested = pl.concat(fold.test["rating"] for fold in Split("k-fold", folds=3).of(numbered, 0))
    assert tested.sort().to_list() == list(range(len(numbered.ratings.values)))


def test_newcomers_stay_out_of_training_and_show_their_last_few(numbered):
    (fold,) = Split("newcomers", given=3).of(numbered, 0)
    new = table(numbered).join(fold.test, "rating")["user"].unique()
    assert len(fold.train.users) == 240
    assert set(numbered.users.gather(new)).isdisjoint(fold.train.users)
    (whole,) = Split("newcomers").of(numbered, 0)
    for person in range(60):
        few, every = (f.histories.rows.take(np.array([person])).times for f in (fold, whole))
        assert list(few) == list(every[-3:])


@pytest.mark.parametrize("kind", KINDS)
def test_changing_the_held_out_ratings_changes_no_model(kind, data, numbered, train):
    held = next(Split(kind).of(numbered, 0)).test["rating"].cast(int).to_numpy()
    values = data.ratings.values.copy()
    values[held] = 100 - values[held]
    changed = replace(data, ratings=replace(data.ratings, values=values))
    changed = changed.keep(np.ones(len(values), bool))
    assert changed.scale != data.scale

    before, after = (next(Split(kind).of(each, 0)) for each in (data, changed))
    assert (before.test["rating"] != after.test["rating"]).all()
    for algorithm in ("als", "bayes"):
        first, second = (train(f.train, algorithm, iterations=4) for f in (before, after))
        np.testing.assert_array_equal(first.model.films, second.model.films)
        assert first.recommend_all().equals(second.recommend_all())


def test_without_times_the_default_is_random(ratings):
    data = read_dataset(ratings.drop("timestamp"))
    assert Split().kind_for(data) == "random"
    with pytest.raises(MatineeError, match="needs times"):
        Split("time").kind_for(data)
