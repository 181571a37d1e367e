from contextlib import closing

import pytest
from fastapi.testclient import TestClient

from matinee.web.app import create_app
from matinee.web.database import Database
from matinee.web.live import LiveModel


@pytest.fixture(scope="session")
def saved(trained, tmp_path_factory):
    """From an algorithm's name to the file of its model."""
    folder = tmp_path_factory.mktemp("models")

    def saved(algorithm):
        if not (path := folder / algorithm).exists():
            trained(algorithm).save(path)
        return path

    return saved


@pytest.fixture
def live(saved):
    return LiveModel(saved("bayes"))


@pytest.fixture
def database(home):
    with closing(Database(home / "profiles.sqlite")) as database:
        yield database


@pytest.fixture
def client(live, database):
    with TestClient(create_app(live, database), "http://localhost") as client:
        yield client


@pytest.fixture
def profile(client):
    """The address of an empty profile."""
    return f"/api/profiles/{client.post('/api/profiles', json={'name': 'Ada'}).json()['id']}"
