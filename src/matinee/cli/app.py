"""The table of commands."""

import typer

from matinee.cli import answering, evaluating, serving, training
from matinee.cli.sharing import guarded

app = typer.Typer(
    help="Turn a table of ratings into a short list of films worth watching.",
    epilog="Start with: matinee train sample, then: matinee recommend --like 'The Matrix'",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)

for command in (
    training.train,
    answering.recommend,
    answering.predict,
    answering.similar,
    answering.search,
    answering.match,
    evaluating.evaluate,
    evaluating.tune,
    evaluating.prepare,
    serving.serve,
    answering.export,
    answering.info,
):
    app.command()(guarded(command))
