"""Folders and zips, read alike. A zip is read in place and never unpacked to disk."""

import zipfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from matinee.data.tables import Table, parse_table, read_bytes, read_table, reading, within_limit
from matinee.errors import MatineeError

# Only these two methods stop unpacking at the size that was asked for.
BOUNDED = {zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED}


@dataclass(frozen=True)
class Folder:
    """The files in a folder or a zip, by their paths inside it, such as `likes/films.csv`."""

    path: Path
    names: tuple[str, ...]  # shallowest first

    def read(self, name: str) -> bytes:
        if not self.path.is_file():
            return read_bytes(self.path / name)
        with _opened(self.path) as archive:
            if archive.getinfo(name).flag_bits & 1:
                raise MatineeError(f"{self.path} is locked with a password. Unpack it first.")
            if archive.getinfo(name).compress_type not in BOUNDED:
                raise MatineeError(f"{self.path} is packed in an unusual way. Unpack it first.")
            with archive.open(name) as member:
                return within_limit(member, str(self.path / name))

    def table(self, name: str, fields: Sequence[str] = ()) -> Table:
        if not self.path.is_file():
            return read_table(self.path / name, fields)
        return parse_table(self.read(name), str(self.path / name), fields)


def is_folder(path: Path) -> bool:
    """Whether `path` is for `open_folder`, and not a single table."""
    return path.is_dir() or path.suffix.lower() == ".zip"


def open_folder(path: Path) -> Folder:
    """List a folder or a zip, without hidden files and the likes of `__MACOSX` and `_SUCCESS`."""
    if path.is_dir():
        names = [file.relative_to(path).as_posix() for file in path.rglob("*") if file.is_file()]
    else:
        with _opened(path) as archive:
            names = [member.filename for member in archive.infolist() if not member.is_dir()]
    shown = [name for name in names if not any(part[0] in "._" for part in Path(name).parts)]
    return Folder(path, tuple(sorted(shown, key=lambda name: (name.count("/"), name))))


@contextmanager
def _opened(path: Path) -> Iterator[zipfile.ZipFile]:
    try:
        with reading(path), zipfile.ZipFile(path) as archive:
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError) as error:
        raise MatineeError(f"{path} is damaged, or is not a zip: {error}.") from error
