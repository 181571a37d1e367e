"""Sums over pairs of entries that share a row."""

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.models.kernels import kernel


@kernel
def gram(starts: Ints, columns: Ints, values: Floats, size: int) -> Floats:
    """The upper triangle of XᵀX, (size, size), for sparse X with ascending columns in each row."""
    product = np.zeros((size, size), np.float32)
    # A band of the product at a time, so that what is being added to stays in cache.
    reached = starts[:-1].copy()
    for band_end in range(64, size + 64, 64):
        for row in range(len(reached)):
            first, stop = reached[row], starts[row + 1]
            while first < stop and columns[first] < band_end:
                line, value = product[columns[first]], values[first]
                for second in range(np.uint64(first), np.uint64(stop)):
                    line[np.uint32(columns[second])] += value * values[second]
                first += 1
            reached[row] = first
    return product


@kernel
def nearby(starts: Ints, columns: Ints, closeness: Floats, size: int) -> Floats:
    """sums[a, b] = Σ closeness[gap − 1] over rows where a and b stand `gap` entries apart."""
    sums = np.zeros((size, size), np.float32)
    for row in range(len(starts) - 1):
        for entry in range(starts[row], starts[row + 1]):
            line = sums[columns[entry]]
            for gap in range(1, min(len(closeness), entry - starts[row]) + 1):
                line[columns[entry - gap]] += closeness[gap - 1]
            for gap in range(1, min(len(closeness) + 1, starts[row + 1] - entry)):
                line[columns[entry + gap]] += closeness[gap - 1]
    return sums
