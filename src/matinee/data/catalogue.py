"""What is known about each film."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import polars as pl

from matinee.data import movielens
from matinee.data.folders import Folder, is_folder, open_folder
from matinee.data.ids import MOVIE, positions
from matinee.data.tables import Source, Table, read_table, whole_numbers
from matinee.data.titles import parse_titles
from matinee.errors import MatineeError

Note = Callable[[str], None]

TITLE = ("title", "movie title", "film title", "movie name", "primary title")
YEAR = ("year", "release year")
GENRES = ("genres", "genre")
IMDB = ("imdbId", "imdb", "tconst")
TMDB = ("tmdbId", "tmdb")
SCHEMA: dict[str, pl.DataType | type[pl.DataType]] = {
    "title": pl.String,  # in natural order, without the year
    "year": pl.Int32,
    "genres": pl.List(pl.String),
    "imdbId": pl.Int64,
    "tmdbId": pl.Int64,
    "listed": pl.String,  # the title as the source wrote it
}


@dataclass(frozen=True)
class Catalogue:
    """One row per film, sorted by `movieId`, then the columns of `SCHEMA`: null if unknown."""

    frame: pl.DataFrame

    def __len__(self) -> int:
        return len(self.frame)

    @classmethod
    def of(cls, films: pl.DataFrame) -> Self:
        """A catalogue from distinct `movieId`s and any of the other columns."""
        films = pl.concat([pl.DataFrame(schema=SCHEMA), films], how="diagonal")
        own = pl.col("movieId").cast(pl.String).str.extract(r"^tt([0-9]{7,9})$").cast(pl.Int64)
        films = films.with_columns(pl.col("genres").fill_null([]), pl.col("imdbId").fill_null(own))
        films = films.cast({pl.selectors.by_name("movieId") & pl.selectors.integer(): pl.Int64})
        return cls(films.select("movieId", *SCHEMA).sort("movieId").rechunk())

    def including(self, ids: pl.Series) -> "Catalogue":
        """This catalogue with an untitled film for each of the ids that it lacks."""
        missing = ids.filter(positions(self.frame["movieId"], ids) < 0).to_frame("movieId")
        if missing.is_empty():
            return self
        if self.frame["movieId"].dtype.is_integer():
            # Beside numbered films, 7 and 007 must not become two.
            written = pl.col("movieId")
            number = whole_numbers(missing["movieId"]).cast(missing["movieId"].dtype)
            missing = missing.select(pl.coalesce(number, written))
        return self.of(pl.concat([self.frame, missing.unique()], how="diagonal_relaxed"))


def read_catalogue(source: Source, note: Note = lambda text: None) -> Catalogue:
    """Read a table of films, or the one in a folder or zip, with any `links.csv` beside it."""
    if not isinstance(source, str | os.PathLike):
        return catalogue_of(read_table(source), note)
    path = Path(source).expanduser()
    if not is_folder(path):
        return catalogue_in(movielens.beside(path), path.name, note)
    folder = open_folder(path)
    if name := movielens.locate(folder, *movielens.MOVIES):
        return catalogue_in(folder, name, note)
    raise MatineeError(f"{path} holds no table of films. Expected movies.csv.")


def catalogue_in(folder: Folder, name: str, note: Note) -> Catalogue:
    """The catalogue in one file of a folder."""
    films = catalogue_of(movielens.movies_table(folder, name), note).frame
    if Path(name).name.lower() in movielens.MOVIES and (
        found := movielens.locate(folder, "links.csv")
    ):
        table = folder.table(found)
        ids = table.ids(table.require("film", *MOVIE))
        rows = pl.Series(positions(ids, films["movieId"])).replace(-1, None)
        films = films.with_columns(
            pl.col(column).fill_null(links.gather(rows)) for column, links in _links(table).items()
        )
    return Catalogue(films)


def catalogue_of(table: Table, note: Note, ids: pl.Series | None = None) -> Catalogue:
    """The catalogue in a table of films or, given its film `ids`, in a table of ratings."""
    rated = ids is not None
    if ids is None:
        ids = table.ids(table.require("film", *MOVIE[:2], "id", *MOVIE[2:]))
        title = table.find(*TITLE, "name", "movie", "film")
        if not (title or table.find(*GENRES, *YEAR, *IMDB)):
            table.require("title", *TITLE)
    else:
        title = table.find(*TITLE)
    facts = {"movieId": ids, **_links(table)}
    if title:
        facts["listed"] = table.text(title)
    if year := table.find(*YEAR):
        facts["year"] = table.numbers(year)
        table.reject(year, ~facts["year"].is_between(0, 9999), "which is not a year")
    if genres := table.find(*GENRES):
        cells = table.frame[genres]
        listed = cells.dtype == pl.List
        facts["genres"] = (
            cells.cast(pl.List(pl.String)).list.join("|") if listed else table.text(genres)
        )

    distinct = pl.DataFrame(facts).unique()
    films = distinct.sort(pl.all(), nulls_last=True).unique("movieId", keep="first")
    if len(films) < len(distinct):
        example = distinct.filter(pl.col("movieId").is_duplicated())["movieId"].min()
        note(f"{table.name} describes some films in several ways, such as {example!r}: kept one.")
    if not rated and films.is_empty():
        raise MatineeError(f"{table.name} has a header but no films.")
    return Catalogue.of(_parsed(films))


def _parsed(films: pl.DataFrame) -> pl.DataFrame:
    if "year" in films:
        films = films.cast({"year": pl.Int32})
    if "listed" in films:
        parsed = parse_titles(films["listed"])
        years = films.get_column("year", default=parsed["year"]).fill_null(parsed["year"])
        films = films.with_columns(title=parsed["title"], year=years)
    if "genres" in films:
        names = pl.col("genres").str.extract_all(r"""[^|,;\[\]'"\s]([^|,;\[\]]*[^|,;\[\]'"\s])?""")
        real = ~pl.element().is_in(["(no genres listed)", "unknown"])
        films = films.with_columns(names.list.filter(real))
    return films


def _links(table: Table) -> dict[str, pl.Series]:
    links = {}
    for names in (IMDB, TMDB):
        if column := table.find(*names):
            text = table.text(column)
            links[names[0]] = whole_numbers(text.str.strip_prefix("tt"))
            table.reject(column, links[names[0]].is_null() & text.is_not_null(), "which is no id")
    return links
