"""Where Matinee keeps things, and how it writes them without ever leaving half a file."""

import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from matinee.errors import MatineeError


def home() -> Path:
    """The folder of the default model, the profiles and the downloads."""
    return Path(os.environ.get("MATINEE_HOME") or platformdirs.user_data_dir("matinee", False))


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only once it is whole and on disk."""
    draft = path.with_name(f".{path.name}.{secrets.token_hex(4)}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MatineeError(f"Could not write {path}: {error.strerror or error}") from error
