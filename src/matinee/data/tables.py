"""The one place where a file becomes a table, and its cells become ids, numbers and times."""

import gzip
import io
import os
import re
import zlib
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path
from typing import IO, Any, Protocol, Self

import numpy as np
import polars as pl
from polars.exceptions import PanicException, PolarsError

from matinee.data import dates, delimited
from matinee.data.dates import DateOrder
from matinee.errors import MatineeError

MAX_UNPACKED = 2 << 30  # bytes; ML-32M's ratings unpack to 0.9 GB


class PandasFrame(Protocol):
    """Stands for `pandas.DataFrame`, as Matinee does not depend on pandas."""

    def items(self) -> Any: ...
    def reset_index(self) -> Any: ...


Source = str | os.PathLike[str] | pl.DataFrame | pl.LazyFrame | PandasFrame


@dataclass(frozen=True)
class Table:
    """Cells as they were written. Each reading method names the first cell that it cannot take.

    With `widen=False` they may answer in 32 bits, which saves copies of a large table.
    """

    frame: pl.DataFrame
    name: str
    place: Callable[[int], str]  # where a row is in the source, as in "ratings.csv, line 7"

    @classmethod
    def joined(cls, parts: list[Self], name: str) -> Self:
        """The parts of one table, end to end."""
        if len(parts) == 1:
            return parts[0]
        first = parts[0]
        for part in parts:
            if set(part.frame.columns) != set(first.frame.columns):
                raise MatineeError(
                    f"{part.name} and {first.name} are not parts of one table, as their columns "
                    "differ. Name the file that holds the ratings."
                )
        try:
            frame = pl.concat([part.frame for part in parts], how="diagonal_relaxed")
        except PolarsError as error:
            raise MatineeError(f"The files in {name} differ in their types: {error}") from error
        starts = [0, *accumulate(len(part.frame) for part in parts)]

        def place(row: int) -> str:
            part = bisect_right(starts, row) - 1
            return parts[part].place(row - starts[part])

        return cls(frame, name, place)

    def find(self, *names: str) -> str | None:
        """The column with the earliest of these names, whatever its case and punctuation."""
        columns = {_plain(column): column for column in reversed(self.frame.columns)}
        columns |= {column: column for column in self.frame.columns}
        return next(filter(None, (columns.get(n) or columns.get(_plain(n)) for n in names)), None)

    def require(self, what: str, *names: str) -> str:
        """As `find`, for a column that must be there."""
        if column := self.find(*names):
            return column
        found = ", ".join(repr(column[:40]) for column in self.frame.columns[:20])
        raise MatineeError(
            f"{self.name} has no {what} column. Expected a header with "
            f"{' or '.join(map(repr, names[:3]))}, but found {found or 'nothing'}."
        )

    def reject(self, column: str, faulty: pl.Series, problem: str) -> None:
        """Raise an error about the first marked cell, if there is one."""
        if faulty.any():
            row = faulty.arg_true()[0]
            value = self.frame[row, column]
            shown = "blank" if value is None or not str(value).strip() else repr(str(value)[:80])
            raise MatineeError(f"{self.place(row)}: {column} is {shown}, {problem}.")

    def text(self, column: str) -> pl.Series:
        """Text with composed accents and without stray spaces; blanks are null."""
        cells = self.frame[column]
        if cells.dtype.is_nested() or cells.dtype in (pl.Object, pl.Binary, pl.Duration):
            raise MatineeError(f"{self.name}: {column} holds {cells.dtype}, not text or numbers.")
        return clean(cells).replace("", None)

    def ids(self, column: str, *, widen: bool = True) -> pl.Series:
        """Int64 if every id is a whole number, and text otherwise. A blank is an error."""
        cells = self.frame[column]
        ids = cells if cells.dtype.is_numeric() else self.text(column)
        self.reject(column, ids.is_null(), "but every row needs one")
        if not widen and ids.dtype.is_integer():
            narrow = ids.cast(pl.UInt32, strict=False)
            if not narrow.has_nulls():
                return narrow
        whole = whole_numbers(ids)
        if not whole.has_nulls():
            return whole
        ids = clean(ids)
        self.reject(
            column,
            whole.is_null() if cells.dtype.is_float() else ids.str.contains(r"^\d[.,]\d+E\+\d+$"),
            "which is no exact id. Store the ids as text or whole numbers",
        )
        return ids

    def numbers(self, column: str, *, widen: bool = True) -> pl.Series:
        """Finite Float64, written with a decimal point or comma; blanks are null."""
        cells = self.frame[column]
        if cells.dtype.is_numeric() or cells.dtype == pl.Boolean:
            numbers = cells if not widen and cells.dtype == pl.Float32 else cells.cast(pl.Float64)
        else:
            cells = self.text(column)
            numbers = cells.str.replace(",", ".", literal=True).cast(pl.Float64, strict=False)
            commas = cells.str.contains(",", literal=True)
            if cells.filter(commas).str.contains(r"^[1-9]\d{0,2},\d{3}$").all():
                self.reject(column, commas, "where the comma may mark decimals or thousands")
        faulty = cells.is_not_null() & ~numbers.is_finite().fill_null(False)
        self.reject(column, faulty, "which is not a number")
        return numbers

    def times(
        self, column: str, order: DateOrder | None = None, *, widen: bool = True
    ) -> pl.Series:
        """Int64 seconds since 1970; blanks are null. `order` settles 01/02/2024."""
        cells = self.frame[column]
        if cells.dtype in (pl.Date, pl.Datetime):
            seconds = cells.dt.epoch("s")
        elif cells.dtype.is_integer():
            seconds = dates.from_numbers(cells)
        elif cells.dtype.is_numeric():
            seconds = dates.from_numbers(self.numbers(column))
        else:
            cells = self.text(column)
            if cells.drop_nulls()[:1].str.contains(r"^\d+([.,]\d+)?([eE]\+?\d+)?$").all():
                seconds = dates.from_numbers(self.numbers(column))
            else:
                seconds = self._written_times(column, cells, order)
        self.reject(column, seconds.is_null() & cells.is_not_null(), "which is not a date")
        narrow = seconds.cast(pl.UInt32, strict=False).alias(column)
        self.reject(column, narrow.is_null() & cells.is_not_null(), "which is outside 1970–2105")
        return narrow.cast(pl.Int64) if widen else narrow

    def _written_times(self, column: str, text: pl.Series, order: DateOrder | None) -> pl.Series:
        day_first = dates.from_text(text, order or "dmy")
        if order or not text.str.contains(r"^\d\d?[/-]\d").any():
            return day_first
        month_first = dates.from_text(text, "mdy")
        if day_first.null_count() == month_first.null_count() == text.null_count():
            self.reject(
                column,
                day_first != month_first,
                "which is ambiguous: no row shows whether the day or the month comes first. "
                "Write dates like 2024-01-31 or, for training data, give --date-order",
            )
        return min(day_first, month_first, key=pl.Series.null_count)


def clean(cells: pl.Series) -> pl.Series:
    """Cells as text, equal wherever they look the same."""
    text = cells.cast(pl.String).str.normalize("NFC")
    return text.str.replace_all("\N{NO-BREAK SPACE}", " ", literal=True).str.strip_chars()


def whole_numbers(ids: pl.Series) -> pl.Series:
    """Each id as Int64 if it is a whole number however written, and null if it is not."""
    if ids.dtype.is_integer():
        return ids.cast(pl.Int64, strict=False)
    if ids.dtype.is_float():
        exact = (ids == ids.floor()) & (ids.abs() < 2**53)
        return ids.cast(pl.Int64, strict=False).set(~exact.fill_null(False), None)
    text = ids.cast(pl.String).str.strip_chars()
    return text.str.replace(r"\.0+$", "").cast(pl.Int64, strict=False)


def read_table(source: Source, fields: Sequence[str] = ()) -> Table:
    """Read a file, as `parse_table` does, or take a pandas or Polars frame."""
    if isinstance(source, str | os.PathLike):
        path, name = Path(source).expanduser(), str(source)
        with reading(path):
            if delimited.is_streamable(path):
                return _tidy(*delimited.split(path, name, fields), name, "line")
            return parse_table(path.read_bytes(), name, fields)
    if isinstance(source, pl.DataFrame | pl.LazyFrame):
        frame = source.lazy().collect()
    elif hasattr(source, "columns") and hasattr(source, "reset_index"):
        frame = _from_pandas(source)
    else:
        raise MatineeError(f"Expected a path, or a pandas or Polars frame, not {type(source)}.")
    return _tidy(frame, range(1, len(frame) + 1), "The frame", "row")


def parse_table(data: bytes, name: str, fields: Sequence[str] = ()) -> Table:
    """Read Parquet or delimited text, perhaps gzipped. `fields` stands in for a missing header."""
    try:
        if data.startswith(b"\x1f\x8b"):
            data = within_limit(gzip.GzipFile(fileobj=io.BytesIO(data)), name)
        if data.startswith(b"PAR1"):
            frame = pl.read_parquet(data)
            return _tidy(frame, range(1, len(frame) + 1), name, "row")
    except (OSError, EOFError, zlib.error, PolarsError, PanicException) as error:
        raise MatineeError(f"{name} is damaged: {error}") from error
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise MatineeError(f"{name} is a workbook or a zip, not a table. Save it as CSV.")
    return _tidy(*delimited.split(data, name, fields), name, "line")


def read_bytes(path: Path) -> bytes:
    """The content of a file, or a clear error."""
    with reading(path):
        return path.read_bytes()


@contextmanager
def reading(path: Path) -> Iterator[None]:
    """Turn a failure to read `path` into a clear error."""
    try:
        yield
    except OSError as error:
        raise MatineeError(f"Could not read {path}: {error.strerror or error}.") from error


def within_limit(packed: IO[bytes] | gzip.GzipFile, name: str) -> bytes:
    """Unpack a stream into memory, stopping at `MAX_UNPACKED` whatever size it claims."""
    unpacked = io.BytesIO()
    while chunk := packed.read(1 << 20):
        if unpacked.write(chunk) and unpacked.tell() > MAX_UNPACKED:
            raise MatineeError(f"{name} unpacks to over {MAX_UNPACKED >> 30} GB. Unpack it first.")
    return unpacked.getvalue()


def _from_pandas(frame: Any) -> pl.DataFrame:
    """Convert by column: `pl.from_pandas` needs PyArrow, and refuses ids of mixed types."""
    if any(name is not None and name not in frame.columns for name in frame.index.names):
        frame = frame.reset_index()
    columns: dict[str, pl.Series] = {}
    for name, cells in frame.items():
        if str(name) in columns:
            raise MatineeError(f"The frame has two columns named {name!r}.")
        if cells.dtype.kind == "M" and cells.dt.tz:
            cells = cells.dt.tz_convert(None)
        elif cells.dtype == object and any(isinstance(c, list | np.ndarray) for c in cells[:1000]):
            cells = cells.str.join("|")
        values = cells.to_numpy()
        if values.dtype.kind == "M":
            values = values.astype("datetime64[ms]")
        elif values.dtype.kind not in "biuf":
            values = cells.astype("string").to_numpy(object, na_value="").tolist()
        columns[str(name)] = pl.Series(values, nan_to_null=True)
    return pl.DataFrame(columns)


def _tidy(frame: pl.DataFrame, lines: delimited.Lines, name: str, unit: str) -> Table:
    """Leave out the rows that hold nothing."""
    cells = frame.lazy().with_columns(pl.col(pl.String).str.strip_chars().replace("", None))
    if frame.width and cells.select(pl.first().has_nulls()).collect().item():
        filled = cells.select(pl.any_horizontal(pl.all().is_not_null())).collect().to_series()
        if isinstance(lines, range):
            lines = pl.int_range(lines.start, lines.stop, eager=True)
        frame, lines = frame.filter(filled), lines.filter(filled)
    return Table(frame, name, lambda row: f"{name}, {unit} {lines[row]}")


def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
