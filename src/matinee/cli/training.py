"""Commands that make a model."""

import json
from pathlib import Path
from typing import Annotated, Any

import typer
import xxhash

import matinee
from matinee.cli import console
from matinee.data.dates import DateOrder
from matinee.data.sources import Columns, files_of
from matinee.errors import MatineeError
from matinee.files import home
from matinee.models import ALGORITHMS, DEFAULT
from matinee.notes import note
from matinee.recommender import Recommender, load

FIRST_DATA = "ml-latest-small"

DATA_HELP = "A file, a folder, a zip, a MovieLens release such as ml-32m, or sample."
Movies = Annotated[Path | None, typer.Option(help="The catalogue of titles.", metavar="FILE")]
Seed = Annotated[int, typer.Option(help="The same seed gives the same model.")]
Liked = Annotated[float | None, typer.Option(help="The least rating that counts as liked.")]
Column = Annotated[str | None, typer.Option(help="Its name, if unusual.", metavar="NAME")]
OptionalColumn = Annotated[str | None, typer.Option(help="Its name, or none.", metavar="NAME")]
Dates = Annotated[DateOrder | None, typer.Option(help="How to read a date such as 01/02/2024.")]
Algorithm = Annotated[str, typer.Option(help=", ".join(ALGORITHMS), metavar="NAME")]
Factors = Annotated[int | None, typer.Option(help="Numbers that describe each film.")]
Iterations = Annotated[int | None, typer.Option(help="Passes over the ratings.")]
Regularisation = Annotated[float | None, typer.Option(help="Penalty on large factors.")]


def train(
    data: Annotated[str | None, typer.Argument(help=DATA_HELP)] = None,
    movies: Movies = None,
    algorithm: Algorithm = DEFAULT,
    out: Annotated[Path | None, typer.Option(help="Where to save.", metavar="MODEL")] = None,
    seed: Seed = 0,
    factors: Factors = None,
    iterations: Iterations = None,
    regularisation: Regularisation = None,
    liked: Liked = None,
    user_column: Column = None,
    movie_column: Column = None,
    rating_column: OptionalColumn = None,
    time_column: OptionalColumn = None,
    date_order: Dates = None,
) -> None:
    """Train a model. Without --out it becomes the one that other commands use.

    \b
    matinee train sample
    matinee train ml-32m
    matinee train ratings.csv --movies movies.csv --out films.matinee
    """
    if data is None and out is None and default_model().exists():
        raise MatineeError(f"Name the data that should replace your model, such as {FIRST_DATA}.")
    _train(
        data or FIRST_DATA,
        out or default_model(),
        movies=movies,
        algorithm=algorithm,
        seed=seed,
        liked=liked,
        columns=Columns(user_column, movie_column, rating_column, time_column, date_order),
        factors=factors,
        iterations=iterations,
        regularisation=regularisation,
    )


def default_model() -> Path:
    return home() / "default.matinee"


def model_path(model: Path | None, data: str | None) -> Path:
    """The file that --model or --data means. If it has yet to be trained, it is trained now."""
    if model and data:
        raise MatineeError("Give --model or --data, not both.")
    if model:
        return model
    path = _cached_model(data) if data else default_model()
    if not path.exists():
        _train(data or FIRST_DATA, path)
        for outdated in path.parent.glob("*.matinee") if data else ():
            if outdated != path:
                outdated.unlink(missing_ok=True)
    return path


def opened(model: Path | None, data: str | None) -> Recommender:
    return load(model_path(model, data))


def _cached_model(data: str) -> Path:
    """A folder for each source, and in it a name that changes whenever the source does."""
    stamps = [
        (str(f.resolve()), (s := f.stat()).st_size, s.st_mtime_ns, s.st_ctime_ns)
        for f in files_of(data, note)
    ]
    source = str(Path(data).resolve()) if Path(data).exists() else data
    folder, name = (xxhash.xxh3_64_hexdigest(json.dumps(key).encode()) for key in (source, stamps))
    return home() / "trained" / folder / f"{name}.matinee"


def _train(data: str, out: Path, **arguments: Any) -> None:
    with console.progress() as monitor:
        model = matinee.train(data, out=out, monitor=monitor, **arguments)
    trained = "Trained {algorithm} on {ratings:,} ratings by {users:,} users of {films:,} films."
    note(f"{trained.format(**model.info())} Saved as {out}")
