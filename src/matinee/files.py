"""Where Matinee keeps things, and how it writes them without ever leaving half a file."""

import os
import secrets
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs
import polars as pl

from matinee.errors import MatineeError


def home() -> Path:
    """The folder of the default model, the profiles and the downloads."""
    return Path(os.environ.get("MATINEE_HOME") or platformdirs.user_data_dir("matinee", False))


def check_writable(path: Path) -> None:
    """Refuse, before any long work, a place where `replacing` is sure to fail."""
    folder = next((parent for parent in path.resolve().parents if parent.exists()), path)
    if not (folder.is_dir() and os.access(folder, os.W_OK)):
        raise MatineeError(f"Could not write {path}: {folder} is not a folder that you may change.")


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a draft to write. It takes the place of `path` only once it is whole and on disk."""
    try:
        if path.exists() and not path.is_file():  # Renaming onto a pipe or device would destroy it.
            raise OSError("it is not a plain file")
        target = path.resolve()  # A link stays a link.
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{target.name[:50]}.{secrets.token_hex(4)}.part")
        try:
            draft.touch(0o600 if target.exists() else 0o666)  # What it replaces may be private.
            yield draft
            with draft.open("r+b") as written:
                os.fsync(written.fileno())
            if target.exists():  # A private file stays private.
                shutil.copymode(target, draft)
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise MatineeError(f"Could not write {path}: {error.strerror or error}") from error
    except pl.exceptions.ComputeError as error:  # How the Parquet writer reports a full disk.
        raise MatineeError(f"Could not write {path}: {error}") from error
