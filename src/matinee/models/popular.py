"""The baseline: everyone gets the films that most people liked."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.engines.shards import Arrays, Block
from matinee.models.base import Histories, Model, Stars
from matinee.models.training import Training

PRIOR_RATINGS = 5


@dataclass(frozen=True)
class Popular(Model[int]):
    """score = the number of likes; predicted = (Σ ratings + 5 · overall mean) / (count + 5)."""

    @dataclass(frozen=True)
    class Settings:
        pass

    likes: Floats
    means: Floats | None  # One more than there are films: the last is the overall mean.

    @classmethod
    def fit(cls, training: Training, settings: Settings) -> Self:
        likes, totals = training.shards.map("films", _tally, training.scale.liked)
        mean = totals.sum() / training.size
        means = (totals + PRIOR_RATINGS * mean) / (training.shards.counts["films"] + PRIOR_RATINGS)
        stars = np.append(means, mean) if training.scale.has_stars else None
        return cls(likes.astype(np.float32), stars)

    def taste(self, histories: Histories) -> int:
        return len(histories.users)

    def scores(self, taste: int) -> Floats:
        return np.tile(self.likes, (taste, 1))

    def stars(self, taste: int, people: Ints, films: Ints) -> Stars | None:
        if self.means is None:
            return None
        return Stars.without_interval(self.means[np.broadcast_arrays(people, films)[1]])


def _tally(block: Block, liked: float) -> Arrays:
    return block.rows.sums(block.rows.values >= liked), block.rows.sums(block.rows.values)
