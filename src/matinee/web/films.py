"""The films that a request names, and those that a newcomer is asked about."""

from collections import Counter

import numpy as np
import polars as pl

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
    (row,) = positions(model.data.catalogue.frame["movieId"], pl.Series([film]))
    if row < 0:
        raise NotFoundError(f"There is no film with the id {film!r}.")
    return int(row)


def newcomer(model: Recommender, ratings: list[Rating]) -> People:
    """Someone with this history. Every film must be found, and every rating be on the scale."""
    scale = model.data.scale
    given = [{**dict(one), "name": one.title, "kind": "rated"} for one in ratings]
    top = scale.high if scale.has_stars and scale.low >= 0 else None
    entries = pl.DataFrame(given, SCHEMA, strict=False).with_columns(top=pl.lit(top, pl.Float64))
    matched = model.matcher.match(entries)
    for one, status in zip(ratings, matched["status"], strict=True):
        if scale.has_stars and not min(scale.low, 0) <= (one.rating or 0) <= scale.high:
            raise MatineeError(f"A rating is {one.rating}. Expected {scale.low} to {scale.high}.")
        if status != "matched":
            film = one.model_dump_json(exclude={"rating"}, exclude_none=True)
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
