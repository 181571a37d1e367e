import numpy as np
import polars as pl
import pytest

import matinee
from matinee.recommender.tensorboard import TensorBoard

events = pytest.importorskip("tensorboard.backend.event_processing.event_accumulator")
projector = pytest.importorskip("tensorboard.plugins.projector")
text_format = pytest.importorskip("google.protobuf.text_format")


@pytest.mark.parametrize(
    ("algorithm", "tag"),
    [("als", "als/loss"), ("bayes", "bayes/training_rmse"), ("classic", "classic/loss")],
)
def test_tensorboard_reads_back_curves_and_factors(algorithm, tag, ratings, movies, tmp_path):
    movies = movies.with_columns(title=pl.format('"A"\t{}\nfilm', "movieId"))
    with TensorBoard(tmp_path) as board:
        model = matinee.train(
            ratings, movies=movies, algorithm=algorithm, iterations=12, monitor=board
        )
        board.project(model)

    curve = events.EventAccumulator(str(tmp_path)).Reload().Scalars(tag)
    assert [point.step for point in curve] == list(range(1, 13))
    assert curve[-1].value < curve[0].value

    config = (tmp_path / "projector_config.pbtxt").read_text()
    (films,) = text_format.Parse(config, projector.ProjectorConfig()).embeddings
    header, *lines = (tmp_path / films.metadata_path).read_text("utf-8").splitlines()
    assert header.split("\t") == ["title", "genres", "ratings"]
    ids = np.array([int(line.split("\t")[0].split()[1]) for line in lines])
    assert set(ids) == set(ratings["movieId"])
    factors = model.model.film_factors()[ids - 1]
    np.testing.assert_allclose(np.loadtxt(tmp_path / films.tensor_path), factors, rtol=1e-5)
