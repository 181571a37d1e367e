"""The classic recipe as tutorials write it, on dense films × users matrices, for comparison."""

import numpy as np

from matinee.data.dataset import Dataset


def fit(dataset: Dataset, steps: int = 5000, seed: int = 0) -> float:
    """Take `steps` of Adam, each one compiled TensorFlow graph, and return the final loss."""
    import tensorflow as tf

    rows = dataset.ratings
    rating = np.zeros((len(dataset.catalogue), len(rows)), np.float32)
    record = np.zeros_like(rating)
    rating[rows.columns, rows.owners], record[rows.columns, rows.owners] = rows.values, 1
    means = rating.sum(axis=1, keepdims=True) / record.sum(axis=1, keepdims=True).clip(1)
    centred, record = tf.constant((rating - means) * record), tf.constant(record)

    random = np.random.default_rng(seed)
    x, theta = (tf.Variable(random.normal(0, 0.35, (n, 10)).astype("f4")) for n in rating.shape)
    adam = tf.keras.optimizers.Adam(1e-4, epsilon=1e-8)

    def loss() -> tf.Tensor:
        errors = (tf.matmul(x, theta, transpose_b=True) - centred) * record
        return tf.nn.l2_loss(errors) + tf.nn.l2_loss(x) + tf.nn.l2_loss(theta)

    @tf.function
    def step() -> None:
        with tf.GradientTape() as tape:
            value = loss()
        adam.apply(tape.gradient(value, [x, theta]), [x, theta])

    for _ in range(steps):
        step()
    return float(loss())
