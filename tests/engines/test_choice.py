"""The choice of engine is checked before any work."""

import pytest
from typer.testing import CliRunner

import matinee
from matinee.cli.app import app


@pytest.mark.parametrize(
    ("choice", "message"),
    [({"engine": "spark"}, "Unknown engine 'spark'"), ({"address": "auto"}, "Give --engine ray")],
)
def test_train_refuses(choice, message):
    with pytest.raises(matinee.MatineeError, match=message):
        matinee.train("no such data", **choice)


def test_ray_is_not_started_for_one_list():
    result = CliRunner().invoke(app, ["recommend", "--user", "1", "--engine", "ray"])
    assert "is for --all" in str(result.exception)
