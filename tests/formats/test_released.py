"""Model files of every released format still open and give the answers that they gave then.

Each folder holds models of 120 synthetic users, and their answers at the time. Never remake one.
"""

from pathlib import Path

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import matinee
from matinee.recommender import store

HERE = Path(__file__).parent


def answers(model):
    lists = [model.recommend([1, 2], 5), model.recommend(ratings={3: 5, 8: 4.5, 20: 1}, n=5)]
    return pl.concat(x.select("movieId", "title", "predicted", "high", "because") for x in lists)


@pytest.mark.parametrize("path", sorted(HERE.glob("*/*.matinee")), ids=lambda path: path.stem)
def test_a_released_model_answers_as_it_did(path):
    model = matinee.load(path)
    found = answers(model)
    assert_frame_equal(
        found, pl.read_json(path.with_suffix(".json"), schema=found.schema), abs_tol=1e-3
    )
    assert len(model.data.ratings.values) == 3_000


def test_the_current_format_has_its_examples():
    assert len(list(HERE.glob(f"{store.FORMAT}/*.matinee"))) >= 5
