"""Exports, read back by another library."""

import numpy as np
import polars as pl
import pyarrow.parquet as pq
import pytest
from typer.testing import CliRunner

import matinee
from matinee.cli.app import app
from matinee.recommender.export import export

RANDOM = np.random.default_rng(0)
RATINGS = pl.DataFrame(
    {
        "userId": [f"u{n}" for n in RANDOM.integers(40, size=600)],
        "movieId": 10 * RANDOM.integers(1, 60, 600),
        "rating": RANDOM.integers(1, 6, 600),
    }
).unique(["userId", "movieId"], maintain_order=True)
MOVIES = pl.DataFrame({"movieId": [5, 10], "title": ["Matrix, The (1999)", "Up (2009)"]})


def trained(algorithm, **arguments):
    return matinee.train(RATINGS, movies=MOVIES, algorithm=algorithm, **arguments)


def test_dot_products_of_the_exported_factors_give_the_models_list(tmp_path):
    model = trained("als", factors=6)
    export(model, tmp_path)
    films, users = (
        pq.read_table(tmp_path / f"{n}.parquet").to_pydict() for n in ("films", "users")
    )
    scores = np.array(films["factors"]) @ users["factors"][users["userId"].index("u7")]
    seen = set(RATINGS.filter(userId="u7")["movieId"])
    ranked = [film for film in np.array(films["movieId"])[np.argsort(-scores)] if film not in seen]
    assert ranked[:5] == model.recommend("u7", 5)["movieId"].to_list()
    counts = dict(RATINGS["userId"].value_counts().iter_rows())
    assert dict(zip(users["userId"], users["ratings"], strict=True)) == counts


@pytest.mark.parametrize("factors", [1, 3])
def test_factors_are_vectors_of_a_fixed_size(tmp_path, factors):
    export(trained("bayes", factors=factors, iterations=4), tmp_path)
    for name in ("films", "users"):
        kind = pq.read_schema(tmp_path / f"{name}.parquet").field("factors").type
        assert (kind.list_size, str(kind.value_type)) == (factors, "float")


def test_the_command_writes_ids_and_titles_of_a_model_without_factors(tmp_path):
    trained("popular", out=tmp_path / "model")
    words = ["export", "--model", str(tmp_path / "model"), "--out", str(tmp_path / "a" / "b")]
    assert CliRunner().invoke(app, words).exit_code == 0
    films = pq.read_table(tmp_path / "a/b/films.parquet").to_pylist()
    assert films[0] == {"row": 0, "movieId": 5, "ratings": 0}
    first = pq.read_table(tmp_path / "a/b/catalogue.parquet").to_pylist()[0]
    assert (first["movieId"], first["title"], first["year"]) == (5, "The Matrix", 1999)


def test_a_file_is_not_taken_for_the_folder(tmp_path):
    (tmp_path / "notes").write_text("mine")
    with pytest.raises(matinee.MatineeError, match="is a file"):
        export(trained("popular"), tmp_path / "notes")
    assert (tmp_path / "notes").read_text() == "mine"
