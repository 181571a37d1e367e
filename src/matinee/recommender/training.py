"""From data to a `Recommender`."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from importlib.metadata import version
from typing import Any

import numpy as np

from matinee.data.dataset import Dataset
from matinee.data.sources import USUAL, Columns, read_dataset
from matinee.data.tables import Source
from matinee.errors import MatineeError
from matinee.models import ALGORITHMS, DEFAULT, settings_for
from matinee.models.training import Monitor, Training
from matinee.notes import note
from matinee.recommender import Recommender, store
from matinee.recommender.checkpoints import CheckpointFolder
from matinee.threads import serial_blas


def train(
    data: Source | Dataset = "ml-latest-small",
    *,
    movies: Source | None = None,
    algorithm: str = DEFAULT,
    seed: int = 0,
    liked: float | None = None,
    columns: Columns = USUAL,
    out: str | os.PathLike[str] | None = None,
    monitor: Monitor | None = None,
    **settings: Any,
) -> Recommender:
    """Fit a model to a MovieLens release by name, "sample", a file, a folder, a zip or a frame.

    `settings` are the algorithm's own, such as `factors` and `iterations`. With `out`, the
    model is saved there, and a long training that is stopped resumes from checkpoints beside it.
    """
    from matinee.engines.local import LocalShards

    chosen = settings_for(algorithm, settings)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise MatineeError(f"The seed is {seed!r}. Expected a whole number from 0 up.")
    path = None if out is None else store.destination(out)
    if not isinstance(data, Dataset):
        data = read_dataset(data, movies, columns=columns, liked=liked, note=note)
    recipe = {"algorithm": algorithm, "seed": int(seed), "settings": asdict(chosen)}
    checkpoints = None
    if path:
        checkpoints = CheckpointFolder(
            path.with_name(f".{path.name}.checkpoints"), _job(data, recipe)
        )

    shards = LocalShards(data.ratings, len(data.catalogue))
    training = Training(shards, data.catalogue, data.scale, seed, monitor or Monitor(), checkpoints)
    with serial_blas(), _word_on_compiling():
        model = ALGORITHMS[algorithm].fit(training, chosen)
    _check_finite(model, algorithm)

    recommender = Recommender(model, data, shards.counts["films"], recipe)
    if path and checkpoints:
        recommender.save(path)
        checkpoints.clear()
    return recommender


def _job(data: Dataset, recipe: dict[str, Any]) -> str:
    arrays: store.Tensors = {}
    described = [version("matinee"), recipe, store.flatten(data, arrays, "data")]
    return store.checksum(json.dumps(described), arrays)


def _check_finite(model: Any, algorithm: str) -> None:
    arrays: store.Tensors = {}
    store.flatten(model, arrays, algorithm)
    for name, array in arrays.items():
        if array.dtype.kind == "f" and not np.isfinite(array).all():
            raise MatineeError(
                f"Training diverged ({name} is not finite). Try the default settings."
            )


@contextmanager
def _word_on_compiling() -> Iterator[None]:
    from numba.core import event

    class Announcer(event.Listener):
        said = False

        def on_start(self, event: Any) -> None:
            if not self.said:
                self.said = True
                note("Compiling for this processor. That takes a few seconds, the first time only.")

        def on_end(self, event: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        yield
