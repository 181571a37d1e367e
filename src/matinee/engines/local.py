"""The engine for one machine: blocks are views of two arrays, and steps run on threads."""

from collections.abc import Callable, Sequence
from itertools import pairwise
from typing import Any

from scipy.sparse import csr_array

from matinee.data.ratings import Rows
from matinee.engines.shards import SIDES, Arrays, Block, Shards, Side, cuts
from matinee.threads import in_parallel


class LocalShards(Shards):
    def __init__(self, ratings: Rows, films: int) -> None:
        sides = dict(zip(SIDES, (ratings, transpose(ratings, films)), strict=True))
        self.counts = {side: rows.counts for side, rows in sides.items()}
        self._blocks = {
            side: [Block(a, rows.between(a, b)) for a, b in pairwise(cuts(rows.counts).tolist())]
            for side, rows in sides.items()
        }

    def _run(
        self, side: Side, step: Callable[..., Arrays], args: Sequence[Any], kwargs: dict[str, Any]
    ) -> Sequence[Arrays]:
        return list(in_parallel(lambda block: step(block, *args, **kwargs), self._blocks[side]))


def transpose(rows: Rows, columns: int) -> Rows:
    """The same entries, with a row for each column."""
    starts = rows.starts.astype("int32") if rows.starts[-1] < 2**31 else rows.starts
    turned = csr_array((rows.values, rows.columns, starts), shape=(len(rows), columns)).tocsc()
    return Rows(
        turned.indptr.astype("int64"), turned.indices.astype("int32", copy=False), turned.data
    )
