"""Ratings ready for training: a row per user, with the ids and the scale that go with them."""

import os
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Self

import numpy as np
import polars as pl

from matinee.arrays import Floats, Ints, Mask
from matinee.data.catalogue import Catalogue
from matinee.data.ids import positions
from matinee.data.ratings import Rows, Scale, starts_of
from matinee.errors import MatineeError

__all__ = ["Dataset", "positions"]

BLOCK = 1 << 15  # entries sorted at a time: few enough to stay in the processor's cache


@dataclass(frozen=True)
class Dataset:
    """Row u of `ratings` is the history of `users[u]`; its columns are rows of `catalogue`."""

    ratings: Rows
    users: pl.Series
    catalogue: Catalogue
    scale: Scale
    liked: float | None = None  # as the user set it; None where it follows from the scale

    @classmethod
    def of(cls, frame: pl.DataFrame, catalogue: Catalogue, liked: float | None = None) -> Self:
        """Arrange what `read_ratings` gives. Of a user's ratings of a film, the latest is kept.

        Histories are ordered by time and then film, so the order of the rows does not matter.
        """
        users = frame["userId"].unique().sort()
        catalogue = catalogue.including(frame["movieId"].unique())
        ratings = _histories(
            positions(users, frame["userId"]),
            positions(catalogue.frame["movieId"], frame["movieId"]),
            frame["rating"].cast(pl.Float32).to_numpy(),
            frame["timestamp"].fill_null(0).cast(pl.UInt32).to_numpy()
            if "timestamp" in frame
            else None,
        )
        scale = _scale(ratings.values, liked)
        if not scale.liked <= scale.high:
            raise MatineeError(f"Nothing is liked from {liked}: ratings go up to {scale.high:g}.")
        return cls(ratings, users, catalogue, scale, liked)

    def keep(self, entries: Mask) -> Self:
        """The same users and films with only the marked ratings, which alone set the scale."""
        ratings = self.ratings.keep(entries)
        scale = _scale(ratings.values, self.liked) if len(ratings.values) else self.scale
        return replace(self, ratings=ratings, scale=scale)


def _scale(values: Floats, liked: float | None) -> Scale:
    low, high = float(values.min()), float(values.max())
    if liked is None:
        # Four fifths of the way up from zero, so 4 of 5 and 8 of 10 whatever the lowest rating.
        liked = max(low, high - (high - min(low, 0)) / 5)
    return Scale(low, high, float(np.float32(liked)))


def _histories(users: Ints, films: Ints, values: Floats, times: Ints | None) -> Rows:
    """Group entries by user, then sort and merge them a block of whole users at a time."""
    starts = starts_of(pl.Series(users).value_counts().sort("")["count"].to_numpy())
    by_user = None if (users[:-1] <= users[1:]).all() else _order(users)

    def arrange(bounds: tuple[int, int]) -> tuple[Ints, Ints]:
        first, stop = bounds
        entries = np.arange(starts[first], starts[stop])
        if by_user is not None:
            entries = by_user[entries]
        owners = users[entries] - first
        entries = entries[_order(owners, films[entries])]
        last = np.append((np.diff(films[entries]) != 0) | (np.diff(owners) != 0), True)
        if not last.all():
            if times is not None:
                entries = entries[np.lexsort((times[entries], films[entries], owners))]
            entries, owners = entries[last], owners[last]
        if times is not None:
            entries = entries[_order(owners, times[entries])]
        return entries.astype(np.uint32), np.bincount(owners)

    cuts = np.searchsorted(starts, np.arange(0, len(users), BLOCK))
    with ThreadPoolExecutor(os.cpu_count()) as pool:
        blocks = pool.map(arrange, pairwise(np.union1d(cuts, [len(starts) - 1])))
        kept, counts = map(np.concatenate, zip(*blocks, strict=True))
    return Rows(
        starts_of(counts), films[kept], values[kept], None if times is None else times[kept]
    )


def _order(*keys: Ints) -> Ints:
    """A stable argsort by several keys, none negative, the first foremost.

    NumPy sorts plain integers far faster than it argsorts, so keys and place share one word.
    """
    places = np.arange(len(keys[0]), dtype=np.uint64)
    widths = [int(key.max()).bit_length() for key in (*keys, places)]
    if sum(widths) > 64:
        return np.lexsort(keys[::-1])
    packed = keys[0].astype(np.uint64)
    for key, width in zip((*keys[1:], places), widths[1:], strict=True):
        packed <<= width
        packed |= key.astype(np.uint64, copy=False)
    packed.sort()
    packed &= (1 << widths[-1]) - 1
    return packed.view(np.int64)
