"""Picking and scaling the best of many scores, a batch of rows at a time."""

from math import isqrt

import numpy as np

from matinee.arrays import Floats, Ints, Mask


def best(scores: Floats, n: int) -> Ints:
    """The columns of each row's `n` highest scores, highest first.

    Of equal scores the earlier column wins, whatever the batch and the processor.
    """
    rows, columns = scores.shape
    if n >= columns or scores.size < 500:
        return (-scores).argsort(axis=1, kind="stable")[:, :n]
    # Deal the columns into piles: at least n scores reach the nth highest top, and few more do.
    # Taking maxima is several times quicker than partitioning.
    depth = isqrt(columns // n)
    tops = scores[:, : columns // depth * depth].reshape(rows, depth, -1).max(axis=1)
    tops.partition(-n, axis=1)
    floor = tops[:, -n, None]
    if floor.min() > -np.inf:
        high = scores >= floor
    else:  # Take barred columns only to make up the number.
        high = (scores >= floor) & ((scores > -np.inf) | (np.arange(columns) < n))
    cells: Ints = high.ravel().nonzero()[0]
    if rows == 1:
        return cells.take((-scores.take(cells)).argsort(kind="stable")[None, :n])
    row, column = np.divmod(cells, columns)
    order = np.lexsort((-scores[row, column], row.astype(np.min_scalar_type(rows))))
    firsts = row.searchsorted(np.arange(rows))[:, None]
    return np.asarray(column[order[firsts + np.arange(n)]])


def shortlist(scores: Floats, n: int) -> tuple[Ints, Mask]:
    """`best`, and which of its places hold a score above −∞.

    Places that are left over repeat the others, so that a barred column sways nothing.
    """
    columns, row = best(scores, n), np.arange(len(scores))[:, None]
    filled = scores[row, columns] > -np.inf
    if not filled.all():
        columns = columns[row, np.arange(columns.shape[1]) % filled.sum(axis=1)[:, None].clip(1)]
    return columns, filled


def standardised(scores: Floats) -> Floats:
    """Each row less its mean, over its standard deviation."""
    centred = scores - scores.mean(axis=-1, keepdims=True)
    centred /= np.sqrt(np.vecdot(centred, centred) / scores.shape[-1])[..., None] + 1e-9
    return np.asarray(centred)
