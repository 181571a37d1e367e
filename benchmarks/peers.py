"""Other libraries, each set up as its docs advise, and answering through Matinee's query path.

A peer takes a dataset and returns its `fit`, so that converting the data is never timed.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sparse
from threadpoolctl import threadpool_limits

from matinee import Recommender
from matinee.data.dataset import Dataset
from matinee.data.ratings import Rows
from matinee.models import content
from matinee.models.base import NEWCOMER, Histories, Model, Stars

Fit = Callable[[], Recommender]
EASE_FILMS = 12_000  # The most-liked films; inverting a matrix of more would take minutes.


@dataclass(frozen=True)
class Peer(Model[Histories]):
    native: Any = None
    score: Callable[[Histories], np.ndarray] | None = None
    predict: Callable[[np.ndarray, np.ndarray], Any] | None = None

    @classmethod
    def fit(cls, training, settings):
        raise TypeError("A peer is fitted by its own library.")

    def taste(self, histories):
        return histories

    def scores(self, taste):
        return self.score(taste)

    def stars(self, taste, people, films):
        if self.predict:
            return Stars.without_interval(np.asarray(self.predict(taste.users[people], films)))
        return None

    def on(self, data: Dataset) -> Recommender:
        return Recommender(self, data, np.zeros(len(data.catalogue), int), {})


def matrix(data: Dataset, rows: Rows | None = None, least: float = -np.inf) -> sparse.csr_matrix:
    """A 1 for each rating of at least `least`."""
    rows = rows or data.ratings
    rows = rows.keep(rows.values >= least)
    entries = np.ones_like(rows.values), rows.columns, rows.starts
    return sparse.csr_matrix(entries, (len(rows), len(data.catalogue))).sorted_indices()


def implicit(data: Dataset, least: float = -np.inf, **settings: Any) -> Fit:
    from implicit.cpu.als import AlternatingLeastSquares

    plays = matrix(data, least=least)

    def fit() -> Recommender:
        with threadpool_limits(1, "blas"):
            als = AlternatingLeastSquares(random_state=0, **settings)
            als.fit(plays, show_progress=False)

        def score(people: Histories) -> np.ndarray:
            users, new = als.user_factors[people.users], np.flatnonzero(people.users == NEWCOMER)
            if len(new):
                users[new] = als.recalculate_user(new, matrix(data, people.rows, least)[new])
            return users @ als.item_factors.T

        return Peer(als, score).on(data)

    return fit


def irspack(
    data: Dataset, least: float, factors: int, iterations: int, regularization: float, alpha: float
) -> Fit:
    """iALS on the very loss that implicit minimises with these settings."""
    from irspack import IALSRecommender

    extra = matrix(data, least=least) * (alpha - 1)

    def fit() -> Recommender:
        als = IALSRecommender(
            extra, factors, alpha0=1, reg=regularization, nu=0, loss_type="ORIGINAL",
            train_epochs=iterations,
        ).learn()  # fmt: skip
        users, films = als.get_user_embedding(), als.get_item_embedding()
        return Peer(als, lambda people: users[people.users] @ films.T).on(data)

    return fit


def ease(data: Dataset, least: float) -> Callable[[float], Recommender]:
    """From a penalty to EASE (Steck, 2019). One decomposition serves every penalty."""
    likes = matrix(data, least=least)
    films = np.argsort(-likes.getnnz(axis=0))[: min(EASE_FILMS, len(np.unique(likes.indices)))]
    likes = likes[:, films]
    if wide := likes.shape[0] < len(films):
        likes = likes.T
    energy, axes = np.linalg.eigh((likes.T @ likes).toarray())
    energy, axes = energy[energy > 1e-2], axes[:, energy > 1e-2]
    axes = likes @ axes / np.sqrt(energy) if wide else axes

    def fit(penalty: float) -> Recommender:
        # With H = (G + λI)⁻¹ G, the weights are H_ij / (1 − H_jj) off the diagonal.
        shrunk = axes * (energy / (energy + np.float32(penalty)))
        diagonal = np.vecdot(shrunk, axes)

        def score(people: Histories) -> np.ndarray:
            scores = np.zeros((len(people.users), len(data.catalogue)), np.float32)
            given = matrix(data, people.rows, least)[:, films]
            scores[:, films] = given @ shrunk @ axes.T / (1 - diagonal)
            return scores

        return Peer(score=score).on(data)

    return fit


def myfm(data: Dataset) -> Fit:
    """Rank 16 and 200 sweeps, with implicit features on both sides, genres and years."""
    from myfm import MyFMRegressor, RelationBlock

    rows, rated = data.ratings, matrix(data).astype(float)
    rated.resize(len(rows) + 1, rated.shape[1])  # The last user is any unknown one.
    groups = [
        [sparse.eye(side.shape[0]), sparse.diags(side.getnnz(axis=1).clip(1) ** -0.5) @ side]
        for side in (rated, rated.T)
    ]
    for marks in (content.genres(data.catalogue) > 0, content.periods(data.catalogue)):
        groups[1].append(sparse.csr_matrix(marks, dtype=float))
    users, films = (sparse.hstack(side).tocsr() for side in groups)

    def blocks(user: np.ndarray, film: np.ndarray) -> list:
        return [RelationBlock(user % users.shape[0], users), RelationBlock(film, films)]

    def fit() -> Recommender:
        machine = MyFMRegressor(rank=16).fit(
            None, rows.values.astype(float), X_rel=blocks(rows.owners, rows.columns), n_iter=200,
            n_kept_samples=195, group_shapes=[group.shape[1] for side in groups for group in side],
        )  # fmt: skip
        return Peer(predict=lambda *pairs: machine.predict(None, blocks(*pairs))).on(data)

    return fit


def surprise(data: Dataset) -> Fit:
    from surprise import SVD, Dataset, Reader

    reader = Reader(rating_scale=(data.scale.low, data.scale.high))
    trainset = Dataset.load_from_df(_frame(data), reader).build_full_trainset()

    def fit() -> Recommender:
        svd = SVD(150, 100, lr_all=0.01, reg_all=0.1, random_state=0).fit(trainset)
        return Peer(predict=np.vectorize(lambda *pair: svd.predict(*pair).est)).on(data)

    return fit


def cmfrec(data: Dataset) -> Fit:
    from cmfrec import CMF

    frame = _frame(data)

    def fit() -> Recommender:
        model = CMF(k=50, niter=15, lambda_=0.1, scale_lam=True, add_implicit_features=True)
        return Peer(predict=model.fit(frame).predict).on(data)

    return fit


def _frame(data: Dataset) -> pd.DataFrame:
    rows = data.ratings
    return pd.DataFrame({"UserId": rows.owners, "ItemId": rows.columns, "Rating": rows.values})


def climb(score: Callable[..., float], **start: float) -> dict[str, float]:
    """Double or halve one setting at a time, for as long as the score rises."""
    score, best = cache(score), start
    while True:
        before = best
        for name in start:
            for factor in (2, 0.5):
                while score(**(other := best | {name: best[name] * factor})) > score(**best):
                    best = other
        if best == before:
            return best
