"""Profiles in SQLite. A change is on disk by the time that its method returns."""

import sqlite3
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import polars as pl

from matinee.data.entries import SCHEMA
from matinee.errors import MatineeError, NotFoundError

VERSION = 1
COLUMNS = {name: kind for name, kind in SCHEMA.items() if name != "userId"}

# AUTOINCREMENT never gives an id out twice, so neither a cache nor an open page can mistake one.
_TABLES = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS profiles (id INTEGER PRIMARY KEY AUTOINCREMENT, name TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    profile INTEGER NOT NULL REFERENCES profiles ON DELETE CASCADE,
    name TEXT, original TEXT, year INTEGER, movieId TEXT, imdbId INTEGER, tmdbId INTEGER,
    kind TEXT NOT NULL, rating REAL, top REAL NOT NULL, time INTEGER, is_film INTEGER NOT NULL
);
CREATE INDEX IF NOT EXISTS entries_of_profile ON entries (profile);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_SETTINGS = "PRAGMA foreign_keys = ON; PRAGMA synchronous = EXTRA; PRAGMA secure_delete = ON;"


class Database:
    """Threads may share it. An entry never changes: it is removed, and another is added."""

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        self._lock = threading.Lock()
        try:
            self._connection = sqlite3.connect(path, timeout=30, check_same_thread=False)
            (version,) = self._connection.execute("PRAGMA user_version").fetchone()
            self._connection.executescript(_SETTINGS + ("" if version else _TABLES))
        except sqlite3.Error as error:
            raise MatineeError(f"Could not open the profiles in {path}: {error}.") from error
        if version > VERSION:
            self.close()
            raise MatineeError(f"{path} is from a newer Matinee (schema {version}). Upgrade.")

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def names(self) -> dict[int, str]:
        with self._transaction() as sql:
            return dict(sql("SELECT id, name FROM profiles ORDER BY id"))

    def create(self, name: str) -> int:
        with self._transaction() as sql:
            return int(sql("INSERT INTO profiles (name) VALUES (?)", [name]).lastrowid)

    def rename(self, profile: int, name: str) -> None:
        with self._transaction(profile) as sql:
            sql("UPDATE profiles SET name = ? WHERE id = ?", [name, profile])

    def delete(self, profile: int) -> None:
        with self._transaction(profile) as sql:
            sql("DELETE FROM profiles WHERE id = ?", [profile])

    def entries(self, profile: int) -> pl.DataFrame:
        """Each entry's `id` and `COLUMNS`, oldest first."""
        query = f"SELECT id, {', '.join(COLUMNS)} FROM entries WHERE profile = ? ORDER BY id"
        with self._transaction(profile) as sql:
            found = sql(query, [profile]).fetchall()
        return pl.DataFrame(found, {"id": pl.Int64, **COLUMNS}, orient="row")

    def change(self, profile: int, remove: Iterable[int], add: pl.DataFrame | None = None) -> None:
        """Remove some entries by id and add others, all or nothing."""
        added = [] if add is None else add.select(pl.lit(profile), *COLUMNS).rows()
        insert = (
            f"INSERT INTO entries (profile, {', '.join(COLUMNS)}) VALUES (?{', ?' * len(COLUMNS)})"
        )
        with self._transaction(profile) as sql:
            for entry in remove:
                sql("DELETE FROM entries WHERE profile = ? AND id = ?", [profile, entry])
            for row in added:
                sql(insert, row)

    @contextmanager
    def _transaction(self, profile: int | None = None) -> Iterator[Callable[..., Any]]:
        with self._lock, self._connection:
            sql = self._connection.execute
            if profile and not sql("SELECT 1 FROM profiles WHERE id = ?", [profile]).fetchone():
                raise NotFoundError(f"There is no profile {profile}.")
            yield sql
