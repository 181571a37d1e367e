"""Commands that ask a model."""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Literal

import polars as pl
import typer

from matinee.cli import console
from matinee.cli.output import FormatOption, OutOption, show
from matinee.cli.sharing import Column
from matinee.cli.training import opened
from matinee.data.sources import Columns
from matinee.errors import MatineeError
from matinee.notes import note
from matinee.recommender.export import export as export_model
from matinee.recommender.options import Options
from matinee.recommender.training import check_engine

ModelOption = Annotated[
    Path | None, typer.Option("--model", help="A saved model, if not the default.", metavar="MODEL")
]
DataOption = Annotated[
    str | None,
    typer.Option("--data", help="Train on this once, and reuse the model.", metavar="DATA"),
]
Length = Annotated[int, typer.Option("-n", help="How many films.")]
Genres = Annotated[list[str] | None, typer.Option(help="Only these genres.", metavar="GENRE")]
NotGenres = Annotated[list[str] | None, typer.Option(help="None of these.", metavar="GENRE")]
Since = Annotated[int | None, typer.Option(help="From this year on.", metavar="YEAR")]
Until = Annotated[int | None, typer.Option(help="Up to this year.", metavar="YEAR")]
Titles = Annotated[list[str] | None, typer.Option(help="Repeat for each film.", metavar="TITLE")]


def recommend(
    user: Annotated[list[str] | None, typer.Option(help="A known user.", metavar="ID")] = None,
    ratings: Annotated[
        list[Path] | None, typer.Option(help="An export, or a list of ratings.", metavar="FILE")
    ] = None,
    like: Titles = None,
    dislike: Titles = None,
    everyone: Annotated[bool, typer.Option("--all", help="A list for every user.")] = False,
    together: Annotated[bool, typer.Option("--together", help="One list for a group.")] = False,
    n: Length = 20,
    sort: Annotated[Literal["match", "rating"], typer.Option(help="What comes first.")] = "match",
    genre: Genres = None,
    not_genre: NotGenres = None,
    since: Since = None,
    until: Until = None,
    among: Annotated[Path | None, typer.Option(help="Only these films.", metavar="FILE")] = None,
    watchlist: Annotated[
        Literal["only", "hide"] | None, typer.Option(help="Rank or hide the export's watchlist.")
    ] = None,
    adventure: Annotated[float, typer.Option(help="0 is familiar, 1 is far afield.")] = 0,
    engine: Annotated[Literal["local", "ray"], typer.Option(help="Where --all runs.")] = "local",
    address: Annotated[str | None, typer.Option(help="Of a running Ray cluster.")] = None,
    model: ModelOption = None,
    data: DataOption = None,
    form: FormatOption = None,
    out: OutOption = None,
) -> None:
    """List the films that someone is most likely to enjoy.

    \b
    matinee recommend --user 1
    matinee recommend --ratings letterboxd-export.zip --genre comedy --since 1990
    matinee recommend --like "Spirited Away" --like Amelie --dislike Armageddon
    matinee recommend --user 1 --user 2 --together
    matinee recommend --all --out lists.parquet
    """
    options = Options(n, sort, genre or (), not_genre or (), since, until, adventure, watchlist)
    named = bool(user or ratings or like or dislike)
    if everyone and (named or together):
        raise MatineeError("--all is for every user: leave out the other ways to say who.")
    check_engine(engine, address)
    if engine == "ray" and not everyone:
        raise MatineeError("--engine ray is for --all. A few lists are quicker without it.")
    if not (named or everyone or sys.stdin.isatty()):
        raise MatineeError("Say who the list is for: --user, --ratings, --like or --all.")
    recommender = opened(model, data)
    if not (named or everyone):
        users = recommender.data.users
        user = [typer.prompt(console.printable(f"User id ({users[0]} to {users[-1]})"), err=True)]

    if everyone:
        people = recommender.everyone()
        batches = recommender.stream(people, options, among)
        if engine == "ray":
            from matinee.recommender.cluster import stream_all

            batches = stream_all(recommender, options, among, address)
        show(_counted(batches, len(people), out), form, out)
        return
    people = recommender.people(user, ratings, like or (), dislike or ())
    lists = recommender.lists(people, options, among, together)
    if not people.histories.rows.columns.size:
        note("No film was found to go on, so this list is not a personal one.")
    if len(lists) < n:
        note(f"Only {len(lists)} unseen films fit.")
    show(lists, form, out)


def _counted(
    batches: Iterator[pl.DataFrame], users: int, out: Path | None
) -> Iterator[pl.DataFrame]:
    if out is None:  # A bar would be mixed up with the rows.
        yield from batches
        return
    with console.progress() as monitor:
        done = 0
        for batch in batches:
            done += batch["userId"].n_unique()
            monitor.progress("lists", done, users)
            yield batch


def predict(
    pairs: Annotated[Path, typer.Argument(help="A table of userId and movieId.")],
    user_column: Column = None,
    movie_column: Column = None,
    model: ModelOption = None,
    data: DataOption = None,
    form: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Predict each pair's rating, with an 80% interval.

    \b
    matinee predict pairs.csv --out predictions.csv
    """
    predictions = opened(model, data).predict(pairs, Columns(user_column, movie_column))
    if unknown := predictions["unknown"].count():
        note(f"{unknown:,} pairs have an unknown user or film, and are answered from the priors.")
    show(predictions, form, out)


def similar(
    title: Annotated[str, typer.Argument(help="With its year, if there are namesakes.")],
    n: Length = 20,
    genre: Genres = None,
    not_genre: NotGenres = None,
    since: Since = None,
    until: Until = None,
    model: ModelOption = None,
    data: DataOption = None,
    form: FormatOption = None,
    out: OutOption = None,
) -> None:
    """List the films most like one.

    \b
    matinee similar "Heat (1995)"
    """
    filters = {"genre": genre or (), "not_genre": not_genre or (), "since": since, "until": until}
    show(opened(model, data).similar(title, n, **filters), form, out)


def search(
    text: Annotated[str, typer.Argument(help="A title, or part of one.")],
    n: Length = 20,
    model: ModelOption = None,
    data: DataOption = None,
    form: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Find films by title. Typos, accents and articles don't matter.

    \b
    matinee search "shawshenk"
    """
    show(opened(model, data).search(text, n), form, out)


def match(
    file: Annotated[Path, typer.Argument(help="An export, or a list of ratings.")],
    model: ModelOption = None,
    data: DataOption = None,
    form: FormatOption = None,
    out: OutOption = None,
) -> None:
    """Show which film each row of an export is taken for.

    \b
    matinee match letterboxd-export.zip
    """
    show(opened(model, data).match(file), form, out)


def info(
    model: ModelOption = None,
    data: DataOption = None,
    form: Annotated[Literal["table", "json"], typer.Option("--format")] = "table",
) -> None:
    """Say what a model is and what it was trained on.

    \b
    matinee info --model films.matinee
    """
    facts = opened(model, data).info()
    if form == "json":
        print(json.dumps(facts))
        return
    for name, value in facts.items():
        shown = " to ".join(map(str, value)) if name == "scale" and value else value
        print(f"{name.replace('_', ' '):<16}{'none' if shown is None else shown}")


def export(
    out: Annotated[Path, typer.Option(help="Write here.", metavar="DIR")] = Path("matinee-export"),
    model: ModelOption = None,
    data: DataOption = None,
) -> None:
    """Write the factors, the ids and the catalogue as Parquet.

    \b
    matinee export --out factors
    """
    recommender = opened(model, data)
    paths = export_model(recommender, out)
    if recommender.model.film_factors() is None:
        note(f"{recommender.recipe['algorithm']} has no factors: the files hold ids and counts.")
    note(f"Wrote {', '.join(path.name for path in paths)} in {out}")
