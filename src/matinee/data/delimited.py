"""Delimited text, as programs write it and as spreadsheets save it, split into cells."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import polars as pl

from matinee.errors import MatineeError

LARGE = 1 << 20  # bytes from which Polars parses a file, if it is regular enough
SAMPLE = 1 << 16  # bytes from which the layout is judged
WIDE, MOST_CELLS = 30, 10_000_000  # short rows under a wide header are padded, up to a point
COLONS = "\x1f"  # stands for MovieLens's "::", as parsers take one character
ALONE = "\x1e"  # a separator that never occurs, for a single column
HEADING = re.compile(r"(?i)((movie|film)[ _]?)?(title|name)|movie|film")
NUMBER = re.compile(r"-?\d+([.,]\d+)?")

Lines = range | pl.Series


def split(
    source: bytes | Path, name: str, fields: Sequence[str] = ()
) -> tuple[pl.DataFrame, Lines]:
    """The rows below the header, and the line on which each starts.

    A path must pass `is_streamable`. `fields` names the columns if there proves to be no header.
    """
    if isinstance(source, bytes):
        if not source.isascii():
            source = _utf8(source, name)
        if b"::" in source[:SAMPLE].partition(b"\n")[0]:
            source = source.replace(b"::", COLONS.encode())
    sample = _read(source, SAMPLE).decode(errors="ignore")
    # With no separator in sight, the first wins. It must be one that undoes quotes.
    separator = max(ALONE + COLONS + "\t;,|", key=lambda mark: _regularity(sample, mark, name))
    if _is_list_of_titles(list(islice(_records(sample, separator, name), 100))):
        separator = ALONE
    top = list(islice(_records(sample, separator, name), 100))
    header, skip = _header(top, name, fields)
    if len(header) > WIDE:
        text = _read(source)
        if len(header) * count_lines(text) > max(MOST_CELLS, len(text)):
            raise MatineeError(f"{name} has {len(header):,} columns, far more than its rows fill.")
    if (len(source) if isinstance(source, bytes) else source.stat().st_size) >= LARGE:
        columns = zip(*(cells for line, cells in top if line > skip), strict=False)
        as_text = dict.fromkeys(header, pl.String())
        for schema in (as_text | dict(zip(header, map(_type, columns), strict=False)), as_text):
            with suppress(pl.exceptions.PolarsError):
                return _split_fast(source, separator, schema, skip)
    return _split_with_care(_utf8(_read(source), name).decode(), separator, header, skip, name)


def count_lines(text: bytes) -> int:
    return max(text.count(b"\n"), text.count(b"\r"))


def is_streamable(path: Path) -> bool:
    """Whether Polars can take a file straight from the disk, which halves the memory needed."""
    return path.is_file() and (start := _read(path, SAMPLE)).isascii() and b"::" not in start


def _read(source: bytes | Path, size: int | None = None) -> bytes:
    if isinstance(source, bytes):
        return source[:size]
    with source.open("rb") as file:
        return file.read(size)


def _utf8(data: bytes, name: str) -> bytes:
    with suppress(UnicodeDecodeError):
        return data.decode("utf-8-sig").encode()
    import charset_normalizer

    encodings = ["utf_8", "utf_16", "cp1252"]
    text = charset_normalizer.from_bytes(data, threshold=10, cp_isolation=encodings).best()
    if text is None:
        raise MatineeError(f"{name} is not text that Matinee can read. Save it as CSV in UTF-8.")
    return str(text).encode()


def _records(
    text: str, separator: str, name: str, strict: bool = False
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with its first line."""
    reader = csv.reader(
        io.StringIO(text, newline=""),
        delimiter=separator,
        quoting=csv.QUOTE_NONE if separator == COLONS else csv.QUOTE_MINIMAL,
        skipinitialspace=True,
        strict=strict,
    )
    line = 1
    try:
        for cells in reader:
            if "".join(cells).strip():
                yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise MatineeError(f"{name}, line {line}: a quotation mark is astray ({error}).") from error


def _regularity(sample: str, separator: str, name: str) -> int:
    """How many of the first rows the separator splits alike."""
    widths = Counter(len(cells) for _, cells in islice(_records(sample, separator, name), 100))
    return max((count for width, count in widths.items() if width > 1), default=0)


def _is_list_of_titles(top: list[tuple[int, list[str]]]) -> bool:
    """Whether a lone "title" heads the only column, commas and all, and not a whole table."""
    rows = [[cell.strip() for cell in cells] for _, cells in top]
    tabular = sum(len(cells) > 1 and any(map(NUMBER.fullmatch, cells)) for cells in rows)
    return tabular < len(rows) / 10 and HEADING.fullmatch(",".join(rows[0])) is not None


def _header(
    top: list[tuple[int, list[str]]], name: str, fields: Sequence[str]
) -> tuple[list[str], int]:
    """The column names and their line: the fullest row without numbers, as titles are short."""
    if not top:
        raise MatineeError(f"{name} is empty.")
    rows = [(line, [cell.strip() for cell in cells]) for line, cells in top]
    wordy = [row for row in rows if not any(map(NUMBER.fullmatch, row[1]))]
    if fields and rows[0] not in wordy:
        return list(fields[: max(len(cells) for _, cells in rows)]), 0
    line, cells = max(wordy or rows[:1], key=lambda row: len(set(row[1]) - {""}))
    header = [cell or f"Unnamed: {place}" for place, cell in enumerate(cells)]
    for column, count in Counter(header).items():
        if count > 1:
            raise MatineeError(f"{name}, line {line}: {count} columns are named {column!r}.")
    return header, line


def _type(cells: Sequence[str]) -> pl.DataType:
    """The smallest type for a column that starts so. Leading zeros may matter, so they are text."""
    if not all(re.fullmatch(r"(0|[1-9]\d{0,17})(\.\d+)?", cell) for cell in cells):
        return pl.String()
    if "".join(cells).isdigit():
        return pl.UInt32() if max(map(int, cells)) < 2**31 else pl.Int64()
    stars = max(map(len, cells)) <= 3 and any(cell.endswith(".5") for cell in cells)
    return pl.Float32() if stars else pl.Float64()


def _split_fast(
    source: bytes | Path, separator: str, schema: Mapping[str, pl.DataType], skip: int
) -> tuple[pl.DataFrame, Lines]:
    frame = pl.read_csv(
        source,
        glob=False,
        has_header=False,
        separator=separator,
        quote_char=None if separator == COLONS else '"',
        skip_lines=skip,
        schema=schema,
    )
    if frame.is_empty():
        raise pl.exceptions.NoDataError("lines end in a way that Polars does not know")
    breaks = pl.sum_horizontal(0, pl.col(pl.String).str.count_matches("\n", literal=True))
    if not frame.select(breaks.sum()).item():
        return frame, range(skip + 1, skip + 1 + len(frame))
    return frame, frame.select((breaks + 1).cum_sum() - breaks + skip).to_series()


def _split_with_care(
    text: str, separator: str, header: list[str], skip: int, name: str
) -> tuple[pl.DataFrame, Lines]:
    """Slower, but it takes ragged rows and odd quoting, and can say which line is at fault."""
    width, schema = len(header), dict.fromkeys(header, pl.String)
    records = (row for row in _records(text, separator, name, strict=True) if row[0] > skip)
    frames, lines = [pl.DataFrame(schema=schema)], [pl.Series(dtype=pl.Int64)]
    while batch := list(islice(records, 10_000)):
        for line, cells in batch:
            if "".join(cells[width:]).strip():
                raise MatineeError(
                    f"{name}, line {line}: {len(cells)} values under {width} columns: {cells}."
                )
            cells[:] = cells[:width] + [""] * (width - len(cells))
        frames.append(pl.DataFrame([cells for _, cells in batch], schema, orient="row"))
        lines.append(pl.Series([line for line, _ in batch]))
    return pl.concat(frames), pl.concat(lines)
