import polars as pl
import pytest

from matinee.data.exports import on_scale, read_export
from matinee.data.ratings import Scale
from matinee.errors import MatineeError

HALVES, STARS, TENS = Scale(0.5, 5, 4), Scale(1, 5, 4), Scale(0, 10, 8)
THUMBS, WATCH_LOG = Scale(0, 1, 1), Scale(1, 1, 1)


def converted(column, ratings, scale):
    frame = pl.DataFrame({column: ratings}, strict=False).with_columns(title=pl.lit("Heat"))
    return on_scale(read_export(frame), scale).to_list()


@pytest.mark.parametrize(
    ("column", "ratings", "scale", "expected"),
    [
        ("rating/10", [8, 1, None], HALVES, [4, 0.5, None]),
        ("rating/10", [8, 1], STARS, [4, 1]),
        ("rating/5", [4, 0.5], TENS, [8, 1]),
        ("rating/5", [5, 2.5], Scale(-10, 10, 5), [10, 0]),
        ("rating/5", [4, 2, None], THUMBS, [1, 0, None]),
        ("rating/5", [4, 2, None], WATCH_LOG, [1, None, 1]),
        ("rating", [9, 4], WATCH_LOG, [1, None]),
        ("rating", [1, 1], WATCH_LOG, [1, 1]),
        ("rating", [4.5, 0.5], STARS, [4.5, 1]),
        ("rating", [0, 5], TENS, [0, 5]),
        ("rating", [8, 9, 4], HALVES, [4, 4.5, 2]),
        ("rating", [None], HALVES, [None]),
    ],
)
def test_ratings_take_the_models_scale(column, ratings, scale, expected):
    assert converted(column, ratings, scale) == expected


@pytest.mark.parametrize(
    ("ratings", "scale", "message"),
    [
        ([4, 3, 5, 7], HALVES, "rating 7 is outside"),
        ([80, 90], HALVES, "rating 80 is outside"),
        ([0, 4], HALVES, "rating 0 is outside"),
        ([5, 4, 4, 3, 1], TENS, "No rating is above 5"),
    ],
)
def test_a_doubtful_scale_is_refused(ratings, scale, message):
    with pytest.raises(MatineeError, match=message):
        converted("rating", ratings, scale)


def test_a_watchlist_is_not_a_viewing():
    entries = read_export(pl.DataFrame({"Const": ["tt1"], "Your Rating": [None]}))
    assert on_scale(entries, WATCH_LOG).to_list() == [None]
