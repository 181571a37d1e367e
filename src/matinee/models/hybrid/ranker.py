"""A small network that scores a film from its features: relu(x W + b) · v + x · w."""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np

from matinee.arrays import Floats
from matinee.models.training import Training

# The plain blend: the ranker where there is too little data, and where learning starts from.
BLEND = {
    "als": 0.15, "content": 0.1, "liked": 0.2, "seen": 0.1, "liked lately": 0.1,
    "near lately": 0.1, "stars": 0.15, "relative fame": 0.05,
}  # fmt: skip
FEWEST_LESSONS = 200
UNITS, BATCH, EPOCHS, RATE, DECAY = 32, 32, 8, 0.01, 0.006


class Lessons(NamedTuple):
    """Shortlists, and which of their films the person went on to like."""

    features: Floats  # (lists, films, features)
    gains: Floats  # (lists, films): above 0 for a liked film
    real: Floats  # (lists, films): 0 for a place that was left over, else 1


@dataclass(frozen=True)
class Ranker:
    hidden: Floats  # W: (features, units)
    bias: Floats  # b
    output: Floats  # v
    direct: Floats  # w
    lessons: int  # How many lists it learned from.

    def scores(self, features: Floats) -> Floats:
        units = features @ self.hidden
        units += self.bias
        return np.maximum(units, 0, out=units) @ self.output + features @ self.direct

    def slopes(self, features: Floats) -> Floats:
        """The gradient of `scores` with respect to the features."""
        return (
            (features @ self.hidden + self.bias > 0) * self.output
        ) @ self.hidden.T + self.direct

    @classmethod
    def fit(cls, training: Training, names: list[str], lessons: list[Lessons]) -> Self:
        """Adam on a softmax that sets each liked film against the list's other films."""
        blend = np.array([BLEND.get(name, 0) for name in names], np.float32)
        random = training.random("ranker")
        start = random.standard_normal((len(names) + 1, UNITS), np.float32)
        weights = [
            start[1:] / np.float32(2 * np.sqrt(len(names))),
            0 * start[0],
            start[0] / 10,
            blend,
        ]
        if sum(len(part.gains) for part in lessons) < FEWEST_LESSONS:
            return cls(weights[0], weights[1], 0 * weights[2], blend, 0)

        features, gains, real = (np.concatenate(parts) for parts in zip(*lessons, strict=True))
        centre = features[:, ::7].mean(axis=(0, 1), dtype=np.float64).astype(np.float32)
        spread = features[:, ::7].std(axis=(0, 1), dtype=np.float64).astype(np.float32) + 0.01
        features, gains = (features - centre) / spread, gains / gains.sum(axis=1).mean()
        means, squares = [0 * w for w in weights], [0 * w for w in weights]
        order = np.concatenate([random.permutation(len(features)) for _ in range(EPOCHS)])
        batches = order[: len(order) // BATCH * BATCH].reshape(-1, BATCH)
        for step, batch in enumerate(batches, 1):
            loss, slopes = gradients(weights, Lessons(features[batch], gains[batch], real[batch]))
            rate = RATE * min(1, step / 20) * (1 - step / len(batches))
            for weight, slope, mean, square in zip(weights, slopes, means, squares, strict=True):
                mean += 0.1 * (slope - mean)
                square += 0.01 * (slope**2 - square)
                weight -= rate * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-8)
            training.monitor.progress("ranker", step, len(batches))
            training.monitor.figure("ranker", "loss", step, loss)

        hidden, bias, output, direct = weights
        hidden /= spread[:, None]
        return cls(hidden, bias - centre @ hidden, output, direct / spread, len(features))


def gradients(weights: list[Floats], lessons: Lessons) -> tuple[float, list[Floats]]:
    """The mean over lists of Σ_liked gain · log(1 + Σ_others exp(other − liked)), plus weight
    decay, and its gradient with respect to W, b, v and w."""
    (hidden, bias, output, direct), (features, gains, real) = weights, lessons
    inputs = features.reshape(-1, features.shape[-1])
    units = inputs @ hidden
    units += bias
    np.maximum(units, 0, out=units)
    scores = (units @ output + inputs @ direct).reshape(gains.shape)

    odds = np.exp(scores - scores.max(axis=1, keepdims=True)) + 1e-20
    others = odds * real * (gains == 0)
    against = others.sum(axis=1, keepdims=True)
    shares = gains / (odds + against)
    by_score = (others * shares.sum(axis=1, keepdims=True) - shares * against).ravel() / len(gains)
    loss = np.vdot(gains, np.log1p(against / odds)) / len(gains)
    loss += DECAY / 2 * (np.vdot(hidden, hidden) + output @ output)

    active = (units > 0).astype(units.dtype)
    return float(loss), [
        (inputs * by_score[:, None]).T @ active * output + DECAY * hidden,
        by_score @ active * output,
        by_score @ units + DECAY * output,
        by_score @ inputs,
    ]
