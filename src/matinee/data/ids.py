"""Users' own ids: what their columns are called, and which row each id stands for."""

import numpy as np
import polars as pl

from matinee.arrays import Ints
from matinee.data.tables import clean, whole_numbers

# The usual names, surest first. A table without film ids has its titles for ids.
USER = (
    "userId", "user", "uid", "username", "customerId", "customer", "memberId", "member",
    "viewerId", "viewer", "accountId", "profileId", "reviewerId",
)  # fmt: skip
MOVIE = (
    "movieId", "itemId", "filmId", "titleId", "contentId", "productId", "videoId", "iid",
    "movie", "item", "film", "imdbId", "tconst", "tmdbId", "title", "movie title", "film title",
)  # fmt: skip


def positions(known: pl.Series, wanted: pl.Series) -> Ints:
    """The row in `known` of each wanted id, or -1. As numbers, 1, "1", "001" and 1.0 are one id.

    Among text ids, one written in the same way is taken first.
    """
    if known.dtype.is_numeric():
        return _rows(whole_numbers(known), whole_numbers(wanted))
    wanted = clean(wanted)
    rows = _rows(known, wanted)
    if (unknown := rows < 0).any():
        rows[unknown] = _rows(whole_numbers(known), whole_numbers(wanted.filter(unknown)))
    return rows


def encode(ids: pl.Series) -> tuple[pl.Series, Ints]:
    """The distinct ids, sorted and as Int64 or text, and the row among them of each id."""
    kind = pl.Int64 if ids.dtype.is_integer() else pl.String
    if ids.is_sorted():
        counts, distinct = ids.rle().struct.unnest()
        rows = np.arange(len(counts), dtype=np.int32).repeat(counts.to_numpy())
        return distinct.cast(kind).alias(ids.name), rows
    if kind == pl.Int64:
        numbers = ids.to_numpy()
        if numbers.min() >= 0 and (top := int(numbers.max())) < len(ids):
            # An array indexed by id is several times faster than hashing.
            seen = np.zeros(top + 1, dtype=bool)
            seen[numbers] = True
            rows = seen.cumsum(dtype=np.int32) - 1
            return pl.Series(ids.name, np.flatnonzero(seen), pl.Int64), rows[numbers]
    distinct = ids.unique().sort()
    return distinct.cast(kind), _rows(distinct, ids)


def _rows(known: pl.Series, wanted: pl.Series) -> Ints:
    rows = pl.int_range(len(known), dtype=pl.Int32, eager=True)
    usable = known.is_not_null() & known.is_first_distinct()
    found = wanted.replace_strict(
        known.filter(usable), rows.filter(usable), default=-1, return_dtype=pl.Int32
    )
    return np.require(found.to_numpy(), requirements="W")
