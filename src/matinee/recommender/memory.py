"""Whether a job can fit in memory. Every estimate is a floor, so that none that fits is refused."""

import sys
from contextlib import suppress
from pathlib import Path
from typing import Any

import polars as pl

from matinee.errors import MatineeError

BYTES_PER_RATING = 16  # A partner and a value, from each side.
FEWEST_FACTORS = 16  # Of a model that chooses its own number.
SAMPLE = 1 << 16
CGROUPS = Path("/sys/fs/cgroup")


def check_reading(files: list[Path]) -> None:
    """Refuse files whose ratings cannot fit."""
    rows = sum(map(_rows, files))
    advice = "Use fewer ratings, or split them into files and use --engine ray on a cluster."
    _check(f"Reading about {rows:,} ratings", rows * BYTES_PER_RATING, advice)


def check_fitting(users: int, films: int, settings: Any) -> None:
    """Refuse settings whose tables cannot fit."""
    factors = getattr(settings, "factors", 0)
    factors = FEWEST_FACTORS if factors is None else factors
    # A step holds both tables, and one side's new rows twice: in blocks, and joined.
    needed = 4 * factors * (users + films + 2 * max(users, films))
    job = f"Fitting a model of {users:,} users and {films:,} films"
    _check(job, needed, "Give fewer --factors, or close other programs.")


def available() -> int:
    """How many more bytes this process may take, under the system, its container and ulimit -v."""
    import psutil

    system, swap, process = psutil.virtual_memory(), psutil.swap_memory().free, psutil.Process()
    if sys.platform != "linux":  # Other systems make room by growing their swap.
        return int(system.total + swap)
    used = process.memory_info()
    room = [system.available + swap]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with suppress(OSError, ValueError):  # No such file, or "max".
            room.append(int((CGROUPS / name).read_text()) + swap - (used.rss - used.shared))
    if (limit := process.rlimit(psutil.RLIMIT_AS)[0]) != psutil.RLIM_INFINITY:
        room.append(limit - used.vms)
    return max(0, int(min(room)))


def _check(job: str, needed: int, advice: str) -> None:
    if needed > (room := available()):
        raise MatineeError(
            f"{job} needs at least {needed / 1e6:,.0f} MB of memory, "
            f"but {room / 1e6:,.0f} MB is available. {advice}"
        )


def _rows(path: Path) -> int:
    """Parquet says how many rows it has. Text is judged by the longest lines of three samples."""
    with suppress(OSError, pl.exceptions.PolarsError):  # The reader will say what is wrong.
        if path.is_file() and path.suffix.lower() != ".zip":
            with path.open("rb") as file:
                if file.read(4) == b"PAR1":
                    return int(pl.scan_parquet(path, glob=False).select(pl.len()).collect().item())
                size, lines = path.stat().st_size, []
                for start in (0, size // 2, max(size - SAMPLE, 0)):
                    file.seek(start)
                    lines.append(file.read(SAMPLE).count(b"\n"))
            return min(lines) * (size // SAMPLE)
    return 0
