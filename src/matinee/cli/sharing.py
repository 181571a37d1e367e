"""Options that several commands take, declared once."""

import os
from collections.abc import Callable
from functools import wraps
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Annotated, Any

import typer

from matinee.data.dates import DateOrder
from matinee.data.sources import Columns
from matinee.errors import MatineeError
from matinee.files import check_writable

Arguments = dict[str, Any]
Command = Callable[..., None]

INPUTS = ("data", "movies", "test", "settings", "model", "ratings", "among", "pairs", "file")
DATA_HELP = "A file, a folder, a zip, a MovieLens release such as ml-32m, or sample."
Seed = Annotated[int, typer.Option(help="The same seed gives the same result.")]
Column = Annotated[str | None, typer.Option(help="Its name, if unusual.", metavar="NAME")]
OptionalColumn = Annotated[str | None, typer.Option(help="Its name, or none.", metavar="NAME")]


def reading(
    movies: Annotated[
        Path | None, typer.Option(help="The catalogue of titles.", metavar="FILE")
    ] = None,
    liked: Annotated[float | None, typer.Option(help="The least rating that is liked.")] = None,
    user_column: Column = None,
    movie_column: Column = None,
    rating_column: OptionalColumn = None,
    time_column: OptionalColumn = None,
    date_order: Annotated[DateOrder | None, typer.Option(help="How to read 01/02/2024.")] = None,
) -> Arguments:
    columns = Columns(user_column, movie_column, rating_column, time_column, date_order)
    return {"movies": movies, "liked": liked, "columns": columns}


def overriding(
    factors: Annotated[int | None, typer.Option(help="Numbers that describe each film.")] = None,
    iterations: Annotated[int | None, typer.Option(help="Passes over the ratings.")] = None,
    regularisation: Annotated[float | None, typer.Option(help="Penalty on large factors.")] = None,
    learning_rate: Annotated[float | None, typer.Option(help="Of classic's steps.")] = None,
) -> Arguments:
    return {name: value for name, value in locals().items() if value is not None}


def sharing(*groups: Callable[..., Arguments]) -> Callable[[Command], Command]:
    """Add each group's options to a command, whose `**arguments` get what the groups return."""

    def decorate(command: Command) -> Command:
        @wraps(command)
        def run(**given: Any) -> None:
            for group in groups:
                given |= group(**{name: given.pop(name) for name in signature(group).parameters})
            command(**given)

        every = (p for part in (command, *groups) for p in signature(part).parameters.values())
        options = [p for p in every if p.kind != Parameter.VAR_KEYWORD]
        run.__signature__ = Signature(options)  # type: ignore[attr-defined]
        return run

    return decorate


def guarded(command: Command) -> Command:
    """Make a command check, before its work, that it can write and will overwrite no input."""

    @wraps(command)
    def run(**given: Any) -> None:
        named = [given.get(name) or [] for name in INPUTS]
        inputs = [one for some in named for one in (some if isinstance(some, list) else [some])]
        files = list(filter(os.path.isfile, inputs))
        for out in filter(None, map(given.get, ("out", "report"))):
            if out.is_file() and any(map(out.samefile, files)):
                raise MatineeError(f"Writing {out} would overwrite the input. Name another file.")
            check_writable(out / "any" if out.is_dir() else out)
        command(**given)

    return run
