"""Checkpoints of a long training, so that the same command can take up where it was stopped."""

import shutil
import time
from pathlib import Path

from matinee.errors import MatineeError
from matinee.models.training import State
from matinee.notes import note
from matinee.recommender import store

SECONDS = 30.0  # The most work that is left at risk.


class CheckpointFolder:
    """A file per stage. `job` names the data and settings: another job's files are ignored."""

    def __init__(self, folder: Path, job: str) -> None:
        self._folder, self._job = folder, job
        self._started = self._saved = time.monotonic()
        self._writable = True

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
