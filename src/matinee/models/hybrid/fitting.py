"""Training `hybrid`: the signals, and then the ranker, on ratings held back from copies of them."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from matinee.arrays import Floats, Mask
from matinee.data.ratings import Rows, starts_of
from matinee.engines.local import LocalShards
from matinee.engines.shards import Arrays, Block
from matinee.models import content
from matinee.models.als import Als
from matinee.models.base import Histories
from matinee.models.bayes import Bayes
from matinee.models.hybrid import Hybrid
from matinee.models.hybrid.history import Weights
from matinee.models.hybrid.neighbours import Ease, Nearby
from matinee.models.hybrid.ranker import Lessons, Ranker
from matinee.models.hybrid.signals import SHORTLIST, Signals
from matinee.models.hybrid.trends import Trends
from matinee.models.popular import Popular
from matinee.models.selection import shortlist
from matinee.models.training import Monitor, Training
from matinee.threads import in_parallel

# What keeps large data cheap. `als` and `bayes` see every rating, and cover the other films.
NEIGHBOUR_RATINGS = 8_000_000  # Neighbours and trends come from users with about this many.
LESSON_RATINGS = 1_500_000  # The ranker learns from users with about this many.
MOST_SLOTS = 5_000
PUPILS = 2_400  # People to learn from. Few users are reused, under up to four different splits.


def fit(training: Training, settings: Hybrid.Settings) -> tuple[Signals, Ranker]:
    factors = settings.factors or (64 if training.size < 500_000 else 128)
    sample = _sample(training, NEIGHBOUR_RATINGS)
    signals = fit_signals(
        training, sample, replace(settings, factors=factors), Als.Settings.iterations
    )

    sample = _sample(training, LESSON_RATINGS)
    splits = int(np.clip(round(PUPILS / len(sample)), 1, 4))
    quick, lessons = replace(settings, factors=factors, iterations=24), []
    for split in range(splits):
        training.monitor.progress("practice", split, splits)
        random = training.random("lessons", split)
        shown, held = hold_back(sample, (np.arange(len(sample)) + split) % splits / splits, random)
        if shown.values.min() == shown.values.max() and training.scale.has_stars:
            continue
        shards = LocalShards(shown, len(training.catalogue))
        inner = replace(training, shards=shards, monitor=Monitor(), checkpoints=None)
        copy = fit_signals(inner, shown, quick, 4, like=signals)
        lessons += in_parallel(
            lambda task, copy=copy: _lesson(copy, *task), _tasks(shown, held, copy, random)
        )

    nobody = Histories.of_newcomers(sample.between(0, 1))
    names = signals.features(signals.taste(nobody), np.zeros((1, 1), np.int64)).names
    joined = [np.concatenate(parts) for parts in zip(*lessons, strict=True)] or [np.empty(0)] * 3
    return signals, Ranker.fit(training, names, Lessons(*joined))


def fit_signals(
    training: Training,
    sample: Rows,
    settings: Hybrid.Settings,
    passes: int,
    like: Signals | None = None,
) -> Signals:
    """`like` lends what comes from the catalogue alone."""
    scale, counts = training.scale, training.shards.counts["films"]
    als = Als.fit(training, Als.Settings(settings.factors or 64, passes))
    bayes = (
        Bayes.fit(training, Bayes.Settings(None, settings.iterations)) if scale.has_stars else None
    )

    training.monitor.progress("neighbours", 0, 1)
    # Films with a rating or two would cost much and say little, unless they are all there is.
    size = min(MOST_SLOTS, max(np.count_nonzero(counts >= 4), min(np.count_nonzero(counts), 1000)))
    slotted = np.sort(np.argsort(-counts, kind="stable")[:size])
    slots = np.full(len(counts), size, np.int32)
    slots[slotted] = np.arange(size)
    rows = replace(sample, columns=slots[sample.columns])
    penalty = settings.regularisation or 200 * (len(sample.values) / 1e5) ** 0.2
    ease = Ease.fit(rows, Weights.of(rows, scale), size + 1, penalty)
    nearby, trends = None, None
    if sample.times is not None and (
        like.trends if like else sample.times.min() < sample.times.max()
    ):
        nearby, trends = Nearby.fit(rows, size + 1), Trends.fit(sample, sample.times, len(counts))

    marks = like.marks if like else content.marks(training.catalogue)
    years = content.years(training.catalogue)
    years = np.nan_to_num(years, nan=2000 if np.isnan(years).all() else np.nanmedian(years))
    users = np.count_nonzero(training.shards.counts["users"])
    likes = Popular.fit(training, Popular.Settings()).likes
    return Signals(
        als, bayes, ease, nearby, trends, slots, slotted, marks,
        usual_marks=(counts / training.size).astype(np.float32) @ marks,
        fame=np.log((counts + 1) / users, dtype=np.float32),
        appeal=np.sqrt((likes + 0.4) / users, dtype=np.float32),
        years=years,
    )  # fmt: skip


def hold_back(rows: Rows, phase: Floats, random: np.random.Generator) -> tuple[Rows, Rows]:
    """Each user's ratings up to a cut, and the next quarter as many again.

    With times, a `phase` from 0 to 1 moves the cut earlier; without, the order is random.
    """
    owners, shuffle = rows.owners, random.random(len(rows.values))
    order = np.lexsort((shuffle, owners) if rows.times is None else (shuffle, rows.times, owners))
    places = np.empty_like(order)
    places[order] = np.arange(len(order)) - rows.starts[owners]
    share = 0.8 if rows.times is None else 0.8 - 0.4 * phase
    cuts = np.maximum(1, np.floor(rows.counts * share + random.random(len(rows))))[owners]
    return rows.keep(places < cuts), rows.keep((places >= cuts) & (places < 1.25 * cuts))


def _tasks(
    shown: Rows, held: Rows, signals: Signals, random: np.random.Generator
) -> Iterator[tuple[Histories, Rows, Rows]]:
    """Batches of people as the ranker will meet them, with all they rated and went on to like."""
    liked = held.keep(held.values >= signals.als.scale.liked)
    users = random.permutation(np.flatnonzero(liked.counts))[:PUPILS]
    for first in range(0, len(users), 64):
        batch = users[first : first + 64]
        rated, next_liked = shown.take(batch), liked.take(batch)
        yield Histories(rated, batch), rated, next_liked
        half = (len(batch) + 1) // 2
        rated, next_liked = rated.between(0, half), next_liked.between(0, half)
        yield Histories.of_newcomers(_latest(rated, random, dated=0.8)), rated, next_liked
        named, wanted = _in_a_mood(rated, next_liked, signals, random)
        yield Histories.of_newcomers(_latest(named, random, dated=0)), rated, wanted


def _latest(rows: Rows, random: np.random.Generator, dated: float) -> Rows:
    """The end of each history, mostly a few ratings. A share, `dated`, keep their dates."""
    lengths = np.exp(random.exponential(1.8, len(rows))).clip(max=1e6).astype(np.int64)
    owners = rows.owners
    if rows.times is None:
        return rows.keep(random.random(len(owners)) * rows.counts[owners] < lengths[owners])
    times = rows.times * (random.random(len(rows)) < dated)[owners]
    latest = np.arange(len(owners)) >= (rows.starts[1:] - lengths)[owners]
    order = np.lexsort((rows.columns, times, owners))
    in_order = Rows(rows.starts, rows.columns[order], rows.values[order], times[order])
    return in_order.keep(latest[order])


def _in_a_mood(
    rated: Rows, liked: Rows, signals: Signals, random: np.random.Generator
) -> tuple[Rows, Rows]:
    """Each one's earlier and later liked films of one kind.

    Someone who names three westerns wants more westerns. Whole histories never teach that:
    there, the next film is usually whatever is famous.
    """
    examples = signals.marks[liked.columns[liked.starts[:-1] + random.integers(liked.counts)]]

    def of_the_kind(rows: Rows) -> Rows:
        alike = np.vecdot(signals.marks[rows.columns], examples[rows.owners]) > 0.62
        return rows.keep(alike & (rows.values >= signals.als.scale.liked))

    named, wanted = of_the_kind(rated), of_the_kind(liked)
    return named, wanted.keep((named.counts > 0)[wanted.owners])


def _lesson(signals: Signals, histories: Histories, rated: Rows, liked: Rows) -> Lessons:
    taste = signals.taste(histories)
    scores = signals.rough_scores(taste)
    scores[rated.owners, rated.columns] = -np.inf
    films, real = shortlist(scores, SHORTLIST)
    # As in nDCG, a hit is worth less to someone with many to find.
    ideal = np.cumsum(1 / np.log2(np.arange(2, 22)))[liked.counts.clip(1, 20) - 1]
    scores[:] = 0
    scores[liked.owners, liked.columns] = ideal[liked.owners] ** -0.6
    gains = np.take_along_axis(scores, films, axis=1) * real
    useful = gains.any(axis=1)
    return Lessons(
        signals.features(taste, films).table[useful], gains[useful], real[useful].astype("f4")
    )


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
