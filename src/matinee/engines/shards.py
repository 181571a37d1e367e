"""What a model sees of the ratings while it trains: row blocks from either side, and a map."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Concatenate, Literal, ParamSpec

import numpy as np
from numpy.typing import NDArray

from matinee.arrays import Ints
from matinee.data.ratings import Rows

Side = Literal["users", "films"]
SIDES: tuple[Side, Side] = ("users", "films")
OTHER: dict[Side, Side] = {"users": "films", "films": "users"}

Shared = ParamSpec("Shared")
Arrays = tuple[NDArray[Any], ...]

ROW_COST = 12  # Visiting a row costs about as much as visiting this many of its ratings.


@dataclass(frozen=True)
class Block:
    """Consecutive rows of one side. A film's row lists its users in order, without times."""

    first: int
    rows: Rows

    @property
    def span(self) -> slice:
        """Where the block lies in a table that has a row for each user, or each film."""
        return slice(self.first, self.first + len(self.rows))


class Shards(ABC):
    """The ratings, cut into blocks of users and again into blocks of films."""

    counts: dict[Side, Ints]
    """The number of ratings of each user and of each film."""

    def map(
        self,
        side: Side,
        step: Callable[Concatenate[Block, Shared], Arrays],
        *args: Shared.args,
        **kwargs: Shared.kwargs,
    ) -> Arrays:
        """Run `step` on each block, and join each of its results along the first axis.

        A step may run anywhere and more than once, so it must not change its arguments.
        """
        results = self._run(side, step, args, kwargs)
        return tuple(np.concatenate(parts) for parts in zip(*results, strict=True))

    @abstractmethod
    def _run(
        self, side: Side, step: Callable[..., Arrays], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Sequence[Arrays]:
        """The step's results, in the order of the blocks."""


def cuts(counts: Ints) -> Ints:
    """The bounds of blocks of about equal work.

    They follow from the data alone, so that sums round alike on any engine and any machine.
    """
    work = np.cumsum(counts + ROW_COST)
    blocks = max(np.clip(work[-1] // 40_000, 1, 32) // 2 * 2, work[-1] // 2_000_000, 1)
    inner = np.searchsorted(work, np.arange(1, blocks) * (work[-1] / blocks)) + 1
    return np.unique([0, *inner, len(counts)])
