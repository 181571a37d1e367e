"""The choice of engine is checked before any work."""

import socket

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


def test_an_address_without_a_ray_is_refused(tmp_path):
    pytest.importorskip("ray")
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"127.0.0.1:{closed.getsockname()[1]}"
        for given, message in ((address, "No Ray answers"), ("two words", "HOST:PORT")):
            with pytest.raises(matinee.MatineeError, match=message):
                matinee.train(tmp_path, engine="ray", address=given)
