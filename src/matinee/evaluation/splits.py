"""Ways to hold ratings back. None of them looks at what a rating is."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from numbers import Integral, Real
from typing import Literal, get_args

import numpy as np
import polars as pl

from matinee.arrays import Ints, Mask
from matinee.data.dataset import Dataset
from matinee.data.ids import encode, positions
from matinee.data.ratings import Rows
from matinee.errors import MatineeError
from matinee.models.base import NEWCOMER, Histories

Kind = Literal["time", "random", "k-fold", "cutoff", "newcomers"]


@dataclass(frozen=True)
class Fold:
    """What to train on, whom to ask about, and the right answers."""

    train: Dataset
    histories: Histories
    test: pl.DataFrame  # person (a row of `histories`), film (-1 outside the catalogue), rating
    listed: int  # The first this many people get a list.


@dataclass(frozen=True)
class Split:
    kind: Kind | None = None  # By default time where there are times, and otherwise random.
    held_out: float = 0.2
    folds: int = 5
    given: int | None = None  # Newcomers show only this many of their ratings, the latest.

    def __post_init__(self) -> None:
        if self.kind not in (None, *get_args(Kind)):
            raise MatineeError(f"split is {self.kind!r}. Expected {', '.join(get_args(Kind))}.")
        if not (isinstance(self.held_out, Real) and 0 < self.held_out < 1):
            raise MatineeError(f"held_out is {self.held_out!r}. Expected a share between 0 and 1.")
        check_count("folds", self.folds, 2, 100)
        if self.given is not None:
            check_count("given", self.given, 0, 100_000)
            if self.kind != "newcomers":
                raise MatineeError("given is for the newcomers split alone.")

    def kind_for(self, data: Dataset) -> Kind:
        timed = data.ratings.times is not None
        if self.kind in ("time", "cutoff") and not timed:
            raise MatineeError(
                f"The {self.kind} split needs times. This data has none: try random."
            )
        return self.kind or ("time" if timed else "random")

    def of(self, data: Dataset, seed: int) -> Iterator[Fold]:
        """The folds, one at a time. Only k-fold has several."""
        kind, rows, random = self.kind_for(data), data.ratings, np.random.default_rng(seed)
        lots = random.permutation(len(rows.values))
        if kind in ("random", "k-fold"):
            # A model that sees times answers "what next?", which a random split does not ask.
            data = replace(data, ratings=replace(rows, times=None))
            if kind == "random":
                yield _fold(data, lots < round(self.held_out * len(lots)))
            else:
                yield from (_fold(data, lots % self.folds == part) for part in range(self.folds))
            return
        times = np.zeros(len(lots), np.uint32) if rows.times is None else rows.times
        if kind == "cutoff":
            yield _fold(data, times > np.quantile(times, 1 - self.held_out))
            return

        owners, later = rows.owners, np.empty(len(lots), np.int64)
        later[np.lexsort((lots, times, owners))] = (
            rows.starts[owners + 1] - np.arange(len(lots)) - 1
        )
        # How many of the user's shown ratings are later than this one; negative if it is held out.
        later -= (rows.counts * self.held_out + 1e-9).astype(int)[owners]
        if kind == "time":
            yield _fold(data, later < 0)
            return
        new = random.permutation(len(rows)) < round(self.held_out * len(rows))
        shown = (later >= 0) & (later < (len(lots) if self.given is None else self.given))
        histories = Histories.of_newcomers(rows.keep(shown).take(new.nonzero()[0]))
        test = _answers(rows.keep(later < 0).take(new.nonzero()[0]))
        yield Fold(_training_part(data, ~new[owners])[0], histories, test, int(new.sum()))


def given_test(data: Dataset, test: pl.DataFrame) -> Fold:
    """Train on all of `data`. As with `recommend --all`, users that it lacks get no list."""
    known, person = len(data.users), positions(data.users, test["userId"])
    extra = 0
    if (lacking := person < 0).any():
        strangers, rows = encode(test["userId"].filter(lacking))
        person[lacking], extra = known + rows, len(strangers)
    histories = Histories(
        replace(data.ratings, starts=np.pad(data.ratings.starts, (0, extra), "edge")),
        np.append(np.arange(known), np.full(extra, NEWCOMER)),
    )
    answers = test.select(
        person=pl.Series(person),
        film=pl.Series(positions(data.catalogue.frame["movieId"], test["movieId"])),
        rating=pl.col("rating") if data.scale.has_stars else pl.lit(data.scale.liked, pl.Float32),
    )
    return Fold(data, histories, answers, known)


def check_count(name: str, value: object, low: int, high: int) -> None:
    if not (isinstance(value, Integral) and low <= int(value) <= high):
        raise MatineeError(f"{name} is {value!r}. Expected a whole number from {low} to {high:,}.")


def _fold(data: Dataset, held: Mask) -> Fold:
    train, users = _training_part(data, ~held)
    histories = Histories(data.ratings.keep(~held), users)
    return Fold(train, histories, _answers(data.ratings.keep(held)), len(users))


def _training_part(data: Dataset, kept: Mask) -> tuple[Dataset, Ints]:
    """The kept ratings and their users, and each of `data`'s users' rows there, or NEWCOMER."""
    if not kept.any():
        raise MatineeError("This split leaves nothing to train on. Hold out less.")
    part = data.keep(kept)
    active = part.ratings.counts > 0
    ratings = replace(part.ratings, starts=np.unique(part.ratings.starts))
    rows = np.where(active, active.cumsum() - 1, NEWCOMER)
    return replace(part, ratings=ratings, users=part.users.filter(active)), rows


def _answers(held: Rows) -> pl.DataFrame:
    if not len(held.values):
        raise MatineeError(
            "This split holds out no ratings. Try --split random, or a larger --held-out."
        )
    return pl.DataFrame({"person": held.owners, "film": held.columns, "rating": held.values})
