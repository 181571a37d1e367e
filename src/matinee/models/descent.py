"""The recipe's training in TensorFlow: full-batch Adam (Kingma and Ba, 2015) on rated cells."""

import os
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from matinee.arrays import Floats
from matinee.data.ratings import starts_of
from matinee.engines.shards import Arrays, Block
from matinee.models.training import State, Training

if TYPE_CHECKING:
    from matinee.models.classic import Classic

# TensorFlow reads these as it loads. oneDNN, which XLA does not need, announces itself regardless.
os.environ.setdefault("TF_CPP_MIN_LOG_LEVEL", "3")
os.environ.setdefault("TF_ENABLE_ONEDNN_OPTS", "0")

import tensorflow as tf

TILE = 16
CHUNK = 50  # Steps between returns to Python, for progress and checkpoints.
START_DEVIATION = 0.35


class Tiles(NamedTuple):
    """The rated cells, `TILE` of one user's to a row.

    A tile is one small matrix product, which XLA runs three times as fast as loose cells.
    """

    users: Any  # (tiles,)
    films: Any  # (tiles, TILE)
    centred: Any  # (tiles, TILE): the rating less the film's mean
    record: Any  # (tiles, TILE): 1 for a rating, 0 for padding


def tiles_of(block: Block, means: Floats) -> Arrays:
    rows, needed = block.rows, -(-block.rows.counts // TILE)
    shifts = starts_of(needed) * TILE - rows.starts
    places = np.arange(len(rows.values)) + shifts[rows.owners]
    films, centred, record = (np.zeros((needed.sum(), TILE), kind) for kind in ("i4", "f4", "f4"))
    films.put(places, rows.columns)
    centred.put(places, rows.values - means[rows.columns])
    record.put(places, 1)
    return block.first + np.arange(len(rows), dtype="i4").repeat(needed), films, centred, record


def loss_and_gradients(x: Any, theta: Any, tiles: Tiles, regularisation: float) -> tuple[Any, Any]:
    """The recipe's loss, and its gradients for the films' `x` and the users' `theta`."""
    with tf.GradientTape() as tape:
        tape.watch([x, theta])
        fitted = tf.einsum("tck,tk->tc", tf.gather(x, tiles.films), tf.gather(theta, tiles.users))
        penalty = regularisation * (tf.nn.l2_loss(x) + tf.nn.l2_loss(theta))
        loss = tf.nn.l2_loss((fitted - tiles.centred) * tiles.record) + penalty
    return loss, [tf.convert_to_tensor(g) for g in tape.gradient(loss, [x, theta])]


def minimise(
    training: Training, settings: "Classic.Settings", means: Floats
) -> tuple[Floats, Floats, float]:
    """The films' factors, the users' factors and the final loss."""
    tiles = Tiles(*map(tf.constant, training.shards.map("users", tiles_of, means)))
    sizes = [len(means), len(training.shards.counts["users"])]
    start = training.random("classic").normal(0, START_DEVIATION, (sum(sizes), settings.factors))
    # X above Θ in one table, then Adam's running means of the gradient and of its square.
    state: State = {"table": start.astype("f4")}
    state |= {name: np.zeros(start.shape, "f4") for name in ("drift", "spread")}

    def slope(table: Any, tiles: Tiles) -> tuple[Any, Any]:
        x, theta = tf.split(table, sizes)
        loss, gradients = loss_and_gradients(x, theta, tiles, settings.regularisation)
        return loss, tf.concat(gradients, axis=0)

    def advance(state: State, tiles: Tiles, first: Any, count: Any) -> tuple[Any, Any]:
        def step(i: Any, table: Any, drift: Any, spread: Any, losses: Any) -> tuple[Any, ...]:
            loss, gradient = slope(table, tiles)
            drift, spread = 0.9 * drift + 0.1 * gradient, 0.999 * spread + 0.001 * gradient**2
            age = tf.cast(first + i + 1, tf.float32)
            rate = settings.learning_rate * tf.sqrt(1 - 0.999**age) / (1 - 0.9**age)
            table -= rate * drift / (tf.sqrt(spread) + 1e-8)
            return i + 1, table, drift, spread, losses.write(i, loss)

        begun = 0, state["table"], state["drift"], state["spread"], tf.TensorArray("float32", CHUNK)
        _, table, drift, spread, losses = tf.while_loop(lambda i, *_: i < count, step, begun)
        return {"table": table, "drift": drift, "spread": spread}, losses.stack()

    compiled = tf.function(advance, jit_compile=True, autograph=False).get_concrete_function(
        tf.nest.map_structure(tf.constant, state), tiles, tf.constant(0), tf.constant(0)
    )
    for chunk in training.steps("classic", -(-settings.iterations // CHUNK), state):
        first = chunk * CHUNK
        count = min(CHUNK, settings.iterations - first)
        moved, losses = compiled(state, tiles, tf.constant(first), tf.constant(count))
        state.update({name: tensor.numpy() for name, tensor in moved.items()})
        for step, loss in enumerate(losses.numpy()[:count].tolist(), first + 1):
            training.monitor.figure("classic", "loss", step, loss)

    films, users = np.split(state["table"], sizes[:1])
    return films, users, float(slope(state["table"], tiles)[0])
