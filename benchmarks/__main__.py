"""Run Matinee and its peers side by side, and write Markdown tables.

It needs `pip install --group peers '.[tensorflow,ray]'`, and a machine that is otherwise idle.
"""

import argparse
import io
import logging
import os
import platform
import tempfile
import traceback
from collections.abc import Iterable, Iterator
from contextlib import redirect_stdout
from importlib.metadata import version
from pathlib import Path

import polars as pl

from benchmarks import accuracy, scale, speed
from benchmarks.bench import SIZES, Bench, Row

GROUPS = {"speed": speed.ROWS, "accuracy": accuracy.ROWS, "scale": scale.ROWS}
LIBRARIES = ("matinee", "implicit", "irspack", "scikit-surprise", "myfm", "cmfrec")


def arguments() -> argparse.Namespace:
    names = "; ".join(f"{group} ({', '.join(rows)})" for group, rows in GROUPS.items())
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    add = parser.add_argument
    add("names", nargs="*", default=["speed"], help=f"groups or rows: {names}")
    add("--data", default="ml-latest-small", help="the real ratings, as matinee train takes them")
    add("--titles", type=Path, help="ML-32M's movies.csv, to title the synthetic films")
    add("--cache", type=Path, default=Path(tempfile.gettempdir(), "matinee-benchmarks"))
    add("--largest", choices=SIZES, default=SIZES[-1], help="use this in place of larger sizes")
    add("--seeds", type=int, default=3, help="the accuracy rows use seeds 1 to this")
    add("--dense-steps", type=int, default=500, help="of the dense recipe; 5000 is all of it")
    add("--out", type=Path, help="write the tables here, afresh after each row")
    asked = parser.parse_args()
    if unknown := set(asked.names).difference(GROUPS, *GROUPS.values()):
        parser.error(f"unknown {', '.join(unknown)}; expected {names}")
    return asked


def line(cells: Iterable[str | None]) -> str:
    return f"| {' | '.join(cell or '' for cell in cells)} |"


def markdown(tables: dict[str, list[Row]]) -> str:
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    lines = [f"{os.cpu_count()} cores, {platform.machine()}, Python {platform.python_version()}"]
    lines[0] += f"; {libraries}."
    for group, rows in tables.items():
        table = pl.DataFrame(rows)
        if group == "scale":
            table = table.pivot("Data", index="Work", aggregate_function="first")
        lines += ["", f"## {group.capitalize()}", "", line(table.columns)]
        lines += [line(["---"] * table.width), *map(line, table.iter_rows())]
    return "\n".join(lines) + "\n"


def quietly(rows: Iterator[Row]) -> Iterator[Row]:
    """Some peers draw progress bars on stdout."""
    while True:
        with redirect_stdout(io.StringIO()):
            row = next(rows, None)
        if row is None:
            return
        yield row


def main() -> None:
    asked, tables, failed = arguments(), {}, []
    asked.cache.mkdir(parents=True, exist_ok=True)
    logging.getLogger("matinee").setLevel(logging.ERROR)
    bench = Bench(
        asked.data, asked.cache, asked.titles, asked.largest, asked.seeds, asked.dense_steps
    )
    for wanted in asked.names:
        for group, rows in GROUPS.items():
            for name in (name for name in rows if wanted in (group, name)):
                try:
                    for row in quietly(rows[name](bench)):
                        tables.setdefault(group, []).append(row)
                        print(line(row.values()), flush=True)
                        if asked.out:
                            asked.out.write_text(markdown(tables), "utf-8")
                except Exception:  # One row's failure must not cost the rest of a long run.
                    traceback.print_exc()
                    failed.append(name)
    print(f"\n{markdown(tables)}", end="")
    if failed:
        raise SystemExit(f"Failed: {', '.join(failed)}")


main()
