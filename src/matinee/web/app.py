"""The application, and the server that runs it."""

import gc
import socket
import sqlite3
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError

from matinee.errors import MatineeError, NotFoundError
from matinee.notes import note
from matinee.threads import serial_blas
from matinee.web import model_routes, profile_routes
from matinee.web.database import Database
from matinee.web.guard import Guard
from matinee.web.live import LiveModel
from matinee.web.profiles import Profiles
from matinee.web.responses import refusal
from matinee.web.schemas import LARGEST_BODY, Refusal


def serve(model: Path, profiles: Path, host: str, port: int, token: str | None) -> None:
    """Answer until interrupted. `host` and `token` must have passed `check_exposure`."""
    family, name = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with (
        socket.create_server((host, port), family=family) as listener,
        closing(Database(profiles)) as database,
        serial_blas(),
    ):
        live = LiveModel(model)
        live.watch()
        app = create_app(live, database, token)
        config = uvicorn.Config(app, log_level="warning", access_log=False, ws="none")
        note(f"Serving {model} at http://{name}:{listener.getsockname()[1]}/ (Ctrl+C stops it)")
        # A batch's requests are alive together, which would set the collector off at every batch.
        gc.set_threshold(50_000)
        uvicorn.Server(config).run([listener])


def create_app(live: LiveModel, database: Database, token: str | None = None) -> FastAPI:
    app = FastAPI(
        title="Matinee",
        version=version("matinee"),
        docs_url=None,  # Both viewers load their scripts from other hosts.
        redoc_url=None,
        max_body_size=LARGEST_BODY,
        responses={"4XX": {"model": Refusal}},
        exception_handlers=dict.fromkeys(
            (MatineeError, RequestValidationError, ValidationError, sqlite3.DatabaseError), _refuse
        ),
    )
    app.add_middleware(Guard, token=token)
    model_routes.add(app, live)
    profile_routes.add(app, live, Profiles(database))
    app.frontend("/", directory=Path(__file__).with_name("static"), fallback=None)
    return app


async def _refuse(request: Request, error: Exception) -> Response:
    if isinstance(error, RequestValidationError | ValidationError):
        first = error.errors()[0]
        place = ".".join(map(str, first["loc"]))
        if first["type"] == "json_invalid":
            return refusal(422, f"The body is not JSON, from character {first['loc'][-1]} on.")
        if first["type"] == "missing":
            return refusal(422, f"{place} is missing.")
        return refusal(422, f"{place} is {first.get('input')!r:.80}. {first['msg']}.")
    if isinstance(error, sqlite3.DatabaseError):
        return refusal(503, f"Could not use the profiles: {error}. Nothing was changed.")
    return refusal(404 if isinstance(error, NotFoundError) else 422, str(error))
