"""Lists for the ranker to learn from, made of ratings held back inside the training data."""

from collections.abc import Iterator

import numpy as np

from matinee.arrays import Floats
from matinee.data.ratings import Rows
from matinee.models.base import Histories
from matinee.models.hybrid.ranker import Lessons
from matinee.models.hybrid.signals import SHORTLIST, Signals
from matinee.models.selection import shortlist
from matinee.threads import in_parallel

PUPILS = 2_400  # The most people to learn from under one split.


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


def lessons(
    signals: Signals, shown: Rows, held: Rows, random: np.random.Generator
) -> list[Lessons]:
    """Shortlists from `signals`, which saw only `shown`, marked against what was `held` back."""
    tasks = _tasks(shown, held, signals, random)
    return list(in_parallel(lambda task: _lesson(signals, *task), tasks))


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
