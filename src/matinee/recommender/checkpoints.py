"""Checkpoints of a long training, so that the same command can take up where it was stopped."""

import json
import shutil
import time
from importlib.metadata import version
from pathlib import Path
from typing import Any, Self

import numpy as np
import xxhash

from matinee.engines.shards import Arrays, Block
from matinee.errors import MatineeError
from matinee.models.training import State, Training
from matinee.notes import note
from matinee.recommender import store

SECONDS = 30.0  # The most work that is left at risk.


class CheckpointFolder:
    """A file per stage. `job` names the data and settings: another job's files are ignored."""

    def __init__(self, folder: Path, job: str) -> None:
        self._folder, self._job = folder, job
        self._started = self._saved = time.monotonic()
        self._writable = True

    @classmethod
    def beside(cls, model: Path, training: Training, recipe: dict[str, Any]) -> Self:
        """The checkpoints of a model file. Either engine can resume what the other began."""
        arrays = {"ratings": training.shards.map("users", _fingerprint)[0]}
        known = [store.flatten(getattr(training, n), arrays, n) for n in ("catalogue", "scale")]
        job = store.checksum(json.dumps([version("matinee"), recipe, known]), arrays)
        return cls(model.with_name(f".{model.name}.checkpoints"), job)

    def restore(self, stage: str, state: State) -> int:
        try:
            description, arrays = store.read(self._folder / stage, mapped=False)
        except MatineeError:
            return 0
        if description["job"] != self._job:
            return 0
        note(f"Resuming {stage} from its checkpoint at step {description['done']}.")
        state.update({name: array.copy() for name, array in arrays.items()})
        return int(description["done"])

    def offer(self, stage: str, state: State, done: int, total: int) -> None:
        since = self._started if done == total else self._saved
        if self._writable and time.monotonic() - since >= SECONDS:
            try:
                store.write(self._folder / stage, {"job": self._job, "done": done}, state)
            except MatineeError as error:
                note(f"{error}. Training goes on without checkpoints.")
                self._writable = False
            self._saved = time.monotonic()

    def clear(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def _fingerprint(block: Block) -> Arrays:
    arrays = (np.ascontiguousarray(a) for a in vars(block.rows).values() if a is not None)
    return (np.array([xxhash.xxh3_64_intdigest(array.data) for array in arrays], np.uint64),)
