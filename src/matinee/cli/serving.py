"""The command that serves a model."""

from typing import Annotated

import typer

from matinee.cli.answering import DataOption, ModelOption
from matinee.cli.training import model_path
from matinee.files import home


def serve(
    model: ModelOption = None,
    data: DataOption = None,
    port: Annotated[int, typer.Option(help="0 takes any that is free.", min=0, max=65535)] = 8000,
    host: Annotated[str, typer.Option(help="Any but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[
        str | None, typer.Option(help="A secret that requests must give.", envvar="MATINEE_TOKEN")
    ] = None,
) -> None:
    """Serve a page for film fans, and an HTTP API.

    \b
    matinee serve
    matinee serve --model films.matinee --port 8080
    """
    from matinee.web import app, guard

    guard.check_exposure(host, token)  # Before any training, which may take minutes.
    app.serve(model_path(model, data), home() / "profiles.sqlite", host, port, token)
