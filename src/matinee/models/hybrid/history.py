"""How much each rating in a history counts, for each purpose."""

from typing import NamedTuple, Self

import numpy as np

from matinee.arrays import Floats
from matinee.data.ratings import Rows, Scale
from matinee.models.als import confidence

FADES = np.array([[3], [20]], np.float32)  # A rating this many back keeps a quarter of its weight.


class Weights(NamedTuple):
    """The last axis of each runs over the entries of a batch of histories."""

    liked: Floats  # 1 where liking starts, and 0 for a poor rating.
    seen: Floats  # 1, but below 0 for a very poor rating: that pushes similar films down.
    recency: Floats  # (fades, entries)

    @classmethod
    def of(cls, rows: Rows, scale: Scale) -> Self:
        liked = confidence(rows.values, scale, 1)
        seen = liked
        if scale.has_stars:
            height = (rows.values - np.float32(scale.low)) / np.float32(scale.high - scale.low)
            seen = np.where(liked > 0, 1, np.minimum(4 * height - 1, 1))

        # Ratings of one moment share one age, so in an undated history all count alike.
        owners = rows.owners
        moments = owners.astype(np.int64) << 32
        if rows.times is not None:
            moments |= rows.times
        middle = (moments.searchsorted(moments) + moments.searchsorted(moments, "right") + 1) / 2
        age = (rows.starts[1:][owners] - middle).astype(np.float32)
        return cls(liked, seen, 1 / np.square(1 + age / FADES))
