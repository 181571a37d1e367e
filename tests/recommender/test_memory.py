"""A job that cannot fit is refused before it starts, and one that fits never is."""

import subprocess
import sys
import tracemalloc

import numpy as np
import polars as pl
import pytest

import matinee
from matinee.data.dataset import Dataset
from matinee.models import ALGORITHMS, settings_for
from matinee.recommender import memory

linux = pytest.mark.skipif(sys.platform != "linux", reason="These limits are Linux's")


def ratings(size, users, films):
    random = np.random.default_rng(0)
    ids = {"userId": np.arange(size) * users // size, "movieId": random.integers(films, size=size)}
    return pl.DataFrame({**ids, "rating": random.integers(1, 6, size)})


@pytest.mark.parametrize("write", ["write_csv", "write_parquet"])
def test_files_are_judged_by_their_rows_before_they_are_read(tmp_path, monkeypatch, write):
    frame, path = ratings(100_000, 20_000, 500), tmp_path / "data"
    getattr(frame, write)(path)
    least = len(frame) * memory.BYTES_PER_RATING
    monkeypatch.setattr(memory, "available", lambda: least)
    memory.check_reading([path])
    monkeypatch.setattr(memory, "available", lambda: least * 3 // 4)
    with pytest.raises(matinee.MatineeError, match=r"Reading about .* 1 MB is available"):
        matinee.train(path)


@pytest.mark.parametrize("shape", [(4000, 60), (60, 4000)])
@pytest.mark.parametrize("algorithm", ["als", "bayes", "hybrid"])
def test_a_job_is_allowed_in_the_memory_that_it_really_takes(monkeypatch, algorithm, shape):
    data, settings = Dataset.of(ratings(12_000, *shape)), {"factors": 64, "iterations": 1}
    matinee.train(data, algorithm=algorithm, **settings)  # Imports and compiles.
    tracemalloc.start()
    matinee.train(data, algorithm=algorithm, **settings)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()

    monkeypatch.setattr(memory, "available", lambda: peak)
    memory.check_fitting(len(data.users), len(data.catalogue), settings_for(algorithm, settings))
    monkeypatch.setattr(memory, "available", lambda: 10**6)
    monkeypatch.setattr(ALGORITHMS[algorithm], "fit", None)
    with pytest.raises(matinee.MatineeError, match="fewer --factors"):
        matinee.train(data, algorithm=algorithm, **settings)


@linux
@pytest.mark.parametrize("name", ["memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_limit_counts(tmp_path, monkeypatch, name):
    import psutil

    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    (tmp_path / "memory").mkdir()
    (tmp_path / name).write_text("max\n")
    unlimited = memory.available()
    (tmp_path / name).write_text("1000\n")
    assert memory.available() <= psutil.swap_memory().total < unlimited + psutil.swap_memory().total


@linux
def test_ulimit_counts():
    script = """
import psutil
from matinee.recommender.memory import available
process = psutil.Process()
process.rlimit(psutil.RLIMIT_AS, (process.memory_info().vms + 10**8, psutil.RLIM_INFINITY))
print(available())
"""
    assert 9e7 < int(subprocess.check_output([sys.executable, "-c", script])) <= 1.01e8
