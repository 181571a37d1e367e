"""Learning curves and film factors for TensorBoard. Writing them needs no TensorFlow."""

import os
from pathlib import Path
from typing import Self

import numpy as np
import polars as pl

from matinee.files import replacing
from matinee.models.training import Monitor
from matinee.recommender.recommender import Recommender

PROJECTED = 10_000  # The projector grows sluggish with more films.
PROJECTOR = (
    'embeddings { tensor_name: "films" tensor_path: "factors.tsv" metadata_path: "films.tsv" }\n'
)


class TensorBoard(Monitor):
    """A monitor that writes one run into a folder. Progress is passed on to `shown`.

    with TensorBoard("logs/als") as board:
        board.project(matinee.train("sample", algorithm="als", monitor=board))
    """

    def __init__(self, logdir: str | os.PathLike[str], shown: Monitor | None = None) -> None:
        from tensorboardX import SummaryWriter

        self._folder, self._shown = Path(logdir).expanduser().absolute(), shown or Monitor()
        self._folder.mkdir(parents=True, exist_ok=True)
        self._writer = SummaryWriter(str(self._folder), flush_secs=5, max_queue=1000)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._writer.close()

    def progress(self, stage: str, done: int, total: int) -> None:
        self._shown.progress(stage, done, total)

    def figure(self, stage: str, name: str, step: int, value: float) -> None:
        self._writer.add_scalar(f"{stage}/{name}", value, step)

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
