"""What the catalogue alone says of each film, as numbers."""

import numpy as np
import polars as pl

from matinee.arrays import Floats
from matinee.data.catalogue import Catalogue

MOST_GENRES = 64  # Some catalogues list free-form tags as genres; the commonest are enough.
FIRST_YEAR, LAST_YEAR = 1870, 2100


def genres(catalogue: Catalogue) -> Floats:
    """(films, genres): unit rows that mark each film's genres, or zeros if it has none."""
    pairs = catalogue.frame.select("genres").with_row_index("film").explode("genres").drop_nulls()
    common = pairs["genres"].value_counts().sort("count", "genres", descending=True)
    common = common.head(MOST_GENRES).with_row_index("genre")
    pairs = pairs.join(common, on="genres")
    marks = np.zeros((len(catalogue), len(common)), np.float32)
    marks[pairs["film"].to_numpy(), pairs["genre"].to_numpy()] = 1
    marks /= np.sqrt(np.maximum(marks.sum(axis=1, keepdims=True), 1))
    return marks


def years(catalogue: Catalogue) -> Floats:
    """Each film's year, NaN if it has none."""
    return catalogue.frame["year"].clip(FIRST_YEAR, LAST_YEAR).cast(pl.Float32).to_numpy()


def periods(catalogue: Catalogue) -> Floats:
    """(films, periods): a mark for each film's five years. Films without a year share one."""
    found, period = np.unique(years(catalogue) // 5, return_inverse=True)
    return np.eye(len(found), dtype=np.float32)[period]


def marks(catalogue: Catalogue) -> Floats:
    """(films, marks): rows whose dot product, from 0 to 1, says how alike genres and years are."""
    eras = np.exp(-(((years(catalogue)[:, None] - np.arange(1890, 2060, 10)) / 12) ** 2))
    eras = np.nan_to_num(eras / (np.sqrt(np.vecdot(eras, eras))[:, None] + 1e-9))
    return np.hstack([np.sqrt(2 / 3) * genres(catalogue), np.sqrt(1 / 3) * eras], dtype=np.float32)
