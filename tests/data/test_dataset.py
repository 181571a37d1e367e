import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from matinee.data import dataset
from matinee.data.catalogue import Catalogue
from matinee.data.dataset import Dataset, positions
from matinee.data.ratings import Scale
from matinee.errors import MatineeError

FIELDS = ["userId", "movieId", "rating", "timestamp"]
ROW = st.tuples(
    st.integers(0, 4), st.integers(0, 6), st.integers(0, 10), st.sampled_from([0, 5, 2**32 - 1])
)


def rated(*values, liked=None):
    frame = pl.DataFrame({"movieId": range(len(values)), "rating": map(float, values)})
    return Dataset.of(frame.with_columns(userId=1), liked=liked)


@settings(derandomize=True, deadline=None, max_examples=150)
@given(st.lists(ROW, min_size=1, max_size=40), st.booleans(), st.booleans(), st.integers(1, 50))
def test_histories_are_what_a_dictionary_gives(rows, timed, grouped, block):
    rows = sorted(rows, key=lambda row: row[0]) if grouped else rows
    latest = {}
    for user, film, rating, time in sorted(rows, key=lambda row: row[3] * timed):
        latest[user, film] = (user, time * timed, film, rating)

    frame = pl.DataFrame(rows, FIELDS, orient="row")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(dataset, "BLOCK", block)
        data = Dataset.of(frame if timed else frame.drop("timestamp"))
    ratings = data.ratings
    users = data.users.gather(ratings.owners)
    films = data.catalogue.frame["movieId"].gather(ratings.columns)
    times = ratings.times if timed else [0] * len(films)
    assert list(zip(users, times, films, ratings.values, strict=True)) == sorted(latest.values())
    assert (ratings.starts.dtype, ratings.columns.dtype) == (np.int64, np.int32)


def test_the_callers_frame_is_left_as_it_was():
    rows = [(1, 1, 4.0, 9), (1, 0, 5.0, 8)]
    types = (pl.Int32, pl.Int32, pl.Float32, pl.UInt32)
    frame = pl.DataFrame(rows, dict(zip(FIELDS, types, strict=True)), orient="row")
    assert Dataset.of(frame).ratings.values.tolist() == [5, 4]
    assert frame.rows() == rows


@pytest.mark.parametrize("top", [10, 2**31])
def test_order_is_a_stable_sort_however_wide_the_keys(top):
    first, second = np.random.default_rng(0).integers(top, size=(2, 500))
    assert np.array_equal(dataset._order(first, second), np.lexsort((second, first)))


@pytest.mark.parametrize(
    ("low", "high", "liked"),
    [(0.5, 5, 4), (3, 5, 4), (0, 10, 8), (1, 100, 80), (-10, 10, 6), (1, 1, 1)],
)
def test_liked_follows_from_the_scale(low, high, liked):
    assert rated(low, high).scale == Scale(low, high, liked)


def test_held_out_ratings_do_not_set_the_scale():
    kept = np.array([True, True, False])
    assert rated(1, 5, 10).keep(kept).scale == Scale(1, 5, 4)
    assert rated(1, 5, 10, liked=3).keep(kept).scale == Scale(1, 5, 3)


def test_liked_must_be_within_reach():
    with pytest.raises(MatineeError, match="up to 5"):
        rated(1, 5, liked=8)


@pytest.mark.parametrize(
    ("known", "wanted", "rows"),
    [
        ([1, 7], ["7", "001", "1.0", " 7", "x", None], [1, 0, 0, 1, -1, -1]),
        ([1, 7], [7.0, 1.5, float("nan")], [1, -1, -1]),
        (["007", "7", "ann"], ["7", "007", "ann", "bob"], [1, 0, 2, -1]),
        (["007", "7", "ann"], [7, 8], [1, -1]),
        (["007", "ann"], [7], [0]),
        (["ann"], [], []),
    ],
)
def test_positions(known, wanted, rows):
    assert positions(pl.Series(known), pl.Series(wanted)).tolist() == rows


def test_a_text_id_among_numbered_films_leaves_them_whole():
    catalogue = Catalogue.of(pl.DataFrame({"movieId": [2, 10], "title": ["Two", "Ten"]}))
    frame = pl.DataFrame(
        {"userId": [1, 1, 2, 2], "movieId": ["02", "x", "7", "07"], "rating": [1, 2, 3, 4]}
    )
    data = Dataset.of(frame, catalogue)
    films = data.catalogue.frame[data.ratings.columns].select("movieId", "title")
    assert films.rows() == [("2", "Two"), ("x", None), ("7", None)]
    assert data.ratings.values.tolist() == [1, 2, 4]
