"""Ratings ready for training: a row per user, with the ids and the scale that go with them."""

import os
from concurrent.futures import Executor, ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import polars as pl

from matinee.arrays import Floats, Ints, Mask
from matinee.data.catalogue import Catalogue
from matinee.data.ids import encode, positions
from matinee.data.ratings import Rows, Scale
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
    def of(
        cls, frame: pl.DataFrame, catalogue: Catalogue | None = None, liked: float | None = None
    ) -> Self:
        """Arrange what `read_ratings` gives. Of a user's ratings of a film, the latest is kept.

        Histories are ordered by time and then film, so the order of the rows does not matter.
        """
        with ThreadPoolExecutor(os.cpu_count()) as pool:
            encoded = pool.map(encode, frame["userId", "movieId"])
            values = frame["rating"].cast(pl.Float32).to_numpy(writable=True)
            times = None
            if "timestamp" in frame:
                times = frame["timestamp"].fill_null(0).cast(pl.UInt32).to_numpy(writable=True)
            (users, owners), (films, columns) = encoded
            catalogue = catalogue.including(films) if catalogue else Catalogue.of(films.to_frame())
            rated = _grouped(owners, len(users), columns, values, times)
            del owners, columns, values, times  # each is as large as a column of the result
            ratings = _histories(rated, positions(catalogue.frame["movieId"], films), pool)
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


def _grouped(owners: Ints, count: int, columns: Ints, values: Floats, times: Ints | None) -> Rows:
    """A row for each user, with their entries in the order given."""
    if (owners[:-1] > owners[1:]).any():
        order = _order(owners)
        owners, columns, values = owners[order], columns[order], values[order]
        times = None if times is None else times[order]
    starts = np.searchsorted(owners, np.arange(count + 1, dtype=owners.dtype))
    return Rows(starts, columns, values, times)


def _histories(rated: Rows, film_rows: Ints, pool: Executor) -> Rows:
    """Renumber the columns by `film_rows` and sort each row, in place; then merge repeats."""
    latest = np.ones(len(rated.columns), dtype=bool)

    def arrange(first: int, stop: int) -> None:
        block, kept = rated.between(first, stop), latest[rated.starts[first] : rated.starts[stop]]
        owners, columns = block.owners, film_rows.take(block.columns)
        same_user = owners[:-1] == owners[1:]
        order: Ints = np.arange(len(owners))
        if (same_user & (columns[:-1] >= columns[1:])).any():
            order = _order(owners, columns)
            repeated = same_user & (np.diff(columns.take(order)) == 0)
            if block.times is not None and repeated.any():
                order = np.lexsort((block.times, columns, owners))
            kept[:-1] = ~repeated
        if block.times is not None:
            by_time = _order(owners, block.times.take(order))
            order, kept[:] = order.take(by_time), kept.take(by_time)
            block.times[:] = block.times.take(order)
        block.columns[:], block.values[:] = columns.take(order), block.values.take(order)

    cuts = np.union1d(np.searchsorted(rated.starts, range(0, len(latest), BLOCK)), [len(rated)])
    list(pool.map(arrange, cuts[:-1], cuts[1:]))
    return rated if latest.all() else rated.keep(latest)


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
