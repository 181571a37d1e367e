"""The one query path: score, filter, shortlist, rank, explain. It works on row numbers alone."""

from typing import Any, NamedTuple

import numpy as np

from matinee.arrays import Floats, Ints, Mask
from matinee.errors import MatineeError
from matinee.models.base import Model, Stars
from matinee.models.selection import best, shortlist, standardised
from matinee.recommender.options import Options
from matinee.recommender.people import People

SHORTLIST = 200  # For adventure and for groups, where the model asks for none.
VARIED = 100  # Adventure spreads out this many of a list's films.


class Lists(NamedTuple):
    """Each person's list. A group shares one: then `films` and `filled` have a single row."""

    films: Ints  # (people, n)
    filled: Mask  # (people, n): false for the places left over when too few films are allowed
    stars: Stars | None  # (people, n)
    reasons: Ints | None  # (people, n, 3): films of the person's own, or -1


def top_lists(
    model: Model[Any],
    people: People,
    options: Options,
    allowed: Mask | None,
    counts: Ints,
    together: bool = False,
) -> Lists:
    """The best `options.n` allowed films that each has not seen. `counts` is ratings per film."""
    if options.sort == "rating":
        if (rater := model.rater()) is None:
            raise MatineeError("This model cannot sort by rating. Use hybrid or bayes, on ratings.")
        model = rater
    taste = model.taste(people.histories)
    scores = model.scores(taste)
    if options.adventure:
        scores -= scores.mean(axis=1, keepdims=True)
        scores *= (counts + np.median(counts) + 3.0) ** (-0.8 * options.adventure)
    if together:
        scores = _agreed(standardised(scores))

    for person, films in people.excluded(options.watchlist, scores.shape[1]):
        scores[0 if together else person, films] = -np.inf
    if allowed is not None:
        scores[:, ~allowed] = -np.inf

    closer = model.shortlist or (SHORTLIST if options.adventure or together else 0)
    films, filled = shortlist(scores, max(options.n, closer))
    everyone, reasons = np.arange(len(people))[:, None], None
    if closer:
        row = everyone[: len(films)]
        each = len(people) // len(films)  # A group's members share its one row.
        if ranking := model.rerank(taste, films.repeat(each, axis=0)):
            scores = _agreed(standardised(ranking.scores)) if together else ranking.scores
        else:
            scores = np.nan_to_num(scores[row, films], neginf=0)
        if options.adventure:
            scores = _adventurous(model, films, scores, filled, counts, options)
        order = best(np.where(filled, scores, -np.inf), options.n)
        films, filled = films[row, order], filled[row, order]
        if ranking:
            reasons = ranking.reasons(order.repeat(each, axis=0))
    return Lists(films, filled, model.stars(taste, everyone, films), reasons)


def _agreed(scores: Floats) -> Floats:
    """A group's one row of scores: halfway between the mean and the least keen member's."""
    return np.array([(scores.mean(axis=0) + scores.min(axis=0)) / 2])


def _adventurous(
    model: Model[Any], films: Ints, scores: Floats, filled: Mask, counts: Ints, options: Options
) -> Floats:
    """Mark down well-known films, then those like one higher up (maximal marginal relevance)."""
    scores = standardised(scores) - options.adventure * standardised(np.log1p(counts[films]))
    if (factors := model.film_factors()) is None:
        return scores
    directions, row = _unit(factors[films]), np.arange(len(films))
    waiting, likeness = np.where(filled, scores, -np.inf), np.zeros_like(scores)
    for _ in range(min(options.n, VARIED)):
        chosen = (waiting - 2 * options.adventure * likeness).argmax(axis=1)
        waiting[row, chosen] = -np.inf
        nearer = np.maximum(likeness, np.vecdot(directions, directions[row, chosen, None]))
        likeness = np.where(waiting > -np.inf, nearer, likeness)
    return np.asarray(scores - 2 * options.adventure * likeness)


def similar_films(factors: Floats, marks: Floats, film: int, counts: Ints) -> Floats:
    """How like `film` each film is, from 0 to 1: by its audience, and by the catalogue's `marks`.

    The audience counts for less where either film has few ratings.
    """
    sure = np.sqrt(counts / (counts + 5))
    audience = (_unit(factors) @ _unit(factors[film])).clip(0) * sure * sure[film]
    return np.asarray(0.8 * audience + 0.2 * (marks @ marks[film]) * (0.5 + 0.5 * sure))


def _unit(vectors: Floats) -> Floats:
    return np.asarray(vectors / (np.sqrt(np.vecdot(vectors, vectors))[..., None] + 1e-12))
