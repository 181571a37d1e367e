"""Rows on stdout or in a file: as a table to read, or in a form for programs."""

import re
import sys
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from enum import StrEnum
from itertools import chain
from pathlib import Path
from typing import Annotated, BinaryIO

import polars as pl
import typer

from matinee.cli.console import UNPRINTABLE, printable
from matinee.data.exports import letterboxd_list
from matinee.data.spreadsheets import spreadsheet_safe
from matinee.errors import MatineeError
from matinee.files import replacing


class Format(StrEnum):
    table = "table"
    csv = "csv"
    json = "json"
    parquet = "parquet"
    letterboxd = "letterboxd"


FormatOption = Annotated[
    Format | None,
    typer.Option("--format", help="By default a table, or what the name of --out suggests."),
]
OutOption = Annotated[
    Path | None, typer.Option("--out", help="Write to this file.", metavar="FILE")
]

HEADINGS = {"rank": "#", "userId": "User", "movieId": "Id", "predicted": "Stars"}
OTHER_KINDS = (".matinee", ".sqlite", ".zip", ".gz", ".xls", ".xlsx")  # Not to be filled with CSV.
TABLE_ROWS = 2_000  # Rich lays out about this many in a second.


def show(
    frames: pl.DataFrame | Iterable[pl.DataFrame], form: Format | None, out: Path | None
) -> None:
    """Write one frame, or a stream of frames with the same columns, in bounded memory."""
    batches = iter([frames] if isinstance(frames, pl.DataFrame) else frames)
    if form is None:
        form = Format.__members__.get(out.suffix[1:].lower(), Format.csv) if out else Format.table
    if out and out.suffix.lower() in OTHER_KINDS:
        raise MatineeError(f"Cannot write {out}. Expected a name such as .csv, .json or .parquet.")
    first = next(batches)  # Any refusal comes now, before a file is opened.
    if form == Format.letterboxd and "imdbId" not in first:
        raise MatineeError("Only a list of films can be written for Letterboxd.")
    if form == Format.parquet and out is None:
        raise MatineeError("Parquet needs a file: give --out.")
    batches = chain([first], batches)
    with _opened(out) as file:
        if form == Format.parquet:
            from polars.io.plugins import register_io_source

            register_io_source(lambda *_: batches, schema=first.schema).sink_parquet(file)
        elif form == Format.json:
            rows = (_json(batch)[1:-1].encode() for batch in batches if len(batch))
            file.write(b"[" + next(rows, b""))
            file.writelines(b"," + row for row in rows)
            file.write(b"]\n")
        elif form == Format.table:
            for batch in batches:
                for part in batch.iter_slices(TABLE_ROWS) if len(batch) else [batch]:
                    file.write(_table(part, to_terminal=out is None).encode())
        else:
            for batch in batches:
                shown = letterboxd_list(batch) if form == Format.letterboxd else batch
                file.write(
                    spreadsheet_safe(shown).write_csv(include_header=batch is first).encode()
                )


@contextmanager
def _opened(out: Path | None) -> Iterator[BinaryIO]:
    if out is None:
        yield sys.stdout.buffer
    else:
        with replacing(out) as draft, draft.open("wb") as file:
            yield file


def _json(frame: pl.DataFrame) -> str:
    """Polars escapes only the control characters that JSON forbids; a terminal obeys more."""
    return re.sub(UNPRINTABLE, lambda found: f"\\u{ord(found[0]):04x}", frame.write_json())


def _table(frame: pl.DataFrame, to_terminal: bool) -> str:
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    frame = _for_reading(frame)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False, collapse_padding=True)
    for name, kind in frame.schema.items():
        style = {"title": "bold", "predicted": "yellow", "genres": "dim", "range": "dim"}.get(name)
        heading = Text(HEADINGS.get(name) or printable(name).replace("_", " ").capitalize())
        narrow = kind.is_numeric() or name == "range"
        table.add_column(
            heading, style=style, justify="right" if narrow else "left", no_wrap=narrow
        )
    text = pl.all().cast(pl.String).fill_null("").str.replace_all(UNPRINTABLE, "\ufffd")
    for row in frame.select(text).iter_rows():
        table.add_row(*map(Text, row))
    live = to_terminal and sys.stdout.isatty()
    console = Console(force_terminal=live, width=None if live else 240)
    with console.capture() as captured:
        console.print(table)
    return "".join(f"{line.rstrip()}\n" for line in captured.get().splitlines())


def _for_reading(frame: pl.DataFrame) -> pl.DataFrame:
    """Fewer and shorter columns than programs get."""
    frame = frame.drop("imdbId", "tmdbId", strict=False).with_columns(
        pl.selectors.matches("^genres$").list.join(", ").replace("", None),
        pl.selectors.matches("^because$").list.join("; ").replace("", None),  # Titles have commas.
        pl.selectors.starts_with("predicted", "low", "high").round(1),
        pl.selectors.matches("^similarity$").round(2),
    )
    if "low" in frame:
        frame = frame.with_columns(low=pl.format("{}–{}", "low", "high")).drop("high")
        frame = frame.rename({"low": "range"})
    if "because" in frame:  # A list of films: the title is enough, and one user needs no label.
        frame = frame.with_columns(pl.coalesce("title", pl.col("movieId").cast(pl.String)))
        alone = "userId" in frame and frame["userId"].n_unique() == 1
        frame = frame.drop("movieId", *["userId"] * alone)
    return frame.select(c for c in frame if frame.is_empty() or c.null_count() < len(c))
