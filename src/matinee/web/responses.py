"""Frames and refusals as HTTP responses."""

import json
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import polars as pl
from fastapi import Response

from matinee.data.exports import letterboxd_list
from matinee.data.spreadsheets import spreadsheet_safe

JSON = "application/json"


def rows(frame: pl.DataFrame, form: str = "json") -> Response:
    """Polars writes the JSON, many times faster than the route's response model would."""
    if form == "json":
        return Response(frame.write_json(), media_type=JSON)
    shown = letterboxd_list(frame) if form == "letterboxd" else frame
    return _download(spreadsheet_safe(shown).write_csv(), "text/csv", "matinee-list.csv")


def archive(tables: dict[str, pl.DataFrame]) -> Response:
    """A zip of CSV files."""
    content = BytesIO()
    with ZipFile(content, "w", ZIP_DEFLATED) as packed:
        for name, table in tables.items():
            packed.writestr(name, spreadsheet_safe(table).write_csv())
    return _download(content.getvalue(), "application/zip", "matinee-profile.zip")


def refusal(status: int, reason: str, headers: dict[str, str] | None = None) -> Response:
    return Response(json.dumps({"detail": reason}), status, headers, JSON)


def _download(content: str | bytes, kind: str, name: str) -> Response:
    return Response(content, 200, {"Content-Disposition": f'attachment; filename="{name}"'}, kind)
