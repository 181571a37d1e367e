"""MovieLens releases by name: downloaded once, checked, and kept."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from matinee.errors import MatineeError
from matinee.files import home

URL = "https://files.grouplens.org/datasets/movielens"
CHECKSUMS = {
    "ml-latest-small": "sha256:696d65a3dfceac7c45750ad32df2c259311949efec81f0f144fdfb91ebc9e436",
    "ml-100k": "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
    "ml-1m": "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "ml-10m": "md5:ce571fd55effeba0271552578f2648bd",
    "ml-20m": "sha256:96f243c338a8665f6bcc89c53edf6ee39162a846940de6b7c8c48aeada765ff3",
    "ml-25m": "sha256:8b21cfb7eb1706b4ec0aac894368d90acf26ebdfb6aced3ebd4ad5bd1eb9c6aa",
    "ml-32m": "sha256:e4a68655d7386b8f95f2f2424b2ff975dfdd15ffd59e0d864a14dca43e99d6ee",
}
TERMS = (
    "MovieLens is from GroupLens: for research, with acknowledgement; "
    "commercial use needs their permission."
)
TIMEOUT = 15  # seconds of silence from the server


def cached(name: str) -> Path:
    """Where a release is kept, whether or not it has been fetched."""
    return home() / "downloads" / f"{name}.zip"


def fetch(name: str, note: Callable[[str], None] = lambda text: None) -> Path:
    """The zip of a release, downloaded if need be. Only a whole, checked file is ever kept."""
    path, url = cached(name), f"{URL}/{name}.zip"
    if path.exists():
        return path
    import pooch

    note(TERMS)
    pooch.get_logger().setLevel("WARNING")
    ways_round = f"Download {url} by hand and name the zip as the data, or use the data `sample`."
    try:
        pooch.retrieve(url, CHECKSUMS[name], path.name, path.parent, downloader=_download)
    except OSError as error:
        raise MatineeError(f"Could not download {name}: {_cause(error)}. {ways_round}") from error
    except ValueError as error:
        raise MatineeError(
            f"The download of {name} does not have the checksum that Matinee knows, so it was "
            f"discarded. GroupLens may have replaced the release. {ways_round}"
        ) from error
    return path


def _download(url: str, draft: str, _: Any) -> None:
    """A Pooch downloader that draws its progress with Rich."""
    import requests
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with (
        requests.get(url, stream=True, timeout=TIMEOUT) as response,
        Progress(console=console, transient=True, disable=not console.is_terminal) as progress,
        Path(draft).open("wb") as file,
    ):
        response.raise_for_status()
        size = int(response.headers.get("Content-Length", 0)) or None
        task = progress.add_task(f"Downloading {Path(url).name}", total=size)
        for chunk in response.iter_content(1 << 16):
            progress.advance(task, file.write(chunk))


def _cause(error: BaseException) -> str:
    """The innermost error, such as "certificate has expired", without the layers around it."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error)
