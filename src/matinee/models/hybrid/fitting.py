"""Training `hybrid`: the signals, and then the ranker, on ratings held back from copies of them."""

from dataclasses import replace

import numpy as np

from matinee.arrays import Mask
from matinee.data.ratings import Rows, starts_of
from matinee.engines.local import LocalShards
from matinee.engines.shards import Arrays, Block
from matinee.models import content
from matinee.models.als import Als, confidence
from matinee.models.base import Histories
from matinee.models.bayes import Bayes
from matinee.models.hybrid import Hybrid
from matinee.models.hybrid.neighbours import Ease, Nearby
from matinee.models.hybrid.practice import PUPILS, hold_back, lessons
from matinee.models.hybrid.ranker import Lessons, Ranker
from matinee.models.hybrid.signals import Signals
from matinee.models.hybrid.trends import Trends
from matinee.models.popular import Popular
from matinee.models.training import Monitor, Training
from matinee.threads import in_parallel

# What keeps large data cheap. `als` and `bayes` see every rating, and cover the other films.
NEIGHBOUR_RATINGS = 8_000_000  # Neighbours and trends come from users with about this many.
LESSON_RATINGS = 1_500_000  # The ranker learns from users with about this many.
MOST_SLOTS = 5_000


def fit(training: Training, settings: Hybrid.Settings) -> tuple[Signals, Ranker]:
    settings = replace(
        settings, factors=settings.factors or (64 if training.size < 500_000 else 128)
    )
    signals = fit_signals(training, _sample(training, NEIGHBOUR_RATINGS), settings)

    sample = _sample(training, LESSON_RATINGS)
    splits = int(np.clip(round(PUPILS / len(sample)), 1, 4))  # Few users each teach several times.

    def practise(split: int) -> list[Lessons]:
        random = training.random("lessons", split)
        shown, held = hold_back(sample, (np.arange(len(sample)) + split) % splits / splits, random)
        if not _can_stand_in(shown, signals):
            return []
        shards = LocalShards(shown, len(training.catalogue))
        inner = replace(training, shards=shards, monitor=Monitor(), checkpoints=None)
        copy = fit_signals(inner, shown, replace(settings, iterations=24), like=signals)
        return lessons(copy, shown, held, random)

    training.monitor.progress("practice", 0, 1)
    parts = in_parallel(practise, range(splits)) if splits > 1 else [practise(0)]
    taught = [lesson for part in parts for lesson in part]

    someone = signals.taste(Histories.of_newcomers(sample.between(0, 1)))
    names = signals.features(someone, np.zeros((1, 1), np.int64)).names
    return signals, Ranker.fit(training, names, taught)


def _can_stand_in(shown: Rows, signals: Signals) -> bool:
    """Whether a part of the ratings is varied enough to give every signal that the whole does."""
    has_stars, has_times = np.ptp(shown.values) > 0, shown.times is not None and shown.times.any()
    return bool((has_stars or not signals.bayes) and (has_times or not signals.trends))


def fit_signals(
    training: Training, sample: Rows, settings: Hybrid.Settings, like: Signals | None = None
) -> Signals:
    """With `like`, a quick copy of those signals, from other ratings."""
    scale, counts = training.scale, training.shards.counts["films"]
    als = Als.fit(training, Als.Settings(settings.factors or 64, 4 if like else 8))
    bayes = (
        Bayes.fit(training, Bayes.Settings(None, settings.iterations)) if scale.has_stars else None
    )

    training.monitor.progress("neighbours", 0, 1)
    # Films with a rating or two would cost much and say little, unless they are all there is.
    known, rated = int(np.count_nonzero(counts >= 4)), int(np.count_nonzero(counts))
    size = min(MOST_SLOTS, max(known, min(rated, 1000)))
    slotted = np.argsort(-counts, kind="stable")[:size]  # The most-used weights lie together.
    slots = np.full(len(counts), size)
    slots[slotted] = np.arange(size)
    rows = replace(sample, columns=slots.astype(np.int32)[sample.columns])
    penalty = settings.regularisation or 200 * (len(sample.values) / 1e5) ** 0.2
    ease = Ease.fit(rows, confidence(rows.values, scale, 1), size + 1, penalty)
    nearby, trends = None, None
    if sample.times is not None and (like.trends if like else np.ptp(sample.times)):
        nearby, trends = Nearby.fit(rows, size + 1), Trends.fit(sample, sample.times, len(counts))

    marks = like.marks if like else content.marks(training.catalogue)
    years = content.years(training.catalogue)
    years = np.nan_to_num(years, nan=2000 if np.isnan(years).all() else float(np.nanmedian(years)))
    users = np.count_nonzero(training.shards.counts["users"])
    likes = Popular.fit(training, Popular.Settings()).likes
    return Signals(
        als, bayes, ease, nearby, trends, slots, slotted, marks,
        usual_marks=(counts / training.size).astype(np.float32) @ marks,
        fame=np.log((counts + 1) / users, dtype=np.float32),
        appeal=np.sqrt((likes + 0.4) / users, dtype=np.float32),
        years=years,
    )  # fmt: skip


def _sample(training: Training, ratings: int) -> Rows:
    """The histories of random users who have about this many ratings between them."""
    counts = training.shards.counts["users"]
    order = training.random("sample").permutation(len(counts))
    chosen = np.zeros(len(counts), np.bool_)
    chosen[order[: 1 + counts[order].cumsum().searchsorted(ratings)]] = True
    chosen &= counts > 0
    columns, values, *times = training.shards.map("users", _histories, chosen)
    return Rows(starts_of(counts[chosen]), columns, values, *times)


def _histories(block: Block, chosen: Mask) -> Arrays:
    rows = block.rows.take(np.flatnonzero(chosen[block.span]))
    return rows.columns, rows.values, *(() if rows.times is None else (rows.times,))
