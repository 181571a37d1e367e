"""Commands that measure and tune models, and the one that lays data out for the recipe."""

from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from matinee import evaluation
from matinee.cli import console
from matinee.cli.output import Format, OutOption, show
from matinee.cli.sharing import DATA_HELP, Arguments, Seed, overriding, reading, sharing
from matinee.data import recipe
from matinee.data.sources import read_dataset
from matinee.errors import MatineeError
from matinee.evaluation.splits import Kind, Split
from matinee.evaluation.tuning import Metric
from matinee.files import replacing
from matinee.models import ALGORITHMS, DEFAULT
from matinee.notes import note
from matinee.recommender.settings import write_settings

Data = Annotated[str, typer.Argument(help=DATA_HELP)]
Form = Literal["table", "csv", "json"]


def splitting(
    split: Annotated[
        Kind | None, typer.Option(help="What to hold out. By default time, or else random.")
    ] = None,
    held_out: Annotated[float, typer.Option(help="The share to hold out.")] = Split.held_out,
    given: Annotated[int | None, typer.Option(help="Ratings that a newcomer shows.")] = None,
    k: Annotated[int, typer.Option("-k", "--k", help="The length of the lists.")] = 20,
    seed: Seed = 0,
) -> Arguments:
    return locals()


@sharing(splitting, overriding, reading)
def evaluate(
    data: Data,
    algorithm: Annotated[
        list[str] | None,
        typer.Option(help=f"{', '.join(ALGORITHMS)}. Repeat to compare.", metavar="NAME"),
    ] = None,
    settings: Annotated[
        list[Path] | None, typer.Option(help="One more model, as tune wrote it.", metavar="FILE")
    ] = None,
    test: Annotated[Path | None, typer.Option(help="Ratings to test on.", metavar="FILE")] = None,
    report: Annotated[Path | None, typer.Option(help="Write an HTML page.", metavar="FILE")] = None,
    form: Annotated[Form | None, typer.Option("--format", help="By default a table.")] = None,
    out: OutOption = None,
    folds: Annotated[int, typer.Option(help="For the k-fold split.")] = Split.folds,
    **arguments: Any,
) -> None:
    """Measure models on ratings that they have not seen.

    \b
    matinee evaluate sample
    matinee evaluate sample --algorithm als --algorithm bayes --report report.html
    matinee evaluate train.csv --test test.csv --format json
    """
    _expect_suffix(report, ".html")
    with console.progress() as monitor:
        arguments |= {"settings": settings or (), "test": test, "folds": folds, "monitor": monitor}
        found = evaluation.evaluate(data, algorithm or (), **arguments)
    note(found.summary())
    if form == "json" or (form is None and out and out.suffix.lower() == ".json"):
        if out is None:
            print(found.to_json())
        else:
            with replacing(out) as draft:
                draft.write_text(found.to_json())
    elif form == "table" or not (form or out):
        spaced = (table.vstack(table.clear(1)) for table in found.tables().values())
        show(spaced, Format.table, out)
    else:
        show(found.scores, form and Format(form), out)
    for remark in found.notes:
        note(remark)
    if report:
        found.report(report)
        note(f"The report is {report}")


@sharing(splitting, reading)
def tune(
    data: Data,
    algorithm: Annotated[str, typer.Option(help=", ".join(ALGORITHMS), metavar="NAME")] = DEFAULT,
    out: Annotated[Path, typer.Option(help="Where to save.", metavar="FILE")] = Path("tuned.toml"),
    metric: Annotated[
        Metric | None, typer.Option(help="By default rmse for bayes and classic, or else ndcg.")
    ] = None,
    seconds: Annotated[int, typer.Option(help="Stop after this long.")] = 300,
    trials: Annotated[int, typer.Option(help="Or after this many tries.")] = 100,
    **arguments: Any,
) -> None:
    """Search for better settings, and save them for train and evaluate.

    \b
    matinee tune sample --algorithm als --seconds 60 --out tuned.toml
    matinee evaluate sample --algorithm als --settings tuned.toml
    """
    _expect_suffix(out, ".toml")
    arguments |= {"metric": metric, "seconds": seconds, "trials": trials}
    write_settings(out, evaluation.tune(data, algorithm, **arguments))
    note(f"Saved as {out}")


@sharing(reading)
def prepare(
    data: Data,
    out: Annotated[Path, typer.Option(help="The folder to write in.", metavar="DIR")],
    **arguments: Any,
) -> None:
    """Write the classic recipe's moviesProcessed.csv and ratingsProcessed.csv.

    \b
    matinee prepare ml-latest-small --out prepared
    """
    dataset = read_dataset(data, note=note, **arguments)
    recipe.prepare(dataset, out)
    films, ratings = len(dataset.catalogue), len(dataset.ratings.values)
    note(f"Wrote {films:,} films and {ratings:,} ratings in {out}")


def _expect_suffix(path: Path | None, suffix: str) -> None:
    """Checked before the work, and so that a slip cannot overwrite the data."""
    if path and path.suffix.lower() != suffix:
        raise MatineeError(f"Cannot write {path}. Expected a name that ends in {suffix}.")
