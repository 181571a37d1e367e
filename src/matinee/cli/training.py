"""Commands that make a model."""

import json
from contextlib import nullcontext
from pathlib import Path
from typing import Annotated, Any, Literal

import typer
import xxhash

import matinee
from matinee.cli import console
from matinee.cli.sharing import DATA_HELP, Seed, overriding, reading, sharing
from matinee.data.sources import files_of
from matinee.errors import MatineeError
from matinee.files import home
from matinee.models import ALGORITHMS, DEFAULT
from matinee.notes import note
from matinee.recommender import Recommender, load
from matinee.recommender.settings import read_settings
from matinee.recommender.tensorboard import TensorBoard

FIRST_DATA = "ml-latest-small"


@sharing(overriding, reading)
def train(
    data: Annotated[str | None, typer.Argument(help=DATA_HELP)] = None,
    algorithm: Annotated[
        str | None,
        typer.Option(help=f"{', '.join(ALGORITHMS)}. By default {DEFAULT}.", metavar="NAME"),
    ] = None,
    out: Annotated[Path | None, typer.Option(help="Where to save.", metavar="MODEL")] = None,
    seed: Seed = 0,
    logdir: Annotated[Path | None, typer.Option(help="For TensorBoard.", metavar="DIR")] = None,
    engine: Annotated[Literal["local", "ray"], typer.Option(help="Where to run.")] = "local",
    address: Annotated[str | None, typer.Option(help="Of a running Ray cluster.")] = None,
    settings: Annotated[
        Path | None, typer.Option(help="As tune wrote it. Options outrank it.", metavar="FILE")
    ] = None,
    **arguments: Any,
) -> None:
    """Train a model. Without --out it becomes the one that other commands use.

    \b
    matinee train sample
    matinee train ml-32m
    matinee train ratings.csv --movies movies.csv --out films.matinee
    """
    if data is None and out is None and default_model().exists():
        raise MatineeError(f"Name the data that should replace your model, such as {FIRST_DATA}.")
    recipe = read_settings(settings) if settings else {"algorithm": algorithm or DEFAULT}
    if algorithm not in (None, recipe["algorithm"]):
        raise MatineeError(f"{settings} holds settings for {recipe['algorithm']}, not {algorithm}.")
    arguments |= {"seed": seed, "engine": engine, "address": address}
    _train(data or FIRST_DATA, out or default_model(), logdir, **recipe | arguments)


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


def _train(data: str, out: Path, logdir: Path | None = None, **arguments: Any) -> None:
    with console.progress() as bar, TensorBoard(logdir, bar) if logdir else nullcontext() as board:
        model = matinee.train(data, out=out, monitor=board or bar, **arguments)
        if board:
            board.project(model)
    trained = "Trained {algorithm} on {ratings:,} ratings by {users:,} users of {films:,} films."
    note(f"{trained.format(**model.info())} Saved as {out}")
