"""What people were watching around the time of someone's latest rating."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from matinee.arrays import Floats, Ints, Mask
from matinee.data.ratings import Rows

PERIODS = 48
NARROW, WIDE = 1, 4  # Periods on each side of the person's own.
YEAR = 31_557_600


class Moment(NamedTuple):
    dated: Mask  # (people,)
    period: Ints
    year: Floats


@dataclass(frozen=True)
class Trends:
    bounds: Floats  # Times that cut the ratings into equal periods, and then the last time.
    running: Floats  # (periods + 1, films): ratings per user before each period

    @classmethod
    def fit(cls, rows: Rows, times: Ints, films: int) -> Self:
        bounds = np.quantile(times[times > 0], np.arange(1, PERIODS + 1) / PERIODS)
        cells = (bounds[:-1].searchsorted(times) + 1) * films + rows.columns
        counts = np.bincount(cells[times > 0], minlength=(PERIODS + 1) * films).reshape(-1, films)
        return cls(bounds, (counts.cumsum(axis=0) / len(rows)).astype(np.float32))

    def moment(self, rows: Rows) -> Moment:
        """When each history ends. One that ends after the training data does is placed there."""
        latest = np.zeros(len(rows))
        if rows.times is not None and len(rows.times):
            latest = np.minimum(rows.times[rows.starts[1:] - 1], self.bounds[-1]) * (
                rows.counts > 0
            )
        return Moment(latest > 0, self.bounds[:-1].searchsorted(latest), 1970 + latest / YEAR)

    def popularity(self, moment: Moment, reach: int, films: Ints | None = None) -> Floats:
        """(people, films): the share of users who would rate each, were all periods like these."""
        reaches = np.where(moment.dated, reach, PERIODS)
        first = np.maximum(moment.period - reaches, 0)
        stop = np.minimum(moment.period + reaches + 1, PERIODS)
        if films is None:
            within = self.running[stop] - self.running[first]
        else:
            within = self.running[stop[:, None], films] - self.running[first[:, None], films]
        within *= (PERIODS / (stop - first)).astype(np.float32)[:, None]
        return within

    def features(self, moment: Moment, films: Ints, years: Floats) -> dict[str, Floats | Mask]:
        overall = self.running[-1][films] + 0.002
        so_far = self.running[moment.period[:, None] + 1, films] / overall
        dated, age = moment.dated[:, None], moment.year[:, None] - years
        return {
            "dated": dated,
            "trend now": np.log((self.popularity(moment, NARROW, films) + 0.002) / overall),
            "trend": np.log((self.popularity(moment, WIDE, films) + 0.002) / overall),
            "known by then": np.sqrt(so_far) * dated,
            "age": np.log1p(np.maximum(age, 0)) * dated,
            "not out yet": (age < 0) & dated,
        }
