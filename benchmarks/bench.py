"""What every row of the benchmark needs: data, models, a stopwatch and a judge."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from benchmarks import synthetic
from matinee import Recommender
from matinee.data.dataset import Dataset
from matinee.data.sources import read_dataset
from matinee.evaluation import metrics
from matinee.evaluation.splits import Fold, Split

Row = dict[str, Any]
MATINEE = (sys.executable, "-m", "matinee")
SIZES = ("100k", "1m", "10m", "32m")
JUDGED = 6_000  # Users whose lists are scored. More would take longer than the training.

# A child's peak memory starts from its parent's, so a small process stands between.
LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


class Usage(NamedTuple):
    seconds: float
    gigabytes: float


@dataclass
class Bench:
    data: str
    cache: Path
    titles: Path | None
    largest: str
    seeds: int
    dense_steps: int
    _models: dict[tuple[str, str], tuple[Path, Usage]] = field(default_factory=dict)

    def source(self, size: str) -> str:
        """The real data for "real", or else a folder of synthetic ratings."""
        if size == "real":
            return self.data
        return str(synthetic.cached(self._capped(size), self.cache, self.titles))

    def label(self, size: str) -> str:
        return Path(self.data).name if size == "real" else f"synthetic {self._capped(size).upper()}"

    def dataset(self, size: str) -> Dataset:
        return read_dataset(self.source(size))

    def trained(self, size: str, algorithm: str) -> tuple[Path, Usage]:
        """A model from `matinee train`, made once in a run, and what it took with kernels warm."""
        size = self._capped(size)
        if (size, algorithm) not in self._models:
            path = self.cache / f"{size}-{algorithm}.matinee"
            command = (*MATINEE, "train", "--algorithm", algorithm, "--out", path)
            if not any(algorithm in key for key in self._models):
                process(*command, self.source("100k"), patience=0)
            self._models[size, algorithm] = path, process(*command, self.source(size))
        return self._models[size, algorithm]

    def _capped(self, size: str) -> str:
        return min(size, self.largest, key=SIZES.index) if size in SIZES else size


def repeated(measure: Callable[[], tuple], patience: float) -> tuple:
    """The median of as many (seconds, ...) measurements as start within `patience` seconds."""
    deadline, found = time.perf_counter() + patience, [measure()]
    while time.perf_counter() < deadline:
        found.append(measure())
    return statistics.median_low(one[0] for one in found), *found[-1][1:]


def timed(work: Callable[[], Any], patience: float = 1) -> tuple[float, Any]:
    """The seconds that a call takes, and its result."""
    latest = []

    def measure() -> tuple[float]:
        latest.clear()
        start = time.perf_counter()
        latest.append(work())
        return (time.perf_counter() - start,)

    return *repeated(measure, patience), latest[0]


def process(*command: str | Path, patience: float = 1.5) -> Usage:
    """What a whole process takes, with bytecode caches as any installed program has."""
    environment = os.environ | {"PYTHONDONTWRITEBYTECODE": ""}

    def measure() -> tuple[float, float]:
        launcher = [sys.executable, "-S", "-c", LAUNCHER, *command]
        done = subprocess.run(launcher, env=environment, capture_output=True, text=True)
        if done.returncode:
            raise RuntimeError(done.stderr)
        seconds, peak = map(float, done.stdout.split())
        return seconds, peak * (1 if sys.platform == "darwin" else 1024) / 1e9

    return Usage(*repeated(measure, patience))


def duration(seconds: float) -> str:
    unit, size = ("µs", 1e-6) if seconds < 1e-3 else ("ms", 1e-3) if seconds < 1 else ("s", 1)
    return f"{float(f'{seconds / size:.3g}'):g} {unit}"


def split(data: Dataset, how: Split, seed: int = 0) -> Fold:
    return next(how.of(data, seed))


def ndcg(model: Recommender, fold: Fold, judged: int = JUDGED) -> float:
    listed = min(fold.listed, judged)
    fold = replace(fold, listed=listed, test=fold.test.filter(pl.col("person") < listed))
    return _metric("ndcg", metrics.tally(fold, None, metrics.lists(model, fold, 20), 20))


def rmse(model: Recommender, fold: Fold) -> float:
    return _metric("rmse", metrics.tally(fold, metrics.predictions(model, fold), None, 20))


def _metric(name: str, sums: Any) -> float:
    return float(metrics.values(sums.sum(axis=0))[metrics.TALLIED.index(name)])
