"""What will they watch? Implicit-feedback matrix factorisation (Hu, Koren and Volinsky, 2008).

    loss = Σ_liked (1 + c)(1 − x·y)² + Σ_other cells (x·y)² + Σ_rows penalty ‖row‖²

The confidence c grows with the rating, and a row's penalty with its number of ratings.
"""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.data.ratings import Scale
from matinee.engines.shards import OTHER, SIDES, Arrays, Block
from matinee.models.base import Histories, Model, setting
from matinee.models.training import Training

STRIDE = 1.4  # Overshooting each row's lowest point speeds up the see-saw between the sides.
PENALTY_GROWTH = 0.25


@dataclass(frozen=True)
class Als(Model[Floats]):
    @dataclass(frozen=True)
    class Settings:
        factors: int = setting(128, "Numbers that describe each film", 1, 1024, (16, 256))
        iterations: int = setting(8, "Passes over the ratings", 1, 100_000)
        regularisation: float | None = setting(
            None, "Penalty on large factors", 1e-6, 1e6, (5, 300)
        )
        confidence: float = setting(5.0, "Extra weight of a liked film", 1e-3, 1e4, (1, 30))

    users: Floats  # (users, factors)
    films: Floats  # (films, factors), rotated so that filmsᵀ films = diag(spectrum)
    spectrum: Floats
    scale: Scale
    confidence: float
    penalty: float  # Of a user with no ratings; it grows as (1 + count) ** PENALTY_GROWTH.
    typical: Floats  # The mean user, who stands in for anyone that has liked nothing.

    @classmethod
    def fit(cls, training: Training, settings: Settings) -> Self:
        shards, counts = training.shards, training.shards.counts
        cells = np.count_nonzero(counts["users"]) * np.count_nonzero(counts["films"])
        regularisation = settings.regularisation or 0.68 * float(cells) ** 0.25
        base = {
            s: regularisation / (1 + n[n > 0].mean()) ** PENALTY_GROWTH for s, n in counts.items()
        }
        penalty = {s: (base[s] * (1 + n) ** PENALTY_GROWTH).astype("f4") for s, n in counts.items()}

        shape = (len(counts["films"]), settings.factors)
        films = training.random("als").random(shape, np.float32) - np.float32(0.5)
        films *= 0.03 * np.sqrt(counts["films"], dtype=np.float32)[:, None]
        users = np.zeros((len(counts["users"]), settings.factors), np.float32)
        state = {"users": users, "films": films, "gram": films.T @ films}

        for step in training.steps("als", settings.iterations, state):
            stride = STRIDE if 0 < step < settings.iterations - 1 else 1
            for side in SIDES:
                other = OTHER[side]
                spectrum, rotation = _diagonalise(state["gram"])
                state[other], penalties = shards.map(
                    other, _rotate, state[other], rotation, penalty[other]
                )
                state[side], grams, losses = shards.map(
                    side, _descend, state[side], rotation, state[other], spectrum,
                    penalty[side], training.scale, settings.confidence, stride,
                )  # fmt: skip
                state["gram"] = grams.sum(axis=0)
            training.monitor.figure("als", "loss", step + 1, losses.sum() + penalties.sum())

        spectrum, rotation = _diagonalise(state["gram"])
        users, films = (shards.map(s, _rotate, state[s], rotation, penalty[s])[0] for s in SIDES)
        typical = users.mean(axis=0)
        users[~users.any(axis=1)] = typical
        return cls(
            users, films, spectrum, training.scale, settings.confidence, base["users"], typical
        )

    def taste(self, histories: Histories) -> Floats:
        return histories.look_up(self.users, self.fold_in)

    def fold_in(self, films: Ints, ratings: Floats) -> Floats:
        """The factors that minimise the loss for someone with these ratings."""
        extra = confidence(ratings, self.scale, self.confidence)
        liked, extra = self.films[films[extra > 0]], extra[extra > 0]
        if not len(liked):
            return self.typical
        return solve_ridge(liked, (1 + extra) / extra, extra, self._ridge(len(films)))

    def credit(self, user: Floats, count: int, films: Ints, extra: Floats, targets: Ints) -> Floats:
        """(targets, films): each liked film's part in each target's score.

        At the least loss, ridge · user = Σ_liked (1 + c (1 − user · film)) film. `extra` is each
        film's c, and `count` the user's number of ratings.
        """
        liked = self.films.take(films, axis=0)
        pulls = 1 + extra * (1 - liked @ user)
        return self.films.take(targets, axis=0) / self._ridge(count) @ liked.T * pulls

    def _ridge(self, count: int) -> Floats:
        return self.spectrum + np.float32(self.penalty * (1 + count) ** PENALTY_GROWTH)

    def scores(self, taste: Floats) -> Floats:
        return taste @ self.films.T

    def film_factors(self) -> Floats:
        return self.films

    def user_factors(self) -> Floats:
        return self.users

    def describe(self) -> dict[str, Any]:
        return {"factors": self.films.shape[1]}


def solve_ridge(design: Floats, targets: Floats, weights: Floats, ridge: Floats) -> Floats:
    """The x that minimises Σ weights (targets − design · x)² + Σ ridge x².

    It solves the smaller of the two equivalent systems: a row per entry, or per factor.
    """
    if len(design) < len(ridge):
        spread = design / ridge
        return np.linalg.solve(spread @ design.T + np.diag(1 / weights), targets) @ spread
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design + np.diag(ridge), weighted @ targets)


def confidence(ratings: Floats, scale: Scale, of_liked: float) -> Floats:
    """Each rating's c: `of_liked` where liking starts, and 0 from a fifth of the scale below."""
    if not scale.has_stars:
        return np.full_like(ratings, of_liked)
    above = (ratings - np.float32(scale.liked)) * np.float32(5 / (scale.high - scale.low))
    return np.asarray(of_liked * (1 + above).clip(0, 1.5), np.float32)


def _diagonalise(gram: Floats) -> tuple[Floats, Floats]:
    spectrum, rotation = np.linalg.eigh(gram)
    return spectrum.clip(0), rotation


def _rotate(block: Block, table: Floats, rotation: Floats, penalty: Floats) -> Arrays:
    rows = table[block.span] @ rotation
    return rows, np.vecdot(rows, rows)[None] @ penalty[block.span]


def _descend(
    block: Block,
    table: Floats,
    rotation: Floats,
    partners: Floats,
    spectrum: Floats,
    penalty: Floats,
    scale: Scale,
    of_liked: float,
    stride: float,
) -> Arrays:
    from matinee.models.kernels.als import descend

    entries, rows = block.rows, table[block.span] @ rotation
    loss = descend(
        entries.starts, entries.columns, confidence(entries.values, scale, of_liked),
        rows, partners, spectrum, penalty[block.span], np.float32(stride),
    )  # fmt: skip
    return rows, (rows.T @ rows)[None], np.array([loss])
