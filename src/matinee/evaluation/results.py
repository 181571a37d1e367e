"""From each user's tallies to the findings: figures, their intervals, and what is only noise."""

import json
import os
from dataclasses import dataclass
from itertools import combinations
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from matinee.arrays import Floats
from matinee.evaluation.metrics import BETTER, METRICS, TALLIED, bootstrap, values

MEAN = "mean"
LABELS = {MEAN: "guess the mean", "popular": "most liked"}
GROUPS = ("light", "middle", "heavy")
FEWEST_USERS = 20  # The bootstrap understates the noise among fewer.
CALIBRATION_BINS = 10
SPLITS = {
    "time": "each user's latest",
    "random": "chosen at random",
    "k-fold": "a fold at a time",
    "cutoff": "all those after one moment",
    "newcomers": "the latest of users left out of training",
    "given": "from the test file",
}


class Outcome(NamedTuple):
    sums: Floats  # (users, 2, TALLIED)
    coverage: float
    stars: list[pl.DataFrame]  # predicted and rating, for each fold
    curve: list[tuple[str, int, float]]


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    """What `evaluate` found. Intervals are 95%, from a bootstrap over users."""

    scores: pl.DataFrame  # algorithm, then each metric with its `_low` and `_high`
    comparisons: pl.DataFrame  # metric, better, worse, difference, low, high, beyond_noise
    groups: pl.DataFrame  # algorithm, group, users, fewest, most (training ratings), the metrics
    calibration: pl.DataFrame  # algorithm, predicted, rating, ratings: means by tenth of the rows
    curves: pl.DataFrame  # algorithm, figure, step, value
    facts: dict[str, Any]
    notes: list[str]

    def __repr__(self) -> str:
        return f"{self.summary()}\n{self.scores.select('algorithm', 'rmse', 'ndcg', 'recall')}"

    def to_json(self) -> str:
        """Everything but the learning curves."""
        frames = ("scores", "comparisons", "groups", "calibration")
        rows = {name: getattr(self, name).to_dicts() for name in frames}
        return json.dumps({**self.facts, **rows, "notes": self.notes}, indent=1, default=float)

    def report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page."""
        from matinee.evaluation.report import write_report

        write_report(self, Path(path).expanduser())

    def summary(self) -> str:
        return (
            "Trained on {training_ratings:,} ratings. Tested on {test_ratings:,} by {users:,} "
            "users: {how}. In brackets are 95% intervals."
        ).format(**self.facts, how=SPLITS[self.facts["split"]])

    def tables(self) -> dict[str, pl.DataFrame]:
        """The findings as text to read, by title."""
        names = {metric: name.format(k=self.facts["k"]) for metric, name in METRICS.items()}
        scored = [metric for metric in METRICS if self.scores[metric].count()]
        scores, groups = {"metric": [names[metric] for metric in scored]}, {}
        for row in self.scores.iter_rows(named=True):
            scores[label(row["algorithm"])] = [
                _figure(row[m], row.get(f"{m}_low"), row.get(f"{m}_high")) for m in scored
            ]
        for (algorithm,), part in self.groups.group_by("algorithm", maintain_order=True):
            cells = [(m, row) for m in BETTER if m in scored for row in part.iter_rows(named=True)]
            groups["metric"] = [names[metric] for metric, _ in cells]
            groups["users"] = [
                "{group} ({fewest}–{most} ratings)".format(**row) for _, row in cells
            ]
            groups[label(algorithm)] = [_figure(row[metric]) for metric, row in cells]
        pairs = [
            (names[metric], label(better), label(worse), _figure(*gap), "yes" if real else "no")
            for metric, better, worse, *gap, real in self.comparisons.iter_rows()
        ]
        headings = ["metric", "better", "worse", "by", "more than noise"]
        tables = {
            "Scores": pl.DataFrame(scores),
            "Differences on the same users": pl.DataFrame(pairs, headings, orient="row"),
            "Light and heavy users": pl.DataFrame(groups),
        }
        return {title: table for title, table in tables.items() if len(table)}


def label(algorithm: str) -> str:
    return LABELS.get(algorithm, algorithm)


def summarise(
    outcomes: dict[str, Outcome], activity: Floats, facts: dict[str, Any], notes: list[str]
) -> Evaluation:
    """`activity` is each scored user's number of training ratings."""
    names, sums = list(outcomes), np.stack([outcome.sums for outcome in outcomes.values()], axis=1)
    found, draws = values(sums.sum(axis=0)), bootstrap(sums, facts["seed"])
    scores: dict[str, Any] = {"algorithm": names}
    for m, metric in enumerate(TALLIED):
        low, high = zip(*map(_interval, draws[:, :, m].T), strict=True)
        scores |= {metric: found[:, m], f"{metric}_low": low, f"{metric}_high": high}
    scores["catalogue_coverage"] = [outcome.coverage for outcome in outcomes.values()]

    pairs = []
    for metric, sign in BETTER.items():
        m = TALLIED.index(metric)
        ranked = [a for a in np.argsort(-sign * found[:, m]) if not np.isnan(found[a, m])]
        for a, b in combinations(ranked, 2):
            low_gap, high_gap = _interval(sign * (draws[:, a, m] - draws[:, b, m]))
            real = low_gap > 0 and np.count_nonzero(sums[:, a, 1, m]) >= FEWEST_USERS
            gap = abs(found[a, m] - found[b, m])
            pairs.append((metric, names[a], names[b], gap, low_gap, high_gap, bool(real)))

    thirds, groups = np.quantile(activity, [1 / 3, 2 / 3]).searchsorted(activity), []
    for third in np.unique(thirds):
        own = activity[thirds == third]
        about = GROUPS[third], len(own), round(own.min()), round(own.max())
        each = values(sums[thirds == third].sum(axis=0)).tolist()
        groups += [(name, *about, *row) for name, row in zip(names, each, strict=True)]

    notes = notes + [
        f"The recipe's own figure for {name} is {figure:,.2f}: √Σ(prediction − rating)² over all "
        "cells, with unrated ones taken for 0, after training on all the data. It is not an RMSE."
        for name, figure in facts["all_cells"].items()
    ]
    calibration = [(n, *row) for n, o in outcomes.items() for row in _calibration(o.stars)]
    curves = [(n, *point) for n, o in outcomes.items() for point in o.curve]
    return Evaluation(
        pl.DataFrame(scores).fill_nan(None),
        _frame(pairs, "metric", "better", "worse", "difference", "low", "high", "beyond_noise"),
        _frame(groups, "algorithm", "group", "users", "fewest", "most", *TALLIED),
        _frame(calibration, "algorithm", "predicted", "rating", "ratings"),
        _frame(curves, "algorithm", "figure", "step", "value"),
        facts,
        notes,
    )


def _interval(draws: Floats) -> tuple[float, float]:
    draws = draws[~np.isnan(draws)]
    low, high = np.quantile(draws, [0.025, 0.975]) if len(draws) else (np.nan, np.nan)
    return float(low), float(high)


def _calibration(stars: list[pl.DataFrame]) -> list[tuple[Any, ...]]:
    if not stars:
        return []
    tenth = ((pl.col("predicted").rank("min") - 1) * CALIBRATION_BINS // pl.len()).alias("tenth")
    bins = pl.concat(stars).cast(pl.Float64).group_by(tenth).agg(pl.all().mean(), pl.len())
    return bins.sort("tenth").drop("tenth").rows()


def _frame(rows: list[tuple[Any, ...]], *columns: str) -> pl.DataFrame:
    return pl.DataFrame(rows, columns, orient="row").fill_nan(None)


def _figure(value: float | None, low: float | None = None, high: float | None = None) -> str:
    if value is None:
        return "–"
    return f"{value:.4f}" if low is None else f"{value:.4f} ({low:.3f} to {high:.3f})"
