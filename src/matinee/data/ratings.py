"""Ratings as models see them: sparse rows of numbers, and the scale that they are on."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from matinee.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Scale:
    """The lowest and highest rating, and the least that counts as liked.

    A watch log has no ratings: there all three are 1.
    """

    low: float
    high: float
    liked: float

    @property
    def has_stars(self) -> bool:
        return self.low < self.high

    def admits(self, rating: float) -> bool:
        """Half a star, where nobody in the data went below one, is still the same scale."""
        slack = 1e-6 * max(abs(self.low), abs(self.high))  # The ends were rounded to float32.
        return not self.has_stars or min(self.low, 0) - slack <= rating <= self.high + slack


@dataclass(frozen=True)
class Rows:
    """Compressed sparse rows: row r is the entries from `starts[r]` up to `starts[r + 1]`.

    Where a row is a user's history, its columns are films, each once, oldest first.
    """

    starts: Ints  # int64, one more than there are rows, from 0
    columns: Ints  # int32
    values: Floats  # float32
    times: Ints | None = None  # uint32 seconds since 1970; 0 where an entry has no date

    def __len__(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def join(cls, parts: Sequence["Rows"]) -> Self:
        """The rows of each part in turn. A part without times gets zeros, if another has any."""
        times = [np.zeros(len(p.values), np.uint32) if p.times is None else p.times for p in parts]
        return cls(
            starts_of(np.concatenate([part.counts for part in parts])),
            np.concatenate([part.columns for part in parts]),
            np.concatenate([part.values for part in parts]),
            None if all(part.times is None for part in parts) else np.concatenate(times),
        )

    @property
    def counts(self) -> Ints:
        """The number of entries in each row."""
        return self.starts[1:] - self.starts[:-1]

    @property
    def owners(self) -> Ints:
        """The row of each entry."""
        return np.arange(len(self), dtype=np.int32).repeat(self.counts)

    def sums(self, weights: Floats | Mask) -> Floats:
        """Each row's total of a number given for every entry."""
        return np.bincount(self.owners, weights, len(self)).astype(np.float64, copy=False)

    def span(self, row: int) -> slice:
        """Where one row's entries lie."""
        return slice(self.starts[row], self.starts[row + 1])

    def between(self, first: int, stop: int) -> Self:
        """The rows from `first` up to `stop`, without a copy."""
        starts = self.starts[first : stop + 1]
        return self._with(starts - starts[0], slice(starts[0], starts[-1]))

    def take(self, rows: Ints) -> Self:
        """The given rows, in the given order."""
        if len(rows) == 1:
            return self.between(rows[0], rows[0] + 1)
        counts = self.starts[rows + 1] - self.starts[rows]
        starts = starts_of(counts)
        entries = np.arange(starts[-1]) + np.repeat(self.starts[rows] - starts[:-1], counts)
        return self._with(starts, entries)

    def keep(self, entries: Mask) -> Self:
        """The same rows with only the marked entries."""
        kept = np.flatnonzero(entries)
        return self._with(np.searchsorted(kept, self.starts), kept)

    def _with(self, starts: Ints, entries: Ints | slice) -> Self:
        times = None if self.times is None else self.times[entries]
        return type(self)(starts, self.columns[entries], self.values[entries], times)


def starts_of(counts: Ints) -> Ints:
    """The `Rows.starts` of rows with these lengths."""
    return np.concatenate(([0], np.cumsum(counts, dtype=np.int64)))
