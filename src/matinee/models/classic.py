"""The well-known TensorFlow recipe, with its loss and defaults.

    rating ≈ film · user + the film's mean
    loss = ½ Σ_rated cells (film · user − centred rating)² + ½ regularisation (‖X‖² + ‖Θ‖²)

X holds the films' factors and Θ the users'. Only training, in `descent`, needs TensorFlow.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.engines.shards import Arrays, Block
from matinee.errors import MatineeError, require
from matinee.models.als import solve_ridge
from matinee.models.base import Histories, Model, Stars, setting
from matinee.models.training import Training


@dataclass(frozen=True)
class Classic(Model[Floats]):
    @dataclass(frozen=True)
    class Settings:
        factors: int = setting(10, "Numbers that describe each film", 1, 1024, (2, 64))
        iterations: int = setting(5000, "Steps of Adam", 1, 1_000_000, (100, 2000))
        regularisation: float = setting(1.0, "Penalty on large factors", 0, 1e6, (1, 100))
        learning_rate: float = setting(1e-4, "The size of Adam's steps", 1e-8, 10, (1e-3, 0.1))

    users: Floats  # (users, factors)
    films: Floats  # (films + 1, factors): the last is a film outside the catalogue
    means: Floats  # (films + 1,)
    regularisation: float
    loss: float
    all_cells: float  # The recipe's √Σ (prediction − rating)², with unrated cells taken for 0.

    @classmethod
    def fit(cls, training: Training, settings: Settings) -> Self:
        if not training.scale.has_stars:
            raise MatineeError(
                "classic needs ratings that differ. For a watch log, use hybrid or als."
            )
        require("tensorflow", "tensorflow")
        from matinee.models import descent

        shards, counts = training.shards, training.shards.counts
        (totals,) = shards.map("films", _totals)
        means = (totals / counts["films"].clip(1)).astype(np.float32)
        films, users, loss = descent.minimise(training, settings, means)

        # The squares of all predictions sum through two small Gram matrices, so only the rated
        # cells need a visit.
        left, right = np.c_[films, means].astype(float), np.c_[users, np.ones(len(users))]
        (rated,) = shards.map("users", _rated_share, left, right)
        squares = np.sum((left.T @ left) * (right.T @ right)) + rated.sum()

        # Without ratings, a row is what the penalty has left of its random start.
        unrated = np.append(counts["films"] == 0, True)
        films, means = np.pad(films, [(0, 1), (0, 0)]), np.pad(means, (0, 1))
        films[unrated], means[unrated] = 0, totals.sum() / training.size
        users[counts["users"] == 0] = 0
        return cls(users, films, means, settings.regularisation, loss, np.sqrt(max(squares, 0)))

    def taste(self, histories: Histories) -> Floats:
        return histories.look_up(self.users, self.fold_in)

    def fold_in(self, films: Ints, ratings: Floats) -> Floats:
        """The factors that minimise the loss for someone with these ratings."""
        ridge = np.full(self.films.shape[1], max(self.regularisation, 1e-6))
        centred = ratings - self.means[films]
        return solve_ridge(self.films[films].astype(float), centred, np.ones(len(films)), ridge)

    def scores(self, taste: Floats) -> Floats:
        return taste @ self.films[:-1].T + self.means[:-1]

    def stars(self, taste: Floats, people: Ints, films: Ints) -> Stars:
        mean = np.vecdot(taste[people], self.films[films]) + self.means[films]
        return Stars.without_interval(mean)

    def rater(self) -> Self:
        return self

    def film_factors(self) -> Floats:
        return self.films[:-1]

    def user_factors(self) -> Floats:
        return self.users

    def describe(self) -> dict[str, Any]:
        return {"loss": round(self.loss, 2), "all_cells": round(float(self.all_cells), 2)}


def _totals(block: Block) -> Arrays:
    return (block.rows.sums(block.rows.values),)


def _rated_share(block: Block, films: Floats, users: Floats) -> Arrays:
    """Σ (prediction − rating)² − prediction², over a block's ratings."""
    rows = block.rows
    predicted = np.vecdot(films[rows.columns], users[block.span][rows.owners])
    return (np.array([rows.values @ (rows.values - 2 * predicted)]),)
