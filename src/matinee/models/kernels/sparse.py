"""Products of a sparse pattern with a dense table."""

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.models.kernels import kernel


@kernel
def add_partners(starts: Ints, columns: Ints, table: Floats) -> Floats:
    """sums[r] = Σ table[c] over the columns c of row r. `table` is (columns, width)."""
    sums = np.zeros((len(starts) - 1, table.shape[1]), np.float32)
    for row in range(len(sums)):
        for entry in range(starts[row], starts[row + 1]):
            partner = np.uint32(columns[entry])
            for d in range(table.shape[1]):
                sums[row, d] += table[partner, d]
    return sums
