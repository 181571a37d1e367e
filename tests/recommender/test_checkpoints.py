"""A training that is killed takes up where it stopped, and ends with the same model."""

import json
import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import matinee
from matinee.recommender import checkpoints, store

SETTINGS = {"als": {"factors": 8, "iterations": 6}, "bayes": {"iterations": 12}, "hybrid": {}}
KILLED = """
import json, os, sys
import matinee, psutil
from matinee.recommender import checkpoints

class Killer(matinee.Monitor):
    def progress(self, stage, done, total):
        if stage in ("als", "bayes") and done > max(total // 2, 1):
            psutil.Process().kill()

checkpoints.SECONDS = 0
matinee.train(sys.argv[1], out=sys.argv[2], monitor=Killer(), **json.loads(sys.argv[3]))
"""
ALS = {"algorithm": "als", **SETTINGS["als"]}


@pytest.fixture
def data(tmp_path):
    random = np.random.default_rng(0)
    ids = {"userId": random.integers(150, size=4000), "movieId": random.integers(90, size=4000)}
    pl.DataFrame({**ids, "rating": random.integers(1, 6, 4000)}).write_csv(tmp_path / "data.csv")
    return tmp_path / "data.csv"


@pytest.fixture
def stopped(data, tmp_path, monkeypatch):
    """Where a model would be, had its training not been interrupted."""

    class Interrupter(matinee.Monitor):
        def progress(self, stage, done, total):
            if done == 4:
                raise KeyboardInterrupt

    monkeypatch.setattr(checkpoints, "SECONDS", 0)
    with pytest.raises(KeyboardInterrupt):
        matinee.train(data, out=tmp_path / "model", monitor=Interrupter(), **ALS)
    assert (tmp_path / ".model.checkpoints" / "als").exists()
    return tmp_path / "model"


class Steps(matinee.Monitor):
    def __init__(self):
        self.first = {}

    def progress(self, stage, done, total):
        self.first.setdefault(stage, done)


def finish(data, out, **arguments):
    """Train, check the model against an unbroken run, and return how many steps were skipped."""
    steps, arrays = Steps(), ({}, {})
    models = (
        matinee.train(data, out=out, monitor=steps, **arguments),
        matinee.train(data, **arguments),
    )
    described = [store.flatten(m, a, "") for m, a in zip(models, arrays, strict=True)]
    assert described[0] == described[1]
    np.testing.assert_equal(*arrays)
    assert sorted(out.parent.iterdir()) == [data, out]
    return sum(steps.first.values())


@pytest.mark.parametrize("algorithm", SETTINGS)
def test_a_killed_training_resumes_to_the_same_model(data, tmp_path, algorithm):
    out, arguments = tmp_path / "model", {"algorithm": algorithm, **SETTINGS[algorithm]}
    killed = subprocess.run([sys.executable, "-c", KILLED, data, out, json.dumps(arguments)])
    assert killed.returncode != 0
    assert not out.exists()
    assert finish(data, out, **arguments) > 0


def test_an_interrupted_training_resumes(data, stopped):
    assert finish(data, stopped, **ALS) == 3


@pytest.mark.parametrize("change", [{"seed": 1}, {"factors": 9}, {"liked": 3}])
def test_other_settings_start_afresh(data, stopped, change):
    assert finish(data, stopped, **ALS | change) == 0


def test_one_changed_rating_starts_afresh(data, stopped):
    ratings = pl.read_csv(data)
    ratings[-1, "rating"] = ratings[-1, "rating"] % 5 + 1
    ratings.write_csv(data)
    assert finish(data, stopped, **ALS) == 0


def test_a_damaged_checkpoint_is_ignored(data, stopped):
    file = stopped.with_name(".model.checkpoints") / "als"
    file.write_bytes(file.read_bytes()[:-8] + b"damaged!")
    assert finish(data, stopped, **ALS) == 0
