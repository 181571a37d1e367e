"""What every model is: immutable arrays, a way to fit them, and a few ways to ask."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Generic, NamedTuple, Self, TypeVar

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.data.ratings import Rows
from matinee.models.training import Training

Taste = TypeVar("Taste")

NEWCOMER = -1


@dataclass(frozen=True)
class Histories:
    """A batch of people to answer: what each has rated, and which of them the model knows."""

    rows: Rows
    users: Ints  # Each one's row in the training data, or NEWCOMER.

    @classmethod
    def of_newcomers(cls, rows: Rows) -> Self:
        return cls(rows, np.full(len(rows), NEWCOMER))

    def look_up(self, table: Floats, fold_in: Callable[[Ints, Floats], Floats]) -> Floats:
        """Each one's row of `table`; for a newcomer, `fold_in(films, ratings)` in its place."""
        found = table.take(self.users, axis=0)
        for person in (self.users == NEWCOMER).nonzero()[0]:
            span = self.rows.span(person)
            found[person] = fold_in(self.rows.columns[span], self.rows.values[span])
        return found


class Stars(NamedTuple):
    """Predicted ratings, not yet clipped to the scale."""

    mean: Floats
    reach: Floats  # Half the width of the 80% interval; NaN if the model has none.

    @classmethod
    def without_interval(cls, mean: Floats) -> Self:
        return cls(mean, np.full_like(mean, np.nan))


class Ranking(NamedTuple):
    """A closer look at each person's shortlist."""

    scores: Floats  # (people, shortlist)
    reasons: Callable[[Ints], Ints]
    """From places in the shortlist (people, n) to the films behind each (people, n, 3), or -1."""


class Model(ABC, Generic[Taste]):
    """A fitted model. Subclasses are frozen dataclasses of arrays, numbers and other such.

    `taste` does the work that depends on the person alone; the other methods take its result.
    """

    Settings: ClassVar[type[Any]]
    shortlist: ClassVar[int] = 0
    """How many of the best-scoring films `rerank` should see."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training, settings: Any) -> Self: ...

    @abstractmethod
    def taste(self, histories: Histories) -> Taste: ...

    @abstractmethod
    def scores(self, taste: Taste) -> Floats:
        """A new (people, films) array; a higher score is a better recommendation."""

    def stars(self, taste: Taste, people: Ints, films: Ints) -> Stars | None:
        """Ratings for pairs, if the model predicts them. The indexes broadcast together.

        Film -1 is one that is not in the catalogue.
        """
        return None

    def rerank(self, taste: Taste, films: Ints) -> Ranking | None:
        """Better scores for a (people, shortlist) array of films, if the model has them."""
        return None

    def rater(self) -> "Model[Any] | None":
        """The model, this one or a part of it, whose scores are ratings."""
        return None

    def film_factors(self) -> Floats | None:
        """A (films, factors) array in which films that are alike point the same way."""
        return None

    def user_factors(self) -> Floats | None:
        """The (users, factors) array that goes with `film_factors`."""
        return None

    def describe(self) -> dict[str, Any]:
        """What `matinee info` says of the model."""
        return {}


def setting(default: Any, meaning: str, low: float, high: float, tune: Any = None) -> Any:
    """Declare a field of a model's Settings, once, for options, checks and tuning alike.

    A default of None follows from the data. `tune` is the (low, high) range worth searching.
    """
    metadata = {"meaning": meaning, "limits": (low, high), "tune": tune}
    return field(default=default, metadata=metadata)
