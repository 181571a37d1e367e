"""One step of implicit-feedback least squares per row, in time linear in the factors."""

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.models.kernels import kernel


@kernel
def descend(
    starts: Ints,
    columns: Ints,
    confidence: Floats,
    rows: Floats,
    partners: Floats,
    spectrum: Floats,
    penalty: Floats,
    stride: np.float32,
) -> float:
    """Move each row x, in place, down its preconditioned gradient of

        loss(x) = Σ_entries [(1 + c)(1 − x·y)² − (x·y)²] + Σ_d (spectrum_d + penalty) x_d²

    where the sum is over entries with confidence c > 0, and y is the entry's partner. The
    Gram matrix of `partners` must be diag(`spectrum`): the last term then stands for every
    partner, rated or not. A `stride` of 1 goes to the lowest point of the line, and any
    below 2 goes downhill. `rows` is (rows, factors). Returns the loss before the step.
    """
    factors = rows.shape[1]
    longest = (starts[1:] - starts[:-1]).max()
    liked, extra = np.empty(longest + 1, np.uint32), np.empty(longest + 1, np.float32)
    downhill, curvature = np.empty(factors, np.float32), np.empty(factors, np.float32)
    direction = np.empty(factors, np.float32)
    one, loss = np.float32(1), 0.0

    for row in range(len(rows)):
        count = 0
        for entry in range(starts[row], starts[row + 1]):  # Without a branch to mispredict.
            liked[count], extra[count] = columns[entry], confidence[entry]
            count += confidence[entry] > 0
        if count == 0:
            rows[row] = 0
            continue

        row_loss = np.float32(0)
        for d in range(factors):
            curvature[d] = spectrum[d] + penalty[row]
            downhill[d] = -curvature[d] * rows[row, d]
            row_loss -= downhill[d] * rows[row, d]
        for entry in range(count):
            partner, weight, score = liked[entry], extra[entry], np.float32(0)
            for d in range(factors):
                score += partners[partner, d] * rows[row, d]
            row_loss += (one + weight) * (one - score) ** 2 - score**2
            pull = one + weight * (one - score)
            for d in range(factors):
                downhill[d] += pull * partners[partner, d]
                curvature[d] += weight * partners[partner, d] * partners[partner, d]
        loss += float(row_loss)

        slope, bend = np.float32(0), np.float32(1e-30)
        for d in range(factors):
            direction[d] = downhill[d] / curvature[d]
            slope += downhill[d] * direction[d]
            bend += (spectrum[d] + penalty[row]) * direction[d] * direction[d]
        for entry in range(count - 1, -1, -1):  # Backwards: the last read are still in cache.
            partner, along = liked[entry], np.float32(0)
            for d in range(factors):
                along += partners[partner, d] * direction[d]
            bend += extra[entry] * along * along
        for d in range(factors):
            rows[row, d] += stride * slope / bend * direction[d]
    return loss
