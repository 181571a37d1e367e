"""A film fan's export from Letterboxd, IMDb, Trakt or movielens.org, or a plain list of films."""

import io
import json
import os
import re
import zipfile
import zlib
from collections.abc import Callable, Iterable
from pathlib import Path, PurePosixPath
from typing import Any

import polars as pl

from matinee.data.delimited import count_lines
from matinee.data.entries import SCHEMA, entries_of, on_scale
from matinee.data.folders import BOUNDED, open_folder
from matinee.data.tables import Source, Table, parse_table, read_bytes, read_table
from matinee.errors import MatineeError

__all__ = ["SCHEMA", "letterboxd_list", "on_scale", "parse_export", "read_export"]

MAX_BYTES = 32 << 20  # of an upload, and of all that is read from a zip
MAX_ROWS = 100_000  # of an upload, and of each file in a zip or a folder

# The files of an export that say what was seen, in the order in which they are believed.
_FILES = (
    r"ratings\.csv|ratings-movies(-\d+)?\.json",
    r"diary\.csv",
    r"watched\.csv|likes/films\.csv|watched-movies(-\d+)?\.json",
    r"watchlist\.csv|(lists-)?watchlist(-movies)?(-\d+)?\.json",
)
_IGNORED = re.compile(r"(^|/)(deleted/|orphaned/|__macosx/|\.|lists/.*\.csv|profile\.csv)")
_BROKEN_ZIP = (zipfile.BadZipFile, zlib.error, EOFError, OverflowError, RuntimeError, ValueError)


def read_export(source: Source) -> pl.DataFrame:
    """The entries of a zip, a folder, one file or a frame, recognised by its content.

    The files of a zip or a folder are merged into one entry per film. A lone table keeps all its
    rows, in order.
    """
    if not isinstance(source, str | os.PathLike):
        return entries_of(read_table(source))
    path = Path(source).expanduser()
    if path.is_dir():
        folder = open_folder(path)
        return _merged(_chosen(folder.names, str(path)), folder.read, str(path))
    data = read_bytes(path)
    if _is_zip(data) or _is_json(data):
        return parse_export(data, str(path))
    return entries_of(parse_table(data, str(path)))


def parse_export(data: bytes, name: str) -> pl.DataFrame:
    """As `read_export`, for the bytes of a zip, CSV or JSON file, within the limits above."""
    if not _is_zip(data):
        return _parse_file(data, name)
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = [archive.getinfo(file) for file in _chosen(archive.namelist(), name)]
            _check_size(sum(member.file_size for member in members), name)
            if {m.compress_type for m in members} - BOUNDED:
                raise NotImplementedError("it is packed in an unusual way")
            files = {m.filename: archive.open(m).read(m.file_size + 1) for m in members}
    except MatineeError:
        raise
    except _BROKEN_ZIP as error:
        raise MatineeError(f"{name} is damaged or locked: {error}.") from error
    return _merged(files, files.__getitem__, name)


def letterboxd_list(films: pl.DataFrame) -> pl.DataFrame:
    """Catalogue rows in the columns that Letterboxd imports."""
    return films.select(
        imdbID="tt" + pl.col("imdbId").cast(pl.String).str.zfill(7),
        tmdbID="tmdbId",
        Title="title",
        Year="year",
    )


def _is_zip(data: bytes) -> bool:
    return data.startswith((b"PK\x03\x04", b"PK\x05\x06"))


def _is_json(data: bytes) -> bool:
    """Whether it starts with `{`, `[{` or `[]`, in UTF-8 or UTF-16."""
    return re.match(rb"[\s\0\xef\xbb\xbf\xfe\xff]*(\{|\[[\s\0]*[{\]])", data) is not None


def _check_size(size: int, name: str) -> None:
    if size > MAX_BYTES:
        raise MatineeError(f"{name} holds over {MAX_BYTES >> 20} MB, too much for an export.")


def _chosen(paths: Iterable[str], name: str) -> list[str]:
    """The files to read: those that exports are known to have, or else the only table."""
    plain = {path: path.lower().replace("\\", "/") for path in paths}
    kept = sorted(path for path in plain if not _IGNORED.search(plain[path]))
    known = [path for file in _FILES for path in kept if re.search(f"(^|/)({file})$", plain[path])]
    if len({PurePosixPath(plain[path]).name for path in known}) < len(known) or len(known) > 500:
        raise MatineeError(f"{name} holds more than one export. Give one of them.")
    tables = [path for path in kept if plain[path].endswith((".csv", ".tsv", ".json"))]
    if not known and len(tables) != 1:
        raise MatineeError(f"{name} is no export: it has no ratings.csv or ratings-movies.json.")
    return known or tables


def _merged(paths: Iterable[str], read: Callable[[str], bytes], name: str) -> pl.DataFrame:
    """One entry per film: a rating before a mere viewing, then by file, then the latest."""
    files = [_parse_file(read(path), f"{name}/{path}") for path in paths]
    if len(files) == 1:
        return files[0]
    entries = pl.concat(file.with_columns(file=place) for place, file in enumerate(files))
    return (
        entries.with_row_index()
        .sort(pl.col("kind") != "rated", "file", -pl.col("time"), "index", nulls_last=True)
        .unique(["userId", "name", "year", "movieId", "imdbId", "tmdbId"], keep="first")
        .sort("index")
        .select(SCHEMA.names())
    )


def _parse_file(data: bytes, name: str) -> pl.DataFrame:
    _check_size(len(data), name)
    if data.startswith((b"\x1f\x8b", b"PAR1")):  # either may unpack to any size
        raise MatineeError(f"{name} is compressed. Expected a zip, a CSV file or a JSON file.")
    too_many = MatineeError(f"{name} has over {MAX_ROWS:,} rows, too many for an export.")
    if not _is_json(data) and count_lines(data) > 3 * MAX_ROWS:  # before they fill the memory
        raise too_many
    table = _trakt(data, name) if _is_json(data) else parse_table(data, name)
    if len(table.frame) > MAX_ROWS:
        raise too_many
    return entries_of(table)


def _trakt(data: bytes, name: str) -> Table:
    """Trakt's JSON as a table."""

    def cells(item: dict[str, Any]) -> list[str]:
        film = item.get("movie") or {"title": item["show"]["title"]}
        ids = film.get("ids") or {}
        time = item.get("rated_at") or item.get("last_watched_at") or item.get("listed_at")
        kind = "movie" if item.get("movie") else "series"
        row = film.get("title"), film.get("year"), ids.get("imdb"), ids.get("tmdb")
        return [
            "" if cell is None else str(cell) for cell in (*row, item.get("rating"), time, kind)
        ]

    header = ("title", "year", "imdbId", "tmdbId", "rating/10", "time", "Title Type")
    try:
        rows = [cells(item) for item in json.loads(data)]
        frame = pl.DataFrame(rows, dict.fromkeys(header, pl.String), orient="row")
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise MatineeError(f"{name} is not a list of films from Trakt: {error!r}.") from error
    return Table(frame, name, lambda row: f"{name}, item {row + 1}")
