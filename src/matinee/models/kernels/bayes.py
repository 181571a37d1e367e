"""Gibbs steps for Bayesian matrix factorisation.

Each draw is over-relaxed (Adler, 1981). For a value x whose conditional is N(μ, σ²),

    x ← μ − a (x − μ) + √(1 − a²) σ z,    z ~ N(0, 1),  a = OVERSHOOT.

This leaves the posterior unchanged, and crosses it in fewer sweeps than a = 0 does.
"""

import numpy as np
from scipy.special import ndtri

from matinee.arrays import Floats, Ints
from matinee.models.kernels import kernel

OVERSHOOT = np.float32(0.6)
JITTER = np.sqrt(1 - OVERSHOOT**2)
QUANTILES = ndtri((np.arange(4096) + 0.5) / 4096).astype(np.float32)


@kernel
def normal(key: np.uint64, counter: int) -> np.float32:
    """A standard normal that depends on its arguments alone: SplitMix64 picks a quantile."""
    bits = key + np.uint64(counter) * np.uint64(0x9E3779B97F4A7C15)
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return np.float32(QUANTILES[bits >> np.uint64(52)])


@kernel
def sample_rows(
    starts: Ints,
    columns: Ints,
    ratings: Floats,
    mean: np.float32,
    current: Floats,
    prior: Floats,
    precision: Floats,
    trust: Floats,
    partners: Floats,
    partner_trust: Floats,
    key: np.uint64,
    first: int,
) -> tuple[Floats, Floats]:
    """Draw each row x of a block, one coordinate at a time, given its partners y.

        rating ~ N(mean + x₀ + y₀ + Σ_{d ≥ 1} x_d y_d,  1 / (trust · partner_trust)²)
        x_d    ~ N(prior_d, 1 / precision_d)

    `current` and `prior` are (rows, width), `partners` is (partners, width), and `first` is
    the number of the block's first row. Returns the new rows less their priors, and each
    row's sum of (partner_trust · error)². A row without ratings stays at its prior.
    """
    rows, width = current.shape
    longest = (starts[1:] - starts[:-1]).max()
    # One line per coordinate, so that the sums below run along memory. An odd number of cache
    # lines in each keeps them from evicting one another.
    design = np.empty((width, longest // 32 * 32 + 48), np.float32)
    residual = np.empty(longest, np.float32)
    deviation = np.zeros((rows, width), np.float32)
    errors = np.zeros(rows, np.float32)

    for row in range(rows):
        start, count = starts[row], starts[row + 1] - starts[row]
        if count == 0:
            continue
        for entry in range(count):
            partner = np.uint32(columns[start + entry])
            weight = partner_trust[partner]
            predicted = mean + current[row, 0] + partners[partner, 0]
            for d in range(1, width):
                predicted += current[row, d] * partners[partner, d]
            design[0, entry] = weight
            for d in range(1, width):
                design[d, entry] = weight * partners[partner, d]
            residual[entry] = weight * (ratings[start + entry] - predicted)

        noise_precision = trust[row] * trust[row]
        for d in range(width):
            energy, pull = np.float32(0), np.float32(0)
            for entry in range(count):
                energy += design[d, entry] * design[d, entry]
                pull += design[d, entry] * residual[entry]
            variance = np.float32(1) / (precision[d] + noise_precision * energy)
            offset = current[row, d] - prior[row, d]
            to_mean = variance * (noise_precision * pull - precision[d] * offset)
            noise = JITTER * np.sqrt(variance) * normal(key, (first + row) * width + d)
            move = (np.float32(1) + OVERSHOOT) * to_mean + noise
            deviation[row, d] = offset + move
            for entry in range(count):
                residual[entry] -= move * design[d, entry]

        error = np.float32(0)
        for entry in range(count):
            error += residual[entry] * residual[entry]
        errors[row] = error
    return deviation, errors


@kernel
def sample_weights(
    current: Floats, gram: Floats, pull: Floats, precision: Floats, shrink: Floats, noise: Floats
) -> Floats:
    """Draw the weights W of the rows' prior, one feature at a time.

        rows[:, d] ~ N(F W[:, d], 1 / precision_d),    W[f, d] ~ N(0, 1 / shrink[f, d])

    `gram` is FᵀF and `pull` is Fᵀ(rows − F · current). `pull`, `shrink` and the standard
    normal `noise` have the shape of W, (features, width).
    """
    weights, pull = current.copy(), pull.copy()
    features, width = weights.shape
    move = np.empty(width)
    for f in range(features):
        for d in range(width):
            variance = 1 / (precision[d] * gram[f, f] + shrink[f, d])
            to_mean = variance * (precision[d] * pull[f, d] - shrink[f, d] * weights[f, d])
            move[d] = (1 + OVERSHOOT) * to_mean + JITTER * np.sqrt(variance) * noise[f, d]
            weights[f, d] += move[d]
        for later in range(f + 1, features):
            for d in range(width):
                pull[later, d] -= gram[f, later] * move[d]
    return weights
