import polars as pl
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.synthetic import generate


@given(st.integers(1, 30), st.integers(1, 30), st.integers(0, 1), st.data())
def test_any_shape_is_met_exactly_without_a_repeated_pair(users, films, omnivores, data):
    count = data.draw(st.integers(users + omnivores * (films - 1), users * films))
    ratings, movies = generate(count, users, films, omnivores=omnivores)
    assert len(ratings) == ratings.n_unique(["userId", "movieId"]) == count
    assert (ratings["userId"].n_unique(), len(movies)) == (users, films)
    assert len(ratings.filter(userId=1)) >= omnivores * films
    assert (ratings["rating"] * 2).is_in(pl.Series(range(1, 11), dtype=pl.Float32).implode()).all()
    assert ratings.equals(generate(count, users, films, omnivores=omnivores)[0])
