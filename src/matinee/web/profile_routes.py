"""Routes that read and change profiles."""

from typing import Annotated, Any

import polars as pl
from fastapi import FastAPI, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from matinee.data.exports import MAX_BYTES, parse_export
from matinee.errors import NotFoundError
from matinee.web import films, schemas
from matinee.web.live import LiveModel
from matinee.web.model_routes import LIST
from matinee.web.profiles import Profiles
from matinee.web.responses import archive, rows
from matinee.web.schemas import Profile, Serial

ONE = "/api/profiles/{profile}"
_FILE = {"schema": {"type": "string", "format": "binary"}}
_UPLOAD = {"requestBody": {"required": True, "content": {"application/octet-stream": _FILE}}}
_ZIP: dict[int | str, dict[str, Any]] = {200: {"content": {"application/zip": _FILE}}}


def add(app: FastAPI, live: LiveModel, profiles: Profiles) -> None:
    database = profiles.database

    @app.get("/api/profiles")
    def every_profile() -> list[Profile]:
        return [Profile(id=profile, name=name) for profile, name in database.names().items()]

    @app.post("/api/profiles", status_code=201)
    def create(given: schemas.Naming) -> Profile:
        return Profile(id=database.create(given.name), name=given.name)

    @app.patch(ONE, status_code=204)
    def rename(profile: Serial, given: schemas.Naming) -> None:
        database.rename(profile, given.name)

    @app.delete(ONE, status_code=204)
    def delete(profile: Serial) -> None:
        database.delete(profile)

    @app.get(ONE + "/recommendations", **LIST)
    def profile_list(
        profile: Serial, asked: Annotated[schemas.ProfileOptions, Query()]
    ) -> Response:
        """The best unseen films for a profile, or for several together."""
        model, options = live.current, asked.options(asked.watchlist)
        people = profiles.people(model, [profile, *asked.together])
        return rows(model.lists(people, options, together=bool(asked.together)), asked.format)

    @app.put(ONE + "/films/{film:path}", status_code=204)
    def rate(profile: Serial, film: str, opinion: schemas.Opinion) -> None:
        """Rate the film with this movieId, or mark it as seen, wished for or unwanted."""
        model = live.current
        profiles.record(model, profile, films.row_of(model, film), opinion)

    @app.delete(ONE + "/films/{film:path}", status_code=204)
    def unrate(profile: Serial, film: str) -> None:
        model = live.current
        profiles.record(model, profile, films.row_of(model, film), None)

    @app.get(ONE + "/entries", response_model=list[schemas.Entry])
    def entries(profile: Serial) -> Response:
        """All that a profile holds, latest first, with the rows that match no film."""
        model = live.current
        held = profiles.entries(model, profile).sort("time", "id", descending=True, nulls_last=True)
        found = model.data.catalogue.frame.select(
            pl.col("movieId", "title", "genres").gather(held["film"])
        )
        return rows(held.with_columns(found).select(*schemas.Entry.model_fields))

    @app.delete(ONE + "/entries/{entry}", status_code=204)
    def remove(profile: Serial, entry: Serial) -> None:
        """Remove one row, whether or not it matches a film."""
        if entry not in database.entries(profile)["id"]:
            raise NotFoundError(f"Profile {profile} has no entry {entry}.")
        database.change(profile, [entry])

    @app.post(ONE + "/import", max_body_size=MAX_BYTES, openapi_extra=_UPLOAD)
    async def upload(
        profile: Serial, request: Request, name: schemas.Text = "The upload"
    ) -> schemas.Imported:
        """Add an export, sent as the body. A file `name` such as watchlist.csv says what it is."""
        export = await run_in_threadpool(parse_export, await request.body(), name)
        summary = await run_in_threadpool(profiles.merge, live.current, profile, export)
        return schemas.Imported(summary=summary)

    @app.get(ONE + "/download", response_class=Response, responses=_ZIP)
    def download(profile: Serial) -> Response:
        """The profile as a zip of CSV files, which can be imported again."""
        return archive(profiles.tables(live.current, profile))
