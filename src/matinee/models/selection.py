"""Picking and scaling the best of many scores, a batch of rows at a time."""

import numpy as np

from matinee.arrays import Floats, Ints, Mask


def best(scores: Floats, n: int) -> Ints:
    """The columns of each row's `n` highest scores, highest first."""
    rows, columns = scores.shape
    row = np.arange(rows)[:, None]
    if n >= columns:
        found = np.tile(np.arange(columns), (rows, 1))
    elif scores.size < 50_000 or columns < 25 * n:
        found = scores.argpartition(-n, axis=1)[:, -n:]
    else:
        # Deal the columns into piles: the best n lie in the n piles with the highest tops.
        # Taking maxima is several times quicker than partitioning.
        depth = int(np.sqrt(columns / n))
        piles = columns // depth
        tops = scores[:, : piles * depth].reshape(rows, depth, piles).max(axis=1)
        dealt = tops.argpartition(-n, axis=1)[:, None, -n:] + piles * np.arange(depth)[:, None]
        rest = np.tile(np.arange(piles * depth, columns), (rows, 1))
        found = np.hstack([dealt.reshape(rows, -1), rest])
        kept = scores.take(found + row * columns).argpartition(-n, axis=1)[:, -n:]
        found = found[row, kept]
    return found[row, (-scores[row, found]).argsort(axis=1, kind="stable")]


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
