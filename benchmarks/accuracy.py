"""Lists and ratings against peers that are tuned inside each split's training data."""

from collections.abc import Iterator
from functools import partial
from unittest import mock

import numpy as np

import matinee
from benchmarks import peers
from benchmarks.bench import Bench, Row, ndcg, rmse, split
from matinee.data.dataset import Dataset
from matinee.evaluation.splits import Fold, Split
from matinee.models import DEFAULT
from matinee.models.hybrid import fitting

PROTOCOLS = {
    "time": Split("time"),
    "random": Split("random"),
    "newcomers": Split("newcomers"),
    "five-given": Split("newcomers", given=5),
}


def thresholds(data: Dataset) -> list[float]:
    """The least rating that a peer may learn from: liked, a little below, or any."""
    scale = data.scale
    return [scale.liked, scale.liked - (scale.high - scale.low) / 8, scale.low]


def tuned_implicit(inner: Fold) -> dict[str, float]:
    """The settings of implicit's 128-factor ALS that do best on `inner`."""

    def settings(least: float, penalty: float, extra: float) -> dict[str, float]:
        return {"least": least, "factors": 128, "regularization": penalty, "alpha": 1 + extra}

    def score(least: float, **tried: float) -> float:
        fit = peers.implicit(inner.train, **settings(least, **tried))
        return ndcg(fit(), inner)

    guess = {"penalty": round(len(inner.train.ratings.values) ** 0.3), "extra": 4}
    least = max(thresholds(inner.train), key=partial(score, **guess))
    return settings(least, **peers.climb(partial(score, least), **guess))


def tuned_ease(inner: Fold, data: Dataset) -> matinee.Recommender:
    def tuned(least: float) -> tuple[float, float, float]:
        fit = peers.ease(inner.train, least)
        penalty = peers.climb(lambda penalty: ndcg(fit(penalty), inner), penalty=200)["penalty"]
        return ndcg(fit(penalty), inner), least, penalty

    _, least, penalty = max(map(tuned, thresholds(data)))
    return peers.ease(data, least)(penalty)


def frugal(data: Dataset, seed: int) -> matinee.Recommender:
    """`hybrid` with the savings of large data forced on."""
    half = len(data.ratings.values) // 2
    savings = {"NEIGHBOUR_RATINGS": half, "LESSON_RATINGS": half, "MOST_SLOTS": 1_000, "PUPILS": 1}
    with mock.patch.multiple(fitting, **savings):
        return matinee.train(data, iterations=40, seed=seed)


def protocol(bench: Bench, name: str) -> Iterator[Row]:
    data, how, scores = bench.dataset("real"), PROTOCOLS[name], {}
    for seed in range(1, bench.seeds + 1):
        fold = split(data, how, seed)
        inner = split(fold.train, how, seed)
        models = {
            f"`{algorithm}`": matinee.train(fold.train, algorithm=algorithm, seed=seed)
            for algorithm in dict.fromkeys([DEFAULT, "als", "bayes", "popular"])
        }
        models["`hybrid`, frugal"] = frugal(fold.train, seed)
        models["EASE, tuned"] = tuned_ease(inner, fold.train)
        models["implicit, tuned"] = peers.implicit(fold.train, **tuned_implicit(inner))()
        for label, model in models.items():
            scores.setdefault(("nDCG@20", label), []).append(ndcg(model, fold, fold.listed))
            scores.setdefault(("RMSE", label), []).append(rmse(model, fold))
    for metric in ("nDCG@20", "RMSE"):
        yield {"Data": bench.label("real"), "Split": name, "Metric": metric} | {
            label: _spread(scores[metric, label]) for label in models
        }


def _spread(scores: list[float]) -> str:
    """The mean over seeds and its range."""
    if np.isnan(scores).any():
        return ""
    return f"{np.mean(scores):.4f} ({min(scores):.3f}–{max(scores):.3f})"


ROWS = {name: partial(protocol, name=name) for name in PROTOCOLS}
