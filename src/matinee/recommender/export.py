"""A model's factors, ids and catalogue as Parquet, for a vector database or a warehouse."""

import os
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import polars as pl

from matinee.errors import MatineeError
from matinee.files import replacing
from matinee.recommender import Recommender


def export(recommender: Recommender, folder: str | os.PathLike[str]) -> list[Path]:
    """Write `films.parquet`, `users.parquet` and `catalogue.parquet`, and return their paths.

    The first two have each `row` of the model, its id, its number of `ratings` and, where the
    model has them, its `factors`. An earlier export is replaced only once all three are written.
    """
    model, data, folder = recommender.model, recommender.data, Path(folder).expanduser()
    if folder.is_file():
        raise MatineeError(f"{folder} is a file. Name a folder for the export.")
    tables = {"catalogue": data.catalogue.frame.drop("listed")}
    for name, ids, counts, factors in (
        ("films", data.catalogue.frame["movieId"], recommender.counts, model.film_factors()),
        ("users", data.users, data.ratings.counts, model.user_factors()),
    ):
        table = pl.DataFrame({"row": np.arange(len(ids)), ids.name: ids, "ratings": counts})
        if factors is not None:
            table = table.with_columns(factors=pl.Series(np.ascontiguousarray(factors, np.float32)))
        tables[name] = table
    paths = [folder / f"{name}.parquet" for name in tables]
    with ExitStack() as drafts:
        for path, table in zip(paths, tables.values(), strict=True):
            table.write_parquet(drafts.enter_context(replacing(path)))
    return paths
