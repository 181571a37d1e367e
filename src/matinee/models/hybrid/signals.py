"""Everything that the ranker is told about a person and a film, in training and answering alike."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.data.ratings import Rows
from matinee.models.als import Als
from matinee.models.base import Histories
from matinee.models.bayes import Bayes
from matinee.models.bayes import Taste as BayesTaste
from matinee.models.hybrid.history import Weights
from matinee.models.hybrid.neighbours import Ease, Nearby
from matinee.models.hybrid.trends import WIDE, Moment, Trends
from matinee.models.selection import standardised

SHORTLIST = 128
ABSOLUTE = ("als", "content", "liked", "seen")  # The ranker sees these unstandardised too.


class Taste(NamedTuple):
    rows: Rows
    slots: Ints  # (entries,)
    als: Floats  # (people, factors)
    bayes: BayesTaste | None
    liked: Floats  # (entries,): see `Weights`
    shares: Floats  # (entries,): each one's share of all that the person liked
    profile: Floats  # (people, marks): genres and eras, beyond everybody's liking for them
    habits: Floats  # (people, 3): mean fame and year of what they rated, and the years' spread
    ease_inputs: Floats
    nearby_inputs: Floats | None
    nearby: Floats | None  # (people, signals, slots)
    moment: Moment | None


class Features(NamedTuple):
    """First come the signals that are sums over the history, standardised; then the ABSOLUTE."""

    names: list[str]
    table: Floats  # (people, films, features)
    spreads: Floats  # (people, signals): what each signal was divided by

    def by_signal(self, slopes: Floats) -> Floats:
        """Slopes with respect to features, (people, n, features), as slopes to the signals."""
        count = self.spreads.shape[1]
        signals = slopes[..., :count] / self.spreads[:, None]
        signals[..., : len(ABSOLUTE)] += slopes[..., count : count + len(ABSOLUTE)]
        return signals


@dataclass(frozen=True)
class Signals:
    als: Als
    bayes: Bayes | None  # Not for a watch log.
    ease: Ease
    nearby: Nearby | None  # These two need times.
    trends: Trends | None
    slots: Ints  # (films,): each film's slot in `ease` and `nearby`
    slotted: Ints  # (slots − 1,): each slot's film
    marks: Floats  # (films, marks): see `content.marks`
    usual_marks: Floats  # The mean over all ratings.
    fame: Floats  # (films,): the log of the share of users who rated it
    appeal: Floats  # (films,): the square root of the share who liked it
    years: Floats  # (films,): with the median for an unknown one

    def taste(self, histories: Histories) -> Taste:
        rows, people = histories.rows, len(histories.users)
        weights, slots = Weights.of(rows, self.als.scale), self.slots[rows.columns]
        shares = weights.liked / (rows.sums(weights.liked).astype("f4") + 1e-6).repeat(rows.counts)
        profile = np.zeros((people, len(self.usual_marks)), np.float32)
        habits = np.zeros((people, 3), np.float32)
        near_inputs = self.nearby.inputs(rows, slots, weights) if self.nearby else None
        near = np.zeros((people, 2, len(self.slotted) + 1), np.float32) if self.nearby else None

        for person in range(people):
            span = rows.span(person)
            films = rows.columns[span]
            profile[person] = shares[span] @ (self.marks.take(films, axis=0) - self.usual_marks)
            known = films if len(films) else self.slotted[:SHORTLIST]
            years = self.years[known]
            year = years.sum() / len(known)
            spread = np.sqrt((years - year) @ (years - year) / len(known) + 25)
            habits[person] = self.fame[known].sum() / len(known), year, spread
            if self.nearby and near is not None and near_inputs is not None:
                near[person] = self.nearby.signals(slots[span], near_inputs[:, span])
        stars = self.bayes.taste(histories) if self.bayes else None
        moment = self.trends.moment(rows) if self.trends else None
        return Taste(
            rows, slots, self.als.taste(histories), stars, weights.liked, shares, profile, habits,
            Ease.inputs(weights), near_inputs, near, moment,
        )  # fmt: skip

    def rough_scores(self, taste: Taste) -> Floats:
        """(people, films): a plain sum of the signals that are cheap for the whole catalogue."""
        scores = _scaled(self.als.scores(taste.als), 1)
        scores += _scaled(taste.profile @ self.marks.T * self.appeal, 0.4)
        if taste.nearby is not None:
            scores += _scaled(taste.nearby[:, 1].copy(), 0.6).take(self.slots, axis=1)
        if self.trends and taste.moment:
            scores += _scaled(self.trends.popularity(taste.moment, WIDE), 0.4)
        return scores

    def features(self, taste: Taste, films: Ints) -> Features:
        """For a (people, shortlist) array of films."""
        rows, slots, row = taste.rows, self.slots[films], np.arange(len(films))[:, None]
        names = ["als", "content", *Ease.SIGNALS, *(Nearby.SIGNALS if self.nearby else ())]
        sums = np.empty((len(films), len(names), films.shape[1]), np.float32)
        sums[:, :1] = taste.als[:, None] @ self.als.films.take(films, axis=0).mT
        sums[:, 1:2] = taste.profile[:, None] @ self.marks.take(films, axis=0).mT
        for person in range(len(films)):
            span, listed = rows.span(person), slots[person]
            sums[person, 2:7] = self.ease.signals(
                taste.slots[span], taste.ease_inputs[span], listed
            ).T
            if taste.nearby is not None:
                sums[person, 7:] = taste.nearby[person].take(listed, axis=1)

        fame, years = self.fame[films], self.years[films]
        own_fame, own_year, own_spread = taste.habits.T[..., None]
        others: dict[str, Any] = {
            "ratings": np.log1p(rows.counts)[:, None],
            "own fame": own_fame,
            "fame": fame,
            "relative fame": standardised(fame),
            "fame gap": np.abs(fame - own_fame),
            "year gap": np.tanh((years - own_year) / (2 * own_spread)),
            "liked share": 2 * np.log(self.appeal[films]) - fame,
        }
        if self.bayes and taste.bayes:
            stars = self.bayes.stars(taste.bayes, row, films)
            others["stars"] = standardised(stars.mean)
            others["will like"] = np.tanh((stars.mean - self.als.scale.liked) / stars.reach)
        if self.trends and taste.moment:
            others |= self.trends.features(taste.moment, films, years)

        count = len(names)
        names += [f"absolute {name}" for name in ABSOLUTE] + list(others)
        table = np.empty((len(films), len(names), films.shape[1]), np.float32)
        centred = sums - sums.mean(axis=2, keepdims=True)
        spreads = np.sqrt(np.vecdot(centred, centred) / films.shape[1]) + np.float32(1e-9)
        table[:, :count] = centred / spreads[..., None]
        table[:, count : count + len(ABSOLUTE)] = sums[:, : len(ABSOLUTE)]
        for place, values in enumerate(others.values(), count + len(ABSOLUTE)):
            table[:, place] = values
        return Features(names, table.mT, spreads)

    def credit(self, taste: Taste, person: int, films: Ints, slopes: Floats) -> tuple[Ints, Floats]:
        """A person's liked films, and each one's part in Σ slopes · signals: (films, liked)."""
        span = taste.rows.span(person)
        entries = span.start + (taste.rows.values[span] >= self.als.scale.liked).nonzero()[0]
        liked, rated, slots = taste.rows.columns[entries], taste.slots[entries], self.slots[films]

        credit = self.ease.credit(rated, taste.ease_inputs.take(entries, 0), slots, slopes[:, 2:7])
        extra, count = self.als.confidence * taste.liked[entries], span.stop - span.start
        credit += slopes[:, :1] * self.als.credit(taste.als[person], count, liked, extra, films)
        marks = (self.marks.take(liked, axis=0) - self.usual_marks).T * taste.shares[entries]
        credit += slopes[:, 1:2] * self.marks.take(films, axis=0) @ marks
        if self.nearby and taste.nearby_inputs is not None:
            inputs = taste.nearby_inputs.take(entries, axis=1)
            credit += self.nearby.credit(rated, inputs, slots, slopes[:, 7:])
        return liked, credit


def _scaled(scores: Floats, length: float) -> Floats:
    """The rows, in place, at this Euclidean length."""
    scores *= (length / (np.sqrt(np.vecdot(scores, scores)) + 1e-12))[:, None]
    return scores
