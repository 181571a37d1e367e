"""How much will they like it? Bayesian matrix factorisation, fitted by Gibbs sampling.

    rating ~ N(mean + user bias + film bias + user · film,  the user's own noise)

It follows Salakhutdinov and Mnih (2008), with priors that are linear in features of each user
and film. `gibbs` does the sampling; this file holds the result and answers from it.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.errors import MatineeError
from matinee.models.base import Histories, Model, Stars, setting
from matinee.models.training import Training

NOISE_PRIOR = 10  # An interval takes the typical user's noise as this many of one's own ratings.


class Taste(NamedTuple):
    level: Floats  # (people,): the mean plus the person's bias
    weights: Floats  # (people, snapshots × width): what to multiply a film's row by
    variance: Floats  # (people,): their noise, plus the doubt that remains about their taste


@dataclass(frozen=True)
class Bayes(Model[Taste]):
    """A row is a bias followed by factors, `width` numbers in all.

    Factors drift as the sampler runs, so rows are averaged within a few stretches of sweeps,
    the snapshots, and predictions are averaged across them.
    """

    @dataclass(frozen=True)
    class Settings:
        factors: int | None = setting(None, "Numbers that describe each film", 1, 256, (8, 64))
        iterations: int | None = setting(None, "Passes over the ratings", 1, 100_000)

    mean: float
    users: Floats  # (users, snapshots × width + 1): the last column is Taste.variance
    films: Floats  # (films + 1, snapshots, width): the last is a film outside the catalogue
    film_doubt: Floats  # (films + 1,): variance of a prediction that is due to the film
    noise: float  # The typical user's variance.
    spread: float  # The 80% interval reaches this many standard deviations each way.
    # The prior of a newcomer:
    basis: Floats  # (films, features): their features are Σ basis[rated] / √count
    count_feature: Floats  # The feature for each number of ratings; the last is for any more.
    prior_weights: Floats  # (features + 2, snapshots, width); then come count and a constant
    prior_precision: Floats  # (snapshots, width)

    @classmethod
    def fit(cls, training: Training, settings: Settings) -> Self:
        from matinee.models import gibbs

        if not training.scale.has_stars:
            raise MatineeError(
                "bayes needs ratings that differ. For a watch log, use hybrid or als."
            )
        # More ratings support more factors, and pin them down in fewer sweeps.
        factors = settings.factors or (16 if training.size < 500_000 else 32)
        sweeps = settings.iterations or int(np.clip(400 * (1e5 / training.size) ** 0.4, 30, 400))
        return cls(**gibbs.sample(training, factors, sweeps))

    def taste(self, histories: Histories) -> Taste:
        rows = histories.look_up(self.users, self.fold_in)
        snapshots, width = self.films.shape[1:]
        weights = rows[:, :-1] / np.float32(snapshots)
        level = self.mean + weights[:, ::width].sum(axis=1)
        weights[:, ::width] = 1 / snapshots
        return Taste(level, weights, rows[:, -1])

    def fold_in(self, films: Ints, ratings: Floats) -> Floats:
        """A newcomer's row of `users`: the posterior mean in each snapshot, given its films."""
        count, (snapshots, width) = len(films), self.films.shape[1:]
        seen = self.basis[films].sum(axis=0) / np.sqrt(max(count, 1))
        features = np.append(seen, [self.count_feature.take(count, mode="clip"), 1])
        prior = np.tensordot(features, self.prior_weights, 1)[..., None]

        design = self.films[films].swapaxes(0, 1)
        targets = (ratings - self.mean - design[..., 0])[..., None]
        design[..., 0] = 1
        weighted = design.mT / (self.noise + self.film_doubt[films])
        evidence = weighted @ design
        precision = evidence + self.prior_precision[..., None] * np.eye(width)
        rows = prior + np.linalg.solve(precision, weighted @ (targets - design @ prior))

        errors = np.square(targets - design @ rows).sum() / snapshots
        known = evidence.diagonal(axis1=1, axis2=2) / precision.diagonal(axis1=1, axis2=2)
        fitted = known.sum() / snapshots  # Degrees of freedom that the errors have lost.
        doubt = self.noise * fitted / count if count else 1 / self.prior_precision[:, 0].mean()
        return np.append(rows, own_noise(errors + fitted * self.noise, count, self.noise) + doubt)

    def scores(self, taste: Taste) -> Floats:
        """The predicted rating less one standard error, so that one rave does not top a list."""
        predicted = taste.weights @ self.films[:-1].reshape(len(self.basis), -1).T
        predicted += taste.level[:, None]
        predicted -= np.sqrt(self.film_doubt[:-1])
        return predicted

    def stars(self, taste: Taste, people: Ints, films: Ints) -> Stars:
        rows = self.films.reshape(len(self.films), -1).take(films, axis=0)
        mean = taste.level[people] + np.vecdot(rows, taste.weights[people])
        return Stars(mean, self.spread * np.sqrt(taste.variance[people] + self.film_doubt[films]))

    def rater(self) -> Self:
        return self

    def film_factors(self) -> Floats:
        return self.films[:-1, -1, 1:]

    def user_factors(self) -> Floats:
        return self.users[:, -self.films.shape[2] : -1]

    def describe(self) -> dict[str, Any]:
        return {"factors": self.films.shape[2] - 1}


def own_noise(errors: Floats, counts: Ints | int, typical: float) -> Floats:
    """A user's noise variance, from their summed squared errors and the typical variance."""
    return (errors + NOISE_PRIOR * typical) / (counts + NOISE_PRIOR)
