"""The sampler behind `bayes`.

For each side, with F its features and d a coordinate:

    row_d     ~ N(F · weights_d, 1 / precision_d)
    weights_d ~ N(0, 1 / shrink_{group, d})        for each group of features

and each user's noise, `precision` and `shrink` have Gamma priors. Ratings are measured in their
own standard deviations wherever a constant below meets them, so any scale behaves alike.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from matinee.arrays import Floats, Ints
from matinee.engines.shards import OTHER, SIDES, Arrays, Block, Shards, Side
from matinee.models import content
from matinee.models.bayes import own_noise
from matinee.models.kernels.bayes import sample_rows, sample_weights
from matinee.models.kernels.sparse import add_partners
from matinee.models.training import State, Training

PATTERN_FEATURES: dict[Side, int] = {"users": 64, "films": 128}
NOISE_PRIOR = 40  # In ratings. A weaker one lets a few very even raters outvote everyone else.
SNAPSHOT_SWEEPS, MOST_SNAPSHOTS = 40, 8


@dataclass(frozen=True)
class Features:
    table: Floats  # (rows, features)
    gram: Floats  # Over the rows that have ratings.
    groups: Ints  # How many features each group has.

    @classmethod
    def of(cls, shards: Shards, side: Side, groups: list[Floats]) -> "Features":
        table = np.hstack(groups, dtype=np.float32)
        gram = shards.map(side, _gram, table)[0].sum(axis=0, dtype=np.float64)
        return cls(table, gram, np.array([group.shape[1] for group in groups if group.size]))


def sample(training: Training, factors: int, sweeps: int) -> dict[str, Any]:
    """Run the chain, and return the fields of a `Bayes`."""
    shards, counts = training.shards, training.shards.counts
    total, squares = shards.map("users", _moments)[0].sum(axis=0) / training.size
    mean, deviation = float(total), float(np.sqrt(max(squares - total**2, 1e-12)))
    # The natural variance of a bias, then of each factor.
    unit = np.array([deviation**2] + [deviation] * factors)

    features, basis, count_feature = _features(training, most=4 * sweeps)
    burn_in = sweeps // 4 if sweeps < 100 else sweeps // 8
    snapshots = int(np.clip((sweeps - burn_in) // SNAPSHOT_SWEEPS, 1, MOST_SNAPSHOTS))
    snapshot_of = np.arange(sweeps - burn_in) * snapshots // (sweeps - burn_in)
    shares = (1 / np.bincount(snapshot_of)).tolist()
    state = _start(training, features, unit)
    averaged = ("users", "films", "users weights", "users precision", "films precision", "errors")
    for name in averaged:
        state[f"mean {name}"] = np.zeros((snapshots, *state[name].shape), np.float32)

    for sweep in training.steps("bayes", sweeps, state):
        random = training.random("bayes", sweep)
        for side in SIDES:
            _half_sweep(shards, side, state, features[side], mean, unit, random)
        error = np.sqrt(state["errors"].sum() / training.size)
        training.monitor.figure("bayes", "training rmse", sweep + 1, error)
        if sweep >= burn_in:
            snapshot = snapshot_of[sweep - burn_in]
            for name in averaged:
                state[f"mean {name}"][snapshot] += shares[snapshot] * state[name]

    errors = state["mean errors"].mean(axis=0)
    noise = float(max(errors.sum() / training.size, 1e-4 * deviation**2))
    own = own_noise(errors, counts["users"], noise)
    users, films = (state[f"mean {side}"].swapaxes(0, 1) for side in SIDES)
    doubt = {side: _doubt(state, side, counts, noise) for side in SIDES}
    obscure = counts["films"] <= counts["films"].min() + 1
    shape = shards.map("users", _standard_errors, mean, users[:, -1], films[:, -1], own)[0]
    return {
        "mean": mean,
        "users": np.column_stack(
            [users.reshape(len(users), -1), (own + doubt["users"]).astype("f4")]
        ),
        "films": np.concatenate([films, films[obscure].mean(axis=0, keepdims=True)]),
        "film_doubt": np.append(doubt["films"], doubt["films"].max()).astype(np.float32),
        "noise": noise,
        # Errors have heavier tails than a normal curve, whose figure would be 1.28.
        "spread": float(np.quantile(shape, 0.8) / np.sqrt(np.mean(shape**2))),
        "basis": basis,
        "count_feature": count_feature,
        "prior_weights": state["mean users weights"].swapaxes(0, 1).copy(),
        "prior_precision": state["mean users precision"],
    }


def _start(training: Training, features: dict[Side, Features], unit: Floats) -> State:
    random, state = training.random("bayes start"), State()
    precision = np.append(5, np.full(len(unit) - 1, 10)) / unit
    for side in SIDES:
        rows, columns = features[side].table.shape
        scatter = (0.3 * np.sqrt(unit)).astype(np.float32)
        state[side] = scatter * random.standard_normal((rows, len(unit)), np.float32)
        state[f"{side} weights"] = np.zeros((columns, len(unit)))
        state[f"{side} precision"] = precision
        state[f"{side} shrink"] = np.tile(precision, (len(features[side].groups), 1))
        state[f"{side} trust"] = np.ones(rows, np.float32)
    state["users trust"] *= 1.2 / np.sqrt(unit[0])
    state["errors"] = np.zeros(len(state["users"]), np.float32)
    return state


def _half_sweep(
    shards: Shards,
    side: Side,
    state: State,
    features: Features,
    mean: float,
    unit: Floats,
    random: np.random.Generator,
) -> None:
    """Draw one side's rows, then its priors, then (for users) each one's noise."""
    other, counts, groups = OTHER[side], shards.counts[side], features.groups
    weights, shrink = state[f"{side} weights"], state[f"{side} shrink"]
    state[side], errors, pulls, squares = shards.map(
        side, _sample_block, state[side], features.table, weights.astype(np.float32),
        state[f"{side} precision"].astype(np.float32), state[f"{side} trust"],
        state[other], state[f"{other} trust"], mean, random.integers(2**63, dtype=np.uint64),
    )  # fmt: skip

    def draw_precision(count: Any, squares: Floats) -> Floats:
        return np.asarray(random.gamma(count / 2, 2 / squares))

    precision = draw_precision(1 + np.count_nonzero(counts), 0.1 * unit + squares.sum(axis=0))
    weights = sample_weights(
        weights, features.gram, pulls.sum(axis=0, dtype=np.float64), precision,
        shrink.repeat(groups, axis=0), random.standard_normal(weights.shape),
    )  # fmt: skip
    sizes = np.add.reduceat(weights**2, groups.cumsum() - groups)
    state[f"{side} shrink"] = draw_precision(10 + groups[:, None], 0.05 * unit + sizes)
    state[f"{side} weights"], state[f"{side} precision"] = weights, precision
    if side == "users":
        typical = max(errors.sum() / counts.sum(), 1e-4 * unit[0])
        trust = draw_precision(NOISE_PRIOR + counts, NOISE_PRIOR * typical + errors)
        state["users trust"], state["errors"] = np.sqrt(trust, dtype=np.float32), errors


def _sample_block(
    block: Block,
    table: Floats,
    features: Floats,
    weights: Floats,
    precision: Floats,
    trust: Floats,
    partners: Floats,
    partner_trust: Floats,
    mean: float,
    key: np.uint64,
) -> Arrays:
    entries, span = block.rows, block.span
    prior = features[span] @ weights
    deviation, errors = sample_rows(
        entries.starts, entries.columns, entries.values, np.float32(mean), table[span], prior,
        precision, trust[span], partners, partner_trust, key, block.first,
    )  # fmt: skip
    pull, squares = features[span].T @ deviation, np.einsum("rd,rd->d", deviation, deviation)
    return prior + deviation, errors, pull[None], squares[None]


def _features(training: Training, most: int) -> tuple[dict[Side, Features], Floats, Floats]:
    """Each side's features, and the `basis` and `count_feature` that give a newcomer theirs.

    A short chain cannot learn many weights, so it gets no more than `most` pattern features.
    """
    shards, catalogue = training.shards, training.catalogue
    features, newcomer = {}, []
    for side in SIDES:
        pattern, basis = _pattern(training, side, min(PATTERN_FEATURES[side], most))
        counts = shards.counts[side]
        logs = np.log1p(np.arange(counts.max() + 1).clip(counts.min()), dtype=np.float32)
        logs = (logs - logs[counts].mean()) / max(logs[counts].std(), 0.1)
        groups = [pattern, np.column_stack([logs[counts], np.ones(len(counts))])]
        if side == "films":
            groups += [content.genres(catalogue), content.periods(catalogue)]
        else:
            newcomer = [basis, logs]
        features[side] = Features.of(shards, side, groups)
    return features, newcomer[0], newcomer[1]


def _pattern(training: Training, side: Side, size: int) -> tuple[Floats, Floats]:
    """Features from *which* partners a row has: a randomised SVD of the pattern A.

    With D = diag(count), returns D^-½ A V and V, the leading right singular vectors of D^-½ A.
    """
    shards, counts = training.shards, np.maximum(training.shards.counts[side], 1)[:, None]
    shape = (len(shards.counts[OTHER[side]]), size)
    basis = training.random(f"pattern of {side}").random(shape, np.float32) - np.float32(0.5)
    for _ in range(2):
        (means,) = shards.map(side, _add_partners, basis)
        means /= counts
        (basis,) = shards.map(OTHER[side], _add_partners, means)
        gram = shards.map(OTHER[side], _gram, basis)[0].sum(axis=0, dtype=np.float64)
        energy, rotation = np.linalg.eigh(gram)
        real = energy > 1e-6 * energy[-1]  # Small data has fewer directions than `size`.
        basis = basis @ (rotation[:, real] / np.sqrt(energy[real])).astype(np.float32)
    (pattern,) = shards.map(side, _add_partners, basis)
    pattern /= np.sqrt(counts)
    length = np.sqrt(np.vecdot(pattern, pattern).mean())
    return pattern / length, basis / length


def _doubt(state: State, side: Side, counts: dict[Side, Ints], noise: float) -> Floats:
    """The variance of a prediction that is due to each row: Σ_d E[y_d²] · Var[x_d]."""
    partners = state[OTHER[side]]
    energy = np.average(partners**2, axis=0, weights=counts[OTHER[side]])
    energy[0] = 1
    precision = state[f"mean {side} precision"].mean(axis=0)
    distinct, rows = np.unique(counts[side], return_inverse=True)
    doubt: Floats = np.sum(energy / (precision + distinct[:, None] * energy / noise), axis=1)
    return doubt[rows]


def _standard_errors(
    block: Block, mean: float, users: Floats, films: Floats, noise: Floats
) -> Arrays:
    """|error| / the user's noise, for an even sample of the block's ratings."""
    rows, every = block.rows, slice(None, None, 1 + len(block.rows.values) // 20_000)
    owners = block.first + rows.owners[every]
    user, film = users[owners], films[rows.columns[every]]
    predicted = mean + user[:, 0] + film[:, 0] + np.vecdot(user[:, 1:], film[:, 1:])
    return (np.abs(rows.values[every] - predicted) / np.sqrt(noise[owners]),)


def _add_partners(block: Block, table: Floats) -> Arrays:
    return (add_partners(block.rows.starts, block.rows.columns, table),)


def _gram(block: Block, table: Floats) -> Arrays:
    rated = table[block.span][block.rows.counts > 0]
    return ((rated.T @ rated)[None],)


def _moments(block: Block) -> Arrays:
    values = block.rows.values.astype(np.float64)
    return (np.array([[values.sum(), values @ values]]),)
