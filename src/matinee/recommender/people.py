"""The people that a query is about. Known users and newcomers come out in the same form."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import polars as pl

from matinee.arrays import Ints
from matinee.data.entries import SCHEMA, on_scale
from matinee.data.ids import encode
from matinee.data.ratings import Rows, Scale, starts_of
from matinee.data.tables import whole_numbers
from matinee.errors import MatineeError
from matinee.models.base import Histories

if TYPE_CHECKING:
    from matinee.data.matching import Matcher


@dataclass(frozen=True)
class People:
    histories: Histories
    ids: pl.Series | None = None  # The userId of each, where they have one.
    watched: Rows | None = None  # Seen, but no part of the history.
    watchlists: Rows | None = None

    def __len__(self) -> int:
        return len(self.histories.users)

    @classmethod
    def of_entries(cls, matched: pl.DataFrame, scale: Scale) -> Self:
        """Newcomers from what `Matcher.match` gives: one for each userId, or else just one."""
        ids = None
        person: Ints = np.zeros(len(matched), np.int32)
        if matched["userId"].is_not_null().any():
            numbers = whole_numbers(matched["userId"])
            ids, person = encode(matched["userId"] if numbers.has_nulls() else numbers)
        entries = matched.select(
            "film",
            person=pl.Series(person),
            time=pl.col("time").fill_null(0).clip(0, 2**32 - 1),
            value=on_scale(matched, scale),
            wished=pl.col("kind") == "watchlist",
        ).drop_nulls("film")
        # For someone who rates nothing, what they chose to watch is all there is to go on.
        if scale.has_stars:
            silent = pl.col("value").is_null().all().over("person") & ~pl.col("wished")
            entries = entries.with_columns(
                value=pl.when(silent).then(scale.liked).otherwise("value")
            )

        def rows(which: pl.Expr) -> Rows:
            chosen = entries.filter(which).sort("time", maintain_order=True)
            chosen = chosen.unique(["person", "film"], keep="last").sort("person", "time", "film")
            counts = np.bincount(
                chosen["person"].to_numpy(), minlength=1 if ids is None else len(ids)
            )
            columns = chosen["film"].cast(pl.Int32), chosen["value"].cast(pl.Float32)
            times = chosen["time"].cast(pl.UInt32).to_numpy()
            return Rows(starts_of(counts), columns[0].to_numpy(), columns[1].to_numpy(), times)

        rated, wished = pl.col("value").is_not_null(), pl.col("wished")
        return cls(Histories.of_newcomers(rows(rated)), ids, rows(~rated & ~wished), rows(wished))

    @classmethod
    def join(cls, parts: Sequence["People"], names: Sequence[str]) -> Self:
        """All the parts' people. A part without ids goes by its name."""

        def joined(optional: list[Rows | None]) -> Rows:
            pairs = zip(optional, parts, strict=True)
            return Rows.join([rows or _nothing(len(part)) for rows, part in pairs])

        ids = [
            pl.Series([name]) if part.ids is None else part.ids.cast(pl.String)
            for part, name in zip(parts, names, strict=True)
        ]
        return cls(
            Histories(
                Rows.join([part.histories.rows for part in parts]),
                np.concatenate([part.histories.users for part in parts]),
            ),
            pl.concat(ids).alias("userId"),
            joined([part.watched for part in parts]),
            joined([part.watchlists for part in parts]),
        )

    def between(self, first: int, stop: int) -> Self:
        histories = self.histories
        return type(self)(
            Histories(histories.rows.between(first, stop), histories.users[first:stop]),
            None if self.ids is None else self.ids[first:stop],
            self.watched and self.watched.between(first, stop),
            self.watchlists and self.watchlists.between(first, stop),
        )

    def excluded(self, watchlist: str | None, films: int) -> Iterator[tuple[Ints, Ints]]:
        """Arrays of people and of films that must not be recommended to them."""
        for rows in (self.histories.rows, self.watched, watchlist == "hide" and self.watchlists):
            if rows:
                yield rows.owners, rows.columns
        if watchlist == "only" and self.watchlists:
            unwanted = np.ones((len(self), films), np.bool_)
            unwanted[self.watchlists.owners, self.watchlists.columns] = False
            people, unwanted_films = unwanted.nonzero()
            yield people, unwanted_films


def _nothing(people: int) -> Rows:
    return Rows(np.zeros(people + 1, np.int64), np.zeros(0, np.int32), np.zeros(0, np.float32))


def typed_entries(
    ratings: Mapping[Any, float | None], ids: pl.Series, matcher: "Matcher", scale: Scale
) -> pl.DataFrame:
    """Matched entries for a dict from titles or ids to ratings on the model's scale.

    A rating of None means seen but not rated. An unknown or ambiguous film is an error.
    """
    for key, value in ratings.items():
        fits = value is None or isinstance(value, int | float | np.number)
        if not fits or (value is not None and not scale.admits(value)):
            expected = f"a number from {scale.low:g} to {scale.high:g}"
            raise MatineeError(f"The rating of {key!r} is {value!r}. Expected {expected}.")
    films = find_films(list(ratings), ids, matcher)
    top = scale.high if scale.low >= 0 and scale.has_stars else None
    given = {"film": films, "rating": list(ratings.values()), "kind": "rated", "top": top}
    frame = pl.DataFrame(given if films else None, dict.fromkeys(given) | {"rating": pl.Float64})
    frame = pl.concat([pl.DataFrame(schema=SCHEMA), frame], how="diagonal_relaxed")
    return frame.cast({"film": pl.Int32})


def find_films(keys: Sequence[Any], ids: pl.Series, matcher: "Matcher") -> list[int]:
    """The catalogue row of each movieId or title. Text is a title, unless it is a text id."""
    as_ids = {key: str(key) for key in keys if isinstance(key, Integral) or ids.dtype == pl.String}
    rows = {}
    if as_ids:  # All at once, as the matcher takes milliseconds for each.
        written = ids.cast(pl.String)
        found = written.is_in(list(as_ids.values())).arg_true()
        rows = dict(zip(written[found], found, strict=True))
    return [
        rows[as_ids[key]]
        if as_ids.get(key) in rows
        else matcher.find(f"id:{key}" if isinstance(key, Integral) else str(key))
        for key in keys
    ]
