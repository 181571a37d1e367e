"""Train several models on the same split, and ask each the same questions."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from matinee.arrays import Floats, Ints
from matinee.data.dataset import Dataset
from matinee.data.sources import USUAL, Columns, read_dataset, read_ratings
from matinee.data.tables import Source
from matinee.errors import MatineeError
from matinee.evaluation import metrics, results
from matinee.evaluation.splits import Fold, Kind, Split, check_count, given_test
from matinee.models import DEFAULT, settings_for
from matinee.models.training import Monitor
from matinee.notes import note
from matinee.recommender.settings import read_settings
from matinee.recommender.training import train

Settings = str | os.PathLike[str] | Mapping[str, Any]

LONGEST = 1000
REMARKS = {
    "untested": "Users with no held-out rating, who are not scored",
    "unpleased": "Users who liked no held-out film, and so have no nDCG, recall, precision or hits",
    "unlisted": "Test users that the data lacks, who get no list and score 0 for it",
    "new user": "Held-out ratings by a user with no earlier ones, scored all the same",
    "new film": "Held-out ratings of a film that nobody rated in training, scored all the same",
    "leaked": "Test ratings of a pair that is also in training, which flatter RMSE",
    "repeated": "Test ratings that repeat a pair, each scored",
    "off scale": "Held-out ratings beyond the training data's scale",
}


def evaluate(
    data: Source | Dataset,
    algorithm: str | Sequence[str] = (),
    *,
    settings: Settings | Sequence[Settings] = (),
    split: Kind | None = None,
    test: Source | None = None,
    held_out: float = Split.held_out,
    folds: int = Split.folds,
    given: int | None = None,
    k: int = 20,
    seed: int = 0,
    movies: Source | None = None,
    liked: float | None = None,
    columns: Columns = USUAL,
    monitor: Monitor | None = None,
    **overrides: Any,
) -> results.Evaluation:
    """Compare algorithms on held-out ratings, beside guessing the mean and the most liked films.

    Each of `settings`, a file or a dict from `tune`, is one more model to compare. `overrides`,
    such as `factors`, go to every model. With `test`, all of `data` is for training.
    """
    recipes, splitter = (
        _recipes(algorithm, settings, overrides),
        Split(split, held_out, folds, given),
    )
    check_count("k", k, 1, LONGEST)
    check_count("seed", seed, 0, 2**32 - 1)
    if test is not None and splitter != Split():
        raise MatineeError("A test file takes the place of a split: give one or the other.")
    if not isinstance(data, Dataset):
        data = read_dataset(data, movies, columns=columns, liked=liked, note=note)
    parts = (
        splitter.of(data, seed)
        if test is None
        else [given_test(data, read_ratings(test, columns, note))]
    )

    records = {name: _Record(monitor or Monitor()) for name in (*recipes, results.MEAN)}
    histories, counts, tested = [], Counter[str](), []
    for fold in parts:
        for name, recipe in recipes.items():
            model = train(fold.train, seed=seed, monitor=records[name], **recipe)
            stars, lists = metrics.predictions(model, fold), metrics.lists(model, fold, k)
            records[name].add(fold, stars, lists, k)
        records[results.MEAN].add(fold, _guesses(fold), None, k)
        histories.append(fold.histories.rows.counts)
        tested.append(fold.test.group_by("person").agg(pl.max("rating") >= fold.train.scale.liked))
        counts.update(_oddities(fold))

    pleased = pl.concat(tested).group_by("person").agg(pl.any("rating")).sort("person")
    scored = pleased["person"].to_numpy()
    counts["untested"] = len(histories[0]) - len(scored)
    counts["unpleased"] = len(pleased.filter(~pl.col("rating")))
    notes = [f"{text}: {counts[key]:,}." for key, text in REMARKS.items() if counts[key]]
    facts = {
        "split": splitter.kind_for(data) if test is None else "given",
        "folds": len(histories),
        "training_ratings": counts["train"] // len(histories),
        "test_ratings": counts["test"],
        "users": len(scored),
        "liked": fold.train.scale.liked if fold.train.scale.has_stars else None,
        "k": int(k),
        "seed": int(seed),
        "settings": recipes,
        # The recipe holds nothing out, so its own figure takes a model of its own.
        "all_cells": {
            name: train(data, seed=seed, monitor=monitor, **recipe).info()["all_cells"]
            for name, recipe in recipes.items()
            if recipe["algorithm"] == "classic"
        },
    }
    outcomes = {name: record.outcome(scored) for name, record in records.items()}
    return results.summarise(outcomes, np.mean(histories, axis=0)[scored], facts, notes)


def _recipes(
    algorithm: str | Sequence[str],
    settings: Settings | Sequence[Settings],
    overrides: dict[str, Any],
) -> dict[str, dict[str, Any]]:
    """Each model's name and arguments for `train`, checked before any work is done."""
    names = [algorithm] if isinstance(algorithm, str) else algorithm
    recipes: dict[str, dict[str, Any]] = {name: {"algorithm": name} for name in names}
    several = [settings] if isinstance(settings, str | os.PathLike | Mapping) else settings
    for number, one in enumerate(several, 1):
        recipe = {"algorithm": DEFAULT, **(one if isinstance(one, Mapping) else read_settings(one))}
        name = f"{recipe['algorithm']} {number if isinstance(one, Mapping) else Path(one).stem}"
        recipes[f"{name} {number}" if name in recipes else name] = recipe
    recipes = recipes or {DEFAULT: {"algorithm": DEFAULT}}
    recipes.pop("popular", None)
    for recipe in recipes.values():
        recipe |= {name: value for name, value in overrides.items() if value is not None}
        settings_for(recipe["algorithm"], {**recipe, "algorithm": None})
    return recipes | {"popular": {"algorithm": "popular"}}


def _guesses(fold: Fold) -> pl.DataFrame | None:
    if not fold.train.scale.has_stars:
        return None
    return fold.test.with_columns(predicted=fold.train.ratings.values.mean(dtype=float), low=None)


def _oddities(fold: Fold) -> dict[str, int]:
    """The sizes of a fold, and the counts that go with `REMARKS`."""
    test, rows, scale = fold.test, fold.histories.rows, fold.train.scale
    seen = pl.DataFrame({"person": rows.owners, "film": rows.columns})
    known = test.filter(pl.col("film") >= 0)
    return {
        "train": len(fold.train.ratings.values),
        "test": len(test),
        "unlisted": len(rows) - fold.listed,
        "new user": int(np.sum(rows.counts[test["person"].to_numpy()] == 0)),
        "new film": int(np.sum(~np.isin(test["film"].to_numpy(), fold.train.ratings.columns))),
        "leaked": len(test.join(seen, metrics.KEY, "semi")),
        "repeated": len(known) - known.n_unique(metrics.KEY),
        "off scale": int((~test["rating"].is_between(scale.low, scale.high)).sum()),
    }


@dataclass
class _Record(Monitor):
    """What one model has done, fold by fold. Learning curves are the first fold's."""

    shown: Monitor
    sums: list[Floats] = field(default_factory=list)
    coverage: list[float] = field(default_factory=list)
    stars: list[pl.DataFrame] = field(default_factory=list)
    curve: list[tuple[str, int, float]] = field(default_factory=list)

    def progress(self, stage: str, done: int, total: int) -> None:
        self.shown.progress(stage, done, total)

    def figure(self, stage: str, name: str, step: int, value: float) -> None:
        if not self.sums:
            self.curve.append((f"{stage} {name}", step, float(value)))

    def add(
        self, fold: Fold, stars: pl.DataFrame | None, lists: pl.DataFrame | None, k: int
    ) -> None:
        self.sums.append(metrics.tally(fold, stars, lists, k))
        films = np.nan if lists is None else lists["film"].n_unique()
        self.coverage.append(films / len(fold.train.catalogue))
        if stars is not None:
            self.stars.append(stars["predicted", "rating"])

    def outcome(self, scored: Ints) -> results.Outcome:
        sums = np.sum(self.sums, axis=0)[scored]
        return results.Outcome(sums, float(np.mean(self.coverage)), self.stars, self.curve)
