"""Entries: the films that a newcomer has rated, seen or means to see, in the newcomer's words."""

import re
from dataclasses import replace
from pathlib import Path

import polars as pl

from matinee.data.catalogue import IMDB, TITLE, TMDB, YEAR
from matinee.data.ids import MOVIE, USER
from matinee.data.ratings import Scale
from matinee.data.sources import RATING, TIME
from matinee.data.tables import Table, whole_numbers
from matinee.errors import MatineeError

SCHEMA = pl.Schema(
    {
        "userId": pl.String,
        "name": pl.String,
        "original": pl.String,  # the original title, as IMDb translates `name` for the user
        "year": pl.Int32,
        "movieId": pl.String,
        "imdbId": pl.Int64,
        "tmdbId": pl.Int64,
        "kind": pl.String,  # "rated", "watched" or "watchlist"
        "rating": pl.Float64,  # as the file wrote it
        "top": pl.Float64,  # of the file's scale; null where the file does not say
        "time": pl.Int64,  # seconds since 1970
        "is_film": pl.Boolean,  # false for what the file calls a series, an episode or a game
    }
)

# A column that only one service writes, and the top of that service's scale.
_SERVICES = {"Letterboxd URI": 5, "Const": 10, "average_rating": 5}
_SCALED = {"rating/5": 5, "rating/10": 10, "rating/100": 100}
# IMDb names types in the user's language. A type that is not known here counts as a film.
_NOT_A_FILM = (
    "(?i)[eé]pis[oó]d|s[eé]rie|folge|game|gioco|juego|jogo|jeu |videospiel|podcast|एपिसोड|सीरीज"
)


def entries_of(table: Table) -> pl.DataFrame:
    """One entry for each row of a table, in order."""
    title = table.find(*TITLE, "name")
    movie = table.find(*(name for name in MOVIE if name not in TITLE + IMDB + TMDB))
    vague = not title and movie == table.find("movie", "film")
    if vague and not _text(table, movie).str.contains(r"^\d+$").all():
        title, movie = movie, None
    if not (title or movie):
        table.require("title or id", "title", "movieId", *IMDB, *TMDB, "Const")
    rating, top = _ratings(table)
    # IMDb exports what was rated and what is on the watchlist, and nothing between.
    wished = table.find("Const") or re.search("(?i)w(atch|ish)list", Path(table.name).name)
    user = table.find(*USER)
    types = _text(table, table.find("Title Type"))
    columns = {
        "userId": table.ids(user) if user else None,
        "name": _text(table, title).str.normalize("NFC").str.replace_all(r"\s+", " "),
        "original": _text(table, table.find("Original Title")),
        "year": _years(table),
        "movieId": _text(table, movie),
        "imdbId": _outside_ids(table, "Const", *IMDB),
        "tmdbId": _outside_ids(table, *TMDB),
        "kind": rating.is_null().replace_strict(
            {False: "rated", True: "watchlist" if wished else "watched"}
        ),
        "rating": rating,
        "top": top,
        "time": _times(table, "Watched Date").fill_null(_times(table, *TIME, "created")),
        "is_film": ~types.str.contains(_NOT_A_FILM).fill_null(False),
    }
    return pl.DataFrame(columns).cast(SCHEMA)


def on_scale(entries: pl.DataFrame, scale: Scale) -> pl.Series:
    """Each entry's rating on a model's scale, or null where it tells the model nothing.

    To a model of a watch log, every film that was seen is a 1, unless it was rated under 60%.
    """
    rating = pl.col("rating")
    top = pl.col("top").fill_null(_top_of(entries.filter(pl.col("top").is_null())["rating"], scale))
    enjoyed = rating / top >= 0.6
    value: pl.Expr
    if not scale.has_stars:
        value = pl.when(enjoyed.fill_null(pl.col("kind") != "watchlist")).then(scale.high)
    elif scale.high <= 1 and scale.liked == scale.high:  # thumbs up or down
        value = pl.when(enjoyed).then(scale.high).when(~enjoyed).then(scale.low).otherwise(rating)
    else:
        zero = min(scale.low, 0)
        value = (zero + rating * (scale.high - zero) / top).fill_null(rating)
    return entries.with_columns(rating=value.cast(pl.Float64).clip(scale.low, scale.high))["rating"]


def _top_of(ratings: pl.Series, scale: Scale) -> pl.Expr:
    """The top of the scale of a list that does not say, or null if that is the model's own."""
    values = ratings.drop_nulls().cast(pl.Float32).to_numpy()  # as the scale's ends are
    most = values.max(initial=0)
    if not scale.has_stars:
        return pl.lit(next((top for top in (1, 5, 10) if most <= top), 100))
    own = f"this model's scale of {scale.low:g} to {scale.high:g}"
    fix = "Name the column rating/5, rating/10 or rating/100 to say which scale it is on."
    if scale.high >= 10 and len(values) >= 5 and 4 < most <= 5:
        raise MatineeError(f"No rating is above {most:g}, so they may not be on {own}. {fix}")
    above = (values > scale.high).sum()
    # One high rating among many that fit is a slip, and not another scale.
    if most <= 10 and values.min(initial=0) >= 0 and above > max(1, len(values) / 2):
        return pl.lit(5 if most <= 5 else 10)
    # Half a star, where the model's lowest is one, is still the same scale.
    outside = values[(values > scale.high) | ((values < scale.low) & (values <= 0))]
    if len(outside):
        raise MatineeError(f"The rating {outside[0]:g} is outside {own}. {fix}")
    return pl.lit(None)


def _text(table: Table, column: str | None) -> pl.Series:
    return table.text(column) if column else pl.Series(dtype=pl.String).clear(len(table.frame))


def _outside_ids(table: Table, *names: str) -> pl.Series:
    return whole_numbers(_text(table, table.find(*names)).str.strip_prefix("tt")).replace(0, None)


def _ratings(table: Table) -> tuple[pl.Series, int | None]:
    column = table.find(*_SCALED, "Your Rating", "You rated", "My Rating", *RATING)
    tops = [top for name, top in (_SCALED | _SERVICES).items() if table.find(name)]
    top = tops[0] if tops else None
    if column is None:
        return pl.Series(dtype=pl.Float64).clear(len(table.frame)), top
    ratings = table.numbers(column)
    if table.find("average_rating"):  # movielens.org's mark for a hidden film
        ratings = ratings.replace(-1, None)
    if top:
        table.reject(column, ~ratings.is_between(0, top), f"which is not from 0 to {top}")
    return ratings, top


def _years(table: Table) -> pl.Series:
    column = table.find(*YEAR)
    text = _text(table, column)
    years = text.str.extract(r"^\(?([0-9]{4})\b").cast(pl.Int32)
    if column:
        table.reject(column, years.is_null() & text.str.contains("[1-9]"), "which is not a year")
    return years


def _times(table: Table, *names: str) -> pl.Series:
    if not (column := table.find(*names)):
        return pl.Series(dtype=pl.Int64).clear(len(table.frame))
    # A diary may go back to childhood, which is as good as undated.
    early = table.text(column).str.contains(r"^19[0-6]\d-|[/.]19[0-6]\d$")
    frame = table.frame.with_columns(pl.when(~early).then(table.frame[column]))
    return replace(table, frame=frame).times(column)
