"""Profiles as a model sees them.

An entry describes its film by title, year and outside ids, and each model finds it anew. So a
profile outlives any catalogue, and a row that one model lacks is there for the next.
"""

import time
from dataclasses import replace
from weakref import WeakKeyDictionary

import polars as pl

from matinee.data.entries import on_scale
from matinee.data.exports import MAX_ROWS
from matinee.data.matching import summary
from matinee.data.ratings import Scale
from matinee.errors import MatineeError
from matinee.recommender import Recommender
from matinee.recommender.people import People
from matinee.web.database import COLUMNS, Database
from matinee.web.schemas import Opinion

FIVE_STARS, THUMBS = Scale(0, 5, 4), Scale(0, 1, 1)
FILES = {
    "rated": "ratings",
    "watched": "watched",
    "watchlist": "watchlist",
    "dismissed": "dismissed",
}

_IDENTITY = ["name", "year", "movieId", "imdbId", "tmdbId"]
_BARE = pl.all_horizontal(pl.col("name", "imdbId", "tmdbId").is_null())
_KIND = pl.col("kind")
_NO_MATCHES = pl.DataFrame(schema={"id": pl.Int64, "film": pl.Int64, "status": pl.String})


class Profiles:
    def __init__(self, database: Database) -> None:
        self.database = database
        self._matches: WeakKeyDictionary[Recommender, dict[int, pl.DataFrame]] = WeakKeyDictionary()

    def entries(self, model: Recommender, profile: int) -> pl.DataFrame:
        """The entries that count, with each one's `film` and `status`: one for each film."""
        entries = _by_precedence(self._matched(model, profile))
        return entries.filter(pl.col("film").is_null() | pl.col("film").is_last_distinct())

    def people(self, model: Recommender, profiles: list[int]) -> People:
        # "Not for me" is a mild dislike. It must not stop the films that were merely watched from
        # counting as liked, as they do for someone who rates nothing.
        silent = (_KIND == "watched") & (_KIND != "rated").all()
        share = pl.when(_KIND == "dismissed").then(0.4).when(silent).then(0.8)
        meant = {"rating": pl.coalesce("rating", share * pl.col("top")), "userId": None}
        parts = [
            People.of_entries(self.entries(model, one).with_columns(**meant), model.data.scale)
            for one in profiles
        ]
        return parts[0] if len(parts) == 1 else People.join(parts, list(map(str, profiles)))

    def record(self, model: Recommender, profile: int, film: int, opinion: Opinion | None) -> None:
        """Replace whatever the profile says of a catalogue row."""
        entry = None
        if opinion:
            scale = model.data.scale
            top = opinion.top or (scale if scale.has_stars and scale.low >= 0 else FIVE_STARS).high
            if (opinion.kind == "rated") == (opinion.rating is None) or (opinion.rating or 0) > top:
                expected = f"a number up to {top:g}" if opinion.kind == "rated" else "none"
                raise MatineeError(f"rating is {opinion.rating}. Expected {expected}.")
            said = dict(opinion, top=top, time=opinion.time or int(time.time()), is_film=True)
            entry = pl.DataFrame([said], COLUMNS).with_columns(_described(model, pl.Series([film])))
        earlier = self._matched(model, profile).filter(film=film)["id"]
        self.database.change(profile, earlier, entry)

    def merge(self, model: Recommender, profile: int, export: pl.DataFrame) -> str:
        """Add an export's entries, unless the profile knows better. Returns what matched."""
        if (users := export["userId"].n_unique()) > 1:
            raise MatineeError(f"The file has the ratings of {users} users. Expected one person's.")
        matched = model.matcher.match(_with_tops(export, model.data.scale))
        # A row with only an id means this model's film, so write down which one that is.
        named = _described(model, matched["film"])
        new = matched.with_columns(
            pl.when(_BARE & pl.col("film").is_not_null()).then(named[c]).otherwise(c).alias(c)
            for c in _IDENTITY
        )
        old = self.database.entries(profile)
        both = pl.concat([old, new.select(*COLUMNS)], how="diagonal")
        kept = _by_precedence(both).unique(_IDENTITY, keep="last", maintain_order=True)
        if len(kept) > MAX_ROWS:
            raise MatineeError(f"A profile holds at most {MAX_ROWS:,} films.")
        outdone = old.join(kept, on="id", how="anti")["id"]
        self.database.change(profile, outdone, kept.filter(pl.col("id").is_null()))
        return summary(matched)

    def tables(self, model: Recommender, profile: int) -> dict[str, pl.DataFrame]:
        """The files of an export that `merge` and `matinee recommend --ratings` read."""
        table = self.entries(model, profile).select(
            "kind",
            pl.col("name").alias("title"),
            pl.col("original").alias("Original Title"),
            *_IDENTITY[1:],
            (5 * pl.col("rating") / pl.col("top")).alias("rating/5"),
            pl.from_epoch("time").dt.to_string("%FT%TZ"),
            pl.when("is_film")
            .then(pl.lit("movie"))
            .otherwise(pl.lit("series"))
            .alias("Title Type"),
        )
        return {f"{name}.csv": table.filter(kind=kind).drop("kind") for kind, name in FILES.items()}

    def _matched(self, model: Recommender, profile: int) -> pl.DataFrame:
        """Every entry. Each is matched once for each model."""
        entries, matches = self.database.entries(profile), self._matches.setdefault(model, {})
        known = matches.get(profile, _NO_MATCHES)
        if len(new := entries.join(known, on="id", how="anti")):
            known = pl.concat([known.join(entries, on="id", how="semi"), _match(model, new)])
            matches[profile] = known
        return entries.join(known, on="id", maintain_order="left")


def _match(model: Recommender, entries: pl.DataFrame) -> pl.DataFrame:
    """An id was all that an untitled film had, so a film that has more is some other one."""
    matched = model.matcher.match(entries)
    usurped = _BARE & ~_described(model, matched["film"]).select(_BARE).to_series()
    return matched.select(
        "id",
        film=pl.when(~usurped).then("film"),
        status=pl.when(usurped).then(pl.lit("not found")).otherwise("status"),
    )


def _described(model: Recommender, films: pl.Series) -> pl.DataFrame:
    found = model.data.catalogue.frame.select(pl.all().gather(films)).with_columns(
        name=pl.col("title").replace("", None)
    )
    return found.select(_IDENTITY).cast({"movieId": pl.String})


def _by_precedence(entries: pl.DataFrame) -> pl.DataFrame:
    """What to believe comes last: a rating, then anything but a wish, then the latest."""
    return entries.sort(_KIND == "rated", _KIND != "watchlist", "time", maintain_order=True)


def _with_tops(entries: pl.DataFrame, scale: Scale) -> pl.DataFrame:
    """Where a file does not name its scale, settle it now: the next model's may be another."""
    zero = min(scale.low, 0)
    if not scale.has_stars:
        scale = FIVE_STARS if (entries["rating"] > 1).any() else THUMBS
    scale = replace(scale, low=zero)
    return entries.with_columns(
        rating=pl.when(pl.col("top").is_null())
        .then(on_scale(entries, scale) - zero)
        .otherwise("rating"),
        top=pl.col("top").fill_null(scale.high - zero),
    )
