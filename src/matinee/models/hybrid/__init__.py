"""The list: a shortlist from cheap signals, put in order by a small learned ranker."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.models.base import Histories, Model, Ranking, Stars, setting
from matinee.models.bayes import Bayes
from matinee.models.hybrid.ranker import Ranker
from matinee.models.hybrid.signals import SHORTLIST, Signals, Taste
from matinee.models.selection import best
from matinee.models.training import Training

REASONS = 3


@dataclass(frozen=True)
class Hybrid(Model[Taste]):
    @dataclass(frozen=True)
    class Settings:
        factors: int | None = setting(None, "Factors of its als part", 1, 1024, (16, 256))
        iterations: int | None = setting(None, "Passes of its bayes part", 1, 100_000)
        regularisation: float | None = setting(None, "Penalty of its EASE part", 1, 1e6, (30, 3000))

    shortlist = SHORTLIST

    signals: Signals
    ranker: Ranker

    @classmethod
    def fit(cls, training: Training, settings: Settings) -> Self:
        from matinee.models.hybrid import fitting

        return cls(*fitting.fit(training, settings))

    def taste(self, histories: Histories) -> Taste:
        return self.signals.taste(histories)

    def scores(self, taste: Taste) -> Floats:
        return self.signals.rough_scores(taste)

    def rerank(self, taste: Taste, films: Ints) -> Ranking:
        features = self.signals.features(taste, films)

        def reasons(places: Ints) -> Ints:
            """The liked films whose share of each signal, at the ranker's slope, adds most."""
            row, place = (np.arange(size)[:, None] for size in places.shape)
            slopes = features.by_signal(self.ranker.slopes(features.table[row, places]))
            found = np.full((*places.shape, REASONS), -1)
            for person, listed in enumerate(films[row, places]):
                liked, credit = self.signals.credit(taste, person, listed, slopes[person])
                if len(liked):
                    most = best(credit, REASONS)
                    helped = credit[place, most] > 0
                    found[person, :, : most.shape[1]] = np.where(helped, liked[most], -1)
            return found

        return Ranking(self.ranker.scores(features.table), reasons)

    def stars(self, taste: Taste, people: Ints, films: Ints) -> Stars | None:
        bayes = self.signals.bayes
        return bayes.stars(taste.bayes, people, films) if bayes and taste.bayes else None

    def rater(self) -> Bayes | None:
        return self.signals.bayes

    def film_factors(self) -> Floats:
        return self.signals.als.films

    def user_factors(self) -> Floats:
        return self.signals.als.users

    def describe(self) -> dict[str, Any]:
        lists = self.ranker.lessons
        how = f"learned from {lists:,} lists" if lists else "plain blend: too little data to learn"
        return {**self.signals.als.describe(), "ranker": how}
