"""Lists and ratings against peers that are tuned inside each split's training data."""

from collections.abc import Iterator
from functools import partial

import numpy as np

import matinee
from benchmarks import peers
from benchmarks.bench import Bench, Row, ndcg, rmse, split
from matinee.data.dataset import Dataset
from matinee.evaluation.splits import Fold, Split
from matinee.models import DEFAULT

PROTOCOLS = {
    "time": Split("time"),
    "random": Split("random"),
    "newcomers": Split("newcomers"),
    "five-given": Split("newcomers", given=5),
}


def tuned_implicit(inner: Fold, iterations: int = 15) -> dict[str, float]:
    """The settings of implicit's 128-factor ALS that do best on `inner`."""

    def settings(penalty: float, extra: float) -> dict[str, float]:
        return {"factors": 128, "regularization": penalty, "alpha": 1 + extra}

    def score(**tried: float) -> float:
        return ndcg(
            peers.implicit(inner.train, iterations=iterations, **settings(**tried))(), inner
        )

    guess = round(len(inner.train.ratings.values) ** 0.3)
    return settings(**peers.climb(score, penalty=guess, extra=4))


def tuned_ease(inner: Fold, data: Dataset) -> matinee.Recommender:
    fit = peers.ease(inner.train)
    return peers.ease(data)(**peers.climb(lambda penalty: ndcg(fit(penalty), inner), penalty=200))


def protocol(bench: Bench, name: str) -> Iterator[Row]:
    data, how, scores = bench.dataset("real"), PROTOCOLS[name], {}
    for seed in range(1, bench.seeds + 1):
        fold = split(data, how, seed)
        inner = split(fold.train, how, seed)
        models = {
            f"`{algorithm}`": matinee.train(fold.train, algorithm=algorithm, seed=seed)
            for algorithm in dict.fromkeys([DEFAULT, "als", "bayes", "popular"])
        }
        models["EASE, tuned"] = tuned_ease(inner, fold.train)
        models["implicit, tuned"] = peers.implicit(fold.train, **tuned_implicit(inner, 8))()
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
