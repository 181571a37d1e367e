"""Film-to-film weights among the most-rated films. A film's signal is a sum over the history.

Weights are kept in one byte each, as 127ths of the largest in their line.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.data.ratings import Rows
from matinee.models.hybrid.history import Weights
from matinee.threads import in_parallel

WINDOW = 15  # Ratings this close in a history are taken to belong together.
LATEST = 30  # `Nearby` looks at this many of a history's films.


@dataclass(frozen=True)
class Ease:
    """EASE (Steck, 2019): B minimises ‖X − XB‖² + penalty ‖B‖², with a diagonal of zeros.

    One B is for liked films and one for all that were rated. Films are numbered by slot, and
    the last slot stands for every film that has none.
    """

    SIGNALS = ("liked", "seen", "liked lately", "seen just now", "seen lately")
    KINDS = (0, 1, 0, 1, 1)

    weights: Ints  # int8 (slots, slots, 2): to a film, from a film, then liked or seen
    units: Floats  # (slots, signals): what a weight of 1 is worth, for each film that it goes to

    @classmethod
    def fit(cls, slotted: Rows, liked: Floats, slots: int, penalty: float) -> Self:
        jobs = ((liked, 0.4 * penalty), (np.ones_like(liked), penalty))
        fitted = in_parallel(lambda job: _to_bytes(_ease(slotted, job[0], slots, job[1])), jobs)
        tables, units = zip(*fitted, strict=True)
        return cls(np.stack(tables, axis=-1), np.column_stack([units[k] for k in cls.KINDS]))

    @staticmethod
    def inputs(weights: Weights) -> Floats:
        """(entries, 2, signals): how each kind of weight from each entry goes into each signal."""
        liked, seen, (now, lately) = weights
        inputs = np.zeros((len(liked), 2, 5), np.float32)
        inputs[:, Ease.KINDS, range(5)] = np.array(
            [liked, seen, liked * lately, seen * now, seen * lately]
        ).T
        return inputs

    def signals(self, rated: Ints, inputs: Floats, films: Ints) -> Floats:
        """(films, signals) for one history."""
        links = self._links(rated, films).reshape(len(films), -1)
        return links @ inputs.reshape(-1, inputs.shape[-1]) * self.units[films]

    def credit(self, rated: Ints, inputs: Floats, films: Ints, slopes: Floats) -> Floats:
        """(films, rated): each entry's part in Σ slopes · signals."""
        links = self._links(rated, films)
        parts = links * ((slopes * self.units[films]) @ inputs.reshape(-1, 5).T).reshape(
            links.shape
        )
        return parts[..., 0] + parts[..., 1]

    def _links(self, rated: Ints, films: Ints) -> Floats:
        cells = films[:, None] * len(self.weights) + rated
        pairs = self.weights.view(np.int16).take(cells)
        return pairs[..., None].view(np.int8).astype(np.float32)


@dataclass(frozen=True)
class Nearby:
    """What other people rated just before or after each film."""

    SIGNALS = ("near just now", "near lately")

    weights: Ints  # int8 (slots, slots): from a film, to a film
    units: Floats  # (slots,): for each film that the weights come from

    @classmethod
    def fit(cls, slotted: Rows, slots: int) -> Self:
        from matinee.models.kernels.pairs import nearby

        closeness = 1 - np.arange(WINDOW, dtype=np.float32) / WINDOW
        sums = nearby(slotted.starts, slotted.columns, closeness, slots)
        counts = np.bincount(slotted.columns, minlength=slots).astype(np.float32) + 3
        sums *= counts[:, None] ** -0.5
        sums *= counts**-0.3
        return cls(*_to_bytes(sums))

    def inputs(self, rows: Rows, slots: Ints, weights: Weights) -> Floats:
        """(signals, entries): how each entry goes into each signal."""
        latest = np.arange(len(slots)) >= (rows.starts[1:] - LATEST).repeat(rows.counts)
        return weights.recency * (weights.seen * self.units[slots] * latest)

    def signals(self, rated: Ints, inputs: Floats) -> Floats:
        """(signals, slots) for one history."""
        lines = self.weights.take(rated[-LATEST:], axis=0).astype(np.float32)
        return (inputs[:, None, -LATEST:] @ lines)[:, 0]

    def credit(self, rated: Ints, inputs: Floats, films: Ints, slopes: Floats) -> Floats:
        """(films, rated): each entry's part in Σ slopes · signals."""
        return self.weights.take(rated * len(self.weights) + films[:, None]) * (slopes @ inputs)


def _ease(slotted: Rows, values: Floats, slots: int, penalty: float) -> Floats:
    """Bᵀ, (slots, slots), by whichever is smaller: a system over users or one over films."""
    from scipy.sparse import csr_array

    from matinee.models.kernels.pairs import gram

    values = values * (slotted.columns < slots - 1)
    table = csr_array(
        (values, slotted.columns.copy(), slotted.starts.copy()), (len(slotted), slots)
    )
    table.eliminate_zeros()
    if len(slotted) < slots / 2:
        dense = table.toarray()
        system = dense @ dense.T + np.float32(penalty) * np.eye(len(dense), dtype=np.float32)
        half = np.linalg.inv(np.linalg.cholesky(system)) @ dense
        fitted = half.T @ half
        fitted /= 1 - fitted.diagonal()[:, None]
    else:
        table.sort_indices()
        system = gram(
            table.indptr.astype(np.int64),
            table.indices.astype(np.int32),
            table.data.astype(np.float32),
            slots,
        )
        system[np.diag_indices(slots)] += penalty
        fitted = _inverse(system)
        fitted /= -fitted.diagonal()[:, None]
    np.fill_diagonal(fitted, 0)
    return np.asarray(fitted)


def _inverse(upper: Floats) -> Floats:
    """The inverse of a positive definite matrix, from its upper triangle."""
    from scipy.linalg.lapack import spotrf, spotri

    factor, _ = spotrf(upper.T, lower=True, overwrite_a=True)
    inverse, _ = spotri(factor, lower=True, overwrite_c=True)
    return np.asarray(inverse.T + np.tril(inverse, -1))


def _to_bytes(table: Floats) -> tuple[Ints, Floats]:
    table[-1] = table[:, -1] = 0
    units = np.maximum(table.max(axis=1), -table.min(axis=1)) / 127 + np.float32(1e-20)
    table /= units[:, None]
    return np.rint(table, out=table).astype(np.int8), units
