"""The first two steps of the classic recipe: numbered tables, and the two matrices."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from matinee.data.dataset import Dataset
from matinee.data.spreadsheets import spreadsheet_safe
from matinee.files import replacing

if TYPE_CHECKING:
    from scipy.sparse import csr_array


def prepare(data: Dataset, folder: Path) -> None:
    """Write `moviesProcessed.csv` and `ratingsProcessed.csv`, with films numbered from 0."""
    films = data.catalogue.frame.select("movieId", title="listed").with_row_index("movieRow")
    rows = data.ratings
    ratings = pl.DataFrame(
        {"userId": data.users.gather(rows.owners), "movieRow": rows.columns, "rating": rows.values}
    )
    # Row numbers tie the files together, so neither is replaced until both are written.
    with (
        replacing(folder / "moviesProcessed.csv") as films_draft,
        replacing(folder / "ratingsProcessed.csv") as ratings_draft,
    ):
        spreadsheet_safe(films).write_csv(films_draft)
        spreadsheet_safe(ratings).write_csv(ratings_draft)


def matrices(data: Dataset) -> tuple["csr_array", "csr_array"]:
    """The ratings, and the record that holds 1 in each rated cell. Both are films × users.

    Row r is the film with `movieRow` r, and column c is the user `data.users[c]`.
    """
    from scipy.sparse import csc_array

    rows, shape = data.ratings, (len(data.catalogue), len(data.users))
    rating, record = (
        csc_array((values, rows.columns, rows.starts), shape=shape).tocsr()
        for values in (rows.values, np.ones_like(rows.values))
    )
    return rating, record
