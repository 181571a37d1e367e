"""Learning curves and film factors for TensorBoard. Writing them needs no TensorFlow."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from matinee.files import replacing
from matinee.models.training import Monitor
from matinee.notes import note
from matinee.recommender.recommender import Recommender

PROJECTED = 10_000  # The projector grows sluggish with more films.
SECONDS_BETWEEN_FLUSHES = 5
PROJECTOR = (
    'embeddings { tensor_name: "films" tensor_path: "factors.tsv" metadata_path: "films.tsv" }\n'
)


class TensorBoard(Monitor):
    """A monitor that writes one run into a folder. Progress is passed on to `shown`.

    with TensorBoard("logs/als") as board:
        board.project(matinee.train("sample", algorithm="als", monitor=board))
    """

    def __init__(self, logdir: str | os.PathLike[str], shown: Monitor | None = None) -> None:
        # SummaryWriter's thread dies on a full disk, and training then waits for it for ever.
        from tensorboardX.event_file_writer import EventsWriter

        self._folder, self._shown = Path(logdir).expanduser().absolute(), shown or Monitor()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._writer = EventsWriter(str(self._folder / "events"))
        self._flushed, self._writable = 0.0, True

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        with self._writing():
            self._writer.close()

    def progress(self, stage: str, done: int, total: int) -> None:
        self._shown.progress(stage, done, total)

    def figure(self, stage: str, name: str, step: int, value: float) -> None:
        from tensorboardX.proto.event_pb2 import Event
        from tensorboardX.summary import scalar

        if self._writable:
            now, summary = time.time(), scalar(f"{stage}/{name}", value)
            with self._writing():
                self._writer.write_event(Event(wall_time=now, step=step, summary=summary))
                if now - self._flushed > SECONDS_BETWEEN_FLUSHES:
                    self._flushed = now
                    self._writer.flush()

    @contextmanager
    def _writing(self) -> Iterator[None]:
        """A lost curve is no reason to lose the model."""
        try:
            yield
        except OSError as error:
            if self._writable:
                note(f"Could not write in {self._folder}: {error.strerror}. The curves end here.")
            self._writable = False

    def project(self, model: Recommender) -> None:
        """Give the projector the most-rated films' factors, if the model has any."""
        if (factors := model.model.film_factors()) is None:
            return
        films = np.argsort(-model.counts, kind="stable")[:PROJECTED]
        films = films[model.counts[films] > 0]
        labels = model.data.catalogue.frame[films].select(
            title=pl.coalesce("listed", pl.col("movieId").cast(pl.String)),
            genres=pl.col("genres").list.join("|"),
            ratings=pl.Series(model.counts[films]),
        )
        labels = labels.with_columns(pl.col(pl.String).str.replace_all(r"\p{Cc}", " "))
        with replacing(self._folder / "films.tsv") as draft:
            labels.write_csv(draft, separator="\t", quote_style="never")
        with replacing(self._folder / "factors.tsv") as draft:
            np.savetxt(draft, factors[films], "%.6g", "\t")
        with replacing(self._folder / "projector_config.pbtxt") as draft:
            draft.write_text(PROJECTOR)
