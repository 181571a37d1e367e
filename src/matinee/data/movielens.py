"""How MovieLens lays out its files, in every release. Others' data often copies it."""

from dataclasses import replace
from pathlib import Path

import polars as pl

from matinee.data.folders import Folder
from matinee.data.tables import Table
from matinee.errors import MatineeError

# File names in lower case, the preferred first. The last of each are the TensorFlow recipe's.
RATINGS = (
    "ratings.csv", "ratings.csv.gz", "ratings.tsv", "ratings.parquet", "ratings.dat", "u.data",
    "ratingsprocessed.csv",
)  # fmt: skip
MOVIES = (
    "movies.csv", "movies.csv.gz", "movies.tsv", "movies.parquet", "movies.dat", "u.item",
    "moviesprocessed.csv",
)  # fmt: skip
GENRES_100K = (
    "unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary",
    "Drama", "Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi",
    "Thriller", "War", "Western",
)  # fmt: skip


def locate(folder: Folder, *names: str) -> str | None:
    """Where in a folder the first of these files is. Two at the same depth are an error."""
    for wanted in names:
        found = [name for name in folder.names if Path(name).name.lower() == wanted]
        if len(found) > 1 and found[0].count("/") == found[1].count("/"):
            raise MatineeError(f"{folder.path} holds both {found[0]} and {found[1]}. Name one.")
        if found:
            return found[0]
    return None


def beside(path: Path) -> Folder:
    """A file as a folder that holds it and, if it has a MovieLens name, its companions."""
    names = {path.name}
    if path.name.lower() in RATINGS + MOVIES and path.is_file():
        companions = (*MOVIES, "links.csv")
        names |= {file.name for file in path.parent.iterdir() if file.name.lower() in companions}
    return Folder(path.parent, tuple(sorted(names)))


def ratings_table(folder: Folder, name: str) -> Table:
    """A file of ratings, with the column names that the older layouts leave out."""
    headless = name.lower().endswith((".dat", ".data", ".base", ".test"))
    table = folder.table(name, ("userId", "movieId", "rating", "timestamp") if headless else ())
    row = table.find("movieRow")
    if row and not table.find("movieId") and (movies := locate(folder, MOVIES[-1])):
        films = folder.table(movies)
        rows = films.ids(films.require("row", "movieRow"))
        films.reject(rows.name, rows.is_duplicated(), "as in another row")
        ids = films.ids(films.require("film", "movieId"))
        ids = table.ids(row).replace_strict(rows, ids, default=None)
        table.reject(row, ids.is_null(), f"which {movies} lacks")
        return replace(table, frame=table.frame.drop(row).with_columns(movieId=ids))
    return table


def movies_table(folder: Folder, name: str) -> Table:
    """A file of films, in the columns of `movies.csv`."""
    if name.lower().endswith(".item"):
        table = folder.table(name, ("movieId", "title", "released", "video", "url", *GENRES_100K))
        flagged = [pl.when(table.numbers(genre) == 1).then(pl.lit(genre)) for genre in GENRES_100K
                   if genre in table.frame]  # fmt: skip
        genres = pl.concat_str(None, *flagged, separator="|", ignore_nulls=True)
        return replace(table, frame=table.frame.with_columns(genres=genres))
    if not name.lower().endswith(".dat"):
        return folder.table(name)
    table = folder.table(name, ("movieId", "title", "genres"))
    ids = table.text(table.frame.columns[0])
    if ids.str.contains(r"^\d{7,8}$").all():  # MovieTweetings numbers its films as IMDb does
        return replace(table, frame=table.frame.with_columns(imdbId=ids))
    return table
