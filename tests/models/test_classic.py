import subprocess
import sys

import numpy as np
import polars as pl
import pytest

import matinee
from benchmarks import dense_recipe
from matinee.data.recipe import matrices
from matinee.data.sources import read_dataset
from matinee.engines.local import LocalShards
from matinee.models.classic import Classic
from matinee.models.training import Monitor, Training

descent = pytest.importorskip("matinee.models.descent")


@pytest.fixture(scope="module")
def data(folder):
    return read_dataset(folder)


@pytest.fixture(scope="module")
def dense(data):
    rating, record = (matrix.toarray().astype(float) for matrix in matrices(data))
    return rating, record, rating.sum(axis=1) / record.sum(axis=1).clip(1)


def training(data, **more):
    shards = LocalShards(data.ratings, len(data.catalogue))
    return Training(shards, data.catalogue, data.scale, **more)


def dense_slope(dense, x, theta, regularisation):
    rating, record, means = dense
    errors = (x @ theta.T - (rating - means[:, None])) * record
    loss = ((errors**2).sum() + regularisation * ((x**2).sum() + (theta**2).sum())) / 2
    return loss, [errors @ theta + regularisation * x, errors.T @ x + regularisation * theta]


class Losses(Monitor):
    def __init__(self):
        self.seen = {}

    def figure(self, stage, name, step, value):
        self.seen[step] = value


def test_loss_and_gradients_equal_the_dense_formula(data, dense):
    random = np.random.default_rng(0)
    x, theta = (random.normal(size=(n, 7)).astype("f4") for n in dense[0].shape)
    tiles = descent.Tiles(*training(data).shards.map("users", descent.tiles_of, dense[2]))
    loss, gradients = descent.loss_and_gradients(*map(descent.tf.constant, (x, theta)), tiles, 2.5)
    expected_loss, expected = dense_slope(dense, x, theta, 2.5)
    assert float(loss) == pytest.approx(expected_loss, rel=1e-5)
    for found, wanted in zip(gradients, expected, strict=True):
        np.testing.assert_allclose(found, wanted, rtol=1e-4, atol=1e-3)


def test_training_follows_dense_adam_and_gives_the_all_cells_figure(data, dense):
    job = training(data, monitor=Losses())
    model = Classic.fit(job, Classic.Settings(iterations=70, learning_rate=0.003))

    rating, _, means = dense
    table = job.random("classic").normal(0, 0.35, (sum(rating.shape), 10))
    drift, spread, losses = 0, 0, {}
    for step in range(1, 71):
        losses[step], gradients = dense_slope(dense, *np.split(table, [len(rating)]), 1)
        drift = 0.9 * drift + 0.1 * np.vstack(gradients)
        spread = 0.999 * spread + 0.001 * np.vstack(gradients) ** 2
        table -= 0.003 * drift / (1 - 0.9**step) / (np.sqrt(spread / (1 - 0.999**step)) + 1e-8)
    x, theta = np.split(table, [len(rating)])

    assert job.monitor.seen == pytest.approx(losses, rel=1e-4)
    np.testing.assert_allclose(model.users, theta, atol=1e-3)
    assert model.loss == pytest.approx(dense_slope(dense, x, theta, 1)[0], rel=1e-4)
    all_cells = np.linalg.norm(x @ theta.T + means[:, None] - rating)
    assert model.all_cells == pytest.approx(all_cells, rel=1e-5)


def test_the_dense_benchmark_does_the_same_job(data, trained):
    assert dense_recipe.fit(data, 30) == pytest.approx(trained("classic").model.loss, rel=0.03)


def test_a_film_without_ratings_gets_the_overall_mean(trained, ratings):
    pairs = pl.DataFrame({"userId": [1, 2, 9999], "movieId": [400, 9999, 400]})
    predicted = trained("classic").predict(pairs)["predicted"]
    assert predicted.to_list() == pytest.approx([ratings["rating"].mean()] * 3, abs=1e-4)


@pytest.mark.parametrize("count", [0, 3, 40])
def test_a_newcomer_lies_where_the_gradient_is_zero(trained, count):
    model, films = trained("classic").model, np.arange(count)
    stars = np.random.default_rng(count).integers(1, 6, count).astype("f4")
    theta, x = model.fold_in(films, stars), model.films[films]
    np.testing.assert_allclose((x @ theta + model.means[films] - stars) @ x, -theta, atol=1e-5)


def test_training_resumes_from_a_checkpoint_to_the_same_model(data):
    class FirstChunk:
        state = None

        def restore(self, stage, state):
            state.update(self.state or {})
            return int(bool(self.state))

        def offer(self, stage, state, done, total):
            self.state = self.state or dict(state)

    kept, again, settings = FirstChunk(), Losses(), Classic.Settings(iterations=120)
    whole = Classic.fit(training(data, checkpoints=kept), settings)
    resumed = Classic.fit(training(data, checkpoints=kept, monitor=again), settings)
    assert min(again.seen) == descent.CHUNK + 1
    np.testing.assert_array_equal(whole.films, resumed.films)


def test_a_watch_log_is_refused(ratings):
    with pytest.raises(matinee.MatineeError, match="watch log"):
        matinee.train(ratings.drop("rating"), algorithm="classic")


def test_training_is_quiet_and_answering_needs_no_tensorflow(folder, tmp_path):
    def python(code):
        words = [sys.executable, "-c", f"import sys, matinee; {code}", folder, tmp_path / "model"]
        return subprocess.run(words, capture_output=True, text=True, check=True)

    done = python("matinee.train(sys.argv[1], algorithm='classic', iterations=2, out=sys.argv[2])")
    assert done.stderr == ""
    ask = "print(len(matinee.load(sys.argv[2]).recommend(ratings={1: 5})))"
    assert python(f"sys.modules['tensorflow'] = None; {ask}").stdout.strip() == "20"
