"""The `Recommender`: questions in the user's own ids and titles, answers as Polars frames."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from functools import cached_property
from math import ceil
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from matinee.arrays import Ints, Mask
from matinee.data.dataset import Dataset
from matinee.data.ids import positions
from matinee.data.matching import Matcher
from matinee.data.sources import USUAL, Columns, read_pairs
from matinee.data.tables import Source
from matinee.errors import MatineeError
from matinee.models import ALGORITHMS, content
from matinee.models.base import Histories, Model, Stars
from matinee.models.selection import best
from matinee.recommender import store
from matinee.recommender.frames import Frames
from matinee.recommender.lookup import Films, Id, Lookup, Ratings
from matinee.recommender.options import Filters, Options
from matinee.recommender.people import People
from matinee.recommender.query import similar_films, top_lists
from matinee.threads import in_parallel, serial_blas

LARGEST_GROUP = 50
SCORES_AT_ONCE = 12_000_000
PAIRS_AT_ONCE = 50_000


@dataclass(frozen=True, repr=False, eq=False)
class Recommender:
    """Made by `matinee.train` or `matinee.load`. It never changes, so threads can share it."""

    model: Model[Any]
    data: Dataset
    counts: Ints  # The number of ratings of each film.
    recipe: dict[str, Any]  # The algorithm, its settings and the seed.

    def recommend(
        self,
        user: Id | Sequence[Id] | None = None,
        n: int = 20,
        *,
        ratings: Ratings | Sequence[Ratings] | None = None,
        like: Id | Sequence[Id] = (),
        dislike: Id | Sequence[Id] = (),
        among: Films | None = None,
        together: bool = False,
        **options: Any,
    ) -> pl.DataFrame:
        """The best `n` unseen films for a known `user`, or for a newcomer.

        A newcomer is `ratings` (an export, a frame, or a dict from titles or ids to ratings)
        and any titles they `like` or `dislike`. Several users or ratings get a list each, or
        with `together` one list for all. `among` is a list or a file of the only films to consider,
        and `options` are sort, genre, not_genre, since, until, adventure and watchlist.
        """
        people = self.people(user, ratings, like, dislike)
        return self.lists(people, Options(n, **options), among, together)

    def recommend_all(
        self, n: int = 20, *, among: Films | None = None, **options: Any
    ) -> pl.DataFrame:
        """A list for every known user. `stream` gives the same in bounded memory."""
        return self.lists(self.everyone(), Options(n, **options), among)

    def predict(self, pairs: Source, columns: Columns = USUAL) -> pl.DataFrame:
        """Stars for each (userId, movieId) row, in order.

        A pair with a user or film that the model lacks is answered from the priors, and its
        `unknown` is "user", "film" or "both".
        """
        pairs = read_pairs(pairs, columns)
        users = positions(self.data.users, pairs["userId"])
        films = positions(self.data.catalogue.frame["movieId"], pairs["movieId"])
        unknown = pl.Series("unknown", [None, "user", "film", "both"])[
            (users < 0) + 2 * (films < 0)
        ]
        distinct, people = np.unique(users, return_inverse=True)
        return pairs.hstack([*self.stars(self._lookup.histories(distinct), people, films), unknown])

    def similar(self, title: Id, n: int = 20, **options: Any) -> pl.DataFrame:
        """The films most like one, given by title or id, with their `similarity` from 0 to 1."""
        film, chosen = self._lookup.film(title), Options(n, **options)
        if ignored := sorted(options.keys() & {"sort", "adventure", "watchlist"}):
            raise MatineeError(f"similar takes no {ignored[0]}: only genres and years narrow it.")
        if (factors := self.model.film_factors()) is None:
            raise MatineeError(f"{self.recipe['algorithm']} does not know which films are alike.")
        scores = similar_films(factors, self._marks, film, self.counts)
        scores[film] = 0
        if (allowed := self._allowed(chosen)) is not None:
            scores *= allowed
        (films,) = best(scores[None], n)
        films = films[scores[films] > 0]
        return self._ranked(films).with_columns(similarity=scores[films].astype(float).round(4))

    def search(self, text: str, n: int = 20) -> pl.DataFrame:
        """Films by title, forgiving typos, accents and articles."""
        films = self.matcher.search(str(text), Options(n).n)
        return self._ranked(films).with_columns(ratings=self.counts[films])

    def match(self, ratings: Source) -> pl.DataFrame:
        """Each row of an export, with the film that it was taken for and its `status`."""
        matched = self._lookup.matched(ratings)
        found = self.data.catalogue.frame.select(pl.col("movieId", "title").gather(matched["film"]))
        given = matched.select(pl.int_range(1, pl.len() + 1).alias("row"), "name", "year")
        return given.hstack(found).hstack(matched.select("status", "kind", "rating"))

    def info(self) -> dict[str, Any]:
        """What the model is, and what it was trained on."""
        scale, years = self.data.scale, self.data.catalogue.frame["year"]
        low, high, liked = (float(f"{value:.7g}") for value in astuple(scale))  # From float32.
        return {
            "algorithm": self.recipe["algorithm"],
            "users": len(self.data.users),
            "films": len(self.data.catalogue),
            "ratings": len(self.data.ratings.values),
            "scale": [low, high] if scale.has_stars else None,
            "liked": liked if scale.has_stars else None,
            "times": self.data.ratings.times is not None,
            "newest_year": years.max(),
            "seed": self.recipe["seed"],
            **{name: value for name, value in self.recipe["settings"].items() if value is not None},
            **self.model.describe(),
        }

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write one file that `matinee.load` opens. It holds the training ratings."""
        arrays: store.Tensors = {"counts": self.counts}
        parts = {
            name: store.flatten(getattr(self, name), arrays, name) for name in ("model", "data")
        }
        store.write(store.destination(path), {"recipe": self.recipe, **parts}, arrays)

    def __repr__(self) -> str:
        return "<Recommender: {algorithm}, {users:,} users, {films:,} films>".format(**self.info())

    # The steps of the methods above, for the command line, the server and evaluation.

    def people(
        self,
        user: Id | Sequence[Id] | None = None,
        ratings: Ratings | Sequence[Ratings] | None = None,
        like: Id | Sequence[Id] = (),
        dislike: Id | Sequence[Id] = (),
    ) -> People:
        """Everyone that the arguments of `recommend` name."""
        return self._lookup.people(user, ratings, like, dislike)

    def everyone(self) -> People:
        users = self.data.users
        return People(Histories(self.data.ratings, np.arange(len(users))), users)

    def lists(
        self, people: People, options: Options, among: Films | None = None, together: bool = False
    ) -> pl.DataFrame:
        if not together:
            frames = list(self.stream(people, options, among))
            return frames[0] if len(frames) == 1 else pl.concat(frames)
        if people.ids is None or not 2 <= people.ids.n_unique() == len(people) <= LARGEST_GROUP:
            raise MatineeError(f"together needs from 2 to {LARGEST_GROUP} different people.")
        allowed = self._allowed(options, among, people)
        if options.watchlist == "only":  # `allowed` has the films on anyone's.
            options = replace(options, watchlist=None)
        lists = top_lists(self.model, people, options, allowed, self.counts, together)
        return self.frames.shared_list(lists, people.ids)

    def stream(
        self, people: People, options: Options, among: Films | None = None
    ) -> Iterator[pl.DataFrame]:
        """Everyone's lists, a batch of people at a time."""
        allowed = self._allowed(options, among, people)

        def answer(batch: People) -> pl.DataFrame:
            lists = top_lists(self.model, batch, options, allowed, self.counts)
            return self.frames.lists(lists, batch.ids)

        size = max(1, min(256, SCORES_AT_ONCE // len(self.counts), 50_000 // options.n))
        if len(people) <= size:
            yield answer(people)
            return
        size = ceil(len(people) / (2 * ceil(len(people) / (2 * size))))  # No thread is left idle.
        with serial_blas():
            firsts = range(0, len(people), size)
            yield from in_parallel(
                answer, (people.between(first, first + size) for first in firsts)
            )

    def stars(self, histories: Histories, people: Ints, films: Ints) -> list[pl.Series]:
        """The columns `predicted`, `low` and `high` for pairs of a person and a catalogue row."""
        rater = self.model.rater() or self.model
        taste, parts = rater.taste(histories), []
        for first in range(0, len(films) or 1, PAIRS_AT_ONCE):
            pairs = slice(first, first + PAIRS_AT_ONCE)
            if (stars := rater.stars(taste, people[pairs], films[pairs])) is None:
                why = "this model" if self.data.scale.has_stars else "a model of a watch log"
                raise MatineeError(
                    f"Stars are not predicted by {why}. Train hybrid or bayes on ratings."
                )
            parts.append(stars)
        return self.frames.stars(Stars(*np.concatenate(parts, axis=1)), len(films))

    @property
    def matcher(self) -> Matcher:
        return self._lookup.matcher

    @cached_property
    def filters(self) -> Filters:
        return Filters(self.data.catalogue)

    @cached_property
    def frames(self) -> Frames:
        return Frames(self.data.catalogue, self.data.scale)

    @cached_property
    def _marks(self) -> Any:
        return content.marks(self.data.catalogue)

    @cached_property
    def _lookup(self) -> Lookup:
        return Lookup(self.data, self.counts)

    def _allowed(
        self, options: Options, among: Films | None = None, people: People | None = None
    ) -> Mask | None:
        """The films that may be listed at all, or None for any."""
        masks = [] if among is None else [self._lookup.marked(among)]
        if options.genre or options.not_genre or (options.since, options.until) != (None, None):
            masks.append(self.filters.allowed(options))
        if options.watchlist == "only":
            if not (people and people.watchlists and people.watchlists.columns.size):
                raise MatineeError(
                    "There is no watchlist to rank: the ratings came without one, or this "
                    "catalogue has none of its films. Give a separate watchlist with --among."
                )
            masks.append(np.isin(np.arange(len(self.counts)), people.watchlists.columns))
        return np.all(masks, axis=0) if masks else None

    def _ranked(self, films: Ints) -> pl.DataFrame:
        return self.frames.films(films).with_row_index("rank", 1).cast({"rank": pl.Int64})


def load(path: str | os.PathLike[str], *, mapped: bool = True) -> Recommender:
    """Open a saved model. It is memory-mapped, unless the file may be overwritten in place."""
    description, arrays = store.read(Path(path).expanduser(), mapped)
    recipe = description.get("recipe", {})
    if (kind := ALGORITHMS.get(recipe.get("algorithm"))) is None:
        raise MatineeError(f"{path} holds no model that this Matinee knows. Upgrade to open it.")
    model = store.restore(kind, description["model"], arrays)
    return Recommender(
        model, store.restore(Dataset, description["data"], arrays), arrays["counts"], recipe
    )
