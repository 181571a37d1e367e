"""From files to `RayShards`, without the ratings passing through the driver.

Workers first check each file and count its ids. Ray Data then reads the files again, as row
numbers, and shuffles them: by user, which merges repeats, and from there by film.
"""

import logging
import os
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import polars as pl
import ray
import ray.data
from ray.data.context import ShuffleStrategy

from matinee.arrays import Ints
from matinee.data import movielens, sources
from matinee.data.catalogue import (
    GENRES,
    IMDB,
    TITLE,
    TMDB,
    Catalogue,
    catalogue_in,
    catalogue_of,
    read_catalogue,
)
from matinee.data.dataset import Dataset
from matinee.data.folders import Folder, is_folder, open_folder
from matinee.data.ids import positions
from matinee.data.ratings import Rows, starts_of
from matinee.data.sources import Columns
from matinee.data.tables import Source, Table
from matinee.engines.ray import RayShards, Ref, homes
from matinee.engines.shards import Block, Side, cuts
from matinee.notes import note

IDS = ("userId", "movieId")
SURVEYS_AT_ONCE = 32


@dataclass(frozen=True)
class Files:
    """Files of ratings, which every node must find at the same path."""

    folder: Folder
    names: list[str]
    columns: Columns
    with_catalogue: bool  # Whether a table of films in the folder belongs to these ratings.
    as_text: tuple[str, ...] = ()  # Ids that are numbers in some files only.

    @classmethod
    def of(cls, data: Source | Dataset, columns: Columns) -> Self | None:
        """None for a source that cannot be read in parts."""
        if not isinstance(data, str | os.PathLike) or data == "sample":
            return None
        path = sources.path_of(data, note).absolute()
        if path.is_dir() and (names := sources.parts_of(folder := open_folder(path))):
            return cls(folder, names, columns, True)
        if path.is_file() and not is_folder(path):
            usual = path.name.lower() in movielens.RATINGS
            return cls(movielens.beside(path), [path.name], columns, usual)
        return None

    def read(self, number: int, remark: Callable[[str], None]) -> tuple[Table, pl.DataFrame]:
        (table,) = sources.partitions(self.folder, [self.names[number]])
        if table.frame.is_empty() and len(self.names) > 1:  # Spark writes such parts.
            return table, pl.DataFrame(schema=dict.fromkeys((*IDS, "rating"), pl.UInt32))
        frame = sources.ratings_in(table, self.columns, remark)
        if self.as_text:
            written = dict(zip(IDS, sources.pairs_in(table, self.columns)[1], strict=True))
            frame = frame.with_columns(**{name: table.text(written[name]) for name in self.as_text})
        return table, frame


class Survey(NamedTuple):
    """What the driver must know of some files. It grows with their ids, not with their ratings."""

    counts: dict[str, pl.DataFrame]  # For each of IDS: the sorted ids, and their numbers of rows.
    kinds: set[tuple[str, bool]]  # Each column that was read, and whether it came out as text.
    headers: list[Table]
    films: list[pl.DataFrame]  # Catalogues, from files that have titles beside their ratings.
    notes: list[str]


class Shuffled:
    """Ratings that are on the workers, with all that a `Dataset` has besides."""

    def __init__(self, files: Files, movies: Source | None, liked: float | None) -> None:
        survey = _surveyed(files)
        if mixed := tuple(n for n in IDS if {(n, True), (n, False)} <= survey.kinds):
            survey = _surveyed(files := replace(files, as_text=mixed))
        header = Table.joined(survey.headers, str(files.folder.path))
        users, films = (survey.counts[name][name] for name in IDS)
        if users.is_empty():
            sources.ratings_in(header, files.columns, note)  # Raises the usual error.
        for remark in survey.notes:
            note(remark)

        self._listed = listed = _catalogue(files, movies, survey.films)
        self.catalogue = listed.including(films) if listed else Catalogue.of(films.to_frame())
        self._users, self._liked = users, liked
        self._timed = ("timestamp", False) in survey.kinds
        rows = survey.counts["userId"]["count"].to_numpy()
        self._rows = int(rows.sum())

        known = ray.put((users, films, positions(self.catalogue.frame["movieId"], films)))
        with ray.data.DataContext.current(_settings()):
            parts = ray.data.range(len(files.names), override_num_blocks=len(files.names))
            entries = parts.map_batches(lambda batch: _numbered(batch, files, known), batch_size=1)
            by_user = _shuffle(entries, "users", rows, self._timed)
            counts, extremes = _tally(by_user, len(self.catalogue))
            merged: list[Ref] = [_entries.remote(block) for block in by_user]
            entries = ray.data.from_arrow_refs(merged)
            if (counts["users"] != rows).any():  # Merging repeats has moved the cuts.
                by_user = _shuffle(entries, "users", counts["users"], self._timed)
            by_film = _shuffle(entries, "films", counts["films"], timed=False)
        self.shards = RayShards(counts, {"users": by_user, "films": by_film})
        ends = pl.DataFrame({"userId": [0, 1], "movieId": 0, "rating": extremes})
        self.scale = Dataset.of(ends, liked=liked).scale

    def gathered(self, folder: Path | None) -> Dataset:
        """Copy the ratings, a block at a time, into memory-mapped scratch files in `folder`."""
        starts, arrays = starts_of(self.shards.counts["users"]), {}
        if folder:
            folder.mkdir(parents=True, exist_ok=True)
        for name, kind in {"columns": "i4", "values": "f4", "times": "u4"}.items():
            if name != "times" or self._timed:
                with tempfile.TemporaryFile(dir=folder) as file:
                    # Written, not assigned through the map: a full disk is then an error, no crash.
                    for ref in self.shards.blocks["users"]:
                        block: Any = ray.get(ref)
                        file.write(getattr(block.rows, name).data)
                    file.flush()
                    arrays[name] = np.asarray(np.memmap(file, kind, "r"))
        data = Dataset(Rows(starts, **arrays), self._users, self.catalogue, self.scale, self._liked)
        for remark in sources.remarks(data, self._rows, self._listed):
            note(remark)
        return data


def _settings() -> Any:
    logging.getLogger("ray.data").setLevel(logging.ERROR)
    context = ray.data.DataContext.get_current().copy()
    # The default shuffle starts workers of its own each time, which takes seconds.
    context.shuffle_strategy = ShuffleStrategy.SORT_SHUFFLE_PULL_BASED
    context.enable_progress_bars = context.print_on_execution_start = False
    return context


def _catalogue(files: Files, movies: Source | None, found: list[pl.DataFrame]) -> Catalogue | None:
    if movies is not None:
        return read_catalogue(movies, note)
    if files.with_catalogue and (name := movielens.locate(files.folder, *movielens.MOVIES)):
        return catalogue_in(files.folder, name, note)
    return Catalogue.of(found[0]) if found else None


def _surveyed(files: Files) -> Survey:
    refs = [_survey.remote(files, number) for number in range(len(files.names))]
    merged: list[Survey] = []
    for first in range(0, len(refs), SURVEYS_AT_ONCE):
        parts = merged + [ray.get(ref) for ref in refs[first : first + SURVEYS_AT_ONCE]]
        joined = {n: pl.concat([p.counts[n] for p in parts], how="vertical_relaxed") for n in IDS}
        counts = {name: frame.group_by(name).sum().sort(name) for name, frame in joined.items()}
        if films := [frame for part in parts for frame in part.films]:
            ordered = pl.concat(films, how="vertical_relaxed").sort(
                "movieId", "imdbId", "tmdbId", "listed", "year", nulls_last=True
            )
            films = [ordered.unique("movieId", keep="first")]
        kinds = {kind for part in parts for kind in part.kinds}
        headers = [header for part in parts for header in part.headers]
        notes = next((part.notes for part in parts if part.notes), [])
        merged = [Survey(counts, kinds, headers, films, notes)]
    return merged[0]


@ray.remote(scheduling_strategy="SPREAD")
def _survey(files: Files, number: int) -> Survey:
    notes: list[str] = []
    table, frame = files.read(number, notes.append)
    titled = len(frame) and table.find(*TITLE, *GENRES, *IMDB, *TMDB)
    return Survey(
        {name: sources.widened(frame[name].value_counts()) for name in IDS},
        {(name, kind == pl.String) for name, kind in frame.schema.items() if len(frame)},
        [Table(table.frame.clear(), table.name, str)],
        [catalogue_of(table, notes.append, frame["movieId"]).frame] if titled else [],
        [text if table.name in text else f"{table.name}: {text}" for text in notes],
    )


def _numbered(batch: Any, files: Files, known: Ref) -> Any:
    """One file's entries. Their `place` in the input settles which of two repeats is the later."""
    (number,) = batch["id"].tolist()
    frame, (users, films, film_rows) = files.read(number, lambda text: None)[1], ray.get(known)
    return pl.select(
        users=pl.Series(positions(users, frame["userId"])),
        films=pl.Series(film_rows[positions(films, frame["movieId"])]),
        rating=frame["rating"].cast(pl.Float32),
        timestamp=frame.get_column("timestamp", default=pl.Series([0]).clear(len(frame)))
        .fill_null(0)
        .cast(pl.UInt32),
        place=pl.int_range(len(frame)) + pl.lit(number << 32, pl.Int64),
    ).to_arrow()


@ray.remote
def _entries(block: Block) -> Any:
    rows = block.rows
    times = np.zeros(len(rows.values), np.uint32) if rows.times is None else rows.times
    entries = {"users": block.first + rows.owners, "films": rows.columns, "rating": rows.values}
    return pl.DataFrame({**entries, "timestamp": times}).to_arrow()


def _shuffle(entries: Any, side: Side, counts: Ints, timed: bool) -> list[Ref]:
    """The blocks of one side, each made on the node that is to keep it."""
    bounds = cuts(counts).tolist()
    pieces = entries.sort(side, boundaries=bounds[1:-1] or bounds[1:]).to_arrow_refs()
    # Ray Data may split a range into several pieces, or leave an empty one out.
    spans = ray.get([_span.remote(piece, side) for piece in pieces])
    blocks = []
    for (first, stop), home in zip(pairwise(bounds), homes(), strict=False):
        own = [p for p, (a, b) in zip(pieces, spans, strict=True) if a < stop and b >= first]
        task = _block.options(scheduling_strategy=home)
        blocks.append(task.remote(side, first, stop, timed, *own))
    return blocks


@ray.remote
def _span(piece: Any, side: Side) -> tuple[int, int]:
    return (piece[side][0].as_py(), piece[side][-1].as_py()) if len(piece) else (-1, -1)


@ray.remote
def _block(side: Side, first: int, stop: int, timed: bool, *pieces: Any) -> Block:
    nothing = pl.DataFrame(schema={"users": pl.Int32, "films": pl.Int32, "rating": pl.Float32})
    frame = pl.concat([nothing, *map(pl.DataFrame, pieces)], how="diagonal")
    frame = frame.filter(pl.col(side).is_between(first, stop - 1))
    if side == "films":
        frame = frame.sort("films", "users")
        starts = frame["films"].to_numpy().searchsorted(np.arange(first, stop + 1))
        return Block(first, Rows(starts, frame["users"].to_numpy(), frame["rating"].to_numpy()))
    frame = frame.sort("place") if "place" in frame else frame
    data = Dataset.of(
        frame.select("rating", *["timestamp"] * timed, userId="users", movieId="films")
    )
    films = data.catalogue.frame["movieId"].cast(pl.Int32).to_numpy()
    return Block(first, replace(data.ratings, columns=films[data.ratings.columns]))


def _tally(blocks: list[Ref], films: int) -> tuple[dict[Side, Ints], list[float]]:
    """The counts of both sides, and the lowest and highest rating."""
    users, by_film, ends = [], np.zeros(films, np.int64), []
    for ref in [_count.remote(block) for block in blocks]:
        counts, (rated, times), extremes = ray.get(ref)
        users.append(counts)
        by_film[rated] += times
        ends += extremes
    return {"users": np.concatenate(users), "films": by_film}, [min(ends), max(ends)]


@ray.remote
def _count(block: Block) -> tuple[Ints, Any, list[float]]:
    rows = block.rows
    extremes = [float(rows.values.min()), float(rows.values.max())]
    return rows.counts, np.unique(rows.columns, return_counts=True), extremes
