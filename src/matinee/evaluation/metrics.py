"""A model's answers, tallied user by user.

Every metric is a ratio of two sums over users. So folds add up, a group of users is a filter,
and the bootstrap only has to weigh the users afresh.
"""

from contextlib import suppress

import numpy as np
import polars as pl

from matinee.arrays import Floats
from matinee.data.ids import positions
from matinee.errors import MatineeError
from matinee.evaluation.splits import Fold
from matinee.recommender import Recommender
from matinee.recommender.options import Options
from matinee.recommender.people import People

METRICS = {
    "rmse": "RMSE",
    "mae": "MAE",
    "interval_coverage": "In the 80% interval",
    "ndcg": "nDCG@{k}",
    "recall": "Recall@{k}",
    "precision": "Precision@{k}",
    "hit_rate": "Hit rate@{k}",
    "disliked": "Listed but disliked",
    "novelty": "Novelty in bits",
    "catalogue_coverage": "Catalogue coverage",
}
TALLIED = list(METRICS)[:-1]  # Coverage belongs to all the lists together, not to any user.
BETTER = {"rmse": -1, "ndcg": 1}  # The metrics that decide, and the direction that is better.
KEY = ["person", "film"]


def predictions(model: Recommender, fold: Fold) -> pl.DataFrame | None:
    """The test rows with `predicted`, `low` and `high`, if the model predicts stars."""
    with suppress(MatineeError):
        people, films = (fold.test[name].to_numpy() for name in KEY)
        return fold.test.hstack(model.stars(fold.histories, people, films))
    return None


def lists(model: Recommender, fold: Fold, k: int) -> pl.DataFrame:
    """`person`, `rank` and `film`, chosen from the whole catalogue."""
    ids = pl.int_range(fold.listed, dtype=pl.Int32, eager=True).alias("person")
    people = People(fold.histories, ids).between(0, fold.listed)
    found = pl.concat(
        part["person", "rank", "movieId"] for part in model.stream(people, Options(k))
    )
    films = positions(fold.train.catalogue.frame["movieId"], found["movieId"])
    return found.select("person", "rank", film=pl.Series(films))


def tally(fold: Fold, stars: pl.DataFrame | None, listed: pl.DataFrame | None, k: int) -> Floats:
    """A (people, 2, TALLIED) array: each one's share of each numerator and denominator."""
    people, scale = len(fold.histories.users), fold.train.scale
    sums = np.zeros((people, 2, len(TALLIED)))

    def total(rows: pl.DataFrame, of: pl.Series | Floats | None = None) -> Floats:
        return np.bincount(rows["person"], of, people).astype(float)

    def mean(metric: str, rows: pl.DataFrame, of: pl.Series | Floats) -> None:
        sums[:, :, TALLIED.index(metric)] = np.c_[total(rows, of), total(rows)]

    if stars is not None:
        errors = stars["predicted"] - stars["rating"]
        mean("rmse", stars, errors**2)
        mean("mae", stars, errors.abs())
        if not stars["low"].has_nulls():
            inside = stars["rating"].is_between(stars["low"], stars["high"])
            mean("interval_coverage", stars, inside)
    if listed is None:
        return sums

    # A film outside the catalogue can never be listed, but each one still counts as a miss.
    liked = total(fold.test, fold.test["rating"] >= scale.liked).astype(int)
    rated = listed.join(fold.test, KEY, maintain_order="left")
    hits = rated.filter(pl.col("rating") >= scale.liked)
    discount, found = 1 / np.log2(np.arange(k) + 2), total(hits)
    ideal = discount.cumsum()[liked.clip(1, k) - 1]
    for metric, each in {
        "ndcg": total(hits, discount[hits["rank"].to_numpy() - 1]) / ideal,
        "recall": found / liked.clip(1),
        "precision": found / k,
        "hit_rate": found > 0,
    }.items():
        sums[:, :, TALLIED.index(metric)] = np.c_[each, liked > 0]
    if scale.has_stars:
        halfway = (min(scale.low, 0) + scale.high) / 2
        mean("disliked", rated, (rated["rating"] <= halfway) & (rated["rating"] < scale.liked))
    audience = np.bincount(fold.train.ratings.columns, minlength=len(fold.train.catalogue))
    surprise = np.log2((len(fold.train.users) + 1) / (audience + 1))
    mean("novelty", listed, surprise[listed["film"].to_numpy()])
    return sums


def values(sums: Floats) -> Floats:
    """The metrics, from (..., 2, TALLIED) sums over users. One with nothing to go on is NaN."""
    with np.errstate(invalid="ignore"):
        ratios = sums[..., 0, :] / sums[..., 1, :]
    ratios[..., TALLIED.index("rmse")] **= 0.5
    return ratios


def bootstrap(sums: Floats, seed: int, draws: int = 1000) -> Floats:
    """`values` for each redrawing of the users, who are the first axis of `sums`."""
    random, users = np.random.default_rng(seed), len(sums)
    weights = (np.bincount(random.integers(users, size=users), None, users) for _ in range(draws))
    return values(np.array([np.tensordot(each, sums, 1) for each in weights]))
