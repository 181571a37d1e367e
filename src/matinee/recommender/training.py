"""From data to a `Recommender`."""

import os
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import asdict, replace
from importlib import import_module
from typing import Any

import numpy as np

from matinee.data.dataset import Dataset
from matinee.data.sources import USUAL, Columns, files_of, read_dataset
from matinee.data.tables import Source
from matinee.engines.shards import Shards
from matinee.errors import MatineeError, require
from matinee.models import ALGORITHMS, DEFAULT, settings_for
from matinee.models.training import Monitor, Training
from matinee.notes import note
from matinee.recommender import Recommender, memory, store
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
    engine: str = "local",
    address: str | None = None,
    **settings: Any,
) -> Recommender:
    """Fit a model to a MovieLens release by name, "sample", a file, a folder, a zip or a frame.

    `settings` are the algorithm's own, such as `factors` and `iterations`. With `out`, the
    model is saved there, and a long training that is stopped resumes from checkpoints beside it.
    `engine="ray"` gives the same model from the Ray cluster at `address`, or one started here.
    """
    chosen = settings_for(algorithm, settings)
    if not isinstance(seed, int | np.integer) or seed < 0:
        raise MatineeError(f"The seed is {seed!r}. Expected a whole number from 0 up.")
    check_engine(engine, address)
    path = None if out is None else store.destination(out)
    recipe = {"algorithm": algorithm, "seed": int(seed), "settings": asdict(chosen)}

    with ExitStack() as stack:
        files = None
        if engine == "ray":
            from matinee.engines.ray import RayShards, connected
            from matinee.engines.shuffle import Files, Shuffled

            files = Files.of(data, columns)
            stack.enter_context(connected(address))
        source = Shuffled(files, movies, liked) if files else _read(data, movies, columns, liked)
        if not isinstance(source, Dataset):
            shards: Shards = source.shards
        elif engine == "ray":
            shards = RayShards.of(source.ratings, len(source.catalogue))
        else:
            from matinee.engines.local import LocalShards

            shards = LocalShards(source.ratings, len(source.catalogue))
        memory.check_fitting(len(shards.counts["users"]), len(source.catalogue), chosen)

        training = Training(shards, source.catalogue, source.scale, seed, monitor or Monitor())
        checkpoints = CheckpointFolder.beside(path, training, recipe) if path else None
        import_module("scipy.linalg")  # It has a BLAS of its own, which is limited only if loaded.
        with serial_blas(), _word_on_compiling():
            model = ALGORITHMS[algorithm].fit(replace(training, checkpoints=checkpoints), chosen)
        _check_finite(model, algorithm)
        data = source if isinstance(source, Dataset) else source.gathered(path and path.parent)

    recommender = Recommender(model, data, shards.counts["films"], recipe)
    if path and checkpoints:
        recommender.save(path)
        checkpoints.clear()
    return recommender


def check_engine(engine: str, address: str | None) -> None:
    """Refuse an engine that is unknown or not installed, and an address that would be ignored."""
    if engine == "ray":
        require("ray", "ray")
    elif engine != "local":
        raise MatineeError(f"Unknown engine {engine!r}. Expected local or ray.")
    elif address is not None:
        raise MatineeError(f"The address {address!r} is for Ray. Give --engine ray with it.")


def _read(
    data: Source | Dataset, movies: Source | None, columns: Columns, liked: float | None
) -> Dataset:
    if isinstance(data, Dataset):
        return data
    memory.check_reading(files_of(data, note))
    return read_dataset(data, movies, columns=columns, liked=liked, note=note)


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
