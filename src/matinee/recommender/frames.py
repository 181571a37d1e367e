"""Answers as users see them: row numbers become their own ids and titles again."""

from functools import lru_cache

import numpy as np
import polars as pl

from matinee.arrays import Floats, Ints
from matinee.data.catalogue import Catalogue
from matinee.data.ratings import Scale
from matinee.models.base import Stars
from matinee.recommender.query import Lists

STARS = ("predicted", "low", "high")
_BLANKS = [pl.Series(name, [None], pl.Float64) for name in STARS]
_BLANKS.append(pl.Series("because", [[]], pl.List(pl.String)))


class Frames:
    def __init__(self, catalogue: Catalogue, scale: Scale) -> None:
        self._catalogue, self._scale = catalogue.frame.drop("listed").to_struct(), scale
        names = catalogue.frame["title"].fill_null(catalogue.frame["movieId"].cast(pl.String))
        self._names = names.extend_constant(None, 1).rechunk().alias("because")  # Film -1 has none.

    def films(self, rows: Ints) -> pl.DataFrame:
        """What the catalogue says of each film."""
        # Indexing a frame would wake Polars' threads, which takes longer than the work.
        return self._catalogue[_indexes(rows)].struct.unnest()

    @staticmethod
    def pick(ids: pl.Series, rows: Ints) -> pl.Series:
        return ids.slice(int(rows[0]), 1) if len(rows) == 1 else ids[_indexes(rows)]

    def stars(self, stars: Stars | None, count: int) -> list[pl.Series]:
        """`predicted`, `low` and `high`, on the scale, and empty where the model has none."""
        if stars is None:
            return _blanks(count)[:3]
        mean, reach = stars.mean.ravel(), stars.reach.ravel()
        bounds = self._shown(np.array([mean, mean - reach, mean + reach]))
        joined = pl.Series(bounds.ravel(), nan_to_null=bool(np.isnan(reach[:1]).any()))
        return [joined.slice(i * count, count).alias(name) for i, name in enumerate(STARS)]

    def lists(self, lists: Lists, ids: pl.Series | None) -> pl.DataFrame:
        """A row for each film in each person's list."""
        people, n = lists.films.shape
        owners, ranks = _places(people, n)
        *films, imdb, tmdb = self.films(lists.films.ravel()).get_columns()
        because = _blanks(people * n)[3] if lists.reasons is None else self._because(lists.reasons)
        columns = [ranks, *films, *self.stars(lists.stars, people * n), because, imdb, tmdb]
        frame = _frame(columns if ids is None else [ids[owners], *columns])
        return frame if lists.filled.all() else frame.filter(lists.filled.ravel())

    def shared_list(self, lists: Lists, ids: pl.Series) -> pl.DataFrame:
        """A group's list: their mean stars, then a column `predicted_<id>` for each member."""
        stars, reasons = lists.stars, lists.reasons
        mean = stars and Stars(stars.mean.mean(axis=0), stars.reach.mean(axis=0))
        if reasons is not None:  # Each member's best reason, then each one's second.
            reasons = reasons.transpose(1, 2, 0).reshape(reasons.shape[1], -1)
            repeated = np.tril(reasons[:, :, None] == reasons[:, None, :], -1).any(axis=2)
            order = ((reasons < 0) | repeated).argsort(axis=1, kind="stable")[:, :3]
            reasons = np.take_along_axis(np.where(repeated, -1, reasons), order, axis=1)
        frame = self.lists(Lists(lists.films, lists.filled, mean, reasons), None)
        if stars is None:
            return frame
        each = self._shown(stars.mean[:, lists.filled[0]])
        return frame.hstack(
            [pl.Series(f"predicted_{i}", s) for i, s in zip(ids, each, strict=True)]
        )

    def _shown(self, stars: Floats) -> Floats:
        return stars.astype(np.float64).round(4).clip(self._scale.low, self._scale.high)

    def _because(self, reasons: Ints) -> pl.Series:
        names = self._names[_indexes(reasons.ravel() % len(self._names))]
        titles = names.reshape((-1, reasons.shape[-1])).cast(pl.List(pl.String))
        return titles.list.drop_nulls() if names.has_nulls() else titles


def _frame(columns: list[pl.Series]) -> pl.DataFrame:
    return columns[0].to_frame().hstack(columns[1:])  # Several times quicker than `pl.DataFrame`.


def _indexes(rows: Ints) -> pl.Series:
    return pl.Series(rows.astype(np.uint32))


# Making a Series costs as much as scoring a thousand films, so those that recur are kept.
@lru_cache(8)
def _places(people: int, n: int) -> tuple[pl.Series, pl.Series]:
    ranks = pl.Series("rank", np.tile(np.arange(1, n + 1), people))
    return _indexes(np.arange(people).repeat(n)), ranks


@lru_cache(8)
def _blanks(count: int) -> list[pl.Series]:
    return [blank.new_from_index(0, count) for blank in _BLANKS]
