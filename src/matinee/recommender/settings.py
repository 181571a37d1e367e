"""A settings file: TOML with `algorithm` and any of that algorithm's settings."""

import json
import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from matinee.data.tables import read_bytes
from matinee.errors import MatineeError
from matinee.files import replacing
from matinee.models import settings_for


def read_settings(path: str | os.PathLike[str]) -> dict[str, Any]:
    """A file's content, checked, as arguments for `matinee.train`."""
    content = read_bytes(Path(path).expanduser())
    try:
        settings = tomllib.loads(content.decode("utf-8-sig"))
    except ValueError as error:
        raise MatineeError(f"{path} is not TOML: {error}.") from error
    if not isinstance(algorithm := settings.pop("algorithm", None), str):
        raise MatineeError(f'{path} names no algorithm. Expected a line like algorithm = "als".')
    settings_for(algorithm, settings)
    return {"algorithm": algorithm, **settings}


def write_settings(path: Path, settings: Mapping[str, Any]) -> None:
    with replacing(path) as draft:
        draft.write_text("".join(f"{name} = {json.dumps(v)}\n" for name, v in settings.items()))
