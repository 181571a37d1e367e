"""The films that a request names, and those that a newcomer is asked about."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import polars as pl

from matinee.arrays import Ints
from matinee.data.entries import SCHEMA
from matinee.data.ids import positions
from matinee.errors import MatineeError, NotFoundError
from matinee.recommender import Recommender
from matinee.recommender.people import People
from matinee.web.schemas import Rating

STARTERS, WELL_KNOWN = 64, 250
PLACES_A_TURN = 40  # How far down the order of fame a film drops each time its like is chosen.


def row_of(model: Recommender, film: str) -> int:
    """The catalogue row of a movieId."""
    return int(_rows_of(model, [film])[0])


def known(model: Recommender, films: Sequence[int | str]) -> list[int | str]:
    """These movieIds as the catalogue writes them."""
    return model.data.catalogue.frame["movieId"][_rows_of(model, films)].to_list()


def _rows_of(model: Recommender, films: Sequence[int | str]) -> Ints:
    rows = positions(model.data.catalogue.frame["movieId"], pl.Series(list(map(str, films))))
    if rows.min() < 0:
        raise NotFoundError(f"There is no film with the id {films[int(rows.argmin())]!r}.")
    return rows


def newcomer(model: Recommender, ratings: list[Rating]) -> People:
    """Someone with this history. Every film must be found, and every rating be on the scale."""
    scale = model.data.scale
    given = [{**dict(one), "name": one.title, "kind": "rated"} for one in ratings]
    top = scale.high if scale.has_stars and scale.low >= 0 else None
    entries = pl.DataFrame(given, SCHEMA, strict=False).with_columns(top=pl.lit(top, pl.Float64))
    matched = model.matcher.match(entries)
    for one, status in zip(ratings, matched["status"], strict=True):
        fits = one.rating is None or scale.admits(one.rating)
        if not fits or status != "matched":
            film = one.model_dump_json(exclude={"rating"}, exclude_none=True)
            if not fits:
                expected = f"a number from {scale.low:g} to {scale.high:g}"
                raise MatineeError(f"The rating of {film} is {one.rating:g}. Expected {expected}.")
            if status == "ambiguous":
                raise MatineeError(f"{film} could be several films. Give its year or its id.")
            raise NotFoundError(f"There is no film {film} in this catalogue.")
    return People.of_entries(matched, scale)


def starters(model: Recommender) -> pl.DataFrame:
    """The most rated films, no sequels, marked down as their genres and decade have their turn."""
    films = model.frames.films(np.argsort(-model.counts, kind="stable")[:WELL_KNOWN])
    series = pl.col("title").str.extract("^([^:]+)")
    films = films.filter(series.is_first_distinct() | series.is_null())
    traits = [[*genres, (year or 0) // 10] for genres, year in films["genres", "year"].rows()]
    turns = Counter[str | int]()
    waiting, chosen = list(range(len(films))), list[int]()
    while waiting and len(chosen) < STARTERS:
        film = min(waiting, key=lambda f: f / PLACES_A_TURN + max(turns[t] for t in traits[f]))
        waiting.remove(film)
        chosen.append(film)
        turns.update(traits[film])
    return films[chosen]
