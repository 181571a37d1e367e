"""From the ids, titles and exports in a question to the rows that a model knows."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from matinee.arrays import Ints, Mask
from matinee.data.dataset import Dataset
from matinee.data.exports import read_export
from matinee.data.ids import positions
from matinee.data.matching import Matcher, summary
from matinee.data.tables import Source
from matinee.errors import MatineeError, NotFoundError
from matinee.models.base import NEWCOMER, Histories
from matinee.notes import note
from matinee.recommender.frames import Frames
from matinee.recommender.people import People, find_films, typed_entries

Id = int | str
Ratings = Source | Mapping[Any, float | None]
Films = Source | Sequence[Id]

LARGER_CATALOGUE = (
    "`matinee train ml-32m` would find more: it has 87,585 films, to October 2023. It costs a "
    "239 MB download, a few minutes, 3 GB of memory and 1 GB of disk."
)


class Lookup:
    def __init__(self, data: Dataset, counts: Ints) -> None:
        self._data, self._counts, self._ids = data, counts, data.catalogue.frame["movieId"]
        self._numbers = data.users.to_numpy() if data.users.dtype == pl.Int64 else None

    @cached_property
    def matcher(self) -> Matcher:
        return Matcher(self._data.catalogue, self._counts)

    def film(self, film: Id) -> int:
        return find_films([film], self._ids, self.matcher)[0]

    def marked(self, films: Films) -> Mask:
        """The films of a list of titles or ids, or of an export."""
        matched = self.matched(dict.fromkeys(_several(films)) if _is_several(films) else films)
        marked = np.zeros(len(self._ids), np.bool_)
        marked[matched["film"].drop_nulls().to_numpy()] = True
        return marked

    def matched(self, source: Any) -> pl.DataFrame:
        """The entries of `Ratings`, each with its `film`."""
        if isinstance(source, Mapping):
            return typed_entries(source, self._ids, self.matcher, self._data.scale)
        matched = self.matcher.match(read_export(source))
        note(f"{summary(matched)}.")
        missed = matched["status"].is_in(["newer", "not found"]).sum()
        if missed > max(5, len(matched) / 5) and len(self._ids) < 50_000:
            note(LARGER_CATALOGUE)
        return matched

    def histories(self, users: Ints) -> Histories:
        """For rows of the training data. The first may be NEWCOMER, who has rated nothing."""
        rows = self._data.ratings.take(users[users != NEWCOMER])
        if len(rows) < len(users):
            rows = replace(rows, starts=np.append(0, rows.starts))
        return Histories(rows, users)

    def people(self, user: Any, ratings: Any, like: Any, dislike: Any) -> People:
        """Everyone that these arguments of `Recommender.recommend` name."""
        users, sources, opinions = _several(user), _several(ratings), self._opinions(like, dislike)
        if opinions and (len(sources) > 1 or users):
            raise MatineeError(_ONE_NEWCOMER)
        parts, names = [], []
        if users:
            rows = np.array([self._user(one) for one in users])
            parts.append(People(self.histories(rows), Frames.pick(self._data.users, rows)))
            names.append("")
        for number, source in enumerate(sources or ([{}] if opinions else []), 1):
            parts.append(self._newcomers(source, opinions))
            name = Path(source).stem if isinstance(source, str | os.PathLike) else "newcomer"
            taken = name in (*names, "newcomer", *map(str, users))
            names.append(f"{name}{number}" if taken else name)
        if not parts:
            raise MatineeError("Say who the list is for: a user, ratings, or films they like.")
        return parts[0] if len(parts) == 1 else People.join(parts, names)

    def _opinions(self, like: Any, dislike: Any) -> dict[Id, float | None]:
        liked, disliked, scale = _several(like), _several(dislike), self._data.scale
        if both := [film for film in liked if film in disliked]:
            raise MatineeError(f"{both[0]!r} is both liked and disliked.")
        # To a model of a watch log, to have seen a film is to like it, unless it is rated low.
        highest, lowest = (scale.high, scale.low) if scale.has_stars else (None, 0)
        return {**dict.fromkeys(liked, highest), **dict.fromkeys(disliked, lowest)}

    def _newcomers(self, source: Ratings, opinions: dict[Id, float | None]) -> People:
        entries = self.matched(source)
        if opinions:
            if entries["userId"].n_unique() > 1:
                raise MatineeError(_ONE_NEWCOMER)
            # Typed just now, so they outrank the file's rating of the same film.
            latest = {name: pl.lit(entries[name].max()) for name in ("userId", "time")}
            typed = self.matched(opinions).with_columns(**latest)
            earlier = entries.join(typed, on="film", how="anti", maintain_order="left")
            entries = pl.concat([earlier, typed], how="diagonal_relaxed")
        return People.of_entries(entries, self._data.scale)

    def _user(self, user: Id) -> int:
        users, numbers = self._data.users, self._numbers
        if type(user) is int and numbers is not None:  # Far quicker than the general way.
            row = int(numbers.searchsorted(user))
            if row < len(numbers) and numbers[row] == user:
                return row
        (row,) = positions(users, pl.Series([str(user)]))
        if row < 0:
            raise NotFoundError(
                f"There is no user {user!r}. Ids go from {users[0]} to {users[-1]}."
            )
        return int(row)


_ONE_NEWCOMER = "like and dislike describe one newcomer: give no user, and at most their ratings."


def _is_several(value: Any) -> bool:
    """Whether it is a list, an array, a pandas or Polars column or the like, but no frame."""
    whole = isinstance(value, str | bytes | Mapping) or hasattr(type(value), "columns")
    return not whole and isinstance(value, Iterable)


def _several(value: Any) -> list[Any]:
    if _is_several(value):
        return list(value)
    return [] if value is None else [value]
